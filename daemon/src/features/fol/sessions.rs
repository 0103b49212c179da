//! Sessions of premises, in one SQLite file. A change is on disk before it is acknowledged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use plkb_common::limits::{
    DEFAULT_SESSION_TTL_MINUTES, Limits, MAX_LISTING_BYTES, MAX_SESSION_TTL_MINUTES, MAX_SESSIONS,
};
use plkb_logic::syntax::{Statement, Vocabulary};
use plkb_proto::SessionReply;
use prost::Message;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};

use super::fault::Result;
use super::formulas;
use crate::error::{Code, Error, InFile, excerpt};

const FILE: &str = "sessions.db";
const FORMAT_VERSION: u32 = 1;
/// How long a write's reply is kept for a client that sends the write again.
const RESEND_MS: i64 = 10 * 60_000;
/// Listed among the names of a premise that has arithmetic.
const ARITHMETIC: &str = "<arithmetic>";
const MINUTE_MS: f64 = 60_000.0;

pub struct Sessions {
    path: PathBuf,
    limits: Limits,
    /// Opened at the first use, so that a knowledge base with no sessions has no file for them.
    database: Option<Connection>,
}

/// A change to the sessions.
pub enum Change {
    Create { ttl_minutes: f64 },
    Assert { session: String, formula: String },
    Retract { session: String, formula: String },
    Clear { session: String },
    Delete { session: String },
}

impl Sessions {
    pub fn new(state_dir: &Path, limits: &Limits) -> Self {
        Self { path: state_dir.join(FILE), limits: limits.clone(), database: None }
    }

    /// Applies a change, unless one with the same request id was applied already.
    pub fn write(&mut self, request_id: &str, change: &Change) -> Result<SessionReply> {
        let limits = self.limits.clone();
        let database = self.database()?;
        database.pragma_update(None, "synchronous", "FULL")?;
        let (transaction, now) = (database.transaction()?, now());
        let earlier =
            transaction.query_row("SELECT reply FROM replies WHERE request = ?", [request_id], |row| row.get(0));
        if let Some(reply) = earlier.optional()?.and_then(|bytes: Vec<u8>| SessionReply::decode(&bytes[..]).ok()) {
            return Ok(reply);
        }
        transaction.execute("DELETE FROM sessions WHERE expires <= ?", [now])?;
        transaction.execute("DELETE FROM replies WHERE expires <= ?", [now])?;
        let reply = apply(&transaction, change, &limits)?;
        if !request_id.is_empty() {
            transaction.execute(
                "INSERT INTO replies VALUES (?, ?, ?)",
                params![request_id, now + RESEND_MS, reply.encode_to_vec()],
            )?;
        }
        transaction.commit()?;
        Ok(reply)
    }

    /// A session with its premises. It counts as a use.
    pub fn read(&mut self, session: &str) -> Result<SessionReply> {
        let database = self.database()?;
        // Only the new time of expiry is written. That is not worth a sync, nor a refusal on a full disk.
        database.pragma_update(None, "synchronous", "NORMAL")?;
        if let Err(cause) = renew(database, session) {
            tracing::warn!("cannot record the use of a session: {cause}");
        }
        let reply = describe(database, session)?;
        Ok(SessionReply { premises: premises(database, session)?, ..reply })
    }

    fn database(&mut self) -> Result<&mut Connection> {
        let database = match self.database.take() {
            Some(database) => database,
            None => self.open()?,
        };
        Ok(self.database.insert(database))
    }

    fn open(&self) -> Result<Connection> {
        let is_damaged = |cause: &rusqlite::Error| {
            matches!(cause.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        };
        let (database, version) = match connect(&self.path) {
            Err(cause) if is_damaged(&cause) => {
                let aside = self.path.with_extension("db.damaged");
                tracing::warn!("the sessions are lost ({cause}); their file is now {}", aside.display());
                std::fs::rename(&self.path, aside).in_file(FILE)?;
                connect(&self.path)?
            }
            other => other?,
        };
        if version > FORMAT_VERSION {
            let error = Error::new(Code::StorageError, format!("{FILE} was written by a newer plkb"));
            return Err(error.hint("Upgrade plkb, or remove the file from the knowledge base's .plkb folder.").into());
        } else if version < FORMAT_VERSION {
            database.execute_batch(include_str!("sessions.sql"))?;
        }
        Ok(database)
    }
}

fn connect(path: &Path) -> rusqlite::Result<(Connection, u32)> {
    let database = Connection::open(path)?;
    // Only this process uses the file. Exclusive locking needs no shared memory, so a full disk still reads.
    database.execute_batch(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
    )?;
    if database.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? != "ok" {
        return Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT), None));
    }
    let version = database.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    Ok((database, version))
}

