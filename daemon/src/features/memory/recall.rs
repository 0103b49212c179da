//! Facts by a question or by patterns.

use std::collections::BTreeSet;
use std::sync::Arc;

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_proto::pattern::Kind as Pattern;
use plkb_proto::recalled::Kind as Found;
use plkb_proto::term::Kind as Value;
use plkb_proto::{
    Fact, GraphPattern, QueryRequest, Reached, RecallReply, RecallRequest, Recalled, Scalar, Term, TermList,
};

use super::index::{self, Filter, Index};
use super::mirror::{with_index, with_whole_index};
use super::misspelling::other_spelling;
use super::provenance::Provenance;
use super::ranking::Question;
use super::{disputed, meaning, shape, that_fit, words};
use crate::clause::{Predicate, fact};
use crate::error::{Code, Error, Result};
use crate::kb::{Caller, Kb, Namespace, read};

const DEFAULT_LIMIT: u64 = 50;
const MAX_PATTERNS: usize = 10_000;
const MAX_NAMES_CHECKED: usize = 10;
/// How far the rows of a graph pattern are counted past the limit. Paths can be countless.
const MORE_NODES: u64 = 200_000;
const MORE_PATHS: u64 = 1_000;

pub async fn recall(kb: &Kb, caller: &Caller, request: &RecallRequest) -> Result<RecallReply> {
    let limit = if request.limit == 0 { DEFAULT_LIMIT } else { request.limit };
    let patterns: Vec<_> = request.patterns.iter().filter_map(|pattern| pattern.kind.as_ref()).collect();
    let ways = [!request.question.is_empty(), !patterns.is_empty(), request.newest];
    if ways.iter().filter(|&&given| given).count() != 1 || patterns.len() > MAX_PATTERNS {
        return Err(Error::invalid_argument("question", format!("give either it or up to {MAX_PATTERNS} patterns")));
    }
    let partial: Vec<_> =
        patterns.iter().filter_map(|it| if let Pattern::Fact(fact) = it { Some(fact) } else { None }).collect();
    let namespace = kb.namespace(&caller.namespace).await;
    let mut reply = RecallReply { warnings: namespace.warnings(), ..RecallReply::default() };
    if !request.question.is_empty() {
        by_question(kb, caller, &namespace, &request.question, limit, &mut reply).await?;
    } else if request.newest || !partial.is_empty() {
        let find = |index: &Index| by_patterns(&namespace, index, &partial, limit);
        let (found, revision) = with_index(&namespace, &caller.client, find).await?;
        reply = RecallReply { revision, warnings: [reply.warnings, found.warnings].concat(), ..found };
    }
    for pattern in patterns {
        follow_graph(kb, caller, pattern, limit, &mut reply).await?;
    }
    let results = reply.results.into_iter().take(usize::try_from(limit).unwrap_or(usize::MAX));
    reply.results = that_fit(results, MAX_LISTING_BYTES);
    reply.truncated = (reply.results.len() as u64) < reply.total;
    Ok(reply)
}

async fn by_question(
    kb: &Kb,
    caller: &Caller,
    namespace: &Arc<Namespace>,
    text: &str,
    limit: u64,
    reply: &mut RecallReply,
) -> Result<()> {
    let key_words = words::key_words(text);
    let lesser = words::other_words(text, &key_words);
    let mut question = Question::new(text, key_words, lesser, limit);
    let remarks = meaning::consult(kb, caller, namespace, &mut question).await?;
    let find = |index: &Index| {
        let (results, total) = Provenance::with(namespace, index, |facts| answering(facts, &question, limit))?;
        Ok((results, total, disputed::answering(namespace, index, &question)?))
    };
    let ((results, total, hidden), revision) = with_whole_index(namespace, &caller.client, find).await?;
    (reply.results, reply.total, reply.revision, reply.embedding_pending) = (results, total, revision, remarks.pending);
    reply.warnings.extend(remarks.warnings(total == 0 && hidden.is_empty()));
    reply.warnings.extend(disputed::warnings(namespace, hidden));
    Ok(())
}

/// The typed facts that match any pattern. With no pattern, the newest.
fn by_patterns(namespace: &Namespace, index: &Index, patterns: &[&Fact], limit: u64) -> index::Result<RecallReply> {
    let numbers = if patterns.is_empty() { index.newest(limit) } else { matching(index, patterns) }?;
    let shown = || numbers.iter().take(usize::try_from(limit).unwrap_or(usize::MAX));
    let results = Provenance::with(namespace, index, |facts| shown().map(|&it| facts.fact(it).map(result)).collect())?;
    let mut warnings = if numbers.is_empty() { misspellings(index, patterns)? } else { Vec::new() };
    let mut hidden = Vec::new();
    for filter in patterns.iter().map(|it| Filter::like(it)).chain(patterns.is_empty().then(Filter::all)) {
        hidden.extend(disputed::among(index, filter, |_| true)?);
    }
    warnings.extend(disputed::warnings(namespace, hidden));
    Ok(RecallReply { results, total: numbers.len() as u64, warnings, ..RecallReply::default() })
}

