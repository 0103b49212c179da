//! The daemon's side of the child that reads a source.

use std::collections::BTreeMap;
use std::io;
use std::process::Stdio;

use plkb_common::limits::{Limits, SOURCE_FILE_TIME};
use plkb_readers::source::{Remarks, Summary};
use plkb_readers::{Fault, FaultKind};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::os::owned_child::OwnedChild;
use crate::os::process::{own_binary, spawn_connected};
use crate::protocol::frame;
use crate::protocol::reading::{Assignment, Order, Report};

/// Dropping it kills the process.
pub struct Reader {
    socket: BufReader<UnixStream>,
    process: OwnedChild,
    limits: Limits,
}

/// What a reader has reported, in answer to one order or several.
#[derive(Default)]
pub struct SourceReading {
    pub summary: Summary,
    /// All the selected files, unless they are as before.
    pub selected: Option<Vec<String>>,
    /// The files that have new facts, or a fault.
    pub files: BTreeMap<String, Result<FileFacts, Fault>>,
}

pub struct FileFacts {
    pub arity: usize,
    /// For [`crate::protocol::reading::facts_in`].
    pub body: Vec<u8>,
    pub remarks: Remarks,
}

impl Reader {
    pub async fn start(assignment: Assignment) -> Result<Self, Fault> {
        let started = async {
            let mut command = own_binary("reader");
            command.arg(std::process::id().to_string()).stderr(Stdio::inherit());
            let (process, socket) = spawn_connected(command)?;
            let socket = BufReader::new(UnixStream::from_std(socket)?);
            let mut reader = Self { socket, process: OwnedChild::new(process), limits: assignment.limits.clone() };
            reader.socket.write_all(&frame::request(&assignment)).await?;
            io::Result::Ok(reader)
        };
        started.await.map_err(|cause| Fault::new(FaultKind::Unreadable, format!("no reader could be started: {cause}")))
    }

    pub fn is_alive(&mut self) -> bool {
        self.process.is_alive()
    }

    /// Adds the answer to `reading`. `on_progress` gets `Folders` and `Starting`. After an error the reader is useless.
    pub async fn ask(
        &mut self,
        order: &Order,
        reading: &mut SourceReading,
        mut on_progress: impl FnMut(&Report),
    ) -> Result<(), Fault> {
        let (mut file, mut bytes) = (String::new(), 0);
        let _ = self.socket.write_all(&frame::request(order)).await;
        loop {
            let report = self.next_frame(&file).await?;
            let report = serde_json::from_slice(&report).map_err(|_| self.died_in(&file))?;
            on_progress(&report);
            match report {
                Report::Folders(_) => {}
                Report::Starting { file: next, .. } => file = next,
                Report::Changed { arity, remarks } => {
                    let body = self.next_frame(&file).await?;
                    bytes += body.len() as u64;
                    reading.files.insert(file.clone(), Ok(FileFacts { arity, body, remarks }));
                }
                Report::Failed(fault) => drop(reading.files.insert(file.clone(), Err(fault))),
                Report::Done { summary, files } => {
                    (reading.summary, reading.selected) = (summary, files.or(reading.selected.take()));
                    return Ok(());
                }
            }
            if bytes > self.limits.max_upload_bytes {
                let detail = format!("its facts take over {} bytes (maxUploadBytes)", self.limits.max_upload_bytes);
                return Err(Fault::new(FaultKind::TooLarge, detail).hint("Narrow the pattern."));
            }
        }
    }

    async fn next_frame(&mut self, file: &str) -> Result<Vec<u8>, Fault> {
        let read = frame::read_async(&mut self.socket);
        let too_slow = |_| {
            let detail = format!("{} took over {} s", doing(file), SOURCE_FILE_TIME.as_secs());
            Fault::new(FaultKind::TooLarge, detail).hint("Narrow the pattern, or add exclude([Pattern]).")
        };
        timeout(SOURCE_FILE_TIME, read).await.map_err(too_slow)?.map_err(|_| self.died_in(file))
    }

    fn died_in(&self, file: &str) -> Fault {
        let max = self.limits.max_memory_bytes;
        let detail =
            format!("its reader ended while {}, perhaps for needing over {max} bytes (maxMemoryBytes)", doing(file));
        Fault::new(FaultKind::Unreadable, detail).hint("`plkb check` tries again.")
    }
}

fn doing(file: &str) -> String {
    if file.is_empty() { "looking for its files".into() } else { format!("reading {file}") }
}
