//! Makes what a reader has sent into one revision.

use std::collections::BTreeMap;
use std::sync::Arc;

use plkb_readers::Fault;
use plkb_readers::source::Remarks;
use tokio::task::block_in_place;

use crate::clause::{Kind, Predicate, fact};
use crate::engine::{FileFacts, OWN_CLIENT, SourceReading};
use crate::error::{Code, Error, Result};
use crate::kb::namespace::Namespace;
use crate::kb::parse::file::empty_worker;
use crate::kb::sync::commit::commit_unchecked;
use crate::protocol::Request;
use crate::protocol::reading::facts_in;
use crate::protocol::reply::{Outcome, Parsed};
use crate::protocol::request::Scope;
use crate::store::document::{Document, Entry};
use crate::store::draft::{Draft, Edit};
use crate::store::encoding::Encoding;
use crate::store::journal::RevisionInfo;
use crate::store::layer::{LayerFile, SourceId};
use crate::store::sources::SourceStatus;

/// The agent that history names.
const SOURCE_AGENT: &str = "(source)";

/// A file with a fault keeps the facts that it had, and so do all if none could be selected.
pub(super) async fn update(
    namespace: &Arc<Namespace>,
    id: &SourceId,
    name: &str,
    reading: SourceReading,
) -> Result<(), Fault> {
    let SourceReading { summary, selected, files } = reading;
    let is_selected =
        |path: &str| selected.as_ref().is_none_or(|all| all.binary_search_by(|it| it.as_str().cmp(path)).is_ok());
    let mut documents = BTreeMap::new();
    let known_arity = namespace.state().sources.get(id).and_then(|status| status.summary.arity);
    if let Some(arity) = summary.arity.filter(|_| summary.arity != known_arity) {
        let declared = declaration(namespace, name, arity).await;
        documents
            .insert(id.file(""), Some(declared.map_err(|error| Fault::malformed(0, &error.detail).hint(&error.hint))?));
    }
    if selected.is_some() {
        let state = namespace.state();
        let gone = state.files_of_source(id).filter(|(file, _)| !is_selected(file.shown()));
        documents.extend(gone.map(|(file, _)| (file.clone(), None)));
    }
    let mut outcomes = Vec::new();
    block_in_place(|| {
        for (path, outcome) in files.into_iter().filter(|(path, _)| is_selected(path)) {
            let outcome = outcome.map(|FileFacts { arity, body, remarks }| {
                documents
                    .insert(id.file(&path), (!body.is_empty()).then(|| document(Predicate::new(name, arity), &body)));
                remarks
            });
            outcomes.push((path, outcome));
        }
    });
    commit_documents(namespace, documents).await;
    let has_other_faults = namespace.edit_sources(|sources| {
        let Some(status) = sources.get_mut(id) else { return false };
        let before = status.warning();
        status.faults.retain(|path, _| !path.is_empty() && is_selected(path));
        status.remarks.retain(|path, _| is_selected(path));
        outcomes.into_iter().for_each(|(path, outcome)| note_outcome(status, path, outcome));
        status.faults.extend(summary.fault.clone().map(|fault| (String::new(), fault)));
        status.files = selected.as_ref().map_or(status.files, Vec::len);
        status.summary = summary;
        status.tally.take();
        status.warning() != before
    });
    if has_other_faults {
        namespace.subscribers.tell(None, &[]);
    }
    Ok(())
}

fn note_outcome(status: &mut SourceStatus, path: String, outcome: Result<Remarks, Fault>) {
    status.faults.remove(&path);
    status.remarks.remove(&path);
    match outcome {
        Ok(remarks) => status.remarks.extend((remarks != Remarks::default()).then_some((path, remarks))),
        Err(fault) => drop(status.faults.insert(path, fault)),
    }
}

/// The directive that defines a source's predicate even with no rows. The engine refuses a name that is not free.
pub async fn declaration(namespace: &Namespace, name: &str, arity: usize) -> Result<Document> {
    if name == "never" || namespace.shared.extensions.declaration(name).is_some() {
        let error =
            Error::new(Code::ReservedPredicate, format!("facts of {name} configure plkb, so no file can give them"));
        return Err(error.hint("Give the source another name."));
    }
    let text = format!(":- dynamic({}/{arity}).", fact::quoted(name));
    let request = Request::Read { pieces: &[text.as_str().into()], lint: false, scope: Scope::File };
    match empty_worker(namespace, OWN_CLIENT).await?.ask::<Parsed>(&request).await?.items.pop() {
        Some(Outcome::Clause(item)) => {
            let entry = Entry { kind: Kind::Implied, ..Entry::unplaced(item.into_clause(&text), 0) };
            Ok(Document::new(Vec::new(), Encoding::Utf8, vec![entry]))
        }
        Some(Outcome::Fault { error }) => Err(error),
        None => Err(Error::engine("it left a clause unread")),
    }
}

/// Each fact's line is the one in the file that it was read from.
fn document(predicate: Predicate, body: &[u8]) -> Document {
    let mut text = Vec::with_capacity(body.len());
    let entries = facts_in(body).map(|(line, id, fact)| {
        let start = text.len() as u32;
        text.extend_from_slice(fact);
        let (predicate, end) = (predicate.clone(), text.len() as u32);
        text.push(b'\n');
        Entry { id, predicate, kind: Kind::Fact, live: true, position: 0, start, end, line, own_text: None, mark: None }
    });
    let entries = entries.collect();
    text.shrink_to_fit();
    Document::new(text, Encoding::Utf8, entries)
}

/// Like a hand edit, this cannot be refused. Only the difference is a revision, and there may be none.
pub(super) async fn commit_documents(namespace: &Arc<Namespace>, mut documents: BTreeMap<LayerFile, Option<Document>>) {
    documents.retain(|file, new| new.is_some() || namespace.state().files.contains_key(file));
    if documents.is_empty() {
        return;
    }
    let writer = &mut *namespace.write_lock.lock().await;
    if writer.closed {
        return;
    }
    block_in_place(|| {
        let state = namespace.state();
        let (mut draft, revision) = (Draft::empty(&state), state.revision.next());
        for (file, mut new) in documents {
            draft.add_difference(&file, state.document(&file), new.as_mut(), revision);
            draft.edits.push((file, Edit::Adopt(new)));
        }
        drop(state);
        let revisions =
            Vec::from_iter((!draft.change.is_empty()).then(|| RevisionInfo::now(revision, SOURCE_AGENT, "")));
        if let Err(error) = commit_unchecked(namespace, writer, draft, revisions) {
            tracing::warn!("{}: {error}", namespace.name);
        }
    });
}
