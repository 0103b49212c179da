//! What is known of a source, beside its facts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use plkb_readers::source::{Remarks, Summary};
use plkb_readers::{Fault, FaultKind};

use crate::clause::{ClauseId, Predicate};
use crate::error::{Code, Error};
use crate::protocol::reply::Declared;

const SHOWN_WARNINGS: usize = 10;

pub struct SourceStatus {
    pub directive: ClauseId,
    pub declared: Arc<Declared>,
    pub root: PathBuf,
    pub summary: Summary,
    /// How many files it has selected.
    pub files: usize,
    /// By file. That of the source as a whole has the empty path.
    pub faults: BTreeMap<String, Fault>,
    /// Of each file that has any.
    pub remarks: BTreeMap<String, Remarks>,
    /// Its number of distinct facts and its commonest paths. They take a look at every fact, so they are kept until
    /// its files are read again.
    pub tally: OnceLock<(usize, Vec<String>)>,
}

impl SourceStatus {
    pub fn new(directive: ClauseId, declared: Arc<Declared>) -> Self {
        let (root, summary, faults, remarks, tally) = Default::default();
        Self { directive, declared, root, summary, files: 0, faults, remarks, tally }
    }

    pub fn predicate(&self) -> Option<Predicate> {
        self.summary.arity.map(|arity| Predicate::new(&self.declared.name, arity))
    }

    /// By its name alone, since a source that cannot be read may have no arity yet.
    pub fn may_give(&self, predicate: &Predicate) -> bool {
        predicate.name() == self.declared.name
    }

    pub fn is_selected_by(&self, functor: &str) -> bool {
        // Until a file has been read, the arity may be any that is asked for.
        let arity = self.summary.arity.or_else(|| Predicate::from(functor).arity()).unwrap_or_default();
        Predicate::new(&self.declared.name, arity).is_selected_by(functor)
    }

    /// For each answer that depends on it, if it has a fault or may have been misread.
    pub fn warning(&self) -> Option<String> {
        let Some((path, fault)) = self.faults.first_key_value() else {
            let (path, doubt) = self.doubts().next()?;
            return Some(format!("the source {} may be misread: {path}: {doubt}.", self.declared.name));
        };
        let error = source_error(&self.declared.name, path, fault);
        let more = match self.faults.len() - 1 {
            0 => String::new(),
            more => format!(" `plkb check` lists {more} more."),
        };
        let effect = match self.summary.arity {
            Some(_) => "Its last good facts stay, so answers may be wrong.",
            None => "Answers may be wrong until it can be read.",
        };
        let advice = format!("{effect} {}", error.hint);
        Some(format!("{}. {}{more}", error.detail.trim_end_matches('.'), advice.trim_end()))
    }

    /// Each with its file.
    pub fn doubts(&self) -> impl Iterator<Item = (&String, &String)> {
        self.remarks.iter().filter_map(|(path, remarks)| Some((path, remarks.doubt.as_ref()?)))
    }

    /// The remarks that are too slight to make a gate fail.
    pub fn lesser_warnings(&self) -> impl Iterator<Item = String> {
        let each =
            self.remarks.iter().flat_map(|(path, all)| all.warnings.iter().map(move |it| format!("{path}: {it}")));
        each.take(SHOWN_WARNINGS)
    }
}

/// A fault in one of a source's files, or with an empty path, in the source as a whole.
pub fn source_error(name: &str, path: &str, fault: &Fault) -> Error {
    let code = match fault.kind {
        FaultKind::Malformed => Code::InvalidArgument,
        FaultKind::TooLarge => Code::InputTooLarge,
        FaultKind::Missing => Code::NotFound,
        FaultKind::Unreadable => Code::StorageError,
        FaultKind::OutsideRoot => Code::PathNotAllowed,
    };
    let place = match (path, fault.line) {
        ("", _) => String::new(),
        (_, 0) => format!("{path}: "),
        (_, line) => format!("{path}:{line}: "),
    };
    Error::new(code, format!("the source {name} cannot be read: {place}{fault}")).hint(&fault.hint)
}
