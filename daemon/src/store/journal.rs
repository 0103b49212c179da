//! The journal: an SQLite database whose transaction is the commit point of every write.
//!
//! `journal.sql` has the tables. Reading history is in [`super::past`].

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, params};

use super::disk::Digest;
use super::document::{Document, Entry, POSITION_GAP, Position};
use super::encoding::Encoding;
use super::layer::LayerFile;
use super::state::{Change, Row, State};
use crate::clause::{Clause, ClauseId, Kind, Predicate, Revision};

pub const FILE_NAME: &str = "journal.db";
/// Kept as SQLite's `user_version`. Version 2 only adds rows for sources, disputes and lapses, so a journal stays at 1
/// until it has one.
const FIRST_FORMAT: i64 = 1;
const NEWEST_FORMAT: i64 = 2;
const LARGE_COMMIT_ROWS: usize = 50_000;
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

type Result<T> = rusqlite::Result<T>;

pub struct Journal(pub(super) Connection);

/// Who made a revision, when and why.
#[derive(Clone, Debug, Default)]
pub struct RevisionInfo {
    pub number: Revision,
    /// Microseconds since 1970.
    pub time: i64,
    pub agent: String,
    pub note: String,
    /// The client's id for the request, and the encoded reply, to answer a retry with.
    pub request: Option<(String, Vec<u8>)>,
}

impl RevisionInfo {
    pub fn now(number: Revision, agent: &str, note: &str) -> Self {
        Self {
            number,
            time: jiff::Timestamp::now().as_microsecond(),
            agent: agent.into(),
            note: note.into(),
            request: None,
        }
    }
}

/// A file that may lack some of what the journal has.
pub struct Unsynced {
    pub file: LayerFile,
    /// The first revision that may be missing.
    pub since: Revision,
    /// If the last edit replaced or deleted the file: its content before, and after.
    pub swap: Option<(Digest, Digest)>,
}

/// One transaction.
pub struct Commit<'a> {
    pub changes: Vec<(&'a [RevisionInfo], &'a Change)>,
    pub unsynced: Vec<Unsynced>,
    pub next_position: Position,
}

pub fn is_corrupt(error: &rusqlite::Error) -> bool {
    match error.sqlite_error_code() {
        // A file that was emptied reads as a database with nothing in it.
        _ if error.to_string().contains("no such table") => true,
        Some(code) => {
            matches!(code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::ConstraintViolation)
        }
        // A value or a row that is not as we wrote it.
        None => !matches!(error, rusqlite::Error::ToSqlConversionFailure(_) | rusqlite::Error::InvalidPath(_)),
    }
}

/// The database's own file and its companions.
pub fn files(path: &Path) -> [PathBuf; 3] {
    ["db", "db-wal", "db-shm"].map(|ending| path.with_extension(ending))
}

