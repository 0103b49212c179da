//! Typed facts as clauses, and the clauses that hold what else is known of them.

use std::sync::LazyLock;

use plkb_proto::scalar::Kind as Value;
use plkb_proto::term::Kind as TermKind;
use plkb_proto::{Fact, FactType, Scalar, Term};

use super::terms;
use crate::clause::{Clause, ClauseId, IdBuilder, Kind, Predicate, fact};

const HANDLE_DIGITS: usize = 20;

/// `memory_detail(Handle, Key, Value, Rank)`: see [`Key`].
pub static DETAIL: LazyLock<Predicate> = LazyLock::new(|| DETAIL_NAME.into());
pub const DETAIL_NAME: &str = "memory_detail/4";
pub static NEVER: LazyLock<Predicate> = LazyLock::new(|| Predicate::new("never", 1));
/// A constraint that has a predicate of its own is a note in plain language.
static TYPED: LazyLock<[(FactType, Predicate); 8]> = LazyLock::new(|| {
    FactType::ALL.map(|kind| {
        let name = if kind == FactType::Constraint { "memory_note" } else { kind.name() };
        (kind, Predicate::new(name, kind.fields().len()))
    })
});

/// The type of the facts of a predicate, if they are typed facts.
pub fn type_of(predicate: &Predicate, kind: Kind) -> Option<FactType> {
    TYPED.iter().find(|(_, own)| own == predicate && kind == Kind::Fact).map(|(fact_type, _)| *fact_type)
}

pub fn predicate_of(kind: FactType) -> Option<&'static Predicate> {
    TYPED.iter().find(|(own, _)| *own == kind).map(|(_, predicate)| predicate)
}

/// The first 80 bits of a clause's id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handle(pub String);

