//! Reading history from the journal.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, params};

use super::document::Position;
use super::journal::{Journal, RevisionInfo, read_clause};
use super::layer::{LayerFile, SOURCES};
use super::state::{Change, Row};
use crate::clause::{Predicate, Revision};

type Result<T> = rusqlite::Result<T>;

/// The first columns that [`Journal::rows`] reads. Each query adds a line and a revision.
const COLUMNS: &str = "file, position, id, predicate, kind, text";

/// A copy of a clause, from the revision of its row until the one that removed it.
pub struct Stay {
    pub row: Row,
    pub until: Option<Revision>,
}

/// Which revisions to list. Empty text selects all.
pub struct Filter<'a> {
    /// Neither of these two is listed itself.
    pub after: Revision,
    pub before: Revision,
    pub agent: &'a str,
    /// A GLOB pattern that one of its files must match.
    pub files: &'a str,
    pub predicate: Option<&'a Predicate>,
}

impl Journal {
    /// A connection of its own that sees one moment, and holds up no write.
    pub fn reader(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.execute_batch("begin")?;
        Ok(Self(connection))
    }

    /// Has a reader see a later moment from its next use on.
    pub fn move_on(&self) -> Result<()> {
        self.0.execute_batch("commit; begin")
    }

    /// The oldest revision whose state can be rebuilt.
    pub fn horizon(&self) -> Result<Revision> {
        self.0.query_row("select horizon from head", [], |row| row.get(0))
    }

    pub fn revision(&self, number: Revision) -> Result<Option<RevisionInfo>> {
        self.0.prepare_cached("select * from revision where number = ?")?.query_row([number], read_revision).optional()
    }

    /// What the revision's writer was told, if it sent an id.
    pub fn stored_reply(&self, number: Revision) -> Result<Option<Vec<u8>>> {
        let mut select = self.0.prepare_cached("select reply from revision where number = ?")?;
        Ok(select.query_row([number], |row| row.get(0)).optional()?.flatten())
    }

    /// How many revisions before this one are still kept.
    pub fn count_before(&self, revision: Revision) -> Result<usize> {
        self.0.query_row("select count(*) from revision where number < ?", [revision], |row| row.get(0))
    }

    /// The last revision made by this time, in microseconds.
    pub fn revision_at(&self, time: i64) -> Result<Option<Revision>> {
        let latest = "select number from revision where time <= ? order by number desc limit 1";
        self.0.query_row(latest, [time], |row| row.get(0)).optional()
    }

    /// Newest first.
    pub fn revisions(&self, filter: &Filter<'_>, count: usize) -> Result<Vec<RevisionInfo>> {
        let wanted = "(?4 = '' or file glob ?4) and (?5 is null or predicate = ?5 or kind > 1 and instr(predicate, ?5 || ' {') = 1)";
        let mut select = self.0.prepare_cached(&format!(
            "select * from revision where number > ?1 and number < ?2 and (?3 = '' or agent = ?3)
             and (exists (select 1 from live indexed by live_added where added = number and {wanted})
               or exists (select 1 from past where added = number and {wanted})
               or exists (select 1 from past where removed = number and {wanted}))
             order by number desc limit ?6"
        ))?;
        let Filter { after, before, agent, files, predicate } = filter;
        select.query_map(params![after, before, agent, files, predicate, count], read_revision)?.collect()
    }

    /// What revision `to` has that `from` lacks, and the reverse. Each row has the revision that
    /// added or removed it.
    pub fn difference(&self, from: Revision, to: Revision) -> Result<Change> {
        let added = format!(
            "select {COLUMNS}, 0, added from live indexed by live_added where added > ?1 and added <= ?2 union all
             select {COLUMNS}, line, added from past indexed by past_added where added > ?1 and added <= ?2 and removed > ?2"
        );
        let removed = format!(
            "select {COLUMNS}, line, removed from past indexed by past_removed
             where removed > ?1 and removed <= ?2 and added <= ?1"
        );
        Ok(Change { added: self.rows(&added, [from, to])?, removed: self.rows(&removed, [from, to])? })
    }

