//! Who wrote what: listing revisions.

use std::collections::BTreeSet;

use plkb_common::limits::{MAX_CLAUSES_OF_CHANGE, MAX_LISTING_BYTES};
use plkb_common::sizes::first_within;
use plkb_proto::{HistoryReply, HistoryRequest};

use super::listing::show;
use crate::clause::{Predicate, Revision};
use crate::engine::Worker;
use crate::error::{Result, excerpt};
use crate::kb::namespace::when::When;
use crate::kb::write::matching::which_match;
use crate::kb::{Caller, Kb, Namespace};
use crate::protocol::Request;
use crate::protocol::reply::Matches;
use crate::store::journal::RevisionInfo;
use crate::store::layer::{Layer, SOURCES};
use crate::store::past::Filter;
use crate::store::state::{Change, Row};

const DEFAULT_LIMIT: u64 = 20;
/// The rows of one revision past which a brief listing stops reading.
const BRIEF_ROWS: usize = 1_000;
const REVISIONS_AT_ONCE: usize = 64;

/// One call's listing.
struct Listing<'a> {
    worker: Worker,
    layer: Option<Layer>,
    pattern: Option<&'a str>,
}

pub async fn history(kb: &Kb, caller: &Caller, request: &HistoryRequest) -> Result<HistoryReply> {
    let layer = Layer::parse_filter(&request.layer)?;
    let pattern = Some(request.pattern.trim()).filter(|pattern| !pattern.is_empty());
    pattern.map(|pattern| kb.check_term("pattern", pattern)).transpose()?;
    let namespace = kb.namespace(&caller.namespace).await;
    let files = layer.as_ref().map(|layer| match layer {
        Layer::Source(name) => format!("{SOURCES}/{name}/*"),
        layer => layer.file().map_or_else(|| format!("{layer}*"), |file| file.to_string()),
    });
    let mut listing = Listing { worker: namespace.worker(&caller.client).await?, layer, pattern };
    let predicate = match pattern {
        Some(pattern) => Some(predicate_of(&mut listing.worker, pattern).await?),
        None => None,
    };
    let newest = listing.worker.revision;
    let since = When::either("since", &request.since_when, request.since)?;
    let before = When::either("before", &request.before_when, request.before)?;
    let mut filter = Filter {
        after: since.map_or(Ok(Revision::ZERO), |when| when.last_revision(&namespace))?.min(newest),
        before: before.map_or(Ok(newest.next()), |when| when.first_revision(&namespace))?.min(newest.next()),
        agent: request.agent.strip_prefix("agent:").unwrap_or(&request.agent),
        files: files.as_deref().unwrap_or_default(),
        predicate: predicate.as_ref(),
    };
    let limit = if request.limit == 0 { DEFAULT_LIMIT } else { request.limit } as usize;
    let max_bytes = if request.limit == 0 { kb.limits.max_reply_bytes as usize } else { MAX_LISTING_BYTES / 2 };
    let (mut reply, mut bytes, mut listed) = (HistoryReply::default(), 0, 0);
    if !namespace.exists() {
        reply.warnings = namespace.warnings();
    }
    reply.warnings.extend(since.and_then(|when| when.warning_if_after(newest)));
    reply.warnings.extend(before.and_then(|when| when.warning_if_after(newest.next())));
    loop {
        let count = if pattern.is_some() {
            REVISIONS_AT_ONCE
        } else {
            REVISIONS_AT_ONCE.min((limit - listed).saturating_add(1))
        };
        let revisions = namespace.history(|journal| journal.revisions(&filter, count))?;
        let Some(oldest) = revisions.last() else {
            if listed == 0 && predicate.as_ref().is_some_and(looks_like_a_name) {
                reply.warnings.push(not_a_name(&namespace, pattern.unwrap_or_default()));
            }
            return Ok(reply);
        };
        filter.before = oldest.number;
        for revision in revisions {
            let is_brief = request.brief && pattern.is_none() && listing.layer.is_none();
            let (change, partial) = namespace.history(|journal| {
                match is_brief.then(|| journal.start_of(revision.number, BRIEF_ROWS + 1)).transpose()?.flatten() {
                    Some(start) => Ok((start, true)),
                    None => Ok((journal.difference(revision.number.previous(), revision.number)?, false)),
                }
            })?;
            let mut entries = listing.entries(&revision, change, filter.predicate).await?;
            entries.iter_mut().for_each(|entry| entry.partial = partial);
            bytes += entries.iter().map(prost::Message::encoded_len).sum::<usize>();
            if !entries.is_empty() && (listed == limit || (bytes > max_bytes && listed > 0)) {
                reply.truncated = true;
                return Ok(reply);
            }
            listed += entries.len().min(1);
            reply.changes.extend(entries);
        }
    }
}