impl Handle {
    pub fn has_form(text: &str) -> bool {
        text.len() == HANDLE_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

impl From<ClauseId> for Handle {
    fn from(id: ClauseId) -> Self {
        let mut digits = id.to_string();
        digits.truncate(HANDLE_DIGITS);
        Self(digits)
    }
}

/// What a detail says. Of a handle's details with one key, that of the highest rank counts: a writer
/// cannot remove another layer's, so it outranks it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Label,
    Probability,
    /// `text` where the value `true` or `false` was given as text, else `boolean`.
    Type,
    /// The id of one of a constraint's clauses. All of these count, in the order of their ranks.
    Clause,
}

impl Key {
    pub fn name(self) -> &'static str {
        match self {
            Self::Label => "label",
            Self::Probability => "probability",
            Self::Type => "type",
            Self::Clause => "clause",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Detail {
    pub handle: Handle,
    pub key: Key,
    pub value: Scalar,
    pub rank: i64,
}

impl Detail {
    /// From a clause's arguments, if they are sound.
    pub fn read(arguments: &[Scalar]) -> Option<Self> {
        let [handle, key, value, Scalar { kind: Some(Value::Integer(rank)) }] = arguments else { return None };
        let keys = [Key::Label, Key::Probability, Key::Type, Key::Clause];
        let key = keys.into_iter().find(|known| Some(known.name()) == key.as_text())?;
        let value = match (key, value.kind.as_ref()?) {
            (Key::Probability, &Value::Float(chance)) if (0.0..=1.0).contains(&chance) => value.clone(),
            (Key::Probability, &Value::Integer(whole @ 0..=1)) => Value::Float(whole as f64).into(),
            (Key::Label | Key::Type | Key::Clause, Value::Text(_)) => value.clone(),
            _ => return None,
        };
        Some(Self { handle: Handle(handle.as_text()?.into()), key, value, rank: *rank })
    }

    pub fn clause(&self) -> Clause {
        let [handle, key] = [self.handle.0.as_str(), self.key.name()].map(fact::Scalar::Atom);
        fact::ground(&DETAIL, &[handle, key, argument(&self.value), fact::Scalar::Integer(self.rank)])
    }
}

/// The details that a fact's own clause cannot hold.
pub fn details_of(fact: &Fact) -> [(Key, Option<Scalar>); 3] {
    let value = fact.fields.last().and_then(|field| field.kind.as_ref()).filter(|_| fact.r#type().ends_in_value());
    let value_type = match value {
        Some(Value::Boolean(_)) => Some("boolean"),
        Some(Value::Text(text)) if text == "true" || text == "false" => Some("text"),
        _ => None,
    };
    [
        (Key::Label, (!fact.label.is_empty()).then(|| Scalar::text(&fact.label))),
        (Key::Probability, fact.probability.map(|chance| Value::Float(chance).into())),
        (Key::Type, value_type.map(Scalar::text)),
    ]
}

/// Makes a value of `true` or `false` a boolean, as it is unless a detail says otherwise.
pub fn read_boolean(fact: &mut Fact) {
    if fact.r#type().ends_in_value()
        && let Some(value) = fact.fields.last_mut()
        && let Some(truth) = value.as_text().and_then(|text| text.parse().ok())
    {
        *value = Value::Boolean(truth).into();
    }
}

/// The clause of a checked fact that is not Prolog.
pub fn clause_of(fact: &Fact) -> Clause {
    let predicate = predicate_of(fact.r#type()).expect("a checked fact has a type");
    fact::ground(predicate, &fact.fields.iter().map(argument).collect::<Vec<_>>())
}

/// The fact that a clause of a typed predicate is.
pub fn fact_of(kind: FactType, clause: &Clause, arguments: Vec<Scalar>) -> Fact {
    let mut fact = Fact { handle: Handle::from(clause.id).0, ..Fact::new(kind, arguments) };
    let is_lost_in_json =
        |field: &Scalar| matches!(&field.kind, Some(Value::BigInteger(n)) if n.parse::<u64>().is_err());
    let is_rule = kind == FactType::Constraint && plkb_proto::facts::is_prolog(&text_of(&fact.fields[0]));
    if fact.check().is_err() || is_rule || fact.fields.iter().any(is_lost_in_json) {
        fact.clause.clone_from(&clause.text);
    }
    if kind == FactType::Constraint {
        fact.name = format!("note_{}", &fact.handle[..8]);
    }
    fact
}

/// A fact of no type, such as `port(api, 8080).`
pub fn ordinary_fact(id: ClauseId, clause: String) -> Fact {
    Fact { handle: Handle::from(id).0, clause, ..Fact::default() }
}

/// A constraint made of these clauses, of which at least one is not a directive.
pub fn constraint_of(handle: &Handle, name: &str, clauses: &[Clause]) -> Fact {
    let rule = clauses.iter().map(|clause| clause.text.as_str()).collect::<Vec<_>>().join("\n");
    // As a `rule`, its strings would be read as atoms, and a bare fact such as `open.` as a note.
    let is_exact = !rule.contains('"') && plkb_proto::facts::is_prolog(&rule);
    Fact {
        handle: handle.0.clone(),
        name: name.into(),
        enforced: clauses.iter().any(|clause| clause.predicate == *NEVER),
        clause: if is_exact { String::new() } else { rule.clone() },
        ..Fact::new(FactType::Constraint, vec![Scalar::text(rule)])
    }
}

/// A storable value as a clause's argument. An unset one is an empty cell.
pub fn argument(value: &Scalar) -> fact::Scalar<'_> {
    match &value.kind {
        Some(Value::Text(text)) => fact::Scalar::Atom(text),
        Some(Value::Integer(number)) => fact::Scalar::Integer(*number),
        Some(Value::Float(number)) => fact::Scalar::Float(*number),
        Some(Value::Boolean(truth)) => fact::Scalar::Atom(if *truth { "true" } else { "false" }),
        Some(Value::BigInteger(digits)) => fact::Scalar::BigInteger(digits),
        Some(Value::Term(_)) | None => fact::Scalar::Atom(""),
    }
}

/// A clause's argument as a field.
pub fn scalar_of(term: Term) -> Scalar {
    let whole = |digits: &str| digits.parse().map_or_else(|_| Value::BigInteger(digits.into()), Value::Integer);
    Scalar::from(match term.kind {
        Some(TermKind::Atom(text)) => Value::Text(text),
        Some(TermKind::Integer(number)) => Value::Integer(number),
        Some(TermKind::Float(number)) => Value::Float(number),
        Some(TermKind::Number(digits)) if whole(&digits).is_storable() => whole(&digits),
        kind => Value::Term(Term { kind }),
    })
}

/// A field as a reader sees it.
pub fn text_of(value: &Scalar) -> String {
    match &value.kind {
        Some(Value::Text(text) | Value::BigInteger(text)) => text.clone(),
        Some(Value::Integer(number)) => number.to_string(),
        Some(Value::Float(number)) => format!("{number:?}"),
        Some(Value::Boolean(truth)) => truth.to_string(),
        Some(Value::Term(term)) => term_text(term),
        None => String::new(),
    }
}

fn term_text(term: &Term) -> String {
    match &term.kind {
        Some(TermKind::List(list)) => format!("[{}]", list.items.iter().map(term_text).collect::<Vec<_>>().join(", ")),
        Some(TermKind::String(text) | TermKind::Number(text) | TermKind::Text(text) | TermKind::Variable(text)) => {
            text.clone()
        }
        Some(_) => text_of(&scalar_of(term.clone())),
        None => String::new(),
    }
}

/// A fact on one line, so that stored text cannot pass for a second fact.
pub fn line(fact: &Fact) -> String {
    let fields: Vec<String> = fact.fields.iter().map(text_of).collect();
    let text = match (fact.r#type(), &fields[..]) {
        (FactType::Unspecified, _) => fact.clause.clone(),
        (FactType::Entity, [name]) => format!("entity: {name}"),
        (FactType::Attribute | FactType::Metric, [entity, name, value]) => format!("{entity} {name}: {value}"),
        (FactType::Tag, [entity, tag]) => format!("{entity} is tagged {tag}"),
        (FactType::Context, [key, value]) => format!("{key}: {value}"),
        (FactType::Constraint, [rule]) => format!("{}: {rule}", if fact.enforced { "enforced rule" } else { "rule" }),
        _ => fields.join(" "),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The entities that a fact is about.
pub fn entities_of(fact: &Fact) -> impl Iterator<Item = &Scalar> {
    let places: &[usize] = match fact.r#type() {
        FactType::Relation => &[0, 2],
        FactType::Entity | FactType::Attribute | FactType::Metric | FactType::Tag => &[0],
        _ => &[],
    };
    places.iter().filter_map(|&place| fact.fields.get(place))
}

/// The fields that should have one value: an entity and its attribute or metric, or a context's key.
pub fn slot_of(fact: &Fact) -> Option<&[Scalar]> {
    let has_slot = matches!(fact.r#type(), FactType::Attribute | FactType::Metric | FactType::Context);
    fact.fields.split_last().filter(|_| has_slot).map(|(_, slot)| slot)
}

/// The same for facts of one type whose slots, or subjects and relations, differ only in case, accents or Unicode form.
pub fn slot_hash(fact: &Fact) -> Option<i64> {
    let slot = if fact.r#type() == FactType::Relation { fact.fields.get(..2) } else { slot_of(fact) }?;
    let mut hash = IdBuilder::default();
    hash.atom(fact.r#type().name().as_bytes());
    slot.iter().for_each(|field| hash.atom(terms::fold(&text_of(field)).as_bytes()));
    Some(hash.finish().short().cast_signed())
}

/// The clause that a detail lists, if it lists one.
pub fn member(detail: &Detail) -> Option<ClauseId> {
    Scalar::as_text(&detail.value).filter(|_| detail.key == Key::Clause)?.parse().ok()
}
