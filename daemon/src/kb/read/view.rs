//! The state that a question is asked in: the present, the past, or a what-if.

use std::collections::{HashMap, HashSet};

use plkb_proto::View;

use crate::clause::{Clause, Revision, fact};
use crate::engine::Worker;
use crate::error::{Error, Result, excerpt};
use crate::kb::namespace::disputes;
use crate::kb::namespace::skipped::{Gate, refuse_skipped};
use crate::kb::namespace::when::When;
use crate::kb::parse::text::{Clauses, ReadOptions, check_size, read_clauses};
use crate::kb::sync::sources::declarations;
use crate::kb::write::vet::NewDefinitions;
use crate::kb::{Caller, Namespace};
use crate::protocol::reply::Match;
use crate::protocol::{Bind, Request};
use crate::store::align::fresh;
use crate::store::document::Position;
use crate::store::layer::LayerFile;
use crate::store::order;
use crate::store::state::{Change, Row, State};

/// A worker whose calls see the view that was asked for.
pub struct Reading {
    pub worker: Worker,
    /// The revision that the view is, or starts from.
    pub revision: Revision,
    /// About the namespace and the view.
    pub warnings: Vec<String>,
}

impl Reading {
    /// Warns if a `without` pattern has a variable that `bind` names, since `bind` does not apply there.
    pub fn warn_of_unbound(&mut self, view: Option<&View>, bind: &Bind) {
        let mut patterns = view.into_iter().flat_map(|view| std::iter::once(&view.without).chain(&view.more_without));
        self.warnings.extend(patterns.find_map(|pattern| bind.word_of(pattern)).map(|name| {
            format!(
                "`<<bind>>` is for the goal alone, so in `<<without>>` {name} matches any value. Write the value there."
            )
        }));
    }

    /// Refuses a yes-or-no goal that may depend on skipped clauses. History does not record those, so the past passes.
    pub async fn refuse_skipped(&mut self, namespace: &Namespace, goal: &str, bind: &Bind) -> Result<()> {
        if self.warnings.is_empty() || self.revision < self.worker.revision {
            return Ok(());
        }
        refuse_skipped(namespace, &mut self.worker, goal, bind, Gate::IfYesOrNo).await
    }

    /// The same for any goal whose answers are taken to be all that there are.
    pub async fn refuse_incomplete(&mut self, namespace: &Namespace, goal: &str) -> Result<()> {
        if self.revision < self.worker.revision {
            return Ok(());
        }
        refuse_skipped(namespace, &mut self.worker, goal, &Bind::default(), Gate::Always).await
    }

    /// Keeps a warning about a source or a dispute only if the goal can depend on it.
    pub async fn narrow_warnings(&mut self, namespace: &Namespace, goal: &str, bind: &Bind) {
        namespace.drop_unrelated_to_goal(&mut self.warnings, &mut self.worker, goal, bind).await;
    }
}

/// Waits for the caller's turn, and prepares the view.
pub async fn prepare_reading(namespace: &Namespace, caller: &Caller, view: Option<&View>) -> Result<Reading> {
    let is_given = |view: &&View| {
        let texts = [&view.assume, &view.without, &view.as_of].into_iter();
        texts.chain(&view.more_assume).chain(&view.more_without).any(|text| !text.trim().is_empty())
    };
    let turn = namespace.shared.pool.reads.enter(&caller.client).await?;
    // A view's steps start from one revision, so writes wait while they are worked out, but not while they are used.
    let view = view.filter(is_given);
    let _writer = if view.is_some() { Some(namespace.write_lock.lock().await) } else { None };
    let mut worker = namespace.shared.pool.lease(namespace, turn).await?;
    let warnings = namespace.query_warnings(&mut worker).await?;
    let mut reading = Reading { revision: worker.revision, worker, warnings };
    match view {
        Some(view) => enter_view(namespace, caller, view, &mut reading).await?,
        None => reading.warnings.extend(namespace.with_state(|state| disputes::warnings(state, &Change::default()))),
    }
    Ok(reading)
}

