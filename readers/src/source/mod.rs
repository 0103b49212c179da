//! A source: the files that a pattern selects, as rows. After a change it reads only what that can affect.

mod rows;
mod selection;
mod spec;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::rows::Readers;
pub use self::rows::Remarks;
use self::selection::{IgnoreFiles, select};
pub use self::spec::{Format, Shape, Spec};
use crate::imports::Imports;
use crate::tree::{Stale, Tree};
use crate::{Fault, FaultKind, Value};

/// Takes what a source reads.
pub trait Sink {
    /// The folders in which a change can matter, in place of any before.
    fn folders(&mut self, folders: Vec<String>);
    /// A file's rows follow. It is the `number`th of the `total` that are to be read.
    fn start(&mut self, file: &str, number: usize, total: usize);
    fn row(&mut self, line: usize, values: &[Value]);
    /// After a fault, its rows count for nothing.
    fn end(&mut self, outcome: Result<Remarks, Fault>);
}

/// A source as a whole, after a reading.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// Why no file could be selected. The rest is then as it last was.
    pub fault: Option<Fault>,
    pub shape: Option<Shape>,
    pub columns: Vec<String>,
    /// How many values a row has. For a table with no `columns`, that is known once a file has been read.
    pub arity: Option<usize>,
}

pub struct Source {
    spec: Spec,
    tree: Tree,
    max_files: usize,
    ignore_files: IgnoreFiles,
    imports: Imports,
    /// Each selected file, with the version that was read, if its rows depend on nothing else.
    files: BTreeMap<String, Option<u64>>,
    summary: Summary,
    /// The table whose header gave `summary.columns`, if the declaration did not.
    gave_columns: Option<String>,
    has_selected: bool,
}