fn apply(database: &Connection, change: &Change, limits: &Limits) -> Result<SessionReply> {
    let session = match change {
        Change::Create { ttl_minutes } => return create(database, *ttl_minutes),
        Change::Assert { session, .. } | Change::Retract { session, .. } => session,
        Change::Clear { session } | Change::Delete { session } => session,
    };
    renew(database, session)?;
    let before = describe(database, session)?;
    match change {
        Change::Assert { formula, .. } => {
            let statement = formulas::parse(formula, limits)?;
            assert(database, session, &statement, limits)?;
            Ok(SessionReply { warnings: statement.warnings, ..describe(database, session)? })
        }
        Change::Retract { formula, .. } => {
            let removed = retract(database, session, &formulas::parse(formula, limits)?)?;
            Ok(SessionReply { removed, ..describe(database, session)? })
        }
        Change::Clear { .. } => {
            database.execute("DELETE FROM premises WHERE session = ?", [session])?;
            database.execute("UPDATE sessions SET premise_count = 0, bytes = 0 WHERE id = ?", [session])?;
            Ok(SessionReply { premise_count: 0, ..before })
        }
        _ => {
            database.execute("DELETE FROM sessions WHERE id = ?", [session])?;
            Ok(SessionReply { premise_count: 0, active_sessions: before.active_sessions - 1, ..before })
        }
    }
}

fn create(database: &Connection, asked: f64) -> Result<SessionReply> {
    if asked < 0.0 || asked.is_nan() {
        return Err(Error::invalid_argument("ttl_minutes", "it must be above 0")
            .hint(format!("Leave it out for {DEFAULT_SESSION_TTL_MINUTES} minutes."))
            .into());
    } else if count(database)? >= MAX_SESSIONS {
        let error = Error::new(Code::SessionLimit, format!("There are {MAX_SESSIONS} sessions, which is the limit."));
        return Err(error
            .hint("Delete one with delete-session, or send the premises to prove, which needs none.")
            .into());
    }
    let (usual, most) = (f64::from(DEFAULT_SESSION_TTL_MINUTES), f64::from(MAX_SESSION_TTL_MINUTES));
    let ttl_minutes = if asked == 0.0 { usual } else { asked.min(most) };
    let (session_id, now) = (uuid::Uuid::new_v4().to_string(), now());
    let expires = now + (ttl_minutes * MINUTE_MS) as i64;
    let insert = "INSERT INTO sessions (id, created, expires, ttl_minutes) VALUES (?, ?, ?, ?)";
    database.execute(insert, params![session_id, now, expires, ttl_minutes])?;
    Ok(SessionReply {
        session_id,
        created_at: time(now),
        expires_at: time(expires),
        ttl_minutes,
        active_sessions: count(database)?,
        warnings: Vec::from_iter((asked > most).then(|| format!("ttl_minutes was lowered to the limit of {most}."))),
        ..Default::default()
    })
}

fn assert(database: &Connection, session: &str, statement: &Statement, limits: &Limits) -> Result<()> {
    let mut names: BTreeSet<&str> = statement.names().collect();
    check_names(database, session, statement, &names, limits)?;
    names.extend(statement.formula.has_arithmetic().then_some(ARITHMETIC));
    let uses = "SELECT 1 FROM names WHERE session = ? AND name = ?";
    if names.contains(ARITHMETIC) || database.prepare_cached(uses)?.exists([session, ARITHMETIC])? {
        check_sorts(database, session, statement, limits)?;
    }
    let grow = "UPDATE sessions SET premise_count = premise_count + 1, bytes = bytes + ? WHERE id = ? RETURNING bytes";
    let bytes: u32 = database.query_row(grow, params![statement.text.len() as i64, session], |row| row.get(0))?;
    if bytes as usize > MAX_LISTING_BYTES {
        let error =
            Error::new(Code::InputTooLarge, format!("A session's premises may have {MAX_LISTING_BYTES} bytes in all."));
        return Err(error.hint("Retract some, or start another session.").into());
    }
    let insert = "INSERT INTO premises (session, text, printed) VALUES (?, ?, ?)";
    database.execute(insert, [session, statement.text, &statement.formula.to_string()])?;
    let premise = database.last_insert_rowid();
    let mut insert = database.prepare_cached("INSERT INTO names VALUES (?, ?, ?)")?;
    Ok(names.into_iter().try_for_each(|name| insert.execute(params![session, name, premise]).map(drop))?)
}

