//! Runs a goal, and passes its rows on as they are found.

use std::collections::HashSet;
use std::time::Duration;

use plkb_proto::{QueryEnd, QueryReply, QueryRequest, Row};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::view::{Reading, prepare_reading};
use crate::clause::Predicate;
use crate::engine::{Call, Message, OWN_CLIENT};
use crate::error::{Code, Error, Result};
use crate::kb::parse::text::add_warnings;
use crate::kb::sync::lapses;
use crate::kb::{Caller, Kb, Namespace};
use crate::protocol::event::QueryEvent;
use crate::protocol::reply::QueryDone;
use crate::protocol::{Bind, Request, value};

/// A part is sent once it is about this large, far below what gRPC clients accept.
const PART_BYTES: usize = 64 << 10;
/// Rows that a restart could void are held back, up to this size.
const HELD_BYTES: usize = 64 << 20;
/// If the client keeps a part waiting this long, the wait is not counted against the goal's time.
const STALL: Duration = Duration::from_millis(50);

/// The rows of a goal that have not been sent yet, and how the run ended.
#[derive(Default)]
pub struct Answer {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    pub end: QueryEnd,
    /// What cut the run short. The rows before it stand.
    pub error: Option<Error>,
    /// The predicates that it can depend on. `None`: any.
    pub(super) depends: Option<HashSet<Predicate>>,
    /// How many rows there were, with those already passed on.
    found: u64,
}

/// Where the parts of an answer go before its end, if anywhere.
type Parts<'a> = Option<&'a mpsc::Sender<QueryReply>>;

/// Sends the parts of the answer. The last has its end.
pub async fn query(kb: &Kb, caller: &Caller, request: &QueryRequest, parts: &mpsc::Sender<QueryReply>) -> Result<()> {
    let mut answer = wait_for_rows(kb, caller, request, parts).await?;
    while let Some(part) = answer.take_part(PART_BYTES) {
        let _ = parts.send(part).await;
    }
    let end = Some(QueryEnd { error: answer.error.map(Into::into), ..answer.end });
    let _ = parts.send(QueryReply { columns: answer.columns, rows: answer.rows, end }).await;
    Ok(())
}

/// The whole answer at once. It ignores `wait_ms`.
pub async fn answer(kb: &Kb, caller: &Caller, request: &QueryRequest) -> Result<Answer> {
    let namespace = kb.namespace(&caller.namespace).await;
    run_goal(kb, &namespace, caller, request, None, true).await
}

/// Runs the goal again after each change that can matter, until it has a row or `wait_ms` is over.
async fn wait_for_rows(
    kb: &Kb,
    caller: &Caller,
    request: &QueryRequest,
    parts: &mpsc::Sender<QueryReply>,
) -> Result<Answer> {
    let wait = kb.duration("wait_ms", request.wait_ms)?;
    let namespace = kb.namespace(&caller.namespace).await;
    if wait.is_zero() {
        return run_goal(kb, &namespace, caller, request, Some(parts), false).await;
    }
    if request.view.as_ref().is_some_and(|view| !view.as_of.trim().is_empty()) {
        return Err(Error::invalid_argument("wait_ms", "the past does not change")
            .hint("Leave out `<<as_of>>`, or do not wait."));
    }
    let (changes, deadline) = (namespace.subscribers.subscribe(), Instant::now() + wait);
    let mut caller = caller.clone();
    loop {
        lapses::catch_up(&namespace).await;
        let mut answer = run_goal(kb, &namespace, &caller, request, Some(parts), true).await?;
        caller.client = OWN_CLIENT.into();
        if answer.found > 0
            || answer.error.is_some()
            || tokio::time::timeout_at(deadline, changes.next(answer.depends.take())).await.is_err()
            || Instant::now() >= deadline
        {
            return Ok(answer);
        }
    }
}

