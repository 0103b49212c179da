//! Lists stored clauses as text, a page at a time. A page costs its offset and its size, whatever else is stored.

use std::collections::{HashMap, HashSet};

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_proto::{ClauseSource, Directive, ListReply, ListRequest};
use tokio::task::block_in_place;

use super::listing::{show, unknown_functor};
use crate::clause::mark::time_text;
use crate::clause::{Clause, ClauseId, Predicate, Revision};
use crate::engine::Worker;
use crate::error::{Error, Result};
use crate::kb::namespace::disputes;
use crate::kb::namespace::provenance::copies;
use crate::kb::parse::text::add_warnings;
use crate::kb::write::matching::add_unloaded;
use crate::kb::{Caller, Kb, Namespace};
use crate::protocol::Request;
use crate::protocol::reply::{Described, Match};
use crate::store::document::{Document, Entry};
use crate::store::layer::{Layer, LayerFile};
use crate::store::marks::OpenDispute;
use crate::store::sources::SourceStatus;
use crate::store::state::State;

const DEFAULT_LIMIT: u64 = 100;
/// About what it takes to say where a clause is from.
const DETAIL_BYTES: usize = 150;

/// Which of the matching clauses are wanted.
struct Page<'a> {
    request: &'a ListRequest,
    layer: Option<Layer>,
    limit: u64,
    max_bytes: usize,
}

pub async fn list(kb: &Kb, caller: &Caller, request: &ListRequest) -> Result<ListReply> {
    let (functor, pattern) = (request.functor.trim(), request.pattern.trim());
    if !pattern.is_empty() {
        kb.check_term("pattern", pattern)?;
    }
    let page = Page {
        request,
        layer: Layer::parse_filter(&request.layer)?,
        limit: if request.limit == 0 { DEFAULT_LIMIT } else { request.limit },
        max_bytes: if request.limit == 0 { kb.limits.max_reply_bytes as usize } else { MAX_LISTING_BYTES / 2 },
    };
    let namespace = kb.namespace(&caller.namespace).await;
    let mut reply = ListReply::default();
    let mut worker = namespace.worker(&caller.client).await?;
    let (clauses, predicate) = if pattern.is_empty() {
        (block_in_place(|| namespace.with_state(|state| page.of_functor(state, functor, &mut reply))), None)
    } else {
        let (clauses, predicate) = page.of_pattern(&namespace, &mut worker, &mut reply).await?;
        (clauses, Some(predicate))
    };
    reply.warnings.splice(0..0, namespace.warnings_for(|source| page.could_show(source, predicate.as_ref())));
    let (directives, clauses): (Vec<_>, Vec<_>) = clauses.into_iter().partition(|clause| clause.kind.is_directive());
    let (marks, mut others) = namespace.with_state(|state| page.directives(state, &clauses, &mut reply));
    let is_about_clauses = predicate.as_ref().is_none_or(|predicate| predicate.arity().is_some());
    if !is_about_clauses {
        others = directives.into_iter().map(|clause| clause.text).collect();
    }
    if !others.is_empty() {
        let described: Described =
            worker.ask(&Request::Describe { texts: others.iter().map(String::as_str).collect() }).await?;
        let is_wanted = |it: &Predicate| predicate.as_ref().map_or_else(|| it.is_selected_by(functor), |own| own == it);
        let selects_all = !is_about_clauses || (predicate.is_none() && functor.is_empty());
        let described = others.into_iter().zip(described.directives);
        let wanted = described.filter(|(_, it)| selects_all || it.predicates.iter().any(is_wanted));
        reply.directives.extend(wanted.map(|(text, it)| Directive { text, changes_meaning: it.changes_meaning }));
    }
    reply.directives.extend(marks.into_iter().map(|text| Directive { text, changes_meaning: true }));
    let (ids, texts): (Vec<_>, Vec<_>) = clauses.into_iter().map(|clause| (clause.id, clause.text)).unzip();
    reply.facts = show(&mut worker, texts).await?;
    drop(worker);
    if request.details {
        reply.details = page.details(&namespace, &ids, &reply)?;
    }
    Ok(reply)
}

