//! From a position in a text to its line.

/// Counts on from the last position, so a whole file takes one pass.
pub struct Lines<'a> {
    text: &'a [u8],
    position: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), position: 0, line: 1 }
    }

    /// Positions must be asked for in rising order.
    pub fn at(&mut self, position: usize) -> usize {
        let (text, position) = (self.text, position.clamp(self.position, self.text.len()));
        let ends_line = |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
        self.line += (self.position..position).filter(ends_line).count();
        self.position = position;
        self.line
    }
}