    /// The first `count` rows of a revision that only added or only removed, if it has that many. In any other, a
    /// part of the rows could show a move as a change.
    pub fn start_of(&self, revision: Revision, count: usize) -> Result<Option<Change>> {
        let added = format!(
            "select {COLUMNS}, 0, added from live indexed by live_added where added = ?1 union all
             select {COLUMNS}, line, added from past indexed by past_added where added = ?1 limit ?2"
        );
        let removed =
            format!("select {COLUMNS}, line, removed from past indexed by past_removed where removed = ?1 limit ?2");
        let bounds = params![revision, count];
        let change = Change { added: self.rows(&added, bounds)?, removed: self.rows(&removed, bounds)? };
        Ok(Some(change).filter(|it| it.len() == count && (it.added.is_empty() || it.removed.is_empty())))
    }

    /// The clauses added after this revision that are still there, and all that were removed after it.
    pub fn all_changes_after(&self, revision: Revision) -> Result<Change> {
        let added = format!("select {COLUMNS}, 0, added from live indexed by live_added where added > ?");
        let removed = format!("select {COLUMNS}, line, removed from past where removed > ?");
        Ok(Change { added: self.rows(&added, [revision])?, removed: self.rows(&removed, [revision])? })
    }

    /// Each copy that `matters` and that a revision after this one added or removed. Sources' facts are left out.
    pub fn stays_after(&self, after: Revision, matters: impl Fn(&Row) -> bool) -> Result<Vec<Stay>> {
        let mut select = self.0.prepare(&format!(
            "select * from (select {COLUMNS}, 0, added, null from live indexed by live_added where added > ?1 union all
             select {COLUMNS}, line, added, removed from past indexed by past_removed where removed > ?1)
             where file not glob '{SOURCES}/*'"
        ))?;
        let stays = select.query_map([after], |row| Ok(Stay { row: read_row(row)?, until: row.get(8)? }))?;
        stays.filter(|stay| stay.as_ref().map_or(true, |stay| matters(&stay.row))).collect()
    }

    /// Whether a clause was ever removed from this file.
    pub fn knows(&self, file: &LayerFile) -> Result<bool> {
        self.0.prepare("select 1 from past where file = ? order by removed desc")?.exists([file])
    }

    /// Who added the clause now at this place, unless that revision was pruned.
    pub fn author(&self, file: &LayerFile, position: Position) -> Result<Option<String>> {
        let sql = "select agent from live join revision on number = added where file = ? and position = ?";
        self.0.prepare_cached(sql)?.query_row(params![file, position], |row| row.get(0)).optional()
    }

    /// The revision that added the clause now at this place.
    pub fn added_at(&self, file: &LayerFile, position: Position) -> Result<Option<Revision>> {
        let mut select = self.0.prepare_cached("select added from live where file = ? and position = ?")?;
        select.query_row(params![file, position], |row| row.get(0)).optional()
    }

    /// The clauses that this revision had and that are gone now, each with the revision that added it.
    pub fn gone_since(&self, revision: Revision) -> Result<Vec<Row>> {
        let gone = format!(
            "select {COLUMNS}, line, added from past indexed by past_removed where removed > ?1 and added <= ?1"
        );
        self.rows(&gone, [revision])
    }

    /// In the order of files and positions.
    fn rows(&self, select: &str, parameters: impl Params) -> Result<Vec<Row>> {
        let mut rows: Vec<Row> =
            self.0.prepare_cached(select)?.query_map(parameters, read_row)?.collect::<Result<_>>()?;
        rows.sort_by(|a, b| (&a.file, a.position).cmp(&(&b.file, b.position)));
        Ok(rows)
    }
}

fn read_revision(row: &rusqlite::Row<'_>) -> Result<RevisionInfo> {
    Ok(RevisionInfo { number: row.get(0)?, time: row.get(1)?, agent: row.get(2)?, note: row.get(3)?, request: None })
}

fn read_row(row: &rusqlite::Row<'_>) -> Result<Row> {
    let clause = read_clause(row, &Predicate::lapses())?;
    Ok(Row { file: row.get(0)?, position: row.get(1)?, clause, line: row.get(6)?, revision: row.get(7)? })
}

impl RevisionInfo {
    /// RFC 3339, in UTC, exact enough to give back as `as_of`.
    pub fn time_text(&self) -> String {
        jiff::Timestamp::from_microsecond(self.time).map(|time| format!("{time:.6}")).unwrap_or_default()
    }
}