impl Journal {
    /// Opens or creates it. A new one numbers its revisions after `revision`.
    pub fn open(path: &Path, revision: Revision) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(LOCK_PATIENCE)?;
        Self::prepare(connection, revision)
    }

    /// For a namespace that has no journal on disk.
    pub fn in_memory(revision: Revision) -> Result<Self> {
        Self::prepare(Connection::open_in_memory()?, revision)
    }

    fn prepare(mut connection: Connection, revision: Revision) -> Result<Self> {
        let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version > NEWEST_FORMAT {
            let cause = format!("its format is version {version}, from a newer plkb; upgrade plkb");
            return Err(rusqlite::Error::ToSqlConversionFailure(cause.into()));
        }
        connection.execute_batch(
            "pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = on;
             pragma journal_size_limit = 8388608;",
        )?;
        if version == 0 {
            let transaction = connection.transaction()?;
            transaction.execute_batch(include_str!("journal.sql"))?;
            let identity = uuid::Uuid::new_v4().to_string();
            // After a lost journal, the first known state is the one in which the files have been read again.
            let horizon = if revision == Revision::ZERO { revision } else { revision.next() };
            transaction
                .execute("insert into head values (?, ?, ?, ?)", params![identity, revision, horizon, POSITION_GAP])?;
            transaction.pragma_update(None, "user_version", FIRST_FORMAT)?;
            transaction.commit()?;
        }
        Ok(Self(connection))
    }

    /// The clauses at the newest revision. Their documents have no text yet.
    pub fn state(&self) -> Result<State> {
        let (revision, next_position) =
            self.0.query_row("select revision, next_position from head", [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut select = self.0.prepare("select file, position, id, predicate, kind, text from live order by 1, 2")?;
        let mut rows = select.query([])?;
        let mut files: Vec<(LayerFile, Vec<Entry>)> = Vec::new();
        let mut predicate = Predicate::directives();
        while let Some(row) = rows.next()? {
            let clause = read_clause(row, &predicate)?;
            if clause.predicate != predicate {
                predicate = clause.predicate.clone();
            }
            let (file, entry) = (row.get_ref(0)?.as_str()?, Entry::unplaced(clause, row.get(1)?));
            match files.last_mut() {
                Some((last, entries)) if last.as_str() == file => entries.push(entry),
                _ => files.push((row.get(0)?, vec![entry])),
            }
        }
        let documents =
            files.into_iter().map(|(file, entries)| (file, Document::new(Vec::new(), Encoding::Utf8, entries)));
        Ok(State::new(revision, next_position, BTreeMap::from_iter(documents)))
    }

    /// Durable when it returns.
    pub fn commit(&mut self, commit: &Commit<'_>) -> Result<()> {
        if commit.changes.iter().all(|(_, change)| change.added.len() < LARGE_COMMIT_ROWS) {
            return self.write(commit);
        }
        // A large commit is slow enough without SQLite's checkpoint, which is left to the next one.
        let usual: i64 = self.0.pragma_query_value(None, "wal_autocheckpoint", |row| row.get(0))?;
        self.0.pragma_update(None, "wal_autocheckpoint", 0)?;
        let written = self.write(commit);
        let _ = self.0.pragma_update(None, "wal_autocheckpoint", usual);
        written
    }

    fn write(&mut self, commit: &Commit<'_>) -> Result<()> {
        let transaction = self.0.transaction()?;
        for (revisions, change) in &commit.changes {
            for RevisionInfo { number, time, agent, note, request } in *revisions {
                let (request, reply) = request.as_ref().map(|(id, reply)| (id, reply)).unzip();
                transaction
                    .prepare_cached("insert into revision values (?, ?, ?, ?, ?, ?)")?
                    .execute(params![number, time, agent, note, request, reply])?;
                transaction
                    .prepare_cached("update head set revision = ?, next_position = ?")?
                    .execute(params![number, commit.next_position])?;
            }
            if change.added.iter().any(|row| row.file.is_of_source() || row.clause.mark.is_some()) {
                transaction.pragma_update(None, "user_version", NEWEST_FORMAT)?;
            }
            let mut retire = transaction
                .prepare_cached("insert into past select *, ?3, ?4 from live where file = ?1 and position = ?2")?;
            let mut delete = transaction.prepare_cached("delete from live where file = ? and position = ?")?;
            for Row { file, position, line, revision, .. } in &change.removed {
                retire.execute(params![file, position, revision, line])?;
                delete.execute(params![file, position])?;
            }
            let mut insert = transaction.prepare_cached("insert into live values (?, ?, ?, ?, ?, ?, ?)")?;
            for Row { file, position, clause, revision, .. } in &change.added {
                insert.execute(params![
                    file,
                    position,
                    clause.id,
                    predicate_column(clause),
                    clause.kind,
                    clause.text,
                    revision
                ])?;
            }
        }
        for Unsynced { file, since, swap } in &commit.unsynced {
            let (before, after) = swap.unzip();
            transaction
                .prepare_cached(
                    "insert into unsynced values (?1, ?2, ?3, ?4) on conflict do update set before = ?3, after = ?4
                     where before is not ?3 or after is not ?4",
                )?
                .execute(params![file, since, before, after])?;
        }
        transaction.commit()
    }

    /// Takes back the revisions after this one, whose files could not be written.
    pub fn roll_back_to(&mut self, revision: Revision) -> Result<()> {
        let transaction = self.0.transaction()?;
        for statement in [
            "delete from live where added > ?",
            "insert into live select file, position, id, predicate, kind, text, added from past where removed > ?1 and added <= ?1",
            "delete from past where removed > ?",
            "delete from revision where number > ?",
            "delete from unsynced where since > ?",
            "update head set revision = ?",
        ] {
            transaction.execute(statement, [revision])?;
        }
        transaction.execute("update unsynced set before = null, after = null", [])?;
        transaction.commit()
    }

    pub fn unsynced(&self) -> Result<Vec<Unsynced>> {
        let mut select = self.0.prepare("select file, since, before, after from unsynced")?;
        let rows = select.query_map([], |row| {
            let (before, after): (Option<Digest>, _) = (row.get(2)?, row.get(3)?);
            Ok(Unsynced { file: row.get(0)?, since: row.get(1)?, swap: before.zip(after) })
        })?;
        rows.collect()
    }

    /// Records that these files hold all that was committed, so that nothing is redone in them.
    pub fn mark_synced(&mut self, files: &[LayerFile]) -> Result<()> {
        let transaction = self.0.transaction()?;
        for file in files {
            transaction.prepare_cached("delete from unsynced where file = ?")?.execute([file])?;
        }
        transaction.commit()
    }

    /// The ids and replies of the last so many revisions' requests, oldest first.
    pub fn recent_requests(&self, count: usize) -> Result<Vec<(String, Vec<u8>)>> {
        let mut select = self.0.prepare(
            "select request, reply from revision
             where number > (select revision from head) - ? and request is not null order by number",
        )?;
        select.query_map([count], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    /// Drops the revisions before this one, and leaves none of their text in the database's files.
    pub fn prune(&mut self, before: Revision) -> Result<usize> {
        let transaction = self.0.transaction()?;
        transaction.execute("delete from past where removed < ?", [before])?;
        let pruned = transaction.execute("delete from revision where number < ?", [before])?;
        transaction.execute("update head set horizon = max(horizon, ? - 1)", [before])?;
        transaction.commit()?;
        self.0.execute_batch("vacuum")?;
        match self.0.query_row("pragma wal_checkpoint(truncate)", [], |row| row.get(0))? {
            0 => Ok(pruned),
            _ => Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY), None)),
        }
    }
}

