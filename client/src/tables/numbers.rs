//! Which cells are numbers.

use plkb_proto::scalar::Kind;

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub(super) fn mark(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    pub(super) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// A number with no plus sign, leading zero or grouping: those mark codes and telephone numbers.
/// An exponent needs a sign or a fraction before it, so that the code `12e3` stays text.
pub fn plain(text: &str, decimal: Decimal) -> Option<Kind> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, rest) = leading_digits(unsigned)?;
    if whole.len() > 1 && whole.starts_with('0') {
        return None;
    }
    if rest.is_empty() {
        return Some(text.parse().map_or_else(|_| Kind::BigInteger(text.into()), Kind::Integer));
    }
    let fraction = rest.strip_prefix(decimal.mark());
    let rest = fraction.map_or(Some(rest), |digits| Some(leading_digits(digits)?.1))?;
    if !rest.is_empty() {
        let exponent = rest.strip_prefix(['e', 'E'])?;
        let digits = exponent.strip_prefix(['+', '-']).or(fraction.and(Some(exponent)))?;
        leading_digits(digits).filter(|(_, after)| after.is_empty())?;
    }
    let number: f64 = if decimal == Decimal::Point { text.parse() } else { text.replace(',', ".").parse() }.ok()?;
    number.is_finite().then_some(Kind::Float(number))
}

/// A number with marks between its thousands, such as `1,234.5` or `1 234,5`.
pub fn grouped(text: &str, decimal: Decimal) -> Option<Kind> {
    let is_grouping = |mark| mark == decimal.other().mark() || " '\u{a0}\u{202f}\u{2019}".contains(mark);
    let whole = text.split(decimal.mark()).next()?;
    let mut groups = whole.strip_prefix('-').unwrap_or(whole).split(is_grouping);
    let first = groups.next()?;
    let sound = (1..=3).contains(&first.len()) && first.len() + 1 < whole.len() && groups.all(|group| group.len() == 3);
    sound.then(|| plain(&(whole.replace(is_grouping, "") + &text[whole.len()..]), decimal))?
}

fn leading_digits(text: &str) -> Option<(&str, &str)> {
    let count = text.bytes().take_while(u8::is_ascii_digit).count();
    (count > 0).then(|| text.split_at(count))
}
