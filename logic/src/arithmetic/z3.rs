//! z3 as a child process that is sent commands. It has no clock of its own: when time is up it is killed.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;

use crate::process::{KillOnDrop, spawn_reader};
use crate::search::{Budget, Fault, Shortage};

/// z3 is told to print this after each reply.
const END: &str = "end-of-reply";

pub(super) struct Z3<'a> {
    budget: &'a Budget,
    /// Started when it is first needed, and again after it was killed.
    process: Option<Process>,
}

struct Process {
    _child: KillOnDrop,
    input: ChildStdin,
    lines: Receiver<String>,
}

impl<'a> Z3<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { budget, process: None }
    }

    /// Makes z3 forget everything, and read `script`.
    pub fn load(&mut self, script: &str, until: Instant) -> Result<Result<(), Shortage>, Fault> {
        let reset = if self.process.is_some() { "(reset)" } else { "" };
        if self.process.is_none() {
            let command = self.budget.z3.and_then(|z3| z3(self.budget.memory_bytes)).ok_or(Fault::NoSolver)?;
            self.process = Some(Process::start(command).map_err(|cause| Fault::Solver(cause.to_string()))?);
        }
        match self.ask(&format!("{reset}{script}"), until) {
            // z3 goes on after an error, and would answer for what is left of the formulas.
            Ok(complaint) if complaint.contains("(error") => Err(Fault::Solver(complaint)),
            Err(Shortage::Method) => Err(Fault::Solver("it ended before it had read the formulas".into())),
            reply => Ok(reply.map(drop)),
        }
    }

    /// What z3 prints for the commands. After a shortage it must be loaded again.
    pub fn ask(&mut self, commands: &str, until: Instant) -> Result<String, Shortage> {
        let mut process = self.process.take().ok_or(Shortage::Time)?;
        // If z3 has ended, its last words say why.
        process.input.write_all(format!("{commands}\n(echo \"{END}\")\n").as_bytes()).ok();
        let mut reply = String::new();
        loop {
            match process.lines.recv_timeout(until.saturating_duration_since(Instant::now())) {
                Ok(line) if line.contains(END) => break,
                Ok(line) if line.contains("out of memory") => return Err(Shortage::Memory),
                Ok(line) => reply.extend([&line, " "]),
                Err(RecvTimeoutError::Timeout) => return Err(Shortage::Time),
                Err(RecvTimeoutError::Disconnected) => return Err(Shortage::Method),
            }
        }
        self.process = Some(process);
        Ok(reply.trim().to_owned())
    }
}

impl Process {
    fn start(mut command: std::process::Command) -> std::io::Result<Self> {
        // Running out of memory is reported on standard error.
        let (output, writer) = std::io::pipe()?;
        let mut child = command.arg("-in").stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let (sender, lines) = mpsc::channel();
        let process = Self { input: child.stdin.take().expect("the input is piped"), _child: KillOnDrop(child), lines };
        spawn_reader(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        })?;
        Ok(process)
    }
}
