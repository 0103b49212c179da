//! Text on its way to a terminal. Stored text must not move the cursor, change colours or set the window's title,
//! so the only escape sequences that reach a terminal are those of a [`Style`].

use console::{Attribute, Color};

#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Bold,
    Dim,
    Red,
    Green,
    Yellow,
}

/// Standard output or standard error.
#[derive(Clone, Copy)]
pub struct Stream {
    pub is_terminal: bool,
    pub has_colour: bool,
}

impl Stream {
    /// The text to write. Anything but a terminal gets it as it is.
    pub fn render(self, spans: impl IntoIterator<Item = (Style, impl AsRef<str>)>) -> String {
        let mut out = String::new();
        for (style, text) in spans {
            match self.is_terminal {
                true => out += &self.styling(style).apply_to(escape_controls(text.as_ref())).to_string(),
                false => out += text.as_ref(),
            }
        }
        out
    }

    fn styling(self, style: Style) -> console::Style {
        let plain = console::Style::new().force_styling(self.has_colour);
        match style {
            Style::Plain => plain,
            Style::Bold => plain.attr(Attribute::Bold),
            Style::Dim => plain.attr(Attribute::Dim),
            Style::Red => plain.fg(Color::Red),
            Style::Green => plain.fg(Color::Green),
            Style::Yellow => plain.fg(Color::Yellow),
        }
    }
}

/// Writes control characters, except line ends and tabs, as JSON does. JSON text so stays valid.
fn escape_controls(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}
