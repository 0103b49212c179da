//! Finds the markers that git leaves in a file where a merge has a conflict.

use std::collections::BTreeMap;
use std::ops::Range;

use super::split::BYTE_ORDER_MARK;

/// Git makes longer markers for a conflict inside another, and where `conflict-marker-size` asks for them.
const SHORTEST_MARKER: usize = 7;

/// By their first bytes.
#[derive(Default)]
pub struct Conflicts(BTreeMap<usize, Conflict>);

struct Conflict {
    end: usize,
    /// It has all of `<<<<<<<`, `=======` and `>>>>>>>`. Otherwise it is what a half-done resolution
    /// left, or only a decoration in a comment.
    is_whole: bool,
}

struct Opened {
    line: Range<usize>,
    width: usize,
    has_second_side: bool,
}

impl Conflicts {
    pub fn find(text: &[u8]) -> Self {
        let (mut found, mut opened, mut divider) = (BTreeMap::new(), Vec::<Opened>::new(), None);
        for (line, sign, width) in markers(text) {
            match (sign, opened.iter().rposition(|open| open.width == width)) {
                (b'<', _) => {
                    opened.push(Opened { line, width, has_second_side: false });
                    divider = None;
                }
                (b'>', Some(depth)) => {
                    let (start, is_whole) = (opened[depth].line.start, opened[depth].has_second_side);
                    opened.truncate(depth);
                    found.split_off(&start);
                    found.insert(start, Conflict { end: line.end, is_whole });
                }
                (_, Some(depth)) => opened[depth].has_second_side = true,
                (_, None) => {
                    // The opening marker is gone. What lies between the others is still one side.
                    let first = if sign == b'>' { divider.take() } else { Some(*divider.get_or_insert(line.start)) };
                    for start in first.into_iter().chain([line.start]) {
                        found.insert(start, Conflict { end: line.end, is_whole: false });
                    }
                }
            }
        }
        for Opened { line, has_second_side, .. } in opened {
            let end = if has_second_side { text.len() } else { line.end };
            found.insert(line.start, Conflict { end, is_whole: false });
        }
        Self(found)
    }

    /// The conflict that a token at this place is a part of.
    pub fn at(&self, place: usize) -> Option<Range<usize>> {
        let (&start, conflict) = self.0.range(..=place).next_back()?;
        (place == start || (conflict.is_whole && place < conflict.end)).then_some(start..conflict.end)
    }
}

/// The texts between a conflict's markers. A marker by itself has one empty side.
pub fn sides(conflict: &[u8]) -> Vec<&[u8]> {
    let lines: Vec<_> = markers(conflict).map(|(line, ..)| line).collect();
    let sides: Vec<_> = lines.windows(2).map(|pair| &conflict[pair[0].end..pair[1].start]).collect();
    if sides.is_empty() { vec![b""] } else { sides }
}

/// Each marker's line, its character and its width.
fn markers(text: &[u8]) -> impl Iterator<Item = (Range<usize>, u8, usize)> {
    let mut end = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    memchr::memchr_iter(b'\n', text).map(|newline| newline + 1).chain([text.len()]).filter_map(move |next| {
        let line = std::mem::replace(&mut end, next)..next;
        let sign = *text[line.clone()].first().filter(|first| b"<|=>".contains(first))?;
        let width = text[line.clone()].iter().take_while(|&&byte| byte == sign).count();
        let label = text[line.start + width..line.end].trim_ascii_end();
        let is_marker = width >= SHORTEST_MARKER && (label.is_empty() || (sign != b'=' && label[0] == b' '));
        is_marker.then_some((line, sign, width))
    })
}
