//! What a row is made of.

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    Integer(i64),
    /// Decimal digits with an optional minus and no leading zero, too many for [`Value::Integer`].
    BigInteger(String),
    /// Finite.
    Float(f64),
    List(Vec<Value>),
    /// A text of some kind, such as `external(requests)`.
    Tagged(&'static str, String),
}
