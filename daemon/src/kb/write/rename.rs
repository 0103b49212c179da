//! Giving a predicate another name in every file, and leaving all other text as it is.

use std::collections::{BTreeMap, HashSet};

use plkb_proto::RenameRequest;
use tokio::task::block_in_place;

use super::new_ids::NewIds;
use super::transaction::begin;
use crate::clause::plain::{Argument, PlainFact};
use crate::clause::{ClauseId, Kind, Predicate, fact};
use crate::engine::Worker;
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::parse::text::{BATCH_PIECES, add_warnings, operators_of};
use crate::kb::{Caller, Kb, Namespace, Receipt};
use crate::protocol::Request;
use crate::protocol::reply::Renamed;
use crate::store::document::{Document, Entry, Fault};
use crate::store::draft::Plan;
use crate::store::layer::{Layer, LayerFile};
use crate::store::splice::{compacted, spliced};
use crate::store::state::State;

/// One call's names: as the caller wrote them, and as the engine read them.
struct Renaming<'a> {
    namespace: &'a Namespace,
    request: &'a RenameRequest,
    from: Predicate,
    to: Predicate,
    warnings: Vec<String>,
}

pub async fn rename(kb: &Kb, caller: &Caller, request: &RenameRequest) -> Result<Receipt> {
    kb.check_term("predicate", &request.predicate)?;
    kb.check_term("name", &request.name)?;
    let namespace = kb.namespace(&caller.namespace).await;
    let mut transaction = begin(&namespace, caller, &[]).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let names = Request::Rename { from: &request.predicate, to: &request.name, pieces: &[], operators: &[] };
    let Renamed { from, to, .. } = transaction.worker().await?.ask(&names).await?;
    if namespace.state().sources.values().any(|source| source.predicate().as_ref() == Some(&from)) {
        caller.may_write(&Layer::Source(from.name().into()))?;
    }
    let mut renaming = Renaming { namespace: &namespace, request, from, to, warnings: Vec::new() };
    let mut documents = BTreeMap::new();
    let files = Vec::from_iter(namespace.state().files.keys().filter(|file| !file.is_of_source()).cloned());
    for file in files {
        let Some(bytes) = renaming.new_content(transaction.worker().await?, &file).await? else { continue };
        caller.may_repair(&file)?;
        let document = transaction.worker.read_document(&file, bytes).await?;
        refuse_new_fault(&file, namespace.state().document(&file), &document)?;
        documents.insert(file, document);
    }
    for (file, bytes) in block_in_place(|| NewIds::follow(&namespace, &documents))? {
        caller.may_repair(&file)?;
        let document = transaction.worker.read_document(&file, bytes).await?;
        documents.insert(file, document);
    }
    let mut plan = Plan::default();
    for (file, document) in documents {
        plan.replace(&file, Some(namespace.with_state(|state| without_lapses_of_permanent(state, &file, document))));
    }
    let Renaming { from, to, mut warnings, .. } = renaming;
    if plan.files().next().is_none() {
        let error = Error::new(Code::NotFound, format!("no clause or directive has {from}"));
        return Err(error.hint("<<prolog_schema>> lists the predicates."));
    }
    warnings.extend(block_in_place(|| namespace.with_state(|state| warning_if_in_facts(state, &from))));
    // Lines that are skipped, and files that cannot be read, keep the old name.
    add_warnings(&mut warnings, namespace.warnings_for(|source| source.may_give(&from) || source.may_give(&to)));
    let mut receipt = transaction.commit(plan, Receipt::with_warnings(warnings)).await?;
    // The new name is often close to the old one, and is no typo for it.
    let as_typo = format!("{to} is a new predicate, close to one that exists. Did you mean {from}?");
    receipt.warnings.retain(|warning| *warning != as_typo);
    Ok(receipt)
}

/// Refuses a name with which a line that loads now would be skipped.
fn refuse_new_fault(file: &LayerFile, old: &Document, new: &Document) -> Result<()> {
    let is_new = |fault: &&Fault| old.faults.iter().all(|known| known.error.detail != fault.error.detail);
    let Some(fault) = new.faults.iter().find(is_new).filter(|_| new.faults.len() > old.faults.len()) else {
        return Ok(());
    };
    let detail = format!("{file} line {} would be at fault: {}", fault.line, fault.error.detail);
    Err(Error::new(fault.error.code, detail).hint("Nothing was changed. Choose another name."))
}

