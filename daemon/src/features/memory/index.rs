//! A namespace's typed facts in SQLite, for lookups and full-text search.
//!
//! It holds nothing that the clauses do not, so it is never synced and may be deleted at any time.

use std::collections::HashSet;
use std::path::Path;

use plkb_proto::scalar::Kind as Value;
use plkb_proto::{Fact, FactType, Scalar};
use prost::Message;
use rusqlite::types::{Type, Value as Sql};
use rusqlite::{Connection, Params, Row, params, params_from_iter};

use super::shape::{self, Detail, Handle};
use super::words;
use crate::clause::ClauseId;

pub type Result<T> = rusqlite::Result<T>;

/// An index of another version is rebuilt.
const VERSION: u32 = 2;
const CACHED_STATEMENTS: usize = 64;

pub struct Index(pub(super) Connection);

/// A fact with its details, and its clause's id unless it is a constraint in Prolog.
#[derive(Clone, Debug)]
pub struct Stored {
    pub id: Option<ClauseId>,
    pub fact: Fact,
}

/// A condition on the view `described`, with the values of its `?`s.
#[derive(Clone)]
pub struct Filter {
    sql: String,
    values: Vec<Sql>,
}

impl Filter {
    fn new(sql: &str, values: impl IntoIterator<Item = Sql>) -> Self {
        Self { sql: sql.into(), values: values.into_iter().collect() }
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
        Self { sql: format!("({}) {word} ({})", self.sql, other.sql), values: self.values }
    }
}

impl Index {
    /// Opens or creates it. A file that is damaged or of another version is an error.
    pub fn open(path: &Path) -> Result<Self> {
        Self::prepare(Connection::open(path)?)
    }

    pub fn in_memory() -> Result<Self> {
        Self::prepare(Connection::open_in_memory()?)
    }

    fn prepare(connection: Connection) -> Result<Self> {
        connection.execute_batch("pragma synchronous = off; pragma temp_store = memory; pragma cache_size = -16000")?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version == 0 {
            let schema = include_str!("index.sql");
            connection.execute_batch(&format!("begin; {schema} pragma user_version = {VERSION}; commit"))?;
        } else {
            let sound = "select 1 from pragma_quick_check(1) where quick_check = 'ok' and ?";
            connection.query_row(sound, [version == VERSION], |_| Ok(()))?;
        }
        Ok(Self(connection))
    }

    /// Runs several statements as one transaction, which also locks the file only once.
    pub fn together<T>(&self, statements: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let transaction = self.0.unchecked_transaction()?;
        let outcome = statements(self)?;
        transaction.commit().map(|()| outcome)
    }

