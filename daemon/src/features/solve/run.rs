//! One run of a program: its request to a fork, and its events gathered into a reply.

use std::time::{Duration, Instant};

use plkb_proto::{ExecuteReply, Stage};

use crate::engine::{Fork, Message};
use crate::error::{Code, Error, Result};
use crate::protocol::event::RunEvent;
use crate::protocol::reply::{Done, ProgramFault};
use crate::protocol::request::Run;
use crate::protocol::{Request, value};

const TRUNCATED: &str = "__TRUNCATED__\n";
const OUTPUT_CUT: &str = "\n[the rest of what was printed is cut]\n";
const NO_SOLUTION: &str = "false\n";

struct Progress<'a> {
    run: &'a Run,
    reply: ExecuteReply,
    stage: Stage,
    solution_bytes: usize,
    /// The query has ended, so nothing that follows can fail it.
    ended: bool,
    /// A hint about a recursion, for when time or memory runs out.
    suspect: Option<String>,
}

/// A fault of the program is in the reply. `Err` means that the run could not be started.
pub async fn run_program(run: &Run, fork: &mut Fork) -> Result<ExecuteReply> {
    let started = Instant::now();
    let reply = ExecuteReply::default();
    let mut progress = Progress { run, reply, stage: Stage::Loading, solution_bytes: 0, ended: false, suspect: None };
    let mut call = fork.start(&Request::Run(run), Duration::from_secs_f64(run.seconds)).await?;
    loop {
        let message = call.next::<_, Done>().await;
        if !progress.ended {
            progress.print(&call.take_output(), call.output_cut);
        }
        match message {
            Ok(Message::Event(event)) => {
                if !progress.take(event) {
                    break;
                }
            }
            Ok(Message::Reply(_)) => break,
            Err(error) => {
                progress.cut_short(error, call.explained_timeout);
                break;
            }
        }
    }
    Ok(ExecuteReply { execution_time_ms: started.elapsed().as_millis() as u64, ..progress.reply })
}

impl Progress<'_> {
    fn print(&mut self, text: &str, cut: bool) {
        let mark = if cut && !self.reply.output_truncated { OUTPUT_CUT } else { "" };
        self.reply.output_truncated = cut;
        self.reply.output.extend([text, mark]);
        self.reply.printed.extend([text, mark]);
    }

    /// Adds an event to the reply. False if the run should stop here.
    fn take(&mut self, event: RunEvent) -> bool {
        let reply = &mut self.reply;
        match event {
            RunEvent::Loaded(_) => self.stage = Stage::Query,
            RunEvent::Columns(columns) => reply.columns = columns,
            RunEvent::Solution { line, row, constraints, trace } => {
                let row = value::row(row, constraints);
                self.solution_bytes += line.len() + prost::Message::encoded_len(&row);
                if self.solution_bytes > self.run.max_bytes || reply.rows.len() >= self.run.max_results {
                    self.end(true);
                    return false;
                }
                reply.output += &line;
                reply.rows.push(row);
                reply.proof_trace.extend(trace);
            }
            RunEvent::End { more } => {
                self.end(more);
                return self.run.trace;
            }
            RunEvent::BetterTrace { index, text } => {
                if let Some(trace) = reply.proof_trace.get_mut(index) {
                    *trace = text;
                }
            }
            RunEvent::Fault(fault) => self.fail(fault.into()),
            RunEvent::Warning(warning) if !self.ended => reply.prolog_warnings.push(with_place(&warning)),
            RunEvent::Warning(_) => {}
            RunEvent::Suspect { hint } => self.suspect = Some(hint),
            RunEvent::Halted(status) => {
                self.halt(status);
                return false;
            }
        }
        true
    }

    fn end(&mut self, more: bool) {
        self.ended = true;
        let reply = &mut self.reply;
        reply.truncated = more;
        if more {
            reply.output += TRUNCATED;
        } else if reply.rows.is_empty() && reply.error.is_none() {
            reply.output += NO_SOLUTION;
        }
        if more && reply.rows.len() < self.run.max_results {
            let max = self.run.max_bytes;
            let advice = "Give <<max_results>> to allow a larger reply, or ask for less.";
            reply.warnings.push(format!("Solutions were left out to keep them under {max} bytes. {advice}"));
        }
    }

    fn halt(&mut self, status: i32) {
        if self.ended {
            return;
        }
        self.reply.halted = true;
        if status != 0 {
            let error = Error::new(Code::Unknown, format!("The program called halt({status})"));
            self.fail(error.hint("A status other than 0 means failure. Its output may say why."));
        } else if self.reply.error.is_none() {
            let when = if self.stage == Stage::Loading { "ran" } else { "had given all its solutions" };
            self.reply.warnings.push(format!("The program called halt before the query {when}."));
        }
    }

    fn cut_short(&mut self, mut error: Error, has_own_hint: bool) {
        if error.is(Code::Timeout) {
            error.detail = format!("Timed out: {}", error.detail);
        } else if !error.is(Code::ResourceLimit) {
            error.code = Code::Unknown;
        }
        if let Some(hint) = self.suspect.take().filter(|_| !has_own_hint && !error.is(Code::Unknown)) {
            error.hint = hint;
        }
        self.fail(error);
    }

    fn fail(&mut self, error: Error) {
        if self.ended {
            return;
        }
        if self.reply.error.is_some() {
            self.reply.prolog_warnings.push(error.detail.clone());
        } else {
            self.reply.error = Some(error.into());
            self.reply.set_failed_in(self.stage);
        }
    }
}

/// The fault's place, and then its message.
fn with_place(fault: &ProgramFault) -> String {
    let line = match (fault.line, fault.column) {
        (0, _) => return fault.message.clone(),
        (line, 0) => format!("line {line}"),
        (line, column) => format!("line {line}, column {column}"),
    };
    let text = match &fault.rule_base {
        Some(name) => format!("rule base {name}, "),
        None if fault.in_query => "the query, ".into(),
        None => String::new(),
    };
    let clause = fault.predicate.as_ref().map(|name| format!(", in {name}")).unwrap_or_default();
    format!("{text}{line}{clause}: {}", fault.message)
}

impl From<ProgramFault> for Error {
    fn from(fault: ProgramFault) -> Self {
        let mut error = Self::new(fault.category, with_place(&fault)).hint(fault.explanation);
        if fault.rule_base.is_none() && fault.line > 0 {
            (error.line, error.column) = (fault.line, fault.column);
            error = error.argument(if fault.in_query { "query" } else { "prolog_code" });
        }
        error
    }
}
