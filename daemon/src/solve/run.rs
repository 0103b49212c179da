//! One run of a program: its request to a fork, and its events gathered into a reply.

use std::time::{Duration, Instant};

use plkb_proto::{ExecuteReply, Stage};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::engine::{Message, Process};
use crate::error::{Error, Result};
use crate::kb::value;

const TRUNCATED: &str = "__TRUNCATED__\n";
const OUTPUT_CUT: &str = "\n[the rest of what was printed is cut]\n";
const NO_SOLUTION: &str = "false\n";

/// The `run` request of docs/engine.md.
#[derive(Serialize)]
#[serde(tag = "op", rename = "run")]
pub struct Run {
    pub parts: Vec<Part>,
    pub query: String,
    pub max_results: usize,
    pub max_bytes: usize,
    pub trace: bool,
    pub values_as_text: bool,
    pub seconds: f64,
}

/// A rule base, or without a name the caller's code.
#[derive(Serialize)]
pub struct Part {
    pub name: Option<String>,
    pub text: String,
}

/// An error or a warning of SWI-Prolog's, placed in the caller's own text.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fault {
    category: String,
    message: String,
    explanation: String,
    line: u32,
    column: u32,
    rule_base: Option<String>,
    predicate: Option<String>,
    in_query: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Loaded(IgnoredAny),
    Columns(Vec<String>),
    Solution { line: String, row: Vec<Value>, constraints: Vec<String>, trace: Option<String> },
    End { more: bool },
    BetterTrace { index: usize, text: String },
    Fault(Fault),
    Warning(Fault),
    Suspect { hint: String },
    Halted(i32),
}

struct Progress<'a> {
    run: &'a Run,
    reply: ExecuteReply,
    stage: Stage,
    solution_bytes: usize,
    /// The query has ended, so nothing that follows can fail it.
    ended: bool,
    suspect: Option<String>,
}

impl Run {
    /// `Err` only where the program is not at fault.
    pub async fn on(&self, process: &mut Process) -> Result<ExecuteReply> {
        let started = Instant::now();
        let reply = ExecuteReply::default();
        let mut progress =
            Progress { run: self, reply, stage: Stage::Loading, solution_bytes: 0, ended: false, suspect: None };
        let mut call = process.start(self, Duration::from_secs_f64(self.seconds)).await?;
        loop {
            let message = call.next::<Event, IgnoredAny>().await;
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
                    progress.cut_short(error, call.stuck_at.as_ref().is_some_and(|found| found["hint"].is_string()));
                    break;
                }
            }
        }
        Ok(ExecuteReply { execution_time_ms: started.elapsed().as_millis() as u64, ..progress.reply })
    }
}

impl Progress<'_> {
    fn print(&mut self, text: &str, cut: bool) {
        let mark = if cut && !self.reply.output_truncated { OUTPUT_CUT } else { "" };
        self.reply.output_truncated = cut;
        self.reply.output.extend([text, mark]);
        self.reply.printed.extend([text, mark]);
    }

    /// False once no more is wanted.
    fn take(&mut self, event: Event) -> bool {
        let reply = &mut self.reply;
        match event {
            Event::Loaded(_) => self.stage = Stage::Query,
            Event::Columns(columns) => reply.columns = columns,
            Event::Solution { line, row, constraints, trace } => {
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
            Event::End { more } => {
                self.end(more);
                return self.run.trace;
            }
            Event::BetterTrace { index, text } => {
                if let Some(trace) = reply.proof_trace.get_mut(index) {
                    *trace = text;
                }
            }
            Event::Fault(fault) => self.fail(fault.into()),
            Event::Warning(warning) if !self.ended => reply.prolog_warnings.push(warning.placed()),
            Event::Warning(_) => {}
            Event::Suspect { hint } => self.suspect = Some(hint),
            Event::Halted(status) => {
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
            let advice = "Give max_results to allow a larger reply, or ask for less.";
            reply.warnings.push(format!("Solutions were left out to keep them under {max} bytes. {advice}"));
        }
    }

    fn halt(&mut self, status: i32) {
        if self.ended {
            return;
        }
        self.reply.halted = true;
        if status != 0 {
            let error = Error::new("unknown", format!("The program called halt({status})"));
            self.fail(error.hint("A status other than 0 means failure. Its output may say why."));
        } else if self.reply.error.is_none() {
            let when = if self.stage == Stage::Loading { "ran" } else { "had given all its solutions" };
            self.reply.warnings.push(format!("The program called halt before the query {when}."));
        }
    }

    fn cut_short(&mut self, mut error: Error, has_own_hint: bool) {
        if error.is("timeout") {
            error.detail = format!("Timed out: {}", error.detail);
        } else if !error.is("resource_limit") {
            error.code = "unknown".into();
        }
        if let Some(hint) = self.suspect.take().filter(|_| !has_own_hint && !error.is("unknown")) {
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

impl Fault {
    fn placed(&self) -> String {
        let line = match (self.line, self.column) {
            (0, _) => return self.message.clone(),
            (line, 0) => format!("line {line}"),
            (line, column) => format!("line {line}, column {column}"),
        };
        let text = match &self.rule_base {
            Some(name) => format!("rule base {name}, "),
            None if self.in_query => "the query, ".into(),
            None => String::new(),
        };
        let clause = self.predicate.as_ref().map(|name| format!(", in {name}")).unwrap_or_default();
        format!("{text}{line}{clause}: {}", self.message)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let mut error = Self::new(&fault.category, fault.placed()).hint(fault.explanation);
        if fault.rule_base.is_none() && fault.line > 0 {
            (error.line, error.column) = (fault.line, fault.column);
            error = error.argument(if fault.in_query { "query" } else { "prolog_code" });
        }
        error
    }
}