async fn follow_graph(kb: &Kb, caller: &Caller, pattern: &Pattern, limit: u64, reply: &mut RecallReply) -> Result<()> {
    let (goal, more, result_of): (_, _, fn(Term) -> Option<Found>) = match pattern {
        Pattern::Fact(_) => return Ok(()),
        Pattern::Reachable(graph) => (graph_goal("reachable", graph, None)?, MORE_NODES, reached),
        Pattern::Path(graph) => {
            let to = graph.to.clone().unwrap_or_default();
            (graph_goal("path", graph, Some(&to))?, MORE_PATHS, |nodes| list(nodes).map(Found::Path))
        }
        Pattern::Neighbors(graph) => {
            let goal = graph_goal("neighbors", graph, Some(&direction(graph)?))?;
            (goal, MORE_NODES, |node| Some(Found::Neighbor(node)))
        }
    };
    let mut answer =
        read::answer(kb, caller, &QueryRequest { goal, limit: limit.saturating_add(more), ..Default::default() })
            .await?;
    let found = answer.rows.len() as u64;
    // Time that runs out while rows past the limit are only being counted is no failure.
    if let Some(failure) = answer.error.filter(|failure| !failure.is(Code::Timeout) || found <= limit) {
        return Err(
            Error::new(failure.code, &failure.detail).hint("Give the pattern a relation or a smaller max_depth.")
        );
    }
    answer.end.warnings.retain(|warning| !reply.warnings.contains(warning));
    reply.warnings.append(&mut answer.end.warnings);
    if !answer.end.exhausted {
        reply.warnings.push(format!("Counting stopped at {found}; the pattern may have more rows."));
    }
    (reply.total, reply.revision) = (reply.total + found, answer.end.revision);
    let values = answer.rows.into_iter().flat_map(|row| row.values);
    reply.results.extend(values.map(|value| Recalled { kind: result_of(value) }));
    Ok(())
}

/// The best answers, and how many there are.
fn answering(facts: &mut Provenance<'_>, question: &Question, limit: u64) -> index::Result<(Vec<Recalled>, u64)> {
    let matches = question.matches(facts.index)?;
    let mut results = Vec::new();
    facts.newer_first(&matches, |fact| {
        results.push(result(fact));
        (results.len() as u64) < limit
    })?;
    let seen = matches.len() as u64;
    Ok((results, if seen <= limit { seen } else { facts.index.count_matches(&question.words)?.max(seen) }))
}

fn matching(index: &Index, patterns: &[&Fact]) -> index::Result<Vec<i64>> {
    let mut numbers = BTreeSet::new();
    for pattern in patterns {
        numbers.extend(index.numbers(&Filter::like(pattern), u64::MAX)?);
    }
    Ok(numbers.into_iter().collect())
}

fn result(fact: Fact) -> Recalled {
    Recalled { kind: Some(Found::Fact(fact)) }
}

fn misspellings(index: &Index, patterns: &[&Fact]) -> index::Result<Vec<String>> {
    let names: BTreeSet<_> =
        patterns.iter().flat_map(|fact| shape::entities_of(fact)).filter_map(Scalar::as_text).collect();
    names.into_iter().take(MAX_NAMES_CHECKED).filter_map(|name| other_spelling(index, name).transpose()).collect()
}

/// A call of `graph_pattern/4` in `daemon/prolog/features/memory/relations.pl`.
fn graph_goal(name: &str, graph: &GraphPattern, second: Option<&Scalar>) -> Result<String> {
    let from = graph.from.clone().unwrap_or_default();
    let relation = graph.relation.as_ref().filter(|relation| relation.kind.is_some());
    let given: Vec<&Scalar> = [&from].into_iter().chain(second).chain(relation).collect();
    if !given.iter().all(|value| value.kind.as_ref().is_some_and(|kind| kind.is_storable())) {
        return Err(Error::invalid_argument("patterns", format!("a {name} pattern lacks a node")));
    }
    let arguments: Vec<_> = given.into_iter().map(shape::argument).collect();
    let question = fact::ground(&Predicate::new(name, arguments.len()), &arguments).text;
    let max_depth = if graph.max_depth == 0 { "inf".into() } else { graph.max_depth.to_string() };
    Ok(format!("memory_graph({}, {max_depth}, Answer)", question.trim_end_matches('.')))
}

fn direction(graph: &GraphPattern) -> Result<Scalar> {
    match graph.direction.as_str() {
        "" => Ok(Scalar::text("both")),
        known @ ("out" | "in" | "both") => Ok(Scalar::text(known)),
        _ => Err(Error::invalid_argument("patterns", "direction must be out, in or both")),
    }
}

fn reached(pair: Term) -> Option<Found> {
    let [entity, Term { kind: Some(Value::Integer(depth)) }] = <[Term; 2]>::try_from(list(pair)?.items).ok()? else {
        return None;
    };
    Some(Found::Reached(Reached { entity: Some(entity), depth: depth.unsigned_abs() }))
}

fn list(term: Term) -> Option<TermList> {
    if let Some(Value::List(list)) = term.kind { Some(list) } else { None }
}