/// A premise that clashed with another would make every later question of the session an error.
fn check_names(
    database: &Connection,
    session: &str,
    new: &Statement,
    names: &BTreeSet<&str>,
    limits: &Limits,
) -> Result<()> {
    let mut first_use = database.prepare_cached("SELECT premise FROM names WHERE session = ? AND name = ? LIMIT 1")?;
    let mut text_of = database.prepare_cached("SELECT text FROM premises WHERE id = ?")?;
    let mut earlier: BTreeMap<i64, String> = BTreeMap::new();
    for name in names {
        if let Some(premise) = first_use.query_row([session, name], |row| row.get(0)).optional()?
            && !earlier.contains_key(&premise)
        {
            earlier.insert(premise, text_of.query_row([premise], |row| row.get(0))?);
        }
    }
    let mut vocabulary = Vocabulary::default();
    for text in earlier.values() {
        vocabulary.admit(&formulas::parse(text, limits)?, &format!("the session's premise `{}`", excerpt(text)))?;
    }
    Ok(vocabulary.admit(new, "the formula")?)
}

/// Whether a name is a number may depend on any premise, so all are read.
fn check_sorts(database: &Connection, session: &str, new: &Statement, limits: &Limits) -> Result<()> {
    let texts = premises(database, session)?;
    let labelled = |text| Ok(("the session".to_owned(), formulas::parse(text, limits)?));
    let mut statements = texts.iter().map(String::as_str).map(labelled).collect::<Result<Vec<_>>>()?;
    statements.push(("the formula".to_owned(), new.clone()));
    Ok(plkb_logic::syntax::check_sorts(&statements)?)
}

fn premises(database: &Connection, session: &str) -> rusqlite::Result<Vec<String>> {
    let mut select = database.prepare_cached("SELECT text FROM premises WHERE session = ? ORDER BY id")?;
    select.query_map([session], |row| row.get(0))?.collect()
}

fn retract(database: &Connection, session: &str, statement: &Statement) -> Result<bool> {
    let delete = "DELETE FROM premises WHERE id = (SELECT min(id) FROM premises WHERE session = ? AND printed = ?) \
                  RETURNING octet_length(text)";
    let freed: Option<u32> =
        database.query_row(delete, [session, &statement.formula.to_string()], |row| row.get(0)).optional()?;
    if let Some(bytes) = freed {
        let shrink = "UPDATE sessions SET premise_count = premise_count - 1, bytes = bytes - ? WHERE id = ?";
        database.execute(shrink, params![bytes, session])?;
    }
    Ok(freed.is_some())
}

fn renew(database: &Connection, session: &str) -> rusqlite::Result<usize> {
    let renew = "UPDATE sessions SET expires = ?1 + CAST(ttl_minutes * ?2 AS INTEGER) WHERE id = ?3 AND expires > ?1";
    database.prepare_cached(renew)?.execute(params![now(), MINUTE_MS, session])
}

fn describe(database: &Connection, session: &str) -> Result<SessionReply> {
    let select = "SELECT created, expires, ttl_minutes, premise_count FROM sessions WHERE id = ? AND expires > ?";
    let found = database.prepare_cached(select)?.query_row(params![session, now()], |row| {
        Ok(SessionReply {
            session_id: session.to_owned(),
            created_at: time(row.get(0)?),
            expires_at: time(row.get(1)?),
            ttl_minutes: row.get(2)?,
            premise_count: row.get(3)?,
            active_sessions: count(database)?,
            ..Default::default()
        })
    });
    Ok(found.optional()?.ok_or_else(|| {
        Error::new(Code::SessionNotFound, format!("There is no session `{}`. It may have expired.", excerpt(session)))
            .hint("Start one with <<create-session>>, and assert its premises again.")
    })?)
}

fn count(database: &Connection) -> rusqlite::Result<u32> {
    database.prepare_cached("SELECT count(*) FROM sessions WHERE expires > ?")?.query_row([now()], |row| row.get(0))
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn time(milliseconds: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(milliseconds).unwrap_or_default())
}