async fn enter_view(namespace: &Namespace, caller: &Caller, view: &View, reading: &mut Reading) -> Result<()> {
    let mut overlay =
        Overlay { change: Change::default(), next_position: namespace.with_state(|state| state.next_position) };
    let file = caller.own_layer().file().ok_or_else(|| Error::invalid_argument("agent", "it names no layer"))?;
    if !view.as_of.trim().is_empty() {
        let (now, when) = (reading.revision, When::parse("as_of", &view.as_of)?);
        reading.revision = when.state(namespace, now)?;
        reading.worker.view_revision = reading.revision;
        let since = namespace.history(|journal| journal.difference(reading.revision, now))?;
        overlay.change = Change { added: since.removed, removed: since.added };
        when.time().into_iter().for_each(|time| overlay.leave_out_lapsed(time));
    }
    for (argument, pattern) in given("without", &view.without, &view.more_without) {
        check_size(&namespace.shared.limits, pattern.len()).map_err(|error| error.argument(&argument))?;
        reading.worker.view_steps = namespace.with_state(|state| order::view_steps(state, &overlay.change));
        let found = reading.worker.ask(&Request::Find { pattern, bind: &Bind::default() }).await;
        reading.worker.view_steps.clear();
        let found: Match = found.map_err(|error| error.argument(&argument))?;
        if found.ids.is_empty() {
            reading.warnings.push(format!("`<<without>>` matches no clause: {}", excerpt(pattern)));
        }
        namespace.with_state(|state| overlay.remove(state, found, &file));
    }
    let mut assumed = Clauses::default();
    for (argument, text) in given("assume", &view.assume, &view.more_assume) {
        let options = ReadOptions { strings_as_atoms: view.strings_as_atoms, ..ReadOptions::default() };
        read_clauses(namespace, &mut reading.worker, &file, (&argument, text), &options, &mut assumed).await?;
    }
    if declarations(&mut reading.worker, &assumed.clauses).await?.iter().any(Option::is_some) {
        return Err(Error::invalid_argument("assume", "a source cannot be assumed")
            .hint("Declare it with <<prolog_import>>, or assume its facts."));
    }
    let first_assumed = overlay.change.added.len();
    assumed.clauses.into_iter().for_each(|clause| overlay.add(&file, clause));
    let steps = tokio::task::block_in_place(|| namespace.with_state(|state| order::view_steps(state, &overlay.change)));
    reading.warnings.extend(namespace.with_state(|state| disputes::warnings(state, &overlay.change)));
    reading.warnings.extend(assumed.warnings);
    let assumed = Change { added: overlay.change.added.split_off(first_assumed), removed: Vec::new() };
    if let Some(definitions) = NewDefinitions::of(namespace, &assumed) {
        definitions.vet(namespace, &mut reading.worker, &steps).await.map_err(|error| error.argument("assume"))?;
    }
    reading.worker.view_steps = steps;
    Ok(())
}

/// The texts of a repeatable argument that are not blank, each with the name that an error in it gets.
fn given<'a>(argument: &str, first: &'a str, more: &'a [String]) -> Vec<(String, &'a str)> {
    let more = more.iter().enumerate().map(|(index, text)| (format!("more_{argument}[{index}]"), text.as_str()));
    [(argument.to_owned(), first)].into_iter().chain(more).filter(|(_, text)| !text.trim().is_empty()).collect()
}

/// A change that is never committed.
struct Overlay {
    change: Change,
    next_position: Position,
}

impl Overlay {
    fn add(&mut self, file: &LayerFile, clause: Clause) {
        let position = fresh(&mut self.next_position);
        self.change.added.push(Row { file: file.clone(), position, clause, line: 0, revision: Revision::ZERO });
    }

    /// While no daemon runs, a clause's time can pass long before the revision that removes it.
    fn leave_out_lapsed(&mut self, time: i64) {
        let marks = self.change.added.iter().filter_map(|row| Some((&row.file, row.clause.mark.as_ref()?)));
        let past = marks.filter(|(_, mark)| mark.due().is_some_and(|due| due <= time));
        let lapsed: HashSet<_> = past.map(|(file, mark)| (file.clone(), mark.target())).collect();
        let rows = self.change.added.extract_if(.., |row| lapsed.contains(&(row.file.clone(), row.clause.id)));
        let emptied: HashMap<_, _> = rows.map(|row| (row.clause.predicate, row.file)).collect();
        for (predicate, file) in emptied.iter().filter(|(predicate, _)| predicate.arity().is_some()) {
            self.add(file, fact::dynamic(predicate));
        }
    }

    /// Removes the matches from every layer. As after a retract, their predicate stays defined.
    fn remove(&mut self, state: &State, found: Match, file: &LayerFile) {
        let ids: HashSet<_> = found.ids.into_iter().collect();
        self.change.added.retain(|row| !ids.contains(&row.clause.id));
        self.change.removed.retain(|row| !ids.contains(&row.clause.id));
        for (file, document) in state.files_of(&found.predicate) {
            let rows = document.copies_of_all(&ids).map(|entry| Row::of(file, document, entry, Revision::ZERO));
            self.change.removed.extend(rows);
        }
        if let Some(declaration) = found.declaration.filter(|_| !ids.is_empty()) {
            self.add(file, declaration.into_implied());
        }
    }
}