    pub fn add_fact(&self, id: Option<ClauseId>, fact: &Fact) -> Result<()> {
        let field = |place: usize| fact.fields.get(place).map(key);
        let second = field(1).or_else(|| (!fact.name.is_empty()).then(|| fact.name.clone().into()));
        let values = params![fact.handle, id, fact.r#type, field(0), second, field(2), fact.encode_to_vec()];
        if self.run("insert or ignore into fact values (null, ?, ?, ?, ?, ?, ?, ?)", values)? > 0 {
            let text = words::searchable(&fact.fields.iter().map(shape::text_of).collect::<Vec<_>>().join(" "));
            self.run("insert into words (rowid, text) values (?, ?)", params![self.0.last_insert_rowid(), text])?;
        }
        Ok(())
    }

    pub fn add_detail(&self, id: ClauseId, Detail { handle, key: name, value, rank }: &Detail) -> Result<()> {
        let values = params![id, handle.0, name.name(), key(value), rank];
        self.run("insert or ignore into detail values (?, ?, ?, ?, ?)", values).map(drop)
    }

    /// Removes the fact or the detail that a clause is. Says whether it listed a part of a constraint.
    pub fn remove(&self, id: ClauseId) -> Result<bool> {
        self.remove_facts("handle = ?", [Handle::from(id).0])?;
        Ok(self.rows("delete from detail where id = ? returning key = 'clause'", [id], |row| row.get::<_, bool>(0))?
            == [true])
    }

    pub fn remove_prolog_constraints(&self) -> Result<()> {
        self.remove_facts("type = 7 and id is null", [])
    }

    fn remove_facts(&self, condition: &str, values: impl Params) -> Result<()> {
        let gone =
            self.rows(&format!("delete from fact where {condition} returning number"), values, |row| row.get(0))?;
        gone.into_iter().try_for_each(|number: i64| self.run("delete from words where rowid = ?", [number]).map(drop))
    }

    /// The ids of all the clauses that it holds as facts or details.
    pub fn ids(&self) -> Result<HashSet<ClauseId>> {
        let all = "select id from fact where id is not null union all select id from detail";
        self.0.prepare(all)?.query_map([], |row| row.get(0))?.collect()
    }

    /// In the order in which they were stored.
    pub fn facts(&self, filter: &Filter, limit: u64) -> Result<Vec<Stored>> {
        let numbers = self.numbers(filter, limit)?;
        numbers.into_iter().map(|number| self.fact(number)).collect()
    }

    pub fn numbers(&self, filter: &Filter, limit: u64) -> Result<Vec<i64>> {
        // With `+`, SQLite sorts the matches, and does not walk the whole table for its order.
        let select = format!("select number from described where {} order by +number limit ?", filter.sql);
        let limit = Sql::from(i64::try_from(limit).unwrap_or(i64::MAX));
        self.rows(&select, params_from_iter(filter.values.iter().chain([&limit])), |row| row.get(0))
    }

    /// The type of the oldest attribute or metric of this name. The search stops there.
    pub fn first_use(&self, name: &str) -> Result<Option<FactType>> {
        let select = "select type from fact where b = ? and type in (?, ?) order by number limit 1";
        let values = params![name, FactType::Attribute as i32, FactType::Metric as i32];
        let kinds = self.rows(select, values, |row| row.get::<_, i32>(0))?;
        Ok(kinds.first().and_then(|&kind| FactType::try_from(kind).ok()))
    }

    pub fn fact(&self, number: i64) -> Result<Stored> {
        let select = "select id, body, label, probability, value_type from described where number = ?";
        self.0.prepare_cached(select)?.query_row([number], stored)
    }

    pub fn count(&self, filter: &Filter) -> Result<u64> {
        let mut select = self.0.prepare_cached(&format!("select count(*) from described where {}", filter.sql))?;
        select.query_row(params_from_iter(&filter.values), |row| row.get(0))
    }

    /// The commonest values of a column of `described` among some facts, as text, with their counts.
    pub fn tally(&self, column: &str, filter: &Filter, limit: usize) -> Result<Vec<(String, u64)>> {
        let select = format!(
            "select cast({column} as text), count(*) from described where ({}) and {column} is not null
             group by {column} order by 2 desc, min(number) limit {limit}",
            filter.sql
        );
        self.rows(&select, params_from_iter(&filter.values), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The entities with the most facts, at either end of a relation.
    pub fn main_entities(&self, limit: usize) -> Result<Vec<(String, u64)>> {
        let select = "select cast(name as text), count(*) from (
                select a as name, number from fact where type <= 5
                union all select c, number from fact where type = 3 and c != a)
            group by name order by 2 desc, min(number) limit ?";
        self.rows(select, [limit], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// A handle's details with their clauses' ids, by rank.
    pub fn details(&self, handle: &Handle) -> Result<Vec<(ClauseId, Detail)>> {
        self.details_where("handle = ?", &handle.0)
    }

    /// The details that list the clauses of constraints, by rank.
    pub fn memberships(&self) -> Result<Vec<(ClauseId, Detail)>> {
        self.details_where("key = ?", shape::Key::Clause.name())
    }

    fn details_where(&self, condition: &str, value: &str) -> Result<Vec<(ClauseId, Detail)>> {
        let select = format!("select id, handle, key, value, rank from detail where {condition} order by rank, id");
        let rows = self.rows(&select, [value], |row| {
            let arguments = (1..=4).map(|place| row.get(place).map(scalar)).collect::<Result<Vec<_>>>()?;
            Ok((row.get(0)?, Detail::read(&arguments)))
        })?;
        Ok(rows.into_iter().filter_map(|(id, detail)| Some((id, detail?))).collect())
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0.prepare_cached(sql)?.query_map(values, read)?.collect()
    }

    fn run(&self, sql: &str, values: impl Params) -> Result<usize> {
        self.0.prepare_cached(sql)?.execute(values)
    }
}

fn stored(row: &Row) -> Result<Stored> {
    let body: Vec<u8> = row.get(1)?;
    let fact =
        Fact::decode(&*body).map_err(|cause| rusqlite::Error::FromSqlConversionFailure(1, Type::Blob, cause.into()));
    let mut fact = Fact { label: row.get::<_, Option<_>>(2)?.unwrap_or_default(), probability: row.get(3)?, ..fact? };
    if row.get::<_, Option<String>>(4)?.as_deref() != Some("text") {
        shape::read_boolean(&mut fact);
    }
    Ok(Stored { id: row.get(0)?, fact })
}

/// A field as it is compared: numbers by value, all else by its text.
fn key(value: &Scalar) -> Sql {
    match value.kind {
        Some(Value::Integer(number)) => number.into(),
        Some(Value::Float(number)) => number.into(),
        _ => shape::text_of(value).into(),
    }
}

fn scalar(value: Sql) -> Scalar {
    match value {
        Sql::Text(text) => Scalar::text(text),
        Sql::Integer(number) => Value::Integer(number).into(),
        Sql::Real(number) => Value::Float(number).into(),
        Sql::Null | Sql::Blob(_) => Scalar::default(),
    }
}
