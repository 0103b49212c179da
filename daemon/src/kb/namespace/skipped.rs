//! What depends on text that is not loaded: a gate's goal is then refused, and an integrity rule is named.

use std::collections::HashSet;

use super::Namespace;
use crate::clause::{ClauseId, Predicate};
use crate::engine::Worker;
use crate::error::{Code, Error, Result, excerpt};
use crate::protocol::reply::{Blocked, Reach, Survey};
use crate::protocol::{Bind, Request};
use crate::store::document::{Document, Fault};
use crate::store::draft::{Draft, Edit};
use crate::store::layer::LayerFile;
use crate::store::state::{State, Trouble};

/// What a directive can call to bring in the clauses of another file.
const LOADERS: [&str; 7] = ["include", "ensure_loaded", "consult", "load_files", "use_module", "reexport", "autoload"];
const RULES_NAMED: usize = 5;

/// When only the outcome of a goal is read, so that nobody would see a warning.
#[derive(PartialEq)]
pub enum Gate {
    Always,
    IfYesOrNo,
}

pub async fn refuse_skipped(
    namespace: &Namespace,
    worker: &mut Worker,
    goal: &str,
    bind: &Bind,
    gate: Gate,
) -> Result<()> {
    let survey = namespace.survey(worker).await?;
    if survey.blocked.is_empty() && namespace.with_state(|state| skipped(state, &survey).next().is_none()) {
        return Ok(());
    }
    let Reach { is_yes_or_no, depends } = worker.ask(&Request::Reach { condition: goal, bind }).await?;
    if (gate == Gate::IfYesOrNo && !is_yes_or_no) || depends.as_ref().is_some_and(|depends| depends.is_empty()) {
        return Ok(());
    }
    let state = namespace.state();
    let Some(Skipped { fault, .. }) = skipped(&state, &survey).find(|it| it.affects(&state, depends.as_ref())) else {
        return Ok(());
    };
    Err(Error::new(Code::SkippedClauses, format!("the answer may depend on clauses that are not loaded: {fault}"))
        .hint("Mend the file. `plkb check` lists every fault."))
}

/// A warning for each fault that may keep an integrity rule from finding a violation, unless the `write` mends it.
pub fn weakened_rules(state: &State, survey: &Survey, write: Option<&Draft>) -> Vec<String> {
    let never = Predicate::integrity_rules();
    let warning = |skipped: Skipped| {
        let lost = skipped.text.lines().filter(|line| has_word(line, "never") && line.contains("never("));
        let lost = lost.filter(|line| !line.trim_start().starts_with('%')).map(|line| excerpt(line.trim()));
        let loaded = survey.rules.iter().filter(|rule| skipped.affects(state, rule.reads.as_ref()));
        let loaded = loaded.filter_map(|rule| state.copies(&never, rule.id).next());
        let loaded = loaded.map(|(file, entry)| excerpt(&state.document(file).text_of(entry)));
        let rules: Vec<_> = lost.chain(loaded).take(RULES_NAMED).map(|rule| format!("\n  {rule}")).collect();
        (!rules.is_empty() || skipped.may_hold_anything || has_word(&skipped.text, "never")).then(|| {
            format!(
                "Integrity rules may be suspended, since clauses are not loaded: {}{}",
                skipped.fault,
                rules.concat()
            )
        })
    };
    skipped(state, survey).filter(|it| !write.is_some_and(|write| it.is_mended_by(write))).filter_map(warning).collect()
}

/// A file or a source that cannot be read, the skipped lines of a file, or a clause that is not in force.
#[derive(Default)]
pub(super) struct Skipped {
    pub fault: String,
    file: Option<LayerFile>,
    clause: Option<ClauseId>,
    text: String,
    may_hold_anything: bool,
}

impl Skipped {
    /// Whether it names one of the predicates, or its file has clauses of one. `None` is every predicate.
    fn affects(&self, state: &State, predicates: Option<&HashSet<Predicate>>) -> bool {
        let is_near = |predicate: &Predicate| {
            self.file.as_ref().is_some_and(|file| state.count(predicate, file) > 0)
                || (self.clause.is_none() && has_word(&self.text, predicate.name()))
        };
        self.may_hold_anything || predicates.is_none_or(|predicates| predicates.iter().any(is_near))
    }

    fn is_mended_by(&self, write: &Draft) -> bool {
        if let Some(id) = self.clause {
            return write.change.visible().1.iter().any(|row| row.clause.id == id);
        }
        write.edits.iter().filter(|(file, _)| Some(file) == self.file.as_ref()).any(|(_, edit)| match edit {
            Edit::Replace(new) => new.faults.is_empty(),
            other => matches!(other, Edit::Delete),
        })
    }
}

fn skipped<'a>(state: &'a State, survey: &'a Survey) -> impl Iterator<Item = Skipped> + 'a {
    let in_files = state.warnings.iter().filter_map(|(trouble, warning)| {
        if trouble.is_unread() {
            return Some(Skipped { fault: warning.clone(), may_hold_anything: true, ..Skipped::default() });
        }
        let Trouble::Faults(file) = trouble else { return None };
        let document = state.document(file);
        let texts: Vec<_> = document.faults.iter().map(|fault| text_of(document, fault)).collect();
        let may_hold_anything = texts.iter().any(|text| loads_a_file(text));
        Some(Skipped {
            fault: warning.clone(),
            file: Some(file.clone()),
            clause: None,
            text: texts.concat(),
            may_hold_anything,
        })
    });
    let in_sources = state.sources.values().filter_map(|source| {
        Some(Skipped { fault: source.warning()?, text: source.declared.name.clone(), ..Skipped::default() })
    });
    in_files.chain(in_sources).chain(blocked_clauses(state, survey))
}

/// The stored rules and directives that the engine keeps out of force.
pub(super) fn blocked_clauses<'a>(state: &'a State, survey: &'a Survey) -> impl Iterator<Item = Skipped> + 'a {
    survey.blocked.iter().filter_map(|Blocked { id, detail }| {
        let (file, entry) = state.find(*id)?;
        let fault = format!("{file} has a fault. Skipped: line {}: {detail}", entry.line);
        let text = state.document(file).text_of(entry).into_owned();
        Some(Skipped { fault, file: Some(file.clone()), clause: Some(*id), text, may_hold_anything: false })
    })
}

fn text_of(document: &Document, fault: &Fault) -> String {
    let lines = document.text.get(fault.start..).unwrap_or_default().split_inclusive(|&byte| byte == b'\n');
    lines.take(fault.more_lines as usize + 1).map(String::from_utf8_lossy).collect()
}

fn loads_a_file(text: &str) -> bool {
    let mut directives =
        text.lines().map(str::trim_start).filter_map(|it| it.strip_prefix(":-").or(it.strip_prefix("?-")));
    let names_loader = LOADERS.iter().any(|loader| has_word(text, loader));
    directives.any(|goal| names_loader || goal.trim_start().starts_with('['))
}

fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone = |at: usize| !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter);
    text.match_indices(word).any(|(at, _)| stands_alone(at))
}