pub(super) async fn run_goal(
    kb: &Kb,
    namespace: &Namespace,
    caller: &Caller,
    request: &QueryRequest,
    parts: Parts<'_>,
    want_depends: bool,
) -> Result<Answer> {
    kb.check_term("goal", &request.goal)?;
    let time_limit = kb.time_limit(request.timeout_ms)?;
    let &QueryRequest { ref goal, strings_as_atoms, limit, offset, values_as_text, strict_negation, .. } = request;
    let bind = &Bind::new(&request.bind, &request.bind_json)?;
    let ask = Request::Query {
        goal,
        bind,
        strings_as_atoms,
        limit,
        offset,
        values_as_text,
        strict_negation,
        want_depends,
        plan: request.plan,
    };
    let mut attempts = kb.pool.attempts();
    loop {
        let prepare = async {
            let mut reading = prepare_reading(namespace, caller, request.view.as_ref()).await?;
            if strict_negation {
                reading.refuse_skipped(namespace, goal, bind).await?;
            }
            reading.narrow_warnings(namespace, goal, bind).await;
            reading.warn_of_unbound(request.view.as_ref(), bind);
            Ok::<_, Error>(reading)
        };
        let Reading { mut worker, revision, warnings } = match prepare.await {
            Err(error) if attempts.again_after(&error).await => continue,
            reading => reading?,
        };
        let answer =
            Answer { end: QueryEnd { revision: revision.0, warnings, ..QueryEnd::default() }, ..Answer::default() };
        let mut run =
            Run { kb, namespace, request, parts, answer, bytes: 0, unsent_bytes: 0, held: false, sent: false };
        let outcome = async { run.follow(&mut worker.start(&ask, time_limit).await?).await }.await;
        let Run { mut answer, sent, .. } = run;
        if let Err(error) = &outcome
            && !sent
            && attempts.again_after(error).await
        {
            continue;
        }
        // A timeout after a full page is no error: the engine was only looking for one more row.
        let page_is_full = request.limit > 0 && answer.found == request.limit;
        answer.error = outcome.err().filter(|error| !(page_is_full && error.is(Code::Timeout)));
        if answer.found == 0 && answer.error.as_ref().is_some_and(is_about_the_request) {
            namespace.drop_unrelated(&mut answer.end.warnings, &HashSet::new());
        }
        answer.end.next_offset = if answer.end.exhausted { 0 } else { request.offset + answer.found };
        return Ok(answer);
    }
}

/// Whether the goal could not be read, so that no source or dispute had a part in the outcome.
fn is_about_the_request(error: &Error) -> bool {
    matches!(error.code, Code::SyntaxError | Code::InvalidArgument | Code::InputTooLarge)
}

/// One run of a goal.
struct Run<'a> {
    kb: &'a Kb,
    namespace: &'a Namespace,
    request: &'a QueryRequest,
    parts: Parts<'a>,
    answer: Answer,
    /// Of all rows as JSON, and of those not yet passed on.
    bytes: usize,
    unsent_bytes: usize,
    /// The engine may restart, which voids the rows.
    held: bool,
    sent: bool,
}

