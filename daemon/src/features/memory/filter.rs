//! Conditions on the index's typed facts.

use plkb_proto::{Fact, FactType};
use rusqlite::types::Value as Sql;

use super::index::key;
use super::shape;

/// A condition on the view `described`, with the values of its `?`s.
#[derive(Clone)]
pub struct Filter {
    pub(super) sql: String,
    pub(super) values: Vec<Sql>,
    pub(super) view: &'static str,
}

impl Filter {
    fn new(sql: &str, values: impl IntoIterator<Item = Sql>) -> Self {
        Self { sql: sql.into(), values: values.into_iter().collect(), view: "described" }
    }

    /// Also the facts that disputes hide, which their owners can still replace or forget.
    pub fn even_disputed(self) -> Self {
        Self { view: "even_disputed", ..self }
    }

    /// Those of its facts that disputes hide.
    pub fn only_disputed(self) -> Self {
        Self::new("disputed", []).and(self).even_disputed()
    }

    pub fn all() -> Self {
        Self::new("true", [])
    }

    pub fn of_types(kinds: &[FactType]) -> Self {
        // Not `in`, for which SQLite would pass over the index of constraints.
        let tests: Vec<String> = kinds.iter().map(|&kind| format!("type = {}", kind as i32)).collect();
        Self::new(&if tests.is_empty() { "false".into() } else { tests.join(" or ") }, [])
    }

    pub fn handle(handle: &str) -> Self {
        Self::new("handle = ?", [handle.to_owned().into()])
    }

    pub fn labelled(label: &str) -> Self {
        let sql = "handle in (select handle from detail where key = 'label' and value = ?) and label = ?";
        Self::new(sql, [label, label].map(|label| label.to_owned().into()))
    }

    /// The facts that have what this one has.
    pub fn like(pattern: &Fact) -> Self {
        let fields = ["a = ?", "b = ?", "c = ?"].into_iter().zip(&pattern.fields);
        let fields = fields.filter(|(_, value)| value.kind.is_some()).map(|(sql, value)| Self::new(sql, [key(value)]));
        let others = [
            (pattern.r#type() != FactType::Unspecified).then(|| Self::of_types(&[pattern.r#type()])),
            (!pattern.handle.is_empty()).then(|| Self::handle(&pattern.handle)),
            (!pattern.label.is_empty()).then(|| Self::labelled(&pattern.label)),
            (!pattern.name.is_empty()).then(|| Self::new("type = 7 and b = ?", [pattern.name.clone().into()])),
            pattern.probability.map(|chance| Self::new("probability = ?", [chance.into()])),
        ];
        fields.chain(others.into_iter().flatten()).reduce(Self::and).unwrap_or_else(Self::all)
    }

    /// The facts that differ from this one only in their value or object, and in how the rest is spelt.
    pub fn in_slot_of(fact: &Fact) -> Self {
        Self::new("slot = ?", [shape::slot_hash(fact).into()])
    }

    /// The facts that have this name as an entity or as a whole value.
    pub fn mentioning(name: &str) -> Self {
        use FactType::{Attribute, Context, Entity, Metric, Relation, Tag};
        let is = |column: &str, kinds: &[FactType]| Self::is_named(column, name).and(Self::of_types(kinds));
        (is("a", &[Entity, Attribute, Relation, Metric, Tag]).or(is("b", &[Context])))
            .or(is("c", &[Attribute, Relation]))
    }

    /// The facts whose first field is this name.
    pub fn starting_with(name: &str) -> Self {
        Self::is_named("a", name)
    }

    /// A name always arrives as text, and may stand for a number.
    fn is_named(column: &str, name: &str) -> Self {
        let number = name.parse::<i64>().ok().filter(|number| number.to_string() == name).map(Sql::from);
        let number = number.or_else(|| name.parse::<f64>().ok().filter(|n| format!("{n:?}") == name).map(Sql::from));
        Self::new(&format!("{column} in (?, ?)"), [name.to_owned().into(), number.unwrap_or(Sql::Null)])
    }

    /// The facts with this text in a field, letter for letter.
    pub fn containing(text: &str) -> Self {
        let sql = "instr(a, ?) or (type != 7 and instr(b, ?)) or instr(c, ?)";
        Self::new(sql, [text; 3].map(|text| text.to_owned().into()))
    }

    pub fn and(self, other: Self) -> Self {
        self.joined("and", other)
    }

    pub fn or(self, other: Self) -> Self {
        self.joined("or", other)
    }

    fn joined(mut self, word: &str, other: Self) -> Self {
        self.values.extend(other.values);
        Self { sql: format!("({}) {word} ({})", self.sql, other.sql), ..self }
    }
}