/// A warning if facts have the name as a value, since a rule may take it from there and call it.
fn warning_if_in_facts(state: &State, from: &Predicate) -> Option<String> {
    let (name, is_name) = (from.name(), |it: &Argument<'_>| *it == Argument::Atom(from.name()));
    let documents = state.files.iter().filter(|(file, _)| state.rule_count > 0 && !file.is_of_source());
    let mut facts = documents
        .flat_map(|(_, it)| it.entries().filter(|entry| entry.kind == Kind::Fact).map(move |entry| it.text_of(entry)))
        .filter(|text| text.split_once('(').is_some_and(|(_, arguments)| arguments.contains(name)))
        .filter(|text| PlainFact::parse(text).is_some_and(|fact| fact.has(&is_name)));
    let first = excerpt(&facts.next()?);
    Some(format!(
        "{name} stays as a value in facts ({}). If a rule calls that value, change it by hand, as in {first}",
        facts.count() + 1
    ))
}

/// If the rename merges a clause that lapses with one that is stored for good, the result is stored for good.
fn without_lapses_of_permanent(state: &State, file: &LayerFile, mut new: Document) -> Document {
    if state.count(&Predicate::lapses(), file) == 0 {
        return new;
    }
    new.all_entries_mut().iter_mut().zip(0..).for_each(|(entry, position)| entry.position = position);
    let pairs = state.document(file).entries().zip(new.entries());
    let permanent: HashSet<_> =
        pairs.filter(|(old, _)| state.marks.due(file, old.id).is_none()).map(|it| it.1.id).collect();
    let lapses = new.entries_of(&Predicate::lapses());
    let void = lapses.filter(|it| it.mark.as_ref().is_some_and(|mark| permanent.contains(&mark.target())));
    spliced(&new, &void.map(|entry| entry.position).collect(), &[])
}

impl Renaming<'_> {
    /// The file's bytes with the new name, or `None` if it lacks the old one.
    async fn new_content(&mut self, worker: &mut Worker, file: &LayerFile) -> Result<Option<Vec<u8>>> {
        let Some(document) = self.namespace.with_state(|state| {
            let document = state.document(file);
            document.entries().any(|entry| self.may_have_name(document, entry)).then(|| compacted(document))
        }) else {
            return Ok(None);
        };
        let (old, new) = (format!("{}(", fact::quoted(self.from.name())), format!("{}(", fact::quoted(self.to.name())));
        // A fact that starts with the name and has no operator needs no engine.
        let is_simple = |entry: &&Entry| {
            let text = document.as_written(entry);
            entry.predicate == self.from && text.starts_with(&old) && PlainFact::parse(&text).is_some()
        };
        let (simple, others): (Vec<_>, Vec<_>) =
            document.entries().filter(|entry| self.may_have_name(&document, entry)).partition(is_simple);
        let mut edits: Vec<_> =
            simple.into_iter().map(|entry| (entry, document.as_written(entry).replacen(&old, &new, 1))).collect();
        let operators = &operators_of(self.namespace, file);
        for entries in others.chunks(BATCH_PIECES) {
            let pieces = &Vec::from_iter(entries.iter().map(|entry| document.as_written(entry).into_owned()));
            let request = Request::Rename { from: &self.request.predicate, to: &self.request.name, pieces, operators };
            let Renamed { texts, warnings, .. } = worker.ask(&request).await?;
            edits.extend(entries.iter().zip(texts).filter_map(|(&entry, text)| Some((entry, text?))));
            add_warnings(&mut self.warnings, warnings);
        }
        edits.sort_by_key(|(entry, _)| entry.start);
        (!edits.is_empty()).then(|| document.bytes_with(edits)).transpose()
    }

    fn may_have_name(&self, document: &Document, entry: &Entry) -> bool {
        let holds_goal = || self.namespace.shared.extensions.declaration(entry.predicate.name()).is_some();
        let of_target = |id: ClauseId| document.copies(id).any(|target| self.may_have_name(document, target));
        match entry.kind {
            Kind::Fact => entry.predicate == self.from || holds_goal(),
            Kind::Lapse => entry.mark.as_ref().is_some_and(|mark| of_target(mark.target())),
            _ => true,
        }
    }
}
