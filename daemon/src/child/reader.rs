//! The child that reads one source. It can read only below the source's root, and it remembers what it has sent.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use nix::unistd::Pid;
use plkb_readers::source::{Remarks, Sink, Source};
use plkb_readers::tree::Tree;
use plkb_readers::{Fault, FaultKind, Value};
use serde::de::DeserializeOwned;

use crate::clause::fact;
use crate::os::confine::confine_reader;
use crate::os::heap;
use crate::os::process::{become_child, volunteer_for_oom_kill};
use crate::protocol::frame::{self, Kind};
use crate::protocol::reading::{Assignment, Order, Report, write_fact};

pub fn run(daemon: i32) -> io::Result<()> {
    become_child(c"plkbd reader", Pid::from_raw(daemon))?;
    volunteer_for_oom_kill();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut orders = BufReader::new(&socket);
    let Assignment { name, root, spec, limits } = receive(&mut orders)?;
    let hashing = RandomState::new();
    confine_reader(&root, limits.max_memory_bytes)?;
    let tree = Tree::new(&root, limits.max_source_file_bytes);
    let mut source = Source::new(spec, tree, limits.max_source_files as usize);
    let (sent, file, facts, fault) = Default::default();
    let max_fact_bytes = limits.max_term_bytes as usize;
    let mut out = Sender { socket: &socket, name, max_fact_bytes, hashing, sent, file, arity: 0, facts, fault };
    while let Ok(order) = receive(&mut orders) {
        let files = match order {
            Order::TryOut => source.try_out(&mut out),
            Order::Refresh(changed) => source.refresh(changed.as_deref(), &mut out),
        };
        if let Some(files) = &files {
            out.sent.retain(|file, _| files.binary_search(file).is_ok());
        }
        let has_walked_folders = files.is_some();
        out.send(&Report::Done { summary: source.summary().clone(), files });
        if has_walked_folders {
            heap::trim();
        }
    }
    Ok(())
}

fn receive<T: DeserializeOwned>(socket: &mut impl Read) -> io::Result<T> {
    Ok(serde_json::from_slice(&frame::read(socket)?)?)
}

/// Makes facts of rows, and sends those of each file unless the daemon has them.
struct Sender<'a> {
    socket: &'a UnixStream,
    name: String,
    max_fact_bytes: usize,
    hashing: RandomState,
    /// A hash of each file's last report.
    sent: HashMap<String, u64>,
    file: String,
    arity: usize,
    facts: Vec<u8>,
    fault: Option<Fault>,
}

impl Sender<'_> {
    /// If the daemon has gone, the next order does not come.
    fn send(&mut self, report: &Report) {
        let _ = self.socket.write_all(&frame::request(report));
    }
}

impl Sink for Sender<'_> {
    fn folders(&mut self, folders: Vec<String>) {
        self.send(&Report::Folders(folders));
    }

    fn start(&mut self, file: &str, number: usize, total: usize) {
        self.file = file.into();
        self.send(&Report::Starting { file: file.into(), number, total });
    }

    fn row(&mut self, line: usize, values: &[Value]) {
        let (id, text) = fact::of_values(&self.name, values);
        if text.len() > self.max_fact_bytes {
            let detail =
                format!("a fact of {} bytes is over the limit of {} (maxTermBytes)", text.len(), self.max_fact_bytes);
            self.fault.get_or_insert(Fault { line, ..Fault::new(FaultKind::TooLarge, detail) });
        }
        self.arity = values.len();
        write_fact(&mut self.facts, line, id, &text);
    }

    fn end(&mut self, outcome: Result<Remarks, Fault>) {
        let facts = std::mem::take(&mut self.facts);
        match self.fault.take().map_or(outcome, Err) {
            Ok(remarks) => {
                let hash = self.hashing.hash_one((&facts, &remarks));
                if self.sent.insert(self.file.clone(), hash) != Some(hash) {
                    self.send(&Report::Changed { arity: self.arity, remarks });
                    let header = frame::header(Kind::Output, facts.len());
                    let _ = self.socket.write_all(&header).and_then(|()| self.socket.write_all(&facts));
                }
            }
            Err(fault) => {
                self.sent.remove(&self.file);
                self.send(&Report::Failed(fault));
            }
        }
    }
}
