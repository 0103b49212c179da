//! A namespace's facts in SQLite, for lookups and full-text search.
//!
//! It holds nothing that the clauses do not, so it is never synced and may be deleted at any time.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use plkb_proto::scalar::Kind as Value;
use plkb_proto::{Fact, FactType, Scalar};
use prost::Message;
use rusqlite::config::DbConfig;
use rusqlite::types::{Type, Value as Sql};
use rusqlite::{Connection, Params, Row, params, params_from_iter};

pub use super::filter::Filter;
use super::shape::{self, Detail, Handle};
use super::terms;
use super::vectors::Signs;
use crate::clause::{Clause, ClauseId, Revision};
use crate::store::document::Position;

pub type Result<T> = rusqlite::Result<T>;

/// An index of another version is rebuilt.
const VERSION: u32 = 3;
const CACHED_STATEMENTS: usize = 64;
/// Where a search puts the disputed clauses, to see which of them it would have found.
const HIDDEN_WORDS: &str =
    r#"create virtual table temp.hidden_words using fts5 (text, tokenize = "porter ascii tokenchars '#+'")"#;

/// For each value that an undo may have put back, the revision that had stored it.
pub type Origins = HashMap<(Position, ClauseId), Revision>;

pub struct Index {
    pub(super) connection: Connection,
    /// Changes whenever the table `words` does, so that a search made earlier can be checked. No two indexes share one.
    pub(super) edition: Cell<u64>,
    /// Read from the vectors when they are first needed.
    pub(super) signs: RefCell<Option<Signs>>,
    /// The ordinary facts that it has yet to add or remove, the next one last.
    pub(super) backlog: Vec<ClauseId>,
    /// As in the table `dispute`.
    pub(super) disputed: HashSet<ClauseId>,
    /// By the revision of the undo. They are slow to read from the journal, and never change.
    pub(super) origins: RefCell<HashMap<Revision, Origins>>,
}