impl Run<'_> {
    async fn follow(&mut self, call: &mut Call<'_>) -> Result<()> {
        let outcome = self.take_events(call).await;
        (self.answer.end.output, self.answer.end.output_truncated) = (call.take_output(), call.output_cut);
        outcome
    }

    async fn take_events(&mut self, call: &mut Call<'_>) -> Result<()> {
        let (mut columns, mut suspect) = (Vec::new(), None);
        loop {
            let message = call.next::<_, QueryDone>().await;
            match message.map_err(|error| blame(error, suspect.take(), call))? {
                Message::Reply(done) => {
                    (self.answer.end.exhausted, self.answer.depends) = (done.exhausted, done.depends);
                    if !done.indexes.is_empty() {
                        self.kb.pool.tell_keeper(&self.namespace.name, &Request::Index { indexes: &done.indexes });
                    }
                    return Ok(());
                }
                Message::Event(QueryEvent::Row(row)) => {
                    if !self.add_row(value::json_bytes(&columns, &row), row)? {
                        return Ok(());
                    }
                }
                Message::Event(QueryEvent::Columns(names)) => {
                    columns.clone_from(&names);
                    self.answer.columns = names;
                }
                Message::Event(QueryEvent::Suspect(hint)) => suspect = Some(hint),
                Message::Event(QueryEvent::Plan(lines)) => self.answer.end.plan = lines,
                Message::Event(QueryEvent::Restart) => self.restart(call)?,
                Message::Event(QueryEvent::Tentative) => self.held = true,
                Message::Event(QueryEvent::Warning(text)) => add_warnings(&mut self.answer.end.warnings, vec![text]),
            }
            if !call.has_more() || self.unsent_bytes >= PART_BYTES {
                self.pass_on(call).await?;
            }
        }
    }

    /// False if the answer is full.
    fn add_row(&mut self, bytes: usize, row: Row) -> Result<bool> {
        let max = self.request.max_bytes as usize;
        if max > 0 && self.bytes + bytes > max {
            if self.answer.found == 0 {
                self.answer.end.warnings.push(format!(
                    "The first row alone is {bytes} bytes, over the {max} of a reply. Ask for less, or pass a `<<limit>>` to get it whole."
                ));
            }
            return Ok(false);
        }
        if bytes as u64 > self.kb.limits.max_request_bytes {
            let detail = format!(
                "one row is {bytes} bytes; the limit is {} (maxRequestBytes)",
                self.kb.limits.max_request_bytes
            );
            return Err(Error::new(Code::ResourceLimit, detail)
                .hint("Start the names of large variables with _ to leave them out."));
        }
        (self.bytes, self.unsent_bytes) = (self.bytes + bytes, self.unsent_bytes + bytes);
        if self.parts.is_none() && self.bytes > HELD_BYTES {
            return Err(
                Error::new(Code::ResourceLimit, "the answer has too many rows to hold").hint("Narrow the goal.")
            );
        }
        self.answer.found += 1;
        self.answer.rows.push(row);
        Ok(true)
    }

    fn restart(&mut self, call: &mut Call<'_>) -> Result<()> {
        if self.sent {
            let error =
                Error::new(Code::QueryError, "a recursion met a cycle after rows were already sent; they may be wrong");
            return Err(error.hint("Declare the recursive predicate with :- table, or ask with a limit."));
        }
        call.take_output();
        call.output_cut = false;
        self.answer.rows.clear();
        (self.answer.found, self.bytes, self.unsent_bytes) = (0, 0, 0);
        Ok(())
    }

    async fn pass_on(&mut self, call: &mut Call<'_>) -> Result<()> {
        let Some(parts) = self.parts.filter(|_| !self.held || self.bytes > HELD_BYTES) else { return Ok(()) };
        let patience = Duration::from_millis(self.kb.limits.max_timeout_ms);
        while let Some(part) = self.answer.take_part(0) {
            let started = Instant::now();
            if parts.send_timeout(part, patience).await.is_err() {
                return Err(Error::new(Code::Timeout, "the client stopped reading the rows"));
            }
            if started.elapsed() > STALL {
                call.extend(started.elapsed());
            }
            self.sent = true;
        }
        self.unsent_bytes = 0;
        Ok(())
    }
}

impl Answer {
    /// Takes the next part's rows. If at most `leave` bytes remain, they stay for the last part.
    fn take_part(&mut self, leave: usize) -> Option<QueryReply> {
        let (count, bytes) = first_part(&self.rows);
        let is_all = count == self.rows.len();
        (count > 0 && (bytes > leave || !is_all || leave == 0)).then(|| QueryReply {
            columns: std::mem::take(&mut self.columns),
            rows: self.rows.drain(..count).collect(),
            end: None,
        })
    }
}

/// Gives the engine's earlier guess, if a goal ran out of time or memory and could not say where.
fn blame(error: Error, suspect: Option<String>, call: &Call<'_>) -> Error {
    match suspect {
        Some(hint) if !call.explained_timeout && (error.is(Code::Timeout) || error.is(Code::ResourceLimit)) => {
            error.hint(hint)
        }
        _ => error,
    }
}

/// How many of these rows make one part, and their size.
pub(super) fn first_part(rows: &[Row]) -> (usize, usize) {
    let mut bytes = 0;
    let fits = |row: &&Row| {
        let room = bytes <= PART_BYTES;
        bytes += if room { prost::Message::encoded_len(*row) + 2 } else { 0 };
        room
    };
    (rows.iter().take_while(fits).count(), bytes)
}
