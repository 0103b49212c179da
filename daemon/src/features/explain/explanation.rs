//! From a worker's steps to the reply: each clause's source, and the tree as text.

use std::collections::HashMap;

use plkb_proto::{Attempt, ClauseSource, ExplainReply, ProofStep};

use crate::clause::{ClauseId, Revision};
use crate::error::Result;
use crate::kb::Namespace;
use crate::kb::read::{self, Origin};
use crate::protocol::reply::{Explanation, Line, Tried};
use crate::store::layer::Layer;

/// The layer of a clause that exists for one call only.
const ASSUMED: &str = "assume";
const UNEXPLAINED: &str =
    "The answer stands, but a part of it is not explained. If time ran out, raise <<timeout_ms>>.";

struct Sources(HashMap<ClauseId, Origin>);

pub fn with_sources(explanation: Explanation, namespace: &Namespace, revision: Revision) -> Result<ExplainReply> {
    let Explanation { holds, steps, attempts, near, mut warnings } = explanation;
    let sources = Sources(read::origins(namespace, steps.iter().filter_map(|line| line.id), revision)?);
    if steps.iter().any(|line| line.elided && line.id.is_none() && (line.by == "rule" || line.depth == 0 && !holds)) {
        warnings.push(UNEXPLAINED.into());
    }
    let steps: Vec<ProofStep> = steps.into_iter().map(|line| sources.step(line)).collect();
    let attempt = |Tried { rule, id, failed_at }| Attempt { rule, source: sources.of(id), failed_at };
    let attempts = attempts.into_iter().map(attempt).collect();
    let text = text(&steps, &near);
    Ok(ExplainReply { error: None, holds, steps, attempts, near, text, revision: revision.0, warnings })
}

impl Sources {
    fn of(&self, id: Option<ClauseId>) -> Option<ClauseSource> {
        Some(match self.0.get(&id?) {
            Some(source) => source.into(),
            None => ClauseSource { layer: ASSUMED.into(), ..Default::default() },
        })
    }

    fn step(&self, Line { depth, goal, by, id, remark, elided }: Line) -> ProofStep {
        let how = match by.as_str() {
            "fact" | "rule" => Some(by.clone()),
            "attempt" => Some("tried".into()),
            "answer" => Some("the user said so".into()),
            _ => remark,
        };
        let place = id.map(|id| self.0.get(&id).map_or("assumed".into(), place));
        let parts: Vec<String> = how.into_iter().chain(place).chain(elided.then(|| "...".into())).collect();
        ProofStep { depth, goal, by, source: self.of(id), elided, note: parts.join(", ") }
    }
}

/// The file and line, with the author unless the file is one agent's own.
fn place(source: &Origin) -> String {
    let line = if source.line > 0 { format!(":{}", source.line) } else { String::new() };
    let shared = matches!(source.file.layer(), Layer::Session(_) | Layer::Scratch) && !source.agent.is_empty();
    let author = if shared { format!(" by {}", source.agent) } else { String::new() };
    format!("{}{line}{author}", source.file)
}

fn text(steps: &[ProofStep], near: &[String]) -> String {
    let line = |step: &ProofStep| {
        let note = if step.note.is_empty() { String::new() } else { format!("  [{}]", step.note) };
        format!("{}{}{note}\n", "  ".repeat(step.depth as usize), step.goal)
    };
    steps.iter().map(line).chain(near.iter().map(|fact| format!("near: {fact}\n"))).collect()
}