impl Page<'_> {
    fn has(&self, file: &LayerFile) -> bool {
        self.layer.as_ref().is_none_or(|layer| file.layer() == *layer)
    }

    /// Whether the source's facts are among those asked for. `predicate` is the pattern's, if there is one.
    fn could_show(&self, source: &SourceStatus, predicate: Option<&Predicate>) -> bool {
        self.layer.as_ref().is_none_or(|layer| *layer == Layer::Source(source.declared.name.clone()))
            && predicate.map_or_else(|| source.is_selected_by(self.request.functor.trim()), |it| source.may_give(it))
    }

    /// In the order of the files.
    fn of_functor(&self, state: &State, functor: &str, reply: &mut ListReply) -> Vec<Clause> {
        reply.warnings.extend(unknown_functor(state, functor));
        let is_wanted = |predicate: &&Predicate| predicate.arity().is_some() && predicate.is_selected_by(functor);
        let wanted: HashSet<_> = state.predicates.keys().filter(is_wanted).collect();
        let documents = state.files.iter().filter(|(file, _)| self.has(file));
        let entries = documents.flat_map(|(_, document)| {
            let entries: Box<dyn Iterator<Item = &Entry>> = if functor.is_empty() {
                Box::new(document.entries().filter(|entry| !entry.kind.is_directive()))
            } else {
                Box::new(by_position(wanted.iter().map(|predicate| document.entries_of(predicate)).collect()))
            };
            entries.map(move |entry| (document, entry))
        });
        let mut seen = hashbrown::HashSet::new();
        self.take(state, entries.filter(|(_, entry)| seen.insert(entry.id)), reply)
    }

    /// In the order that they are tried, and then the disputed ones.
    async fn of_pattern(
        &self,
        namespace: &Namespace,
        worker: &mut Worker,
        reply: &mut ListReply,
    ) -> Result<(Vec<Clause>, Predicate)> {
        let (pattern, functor) = (self.request.pattern.trim(), self.request.functor.trim());
        let mut limit = self.request.offset.saturating_add(self.limit).min(u32::MAX.into()) + 1;
        loop {
            let found: Result<Match> = worker.ask(&Request::FindFirst { pattern, limit }).await;
            let mut found = found.map_err(|error| error.argument("pattern"))?;
            if !found.predicate.is_selected_by(functor) {
                let error = Error::invalid_argument("functor", "the pattern is of another predicate");
                return Err(error.hint("Leave out `<<functor>>`."));
            }
            let is_all = (found.ids.len() as u64) < limit;
            if is_all {
                add_unloaded(namespace, worker, &mut found).await?;
            }
            let state = namespace.state();
            let entries =
                found.ids.iter().filter_map(|&id| state.copies(&found.predicate, id).find(|it| self.has(it.0)));
            let clauses = self.take(&state, entries.map(|(file, entry)| (state.document(file), entry)), reply);
            if is_all || reply.truncated {
                let unknown =
                    (found.predicate.arity().is_some()).then(|| unknown_functor(&state, found.predicate.as_str()));
                reply.warnings.extend(unknown.flatten());
                return Ok((clauses, found.predicate));
            }
            // The others were in other layers.
            limit *= 8;
        }
    }

    fn take<'a>(
        &self,
        state: &State,
        all: impl Iterator<Item = (&'a Document, &'a Entry)>,
        reply: &mut ListReply,
    ) -> Vec<Clause> {
        let (mut clauses, mut bytes) = (Vec::new(), 0);
        (reply.revision, reply.truncated) = (state.revision.0, false);
        for (document, entry) in all.skip(self.request.offset as usize) {
            let clause = document.clause(entry);
            bytes += clause.text.len() + if self.request.details { clause.text.len() + DETAIL_BYTES } else { 0 };
            bytes += if state.marks.concern(clause.id) { clause.text.len() + DETAIL_BYTES } else { 0 };
            reply.truncated = clauses.len() as u64 == self.limit || (bytes > self.max_bytes && !clauses.is_empty());
            if reply.truncated {
                break;
            }
            clauses.push(clause);
        }
        clauses
    }

    /// The disputes and lapses of these clauses, and on the first page all other directives. It warns of the disputes.
    fn directives(&self, state: &State, clauses: &[Clause], reply: &mut ListReply) -> (Vec<String>, Vec<String>) {
        let (mut marks, mut warnings, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for Clause { id, predicate, .. } in clauses.iter().filter(|clause| state.marks.concern(clause.id)) {
            let files: Vec<_> = state.copies(predicate, *id).map(|(file, _)| file).filter(|it| self.has(it)).collect();
            let mut own: Vec<_> = files.iter().flat_map(|file| state.marks.lapses_of(file, *id)).collect();
            for placed in state.marks.disputes_of(*id).iter().filter(|it| files.iter().any(|file| it.hides(file))) {
                let files = files.iter().copied().filter(|file| placed.hides(file)).cloned().collect();
                warnings.push(disputes::warning(predicate, &OpenDispute { placed: placed.clone(), files }));
                own.push(placed);
            }
            for placed in own.into_iter().filter(|placed| seen.insert(placed.id)) {
                let document = state.document(&placed.file);
                marks.extend(document.at(placed.position).map(|entry| document.text_of(entry).into_owned()));
            }
        }
        add_warnings(&mut reply.warnings, warnings);
        let files = state.files_of(&Predicate::directives());
        let files = files.filter(|(file, _)| self.request.offset == 0 && self.has(file) && !file.is_of_source());
        let entries = files.flat_map(|(_, document)| document.directives().map(move |entry| (document, entry)));
        // A dispute goes with its clause, unless only the layer that holds it is listed.
        let others =
            entries.filter(|(_, entry)| (entry.mark.is_none() || self.layer.is_some()) && seen.insert(entry.id));
        (marks, others.map(|(document, entry)| document.text_of(entry).into_owned()).collect())
    }

    fn details(&self, namespace: &Namespace, ids: &[ClauseId], reply: &ListReply) -> Result<Vec<ClauseSource>> {
        let numbers: HashMap<_, _> = ids.iter().copied().zip(0..).collect();
        let mut all = copies(namespace, &ids.iter().copied().collect(), Revision(reply.revision))?;
        all.retain(|copy| self.has(&copy.file));
        all.sort_by_key(|copy| numbers[&copy.id]);
        let state = namespace.state();
        let details = all.iter().map(|copy| ClauseSource {
            clause: reply.facts[numbers[&copy.id]].clone(),
            lapses: state.marks.due(&copy.file, copy.id).map(time_text).unwrap_or_default(),
            disputed: state.is_disputed(&copy.file, copy.id),
            text: String::new(),
            ..copy.into()
        });
        Ok(details.collect())
    }
}

/// Merges the entries of a few predicates of one file.
fn by_position<'a>(runs: Vec<impl Iterator<Item = &'a Entry>>) -> impl Iterator<Item = &'a Entry> {
    let mut runs: Vec<_> = runs.into_iter().map(Iterator::peekable).collect();
    std::iter::from_fn(move || {
        let firsts = runs.iter_mut().filter_map(|run| Some((run.peek()?.position, run)));
        firsts.min_by_key(|(position, _)| *position)?.1.next()
    })
}
