//! Cutting a reply to its [`Budget`], by what the tool's row in the table says of the reply's keys.
//!
//! No value changes: a list loses its last items, a text its middle, and an object goes whole.

use plkb_common::sizes::first_within;
use serde_json::{Map, Value};

use crate::budget::Budget;
use crate::reply::Reply;

/// What is smaller is not worth cutting for a host.
const SMALL_BYTES: usize = 1_600;
const GAP: &str = "\n[...]\n";
/// The keys that say that a reply is not all. A host gets them first.
const NOTICES: [&str; 5] = ["truncated", "output_truncated", "exhausted", "next_offset", "warnings"];

/// What one key of a reply holds. The first four are its results, which any caller's budget bounds. A key that is not
/// declared is cut only for a host.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// A list, or an object with an entry for each row.
    Rows(&'static str),
    /// Rows as a list of texts, which is joined into one text after the cut.
    Lines(&'static str),
    /// An object that means something only as a whole.
    Whole(&'static str),
    /// Another form of what the reply says elsewhere. It is the first to go, and goes whole.
    Spare(&'static str),
    /// Never cut, since the caller may send it back.
    Kept(&'static str),
    /// An object whose keys are cut one by one.
    Group(&'static str),
}

/// How a tool's reply is cut.
#[derive(Clone, Copy)]
pub(super) struct Cutting {
    pub parts: &'static [Part],
    /// Brings the rest of the reply into line with one cut.
    pub adjust: fn(&mut Value, &mut Cut),
}

/// What happened to one key.
pub(super) struct Cut {
    pub key: String,
    /// For a list: how many items it has now, and how many it had.
    pub kept: usize,
    pub total: usize,
    /// The `offset` that the call gave.
    pub offset: u64,
    /// What the caller is told. Rows that only became fewer have none, since `truncated` says that.
    pub warning: Option<String>,
}

/// A key of the reply, or of a [`Part::Group`] in it.
struct Piece {
    pointer: String,
    part: Option<Part>,
    bytes: usize,
    total: usize,
    is_cut: bool,
}

impl Default for Cutting {
    fn default() -> Self {
        Self { parts: &[], adjust: |_, _| {} }
    }
}

impl Cutting {
    /// `limit` names the tool's argument that lifts the budget, if it has one.
    pub fn apply(self, mut reply: Reply, budget: Budget, limit: Option<&str>, offset: u64) -> Reply {
        let advice = limit.map_or("Ask for less.".into(), |name| format!("Ask for less, or pass `{name}`."));
        for piece in self.cut(&mut reply.body, budget) {
            let key = piece.pointer.rsplit('/').next().unwrap_or_default().to_owned();
            let kept = reply.body.pointer(&piece.pointer).map_or(0, item_count);
            let warning = (kept == 0 || !piece.has_rows()).then(|| format!("{key} had to be cut to fit. {advice}"));
            let mut cut = Cut { key, kept, total: piece.total, offset, warning };
            reply.body["truncated"] = true.into();
            (self.adjust)(&mut reply.body, &mut cut);
            reply = reply.warn(cut.warning);
        }
        for part in self.parts {
            if let Part::Lines(key) = part
                && let Some(lines) = reply.body.get_mut(key)
            {
                *lines = String::from_iter(lines.as_array().into_iter().flatten().filter_map(Value::as_str)).into();
            }
        }
        if let (Some(_), Value::Object(body)) = (budget.host_bytes, &mut reply.body) {
            put_notices_first(body);
        }
        reply
    }

    /// Gives the pieces that were cut.
    fn cut(self, body: &mut Value, budget: Budget) -> Vec<Piece> {
        let mut pieces = self.pieces(body, "");
        for piece in pieces.iter_mut().filter(|piece| piece.has_rows() && piece.total as u64 > budget.rows) {
            body.pointer_mut(&piece.pointer).into_iter().for_each(|list| keep_first(list, budget.rows as usize));
            piece.is_cut = true;
        }
        let least = budget.bytes.min(budget.host_bytes.unwrap_or(u64::MAX));
        if least < u64::MAX && size(body) as u64 > least {
            take_bytes_over(budget, body, &mut pieces);
        }
        pieces.retain(|piece| piece.is_cut);
        pieces
    }

    fn pieces(self, object: &Value, prefix: &str) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (key, value) in object.as_object().into_iter().flatten() {
            let pointer = format!("{prefix}/{key}");
            match self.parts.iter().copied().find(|part| part.key() == key) {
                Some(Part::Kept(_)) => {}
                Some(Part::Group(_)) => pieces.extend(self.pieces(value, &pointer)),
                part => pieces.push(Piece { pointer, part, bytes: 0, total: item_count(value), is_cut: false }),
            }
        }
        pieces
    }
}

impl Part {
    pub fn key(self) -> &'static str {
        let (Self::Rows(key)
        | Self::Lines(key)
        | Self::Whole(key)
        | Self::Spare(key)
        | Self::Kept(key)
        | Self::Group(key)) = self;
        key
    }
}

impl Cut {
    /// Sets where the page after this one starts. That says all that a warning would, unless this page is empty.
    pub fn end_page(&mut self, body: &mut Value) {
        body["next_offset"] = self.offset.saturating_add(self.kept as u64).into();
        self.warning.take_if(|_| self.kept > 0);
    }
}

impl Piece {
    fn is_result(&self) -> bool {
        self.part.is_some()
    }

    fn has_rows(&self) -> bool {
        matches!(self.part, Some(Part::Rows(_) | Part::Lines(_)))
    }

    /// A program that saves every page must get each row, however large.
    fn is_exported(&self) -> bool {
        matches!(self.part, Some(Part::Lines(_)))
    }

    fn is_spare(&self) -> bool {
        matches!(self.part, Some(Part::Spare(_)))
    }

    fn is_large(&self) -> bool {
        self.bytes >= SMALL_BYTES
    }

    fn is_list(&self, value: &Value) -> bool {
        self.has_rows() || value.is_array()
    }

    fn is_last_item(&self, value: &Value) -> bool {
        self.is_list(value) && item_count(value) <= 1
    }

    /// Always makes it smaller, if not always down to `bytes`.
    fn shrink(&mut self, body: &mut Value, bytes: usize) {
        let Some(value) = body.pointer_mut(&self.pointer) else { return };
        match value {
            _ if self.is_list(value) => {
                let fitting = first_within(item_sizes(value), (u64::MAX, bytes as u64 - 1), |size| *size).count();
                keep_first(value, fitting.max(usize::from(item_count(value) > 1)));
            }
            Value::String(text) if !self.is_result() => drop_middle(text, text.len() * bytes / self.bytes),
            _ => {
                let (parent, key) = self.pointer.rsplit_once('/').unwrap_or_default();
                body.pointer_mut(parent).and_then(Value::as_object_mut).and_then(|it| it.shift_remove(key));
            }
        }
        (self.bytes, self.is_cut) = (body.pointer(&self.pointer).map_or(0, size), true);
    }
}

fn take_bytes_over(budget: Budget, body: &mut Value, pieces: &mut [Piece]) {
    pieces.iter_mut().for_each(|piece| piece.bytes = body.pointer(&piece.pointer).map_or(0, size));
    let results: usize = pieces.iter().filter(|piece| piece.is_result()).map(|piece| piece.bytes).sum();
    let excess = results.saturating_sub(budget.bytes as usize);
    take(excess, body, pieces, |piece, value| piece.is_result() && !piece.is_last_item(value));
    if let Some(most) = budget.host_bytes {
        // A page with no row cannot be paged on from, so a list's last item goes last.
        let excess = size(body).saturating_sub(most as usize);
        let excess = take(excess, body, pieces, |it, value| it.is_large() && !it.is_last_item(value));
        take(excess, body, pieces, |it, value| it.is_large() && !(it.is_exported() && it.is_last_item(value)));
    }
}

/// Takes `excess` bytes from the pieces that `may_cut` allows, and gives how many it could not take.
///
/// Each step takes at most half of the largest piece, so that the large ones share the loss.
fn take(mut excess: usize, body: &mut Value, pieces: &mut [Piece], may_cut: fn(&Piece, &Value) -> bool) -> usize {
    while excess > 0 {
        let allowed = pieces.iter_mut().filter(|it| body.pointer(&it.pointer).is_some_and(|value| may_cut(it, value)));
        let Some(piece) = allowed.max_by_key(|piece| (piece.is_spare(), piece.bytes)) else { break };
        let before = piece.bytes;
        piece.shrink(body, before - excess.min(before / 2));
        excess = excess.saturating_sub(before - piece.bytes);
    }
    excess
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

fn item_count(list: &Value) -> usize {
    list.as_array().map(Vec::len).or(list.as_object().map(Map::len)).unwrap_or(0)
}

/// Each with its comma.
fn item_sizes(list: &Value) -> impl Iterator<Item = usize> {
    let entries = list.as_object().into_iter().flatten().map(|(key, it)| size(&key.as_str().into()) + 1 + size(it));
    list.as_array().into_iter().flatten().map(size).chain(entries).map(|bytes| bytes + 1)
}

fn keep_first(list: &mut Value, count: usize) {
    match list {
        Value::Array(items) => items.truncate(count),
        Value::Object(entries) => *entries = std::mem::take(entries).into_iter().take(count).collect(),
        _ => {}
    }
}

/// Both ends stay, since a program's solutions are at the end of its output.
fn drop_middle(text: &mut String, bytes: usize) {
    // Twice the gap, since its line ends are longer as JSON, and a character may lie across either end.
    let half = bytes.saturating_sub(2 * GAP.len()) / 2;
    let boundary = |at: usize| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let middle = boundary(half)..boundary(text.len() - half);
    text.replace_range(middle, GAP);
}

fn put_notices_first(body: &mut Map<String, Value>) {
    let is_set = |key: &str| body.get(key) == Some(&Value::Bool(true));
    if is_set("truncated") || is_set("output_truncated") || body.contains_key("next_offset") {
        let mut first = Map::from_iter(NOTICES.iter().filter_map(|&key| body.shift_remove_entry(key)));
        first.append(body);
        *body = first;
    }
}