/// A fact with its details, and its clause's id unless it is a constraint in Prolog.
#[derive(Clone, Debug)]
pub struct Stored {
    pub id: Option<ClauseId>,
    /// The same, or that constraint's main clause.
    pub main: ClauseId,
    pub fact: Fact,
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
        // Otherwise SQLite compiles a statement again for each value of a `limit ?` or of an indexed column.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version == 0 {
            let schema = include_str!("index.sql");
            connection.execute_batch(&format!("begin; {schema} pragma user_version = {VERSION}; commit"))?;
        } else {
            let sound = "select 1 from pragma_quick_check(1) where quick_check = 'ok' and ?";
            connection.query_row(sound, [version == VERSION], |_| Ok(()))?;
        }
        connection.execute_batch(HIDDEN_WORDS)?;
        let mut index = Self {
            connection,
            edition: next_edition().into(),
            signs: RefCell::default(),
            backlog: Vec::new(),
            disputed: HashSet::new(),
            origins: RefCell::default(),
        };
        index.disputed.extend(index.rows("select id from dispute", [], |row| row.get::<_, ClauseId>(0))?);
        Ok(index)
    }

    /// Runs several statements as one transaction, which also locks the file only once.
    pub fn together<T>(&self, statements: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let transaction = self.connection.unchecked_transaction()?;
        let outcome = statements(self)?;
        transaction.commit().map(|()| outcome)
    }

    pub fn add_fact(&self, id: ClauseId, fact: &Fact) -> Result<()> {
        self.insert((Some(id), None), fact, self.disputed.contains(&id))
    }

    pub fn add_prolog_constraint(&self, main: ClauseId, clauses: &[Clause], fact: &Fact) -> Result<()> {
        self.insert((None, Some(main)), fact, clauses.iter().any(|clause| self.disputed.contains(&clause.id)))
    }

    fn insert(&self, (id, main): (Option<ClauseId>, Option<ClauseId>), fact: &Fact, disputed: bool) -> Result<()> {
        let field = |place: usize| fact.fields.get(place).map(key);
        let second = field(1).or_else(|| (!fact.name.is_empty()).then(|| fact.name.clone().into()));
        let (body, slot) = (fact.encode_to_vec(), shape::slot_hash(fact));
        let values = params![fact.handle, id, fact.r#type, field(0), second, field(2), body, main, slot, disputed];
        if self.run("insert or ignore into fact values (null, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)? > 0 && !disputed
        {
            let text = fact.fields.iter().map(shape::text_of).collect::<Vec<_>>().join(" ");
            self.add_to_search(self.connection.last_insert_rowid(), &text, true)?;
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
        let delete = format!("delete from fact where {condition} returning number, disputed");
        let gone = self.rows(&delete, values, |row| Ok((row.get(0)?, row.get::<_, bool>(1)?)))?;
        gone.into_iter().filter(|(_, disputed)| !disputed).try_for_each(|(number, _)| self.remove_from_search(number))
    }

    pub(super) fn add_to_search(&self, number: i64, text: &str, by_meaning: bool) -> Result<()> {
        self.edition.set(next_edition());
        self.run("insert into words (rowid, text) values (?, ?)", params![number, terms::of_text(text)])?;
        if by_meaning {
            self.run("insert into unembedded values (?)", [number])?;
        }
        Ok(())
    }

    pub(super) fn remove_from_search(&self, number: i64) -> Result<()> {
        self.edition.set(next_edition());
        self.run("delete from words where rowid = ?", [number])?;
        self.remove_vector(number)
    }

    /// Records that a dispute has begun or ceased to hide a clause. Its fact is removed, for the caller to add again.
    pub fn record_dispute(&self, id: ClauseId) -> Result<()> {
        let sql = if self.disputed.contains(&id) {
            "insert into dispute values (?)"
        } else {
            "delete from dispute where id = ?"
        };
        self.run(sql, [id])?;
        self.remove_facts("handle = ?", [Handle::from(id).0])?;
        self.remove_ordinary(id)
    }

    /// The ids of all the clauses that it holds as facts or details.
    pub fn ids(&self) -> Result<HashSet<ClauseId>> {
        let all = "select id from fact where id is not null union all select id from detail";
        self.connection.prepare(all)?.query_map([], |row| row.get(0))?.collect()
    }

    /// In the order in which they were stored.
    pub fn facts(&self, filter: &Filter, limit: u64) -> Result<Vec<Stored>> {
        let numbers = self.numbers(filter, limit)?;
        numbers.into_iter().map(|number| self.fact(number)).collect()
    }

    pub fn numbers(&self, filter: &Filter, limit: u64) -> Result<Vec<i64>> {
        // With `+`, SQLite sorts the matches, and does not walk the whole table for its order.
        let select = format!("select number from {} where {} order by +number limit ?", filter.view, filter.sql);
        let limit = Sql::from(sql_limit(limit));
        self.rows(&select, params_from_iter(filter.values.iter().chain([&limit])), |row| row.get(0))
    }

    /// The type of the oldest attribute or metric of this name. The search stops there.
    pub fn first_use(&self, name: &str) -> Result<Option<FactType>> {
        let select = "select type from fact where b = ? and type in (?, ?) order by number limit 1";
        let values = params![name, FactType::Attribute as i32, FactType::Metric as i32];
        let kinds = self.rows(select, values, |row| row.get::<_, i32>(0))?;
        Ok(kinds.first().and_then(|&kind| FactType::try_from(kind).ok()))
    }

    /// The typed facts that were indexed last, the last first.
    pub fn newest(&self, limit: u64) -> Result<Vec<i64>> {
        let select = "select number from described order by number desc limit ?";
        self.rows(select, [sql_limit(limit)], |row| row.get(0))
    }

    /// The values of this fact's attribute, metric or context key, its own among them.
    pub fn rivals(&self, number: i64) -> Result<Vec<i64>> {
        let select = "select other.number from fact own join fact other indexed by fact_slot on other.slot = own.slot
            where own.number = ? and other.a = own.a and (own.type = 6 or other.b = own.b) and not other.disputed";
        self.rows(select, [number], |row| row.get(0))
    }

    pub fn fact(&self, number: i64) -> Result<Stored> {
        if number < 0 {
            return self.ordinary(number);
        }
        let select = "select id, body, label, probability, value_type, coalesce(id, main) from even_disputed
            where number = ?";
        self.row(select, [number], stored)
    }

    pub fn count(&self, filter: &Filter) -> Result<u64> {
        let select = format!("select count(*) from {} where {}", filter.view, filter.sql);
        self.row(&select, params_from_iter(&filter.values), |row| row.get(0))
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
                select a as name, number from described where type <= 5
                union all select c, number from described where type = 3 and c != a)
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
        self.connection.prepare_cached(sql)?.query_map(values, read)?.collect()
    }

    pub(super) fn row<T>(&self, sql: &str, values: impl Params, read: impl FnOnce(&Row) -> Result<T>) -> Result<T> {
        self.connection.prepare_cached(sql)?.query_row(values, read)
    }

    pub(super) fn run(&self, sql: &str, values: impl Params) -> Result<usize> {
        self.connection.prepare_cached(sql)?.execute(values)
    }
}

/// A count as SQLite's `limit` takes it.
pub(super) fn sql_limit(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

fn next_edition() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed)
}

fn stored(row: &Row) -> Result<Stored> {
    let body: Vec<u8> = row.get(1)?;
    let fact =
        Fact::decode(&*body).map_err(|cause| rusqlite::Error::FromSqlConversionFailure(1, Type::Blob, cause.into()));
    let mut fact = Fact { label: row.get::<_, Option<_>>(2)?.unwrap_or_default(), probability: row.get(3)?, ..fact? };
    if row.get::<_, Option<String>>(4)?.as_deref() != Some("text") {
        shape::read_boolean(&mut fact);
    }
    Ok(Stored { id: row.get(0)?, main: row.get(5)?, fact })
}

/// A field as it is compared: numbers by value, all else by its text.
pub(super) fn key(value: &Scalar) -> Sql {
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
