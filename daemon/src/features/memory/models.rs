//! The confined `plkb-embed` processes that run the sentence models.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::SystemTime;

use plkb_common::limits::{Limits, SENTENCE_MODEL_TIME};
use plkb_common::locate::sibling_program;
use plkb_common::sentence_model::{
    CONFIG_FILE, Description, Job, OPTIONAL_FILES, Outcome, PROGRAM, TOKENIZER_FILE, WEIGHTS_FILE,
};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::ChildStdout;
use tokio::sync::Mutex;

use crate::engine::Idle;
use crate::os::owned_child::OwnedChild;
use crate::os::process::spawn_connected;
use crate::os::solver::confined;

/// Each has a process of its own, so that no question waits for the background.
pub static QUESTIONS: Runner = Runner::with_niceness(0);
pub static RERANKER: Runner = Runner::with_niceness(0);
pub static BACKGROUND: Runner = Runner::with_niceness(10);

/// Runs one job at a time, and keeps its process for as long as an idle worker lives.
pub struct Runner {
    niceness: i32,
    idle: Mutex<Option<Arc<Idle<Process>>>>,
}

/// Dropping it kills the process.
struct Process {
    child: OwnedChild,
    input: UnixStream,
    output: BufReader<ChildStdout>,
    files: ModelFiles,
    description: Option<Description>,
}

/// The model's files as they were when it was loaded, with links followed.
type ModelFiles = Vec<(PathBuf, u64, SystemTime)>;

impl Runner {
    const fn with_niceness(niceness: i32) -> Self {
        Self { niceness, idle: Mutex::const_new(None) }
    }

    pub async fn run<T: DeserializeOwned>(
        &self,
        folder: &Path,
        limits: &Limits,
        job: &Job,
    ) -> Outcome<(Description, T)> {
        let mut turn = self.idle.lock().await;
        let idle = turn.get_or_insert_with(|| Idle::new(limits));
        let files = files_in(folder)?;
        let mut warm = idle.pop().filter(|process| process.files == files);
        warm.take_if(|process| !process.child.is_alive());
        let mut process = warm.map_or_else(|| self.start(folder, files, limits), Ok)?;
        let late = |_| format!("it gave no answer within {} s", SENTENCE_MODEL_TIME.as_secs());
        let answer = tokio::time::timeout(SENTENCE_MODEL_TIME, process.exchange(job)).await.map_err(late)??;
        idle.push(process);
        Ok(answer)
    }

    fn start(&self, folder: &Path, files: ModelFiles, limits: &Limits) -> Outcome<Process> {
        let program = sibling_program(PROGRAM).ok_or(format!("{PROGRAM} is neither beside plkbd nor on PATH"))?;
        let readable: Vec<&Path> = files.iter().filter_map(|(file, ..)| file.parent()).collect();
        let start = || {
            let mut command = confined(&program, &readable, limits.max_memory_bytes);
            command.arg(folder).stdout(Stdio::piped());
            let (mut child, input) = spawn_connected(command)?;
            // SAFETY: the call takes no pointers, and the id is that of our child until we wait for it.
            unsafe { libc::setpriority(libc::PRIO_PROCESS, child.id(), self.niceness) };
            let output = ChildStdout::from_std(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?)?;
            Ok((child, UnixStream::from_std(input)?, BufReader::new(output)))
        };
        let (child, input, output) = start().map_err(|cause: io::Error| format!("{PROGRAM} did not start: {cause}"))?;
        Ok(Process { child: OwnedChild::new(child), input, output, files, description: None })
    }
}

fn files_in(folder: &Path) -> Outcome<ModelFiles> {
    let look = |name: &str| {
        let file = folder.join(name).canonicalize()?;
        let facts = file.metadata()?;
        Ok((file, facts.len(), facts.modified()?))
    };
    let needed = [CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE];
    let needed = needed.map(|name| look(name).map_err(|cause: io::Error| format!("{name}: {cause}")));
    needed.into_iter().chain(OPTIONAL_FILES.into_iter().flat_map(look).map(Ok)).collect()
}

impl Process {
    async fn exchange<T: DeserializeOwned>(&mut self, job: &Job) -> Outcome<(Description, T)> {
        let description = match self.description {
            Some(description) => description,
            None => self.receive().await?,
        };
        self.description = Some(description);
        let line = serde_json::to_string(job).map_err(|cause| cause.to_string())? + "\n";
        self.input.write_all(line.as_bytes()).await.map_err(ended)?;
        Ok((description, self.receive().await?))
    }

    async fn receive<T: DeserializeOwned>(&mut self) -> Outcome<T> {
        let mut line = String::new();
        self.output.read_line(&mut line).await.map_err(ended)?;
        serde_json::from_str(&line).map_err(ended)?
    }
}

fn ended(_: impl std::error::Error) -> String {
    format!("{PROGRAM} was killed, or needed more than maxMemoryBytes")
}
