//! Removes what is left of an append that a crash or a power loss cut short.

use std::collections::HashSet;

use plkb_common::text::unicode_encoding;

use super::split::{newline_of, split};

/// The file without the half-written text, or `None` if it has none. `appended` are the texts of the
/// clauses that may not have reached it, in order; the caller adds those that are then missing. A
/// clause whose text `is_stored` is always kept, even if it starts like one of them.
pub fn without_torn_append(bytes: &[u8], appended: &[&str], is_stored: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    if appended.is_empty() || unicode_encoding(bytes).0 != encoding_rs::UTF_8 {
        return None;
    }
    let closed = without_hole(bytes, appended);
    without_half_clause(closed.as_deref().unwrap_or(bytes), appended, is_stored).or(closed)
}

/// Pages that never reached the disk read as zeros, and later ones may have. Of what follows the
/// first zero, only an editor's lines are kept.
fn without_hole(bytes: &[u8], appended: &[&str]) -> Option<Vec<u8>> {
    let hole = memchr::memchr(0, bytes)?;
    let ours: HashSet<&[u8]> = appended.iter().flat_map(|text| text.lines()).map(str::as_bytes).collect();
    let is_foreign = |line: &&[u8]| !line.contains(&0) && !ours.contains(line.trim_ascii_end());
    let foreign = bytes[hole..].split_inclusive(|&byte| byte == b'\n').filter(is_foreign);
    let mut kept = bytes[..hole].to_vec();
    if !kept.is_empty() && !kept.ends_with(b"\n") {
        kept.push(b'\n');
    }
    foreign.for_each(|line| kept.extend_from_slice(line));
    Some(kept)
}

/// Removes the beginning of the first missing clause, if the file ends there or an editor's line follows it.
fn without_half_clause(bytes: &[u8], appended: &[&str], is_stored: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let pieces = split(bytes);
    let present: HashSet<&[u8]> = pieces.iter().map(|piece| &bytes[piece.start..piece.end]).collect();
    let newline = newline_of(bytes);
    let mut missing =
        appended.iter().map(|text| text.replace('\n', newline)).filter(|text| !present.contains(text.as_bytes()));
    // After a hole, the half clause at the very end may be of any of them.
    let (first, others): (_, Vec<_>) = (missing.next()?, missing.collect());
    let (start, end) = pieces.iter().rev().enumerate().find_map(|(from_end, piece)| {
        if piece.is_conflict() {
            return None;
        }
        let rest = &bytes[piece.start..];
        let candidates = std::iter::once(&first).chain(others.iter().take_while(|_| from_end == 0));
        let shared = candidates.filter_map(|text| {
            let shared = rest.iter().zip(text.as_bytes()).take_while(|(a, b)| a == b).count();
            (shared > 0 && shared < text.len()).then_some(shared)
        });
        let end = piece.start + shared.max()?;
        let end = if bytes[end - 1] == b'\n' && end < bytes.len() { end - 1 } else { end };
        let after = bytes[end..].strip_prefix(b"\r").unwrap_or(&bytes[end..]);
        match after {
            [] => Some((piece.start, end)),
            [b'\n', b' ' | b'\t', ..] => None,
            [b'\n', ..] if !is_stored(&bytes[piece.start..piece.end]) => {
                Some((piece.start, bytes.len() - after.len() + 1))
            }
            _ => None,
        }
    })?;
    Some([&bytes[..start], &bytes[end..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(found: &str, expected: Option<&str>) {
        let mended = without_torn_append(found.as_bytes(), &["b(1.5).", "c(X) :-\n    d(X),\n    e."], |_| false);
        assert_eq!(mended.map(|bytes| String::from_utf8(bytes).unwrap()).as_deref(), expected, "{found:?}");
    }

    #[test]
    fn half_a_clause_goes_even_if_it_reads_as_a_whole_one() {
        check("a.\nb(1.", Some("a.\n"));
        check("a.\nb(1.5).\nc(X) :-\n    d(X),\nedited.\n", Some("a.\nb(1.5).\nedited.\n"));
        check("a.\nb(\nedited.\n", Some("a.\nedited.\n"));
    }

    #[test]
    fn the_rest_of_a_rule_after_a_hole_does_not_become_a_fact() {
        check("a.\nb(1\0\0\0\0\0X),\n    e.\n", Some("a.\n"));
    }

    #[test]
    fn clauses_that_only_look_alike_stay() {
        check("b(1.6).\nc(X) :-\n    other(X).\n", None);
    }
}
