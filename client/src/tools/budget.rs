//! Keeping the reply to a call that gave no `limit` small enough for a model's context.

use plkb_common::limits::Limits;

/// The rows and bytes that a reply still has room for.
pub(super) struct Budget {
    rows: u64,
    bytes: u64,
}

impl Budget {
    pub fn new(limits: &Limits) -> Self {
        Self { rows: limits.max_reply_rows, bytes: limits.max_reply_bytes }
    }

    /// Spends a row with this JSON. Once one does not fit, none does.
    pub fn admits(&mut self, row: &serde_json::Value) -> bool {
        let bytes = row.to_string().len() as u64 + 1;
        let fits = self.rows > 0 && bytes <= self.bytes;
        *self = if fits { Self { rows: self.rows - 1, bytes: self.bytes - bytes } } else { Self { rows: 0, bytes: 0 } };
        fits
    }

    /// Keeps the texts that fit, but at least `least`, and gives the number dropped.
    pub fn cut(&mut self, texts: &mut Vec<String>, least: usize) -> usize {
        let fitting = texts.iter().take_while(|text| self.admits(&text.as_str().into())).count();
        texts.drain(fitting.max(least).min(texts.len())..).count()
    }
}