impl Source {
    pub fn new(spec: Spec, tree: Tree, max_files: usize) -> Self {
        let imports = Imports::skipping(spec.skipped_imports());
        let (ignore_files, files, summary) = Default::default();
        Self { spec, tree, max_files, ignore_files, imports, files, summary, gave_columns: None, has_selected: false }
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Reads what a change to these paths can affect, or with `None`, any change since the last time. Returns all the
    /// selected files, unless they are sure to be the same as before.
    pub fn refresh(&mut self, changed: Option<&[String]>, sink: &mut dyn Sink) -> Option<Vec<String>> {
        let stale = if self.has_selected { self.tree.update(changed) } else { Stale::Layout };
        let (mut unread, selected) = match stale {
            Stale::Files(edited) => (edited, None),
            Stale::Layout => {
                let selected = self.select(sink)?;
                let is_unread = |file: &&String| self.files[*file].is_none_or(|read| self.version(file) != Some(read));
                (selected.iter().filter(is_unread).cloned().collect(), Some(selected))
            }
        };
        unread.retain(|file| self.files.contains_key(file) && self.summary.fault.is_none());
        if (selected.is_some() || !unread.is_empty()) && self.have_columns_changed(&unread) {
            unread = self.files.keys().cloned().collect();
        }
        for (file, number) in unread.iter().zip(1..) {
            sink.start(file, number, unread.len());
            let outcome = self.read(file, &mut |line, values| sink.row(line, values));
            sink.end(outcome);
        }
        self.tree.new_folders().into_iter().for_each(|folders| sink.folders(folders));
        selected
    }

    /// Tries a declaration: reports each file that lies outside the root, then reads files until one is sound.
    pub fn try_out(&mut self, sink: &mut dyn Sink) -> Option<Vec<String>> {
        let selected = self.select(sink)?;
        let (outside, inside): (Vec<_>, Vec<_>) = selected.iter().partition(|file| self.tree.real_path(file).is_err());
        for (file, number) in outside.into_iter().chain(inside).zip(1..) {
            sink.start(file, number, selected.len());
            let outcome = self.read(file, &mut |_, _| {});
            let is_sound = outcome.is_ok();
            sink.end(outcome);
            if is_sound {
                break;
            }
        }
        Some(selected)
    }

    fn select(&mut self, sink: &mut dyn Sink) -> Option<Vec<String>> {
        self.has_selected = true;
        self.imports.forget_layout();
        let selected = select(&self.spec, &self.tree, &mut self.ignore_files, self.max_files);
        self.tree.new_folders().into_iter().for_each(|folders| sink.folders(folders));
        let first = selected.as_ref().map_or(&self.spec.pattern, |files| &files[0]);
        let shape = self.spec.format_of(first).map(Format::shape);
        if shape != self.summary.shape && (selected.is_ok() || self.summary.shape.is_none()) {
            self.files.clear();
            self.summary = Summary { shape, columns: self.spec.columns.clone(), ..Summary::default() };
            self.count_columns();
        }
        let selected = selected.and_then(|files| self.check_options().map(|()| files));
        self.summary.fault = selected.as_ref().err().cloned();
        let selected = selected.ok()?;
        self.files = selected.iter().map(|file| (file.clone(), self.files.get(file).copied().flatten())).collect();
        Some(selected)
    }

    /// With no `columns`, the first sound table gives the columns of all. If those change, every file must be read again.
    fn have_columns_changed(&mut self, unread: &[String]) -> bool {
        let first = self.files.keys().next();
        let is_settled = first == self.gave_columns.as_ref() && first.is_some_and(|first| !unread.contains(first));
        if self.summary.shape != Some(Shape::Table) || !self.spec.columns.is_empty() || is_settled {
            return false;
        }
        let before = std::mem::take(&mut self.summary.columns);
        if before.is_empty() || self.files.len() == 1 {
            return true;
        }
        let _ = Vec::from_iter(self.files.keys().cloned()).iter().any(|file| self.read(file, &mut |_, _| {}).is_ok());
        self.summary.columns != before
    }

    fn check_options(&self) -> Result<(), Fault> {
        if self.spec.is_for_tables() && self.summary.shape != Some(Shape::Table) {
            let detail = format!("{} is no table, so an option such as columns does not apply", self.spec.pattern);
            return Err(Fault::malformed(0, detail).hint(match self.summary.shape {
                Some(Shape::Imports) => {
                    "Leave it out. Imports take exclude([Pattern]), skip_type_only and skip_deferred."
                }
                _ => "Leave the option out. To read a JSON array of records as a table, give the format csv.",
            }));
        }
        if (self.spec.skip_type_only || self.spec.skip_deferred) && self.summary.shape != Some(Shape::Imports) {
            return Err(Fault::malformed(0, "skip_type_only and skip_deferred apply only to the format imports")
                .hint("Give that format, or leave the option out."));
        }
        Ok(())
    }

    fn count_columns(&mut self) {
        let columns = Some(self.summary.columns.len()).filter(|&count| count > 0);
        self.summary.arity = self.summary.shape.and_then(|shape| match shape {
            Shape::Table => columns.map(|count| count + usize::from(self.spec.row_numbers)),
            Shape::Document | Shape::Lines => Some(3),
            Shape::Imports => Some(2),
        });
    }

    fn version(&self, file: &str) -> Option<u64> {
        self.tree.for_file(file, || self.tree.version(file)).0.ok()
    }

    fn read(&mut self, file: &str, take: rows::Take<'_>) -> Result<Remarks, Fault> {
        let Some(format) = self.spec.format_of(file).filter(|format| Some(format.shape()) == self.summary.shape) else {
            return Err(Fault::malformed(0, "one source cannot hold both tables and documents")
                .hint("Narrow the pattern, and declare a second source for the rest."));
        };
        let version = self.version(file);
        let mut readers = Readers { spec: &self.spec, tree: &self.tree, imports: &mut self.imports };
        let (outcome, looked_further) =
            self.tree.for_file(file, || readers.read(file, format, &self.summary.columns, take));
        let may_be_temporary = outcome.as_ref().is_err_and(|fault| fault.kind == FaultKind::Unreadable);
        self.files.insert(file.to_owned(), version.filter(|_| !looked_further && !may_be_temporary));
        let about = outcome?;
        if self.summary.columns.is_empty() {
            (self.summary.columns, self.gave_columns) = (about.columns, Some(file.to_owned()));
            self.count_columns();
        }
        Ok(about.remarks)
    }
}
