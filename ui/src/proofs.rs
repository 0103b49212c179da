//! A proof's steps, each with the lines that it comes from.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use plkb::proto::{ClauseSource, ExplainRequest, ProofStep, SchemaRequest, Source};
use plkb::{Client, Result};
use plkb_common::text::excerpt;
use serde_json::{Value, json};

use crate::calls::Question;

/// A line further into a source's file is only named, so that a large table does not slow a proof down.
const READ_BYTES: u64 = 256 * 1024;

pub async fn explain(client: &Client, question: Question) -> Result<Value> {
    let view = question.view();
    let Question { goal, max_depth, timeout_ms, as_of, .. } = question;
    let explained = client.explain(ExplainRequest { goal, max_depth, timeout_ms, view, ..Default::default() }).await?;
    let mut files = SourceFiles::default();
    // The files are as they are now, so they say nothing of an earlier revision.
    if as_of.is_empty() && explained.steps.iter().any(|step| step.source.as_ref().and_then(source_name).is_some()) {
        files.sources = client.schema(SchemaRequest { whole: true, ..Default::default() }).await?.sources;
    }
    let step = |ProofStep { depth, goal, by, source, elided, note, .. }| {
        let source = source.map(|from| {
            let text = if source_name(&from).is_some() { files.line(&from) } else { Some(from.text.clone()) };
            let ClauseSource { layer, file, line, agent, time, revision, .. } = from;
            json!({"layer": layer, "file": file, "line": line, "agent": agent, "time": time, "revision": revision,
                   "text": text})
        });
        json!({"depth": depth, "goal": goal, "by": by, "source": source, "elided": elided, "note": note})
    };
    let steps = Value::from_iter(explained.steps.into_iter().map(step));
    Ok(json!({"holds": explained.holds, "steps": steps, "near": explained.near, "warnings": explained.warnings}))
}

fn source_name(clause: &ClauseSource) -> Option<&str> {
    clause.layer.strip_prefix("source:")
}

/// The user's own files that facts were read from. Only the daemon names them, never the page.
#[derive(Default)]
struct SourceFiles {
    sources: Vec<Source>,
    starts: HashMap<(String, String), Option<String>>,
}

impl SourceFiles {
    fn line(&mut self, clause: &ClauseSource) -> Option<String> {
        let mut roots = self.sources.iter().filter(|it| Some(&*it.name) == source_name(clause)).map(|it| &it.root);
        let root = roots.next().filter(|first| roots.all(|other| other == *first))?;
        let start = self.starts.entry((root.clone(), clause.file.clone()));
        let text = start.or_insert_with(|| whole_lines(Path::new(root), &clause.file)).as_ref()?;
        text.lines().nth(clause.line.checked_sub(1)? as usize).map(|line| excerpt(line.trim()))
    }
}

/// The first lines of a text file below `root`.
fn whole_lines(root: &Path, file: &str) -> Option<String> {
    let (root, path) = (root.canonicalize().ok()?, root.join(file).canonicalize().ok()?);
    if !path.starts_with(root) || !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    if File::open(path).ok()?.take(READ_BYTES).read_to_end(&mut bytes).ok()? as u64 == READ_BYTES {
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n')?);
    }
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}
