//! Which cells are numbers, and which of them lose digits when they are stored.

use crate::Value;

/// Words in a column's name which say that `3.10` is a label, whose last zero matters.
const LABEL_WORDS: [&str; 7] = ["ver", "release", "section", "chapter", "clause", "code", "id"];
/// Words which say that it is an amount, and equals `3.1`.
const AMOUNT_WORDS: [&str; 9] = ["price", "cost", "amount", "total", "rate", "fee", "tax", "balance", "percent"];

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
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
pub fn plain(text: &str, decimal: Decimal) -> Option<Value> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, rest) = leading_digits(unsigned)?;
    if whole.len() > 1 && whole.starts_with('0') {
        return None;
    }
    if rest.is_empty() {
        return Some(text.parse().map_or_else(|_| Value::BigInteger(text.into()), Value::Integer));
    }
    let fraction = rest.strip_prefix(decimal.mark());
    let rest = fraction.map_or(Some(rest), |digits| Some(leading_digits(digits)?.1))?;
    if !rest.is_empty() {
        let exponent = rest.strip_prefix(['e', 'E'])?;
        let digits = exponent.strip_prefix(['+', '-']).or(fraction.and(Some(exponent)))?;
        leading_digits(digits).filter(|(_, after)| after.is_empty())?;
    }
    let number: f64 = if decimal == Decimal::Point { text.parse() } else { text.replace(',', ".").parse() }.ok()?;
    number.is_finite().then_some(Value::Float(number))
}

/// A number with marks between its thousands, such as `1,234.5` or `1 234,5`.
pub fn grouped(text: &str, decimal: Decimal) -> Option<Value> {
    let is_grouping = |mark| mark == decimal.other().mark() || " '\u{a0}\u{202f}\u{2019}".contains(mark);
    let whole = text.split(decimal.mark()).next()?;
    let mut groups = whole.strip_prefix('-').unwrap_or(whole).split(is_grouping);
    let first = groups.next()?;
    let sound = (1..=3).contains(&first.len()) && first.len() + 1 < whole.len() && groups.all(|group| group.len() == 3);
    sound.then(|| plain(&(whole.replace(is_grouping, "") + &text[whole.len()..]), decimal))?
}

/// A number in either form.
pub fn number(text: &str, decimal: Decimal) -> Option<Value> {
    plain(text, decimal).or_else(|| grouped(text, decimal))
}

/// A float as the shortest text that [`plain`] reads back as the same float.
pub fn float_text(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    if text.contains('.') { text } else { text.replace('e', ".0e") }
}

/// The first cell of a numeric column that would not keep digits that matter, and the number that it becomes.
///
/// A float holds about 17 digits, so more always matter. A last zero matters in a version such as `3.10`, but not
/// in a column of prices or measurements.
pub fn first_changed<'a>(name: &str, cells: impl Iterator<Item = &'a str>, decimal: Decimal) -> Option<(usize, f64)> {
    let significant = |text: &str| {
        let digits: String = text.chars().take_while(|&c| c != 'e' && c != 'E').filter(char::is_ascii_digit).collect();
        digits.trim_matches('0').to_owned()
    };
    let (mut padded, mut first, mut is_measured) = (None, None, decimal == Decimal::Comma);
    let (mut has_fixed_decimals, mut has_one_whole_part) = (true, true);
    for (row, text) in cells.enumerate() {
        let Some(Value::Float(value)) = number(text, decimal) else { continue };
        if (text.len() > f64::DIGITS as usize || !value.is_normal())
            && significant(text) != significant(&format!("{value:e}"))
        {
            return Some((row, value));
        }
        let (whole, fraction) = text.split_once(decimal.mark()).unwrap_or((text, ""));
        let (first_whole, decimals) = *first.get_or_insert((whole, fraction.len()));
        has_fixed_decimals &= fraction.len() == decimals;
        has_one_whole_part &= whole == first_whole;
        is_measured |= value <= 0.0 || fraction.len() > 2 || text.contains(['e', 'E']);
        padded = padded.or((fraction.len() > 1 && fraction.ends_with('0')).then_some((row, value)));
    }
    let name = name.to_lowercase();
    let names = |words: &[&str]| name.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word));
    let is_amount = names(&AMOUNT_WORDS) || is_measured || (has_fixed_decimals && !has_one_whole_part);
    padded.filter(|_| name.contains("version") || names(&LABEL_WORDS) || !is_amount)
}

fn leading_digits(text: &str) -> Option<(&str, &str)> {
    let count = text.bytes().take_while(u8::is_ascii_digit).count();
    (count > 0).then(|| text.split_at(count))
}