async fn predicate_of(worker: &mut Worker, pattern: &str) -> Result<Predicate> {
    let found = worker.ask::<Matches>(&Request::Match { pattern, texts: &[] }).await;
    Ok(found.map_err(|error| error.argument("pattern"))?.predicate)
}

/// The advice for a pattern such as `todo` or `todo/1`.
fn not_a_name(namespace: &Namespace, pattern: &str) -> String {
    let name = pattern.split('/').next().unwrap_or(pattern).trim().trim_end_matches('.');
    let arity = namespace.with_state(|state| {
        let known = state.predicates.keys().filter(|predicate| predicate.is_selected_by(name));
        known.filter_map(Predicate::arity).filter(|&arity| arity > 0).min()
    });
    let blanks = vec!["_"; arity.unwrap_or(1)].join(", ");
    let example = excerpt(&format!("{name}({blanks})"));
    format!("`<<pattern>>` is a term, not a name: send {example}, with a _ for each argument.")
}

/// As a term, `todo` has no arguments, and `todo/1` is the operator `/` with two.
fn looks_like_a_name(predicate: &Predicate) -> bool {
    predicate.arity() == Some(0) || *predicate == Predicate::new("/", 2)
}

impl Listing<'_> {
    /// An entry for each layer in which the revision changed something that is asked for.
    async fn entries(
        &mut self,
        revision: &RevisionInfo,
        change: Change,
        predicate: Option<&Predicate>,
    ) -> Result<Vec<plkb_proto::Change>> {
        let layers: BTreeSet<_> =
            change.rows().map(|row| &row.file).collect::<BTreeSet<_>>().iter().map(|it| it.layer()).collect();
        let mut entries = Vec::new();
        for layer in layers {
            if self.layer.as_ref().is_some_and(|wanted| *wanted != layer) {
                continue;
            }
            let part = change
                .filtered(|row| predicate.is_none_or(|it| row.clause.predicate == *it) && row.file.layer() == layer);
            let (added, removed) = part.visible();
            let reordered = added.is_empty() && removed.is_empty() && !part.added.is_empty() && self.pattern.is_none();
            let ((added, more_added), (removed, more_removed)) =
                (self.shown(&added).await?, self.shown(&removed).await?);
            if self.pattern.is_none() || !(added.is_empty() && removed.is_empty()) {
                entries.push(plkb_proto::Change {
                    revision: revision.number.0,
                    time: revision.time_text(),
                    agent: revision.agent.clone(),
                    note: revision.note.clone(),
                    layer: layer.to_string(),
                    added,
                    removed,
                    omitted: (more_added + more_removed) as u64,
                    reordered,
                    partial: false,
                });
            }
        }
        Ok(entries)
    }

    /// The first clauses that match, and how many more do.
    async fn shown(&mut self, rows: &[&Row]) -> Result<(Vec<String>, usize)> {
        let mut texts: Vec<_> = rows.iter().map(|row| row.clause.text.as_str()).collect();
        if let Some(pattern) = self.pattern {
            let matches = which_match(&mut self.worker, pattern, &texts).await?;
            texts = texts.into_iter().zip(matches).filter(|(_, matches)| *matches).map(|(text, _)| text).collect();
        }
        let max = (MAX_CLAUSES_OF_CHANGE as u64, MAX_LISTING_BYTES as u64 / 8);
        let first: Vec<String> = first_within(&texts, max, |text| text.len()).map(|&text| text.into()).collect();
        let omitted = texts.len() - first.len();
        Ok((show(&mut self.worker, first).await?, omitted))
    }
}
