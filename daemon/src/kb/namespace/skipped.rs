//! Refuses a gate's goal if text that was skipped could change its answer.

use super::{Namespace, UNREAD};
use crate::clause::Predicate;
use crate::engine::Worker;
use crate::error::{Code, Error, Result};
use crate::protocol::reply::{Blocked, Reach};
use crate::protocol::{Bind, Request};
use crate::store::document::{Document, Fault};

/// When only the outcome of a goal is read, so that nobody would see a warning.
#[derive(PartialEq)]
pub enum Gate {
    Always,
    IfYesOrNo,
}

/// A goal may depend on a file that has clauses of a predicate which the goal can reach, on one whose skipped lines
/// name such a predicate, and on one that cannot be read.
pub async fn refuse_skipped(
    namespace: &Namespace,
    worker: &mut Worker,
    goal: &str,
    bind: &Bind,
    gate: Gate,
) -> Result<()> {
    let survey = namespace.survey(worker).await?;
    if survey.blocked.is_empty() && namespace.state().warnings.is_empty() {
        return Ok(());
    }
    let Reach { is_yes_or_no, depends } = worker.ask(&Request::Reach { condition: goal, bind }).await?;
    if (gate == Gate::IfYesOrNo && !is_yes_or_no) || depends.as_ref().is_some_and(|depends| depends.is_empty()) {
        return Ok(());
    }
    let state = namespace.state();
    let reaches = |test: &dyn Fn(&Predicate) -> bool| depends.as_ref().is_none_or(|depends| depends.iter().any(test));
    let unread = state.warnings.iter().filter(|(key, _)| key.ends_with(UNREAD)).map(|(_, warning)| warning.clone());
    let faulty = state.files.iter().filter(|(_, document)| !document.faults.is_empty()).filter(|(file, document)| {
        let skipped = skipped_text(document);
        reaches(&|predicate| state.count(predicate, file) > 0 || has_word(&skipped, predicate.name()))
    });
    let faulty = faulty.filter_map(|(file, _)| state.warnings.get(file.as_str()).cloned());
    let blocked = survey.blocked.iter().filter_map(|Blocked { id, detail }| {
        let (file, entry) = state.find(*id)?;
        let is_reached = |predicate: &Predicate| *predicate == entry.predicate || state.count(predicate, file) > 0;
        reaches(&is_reached).then(|| format!("{file} has a fault. Skipped: line {}: {detail}", entry.line))
    });
    let Some(fault) = unread.chain(faulty).chain(blocked).next() else { return Ok(()) };
    Err(Error::new(Code::SkippedClauses, format!("the answer may depend on clauses that are not loaded: {fault}"))
        .hint("Mend the file. `plkb check` lists every fault."))
}

fn skipped_text(document: &Document) -> String {
    let lines_of = |fault: &Fault| {
        let rest = document.text.get(fault.start..).unwrap_or_default();
        rest.split_inclusive(|&byte| byte == b'\n').take(fault.more_lines as usize + 1)
    };
    document.faults.iter().flat_map(lines_of).map(String::from_utf8_lossy).collect()
}

fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone = |at: usize| !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter);
    text.match_indices(word).any(|(at, _)| stands_alone(at))
}