/// A dispute or a lapse has what it says after its predicate, as JSON.
fn predicate_column(clause: &Clause) -> Cow<'_, str> {
    match clause.mark.as_deref() {
        Some(mark) => format!("{} {}", clause.predicate, serde_json::json!(mark)).into(),
        None => clause.predicate.as_str().into(),
    }
}

/// From the columns 2 to 5: id, predicate, kind and text. It shares the predicate with `likely` if that is the same.
pub(super) fn read_clause(row: &rusqlite::Row<'_>, likely: &Predicate) -> Result<Clause> {
    let (column, kind): (_, Kind) = (row.get_ref(3)?.as_str()?, row.get(4)?);
    let (name, mark) = kind.is_directive().then(|| column.split_once(' ')).flatten().unzip();
    let mark = mark.map(serde_json::from_str).transpose().map_err(|cause| FromSqlError::Other(cause.into()))?;
    let name = name.unwrap_or(column);
    let predicate = match kind {
        Kind::Lapse => Predicate::lapses(),
        _ if name == likely.as_str() => likely.clone(),
        _ => name.into(),
    };
    Ok(Clause { id: row.get(2)?, predicate, kind, text: row.get(5)?, mark })
}

impl ToSql for LayerFile {
    fn to_sql(&self, out: Assign) -> Result<()> {
        self.as_str().to_sql(out)
    }
}

impl FromSql for LayerFile {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::stored(value.as_str()?).ok_or(FromSqlError::InvalidType)
    }
}

impl ToSql for Revision {
    fn to_sql(&self, out: Assign) -> Result<()> {
        self.0.to_sql(out)
    }
}

impl FromSql for Revision {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}

impl ToSql for ClauseId {
    fn to_sql(&self, out: Assign) -> Result<()> {
        self.0.to_sql(out)
    }
}

impl FromSql for ClauseId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}

impl ToSql for Predicate {
    fn to_sql(&self, out: Assign) -> Result<()> {
        self.as_str().to_sql(out)
    }
}

/// Each is stored as its index here.
const KINDS: [Kind; 5] = [Kind::Fact, Kind::Rule, Kind::Directive, Kind::Implied, Kind::Lapse];

impl ToSql for Kind {
    fn to_sql(&self, out: Assign) -> Result<()> {
        KINDS.iter().take_while(|kind| *kind != self).count().to_sql(out)
    }
}

impl FromSql for Kind {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        KINDS.get(value.as_i64()? as usize).copied().ok_or(FromSqlError::InvalidType)
    }
}
