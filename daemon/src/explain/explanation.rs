//! From a worker's steps to the reply: each clause's source, and the tree as text.

use std::collections::HashMap;

use plkb_proto::{Attempt, ClauseSource, ExplainReply, ProofStep};
use serde::Deserialize;

use crate::clause::ClauseId;
use crate::error::Result;
use crate::kb::{Namespace, Source};
use crate::store::layer::Layer;

/// The layer of a clause that exists for one call only.
const ASSUMED: &str = "assume";
const UNEXPLAINED: &str = "The answer stands, but a part of it is not explained. If time ran out, raise timeout_ms.";

/// The reply to `explain` in docs/engine.md.
#[derive(Deserialize)]
pub struct Explanation {
    holds: bool,
    steps: Vec<Line>,
    attempts: Vec<Tried>,
    near: Vec<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Line {
    depth: u32,
    goal: String,
    by: String,
    id: Option<ClauseId>,
    remark: Option<String>,
    #[serde(default)]
    elided: bool,
}

#[derive(Deserialize)]
struct Tried {
    rule: String,
    id: Option<ClauseId>,
    failed_at: String,
}

struct Sources(HashMap<ClauseId, Source>);

impl Explanation {
    pub fn placed(self, namespace: &Namespace, revision: u64) -> Result<ExplainReply> {
        let Self { holds, steps, attempts, near, mut warnings } = self;
        let sources = Sources(namespace.sources(steps.iter().filter_map(|line| line.id), revision)?);
        if steps.iter().any(|line| line.elided && line.id.is_none() && (line.by == "rule" || line.depth == 0 && !holds))
        {
            warnings.push(UNEXPLAINED.into());
        }
        let steps: Vec<ProofStep> = steps.into_iter().map(|line| sources.step(line)).collect();
        let attempt = |Tried { rule, id, failed_at }| Attempt { rule, source: sources.of(id), failed_at };
        let attempts = attempts.into_iter().map(attempt).collect();
        let text = text(&steps, &near);
        Ok(ExplainReply { error: None, holds, steps, attempts, near, text, revision, warnings })
    }
}

impl Sources {
    fn of(&self, id: Option<ClauseId>) -> Option<ClauseSource> {
        Some(match self.0.get(&id?) {
            Some(Source { file, line, revision, agent, time }) => ClauseSource {
                layer: file.layer().to_string(),
                file: file.to_string(),
                line: (*line).into(),
                agent: agent.clone(),
                time: time.clone(),
                revision: *revision,
            },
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

/// Names the author only where the file does not.
fn place(source: &Source) -> String {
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
