//! What is known of one entity, or of all.

use std::collections::HashSet;

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_proto::{Count, Fact, FactType, ReflectReply};

use super::index::{Filter, Index, Result};
use super::misspelling::nothing_known;
use super::provenance::Provenance;
use super::shape::{entities_of, line, text_of};
use super::{constraints, terms, that_fit, words};
use crate::error::excerpt;

const MAIN_ENTITIES: usize = 25;
const MAIN_NAMES: usize = 50;
const MAX_TAGS: usize = 200;

pub fn overview(index: &Index) -> Result<ReflectReply> {
    let names = |kind| index.tally("b", &Filter::of_types(&[kind]), MAIN_NAMES).map(counts);
    let (types, fact_count) = by_type(index, &Filter::all())?;
    Ok(ReflectReply {
        fact_count,
        types,
        constraints: that_fit(
            constraints::all(index)?.into_iter().map(|(_, constraint)| constraint),
            MAX_LISTING_BYTES,
        ),
        entities: counts(index.main_entities(MAIN_ENTITIES)?),
        attributes: names(FactType::Attribute)?,
        relations: names(FactType::Relation)?,
        metrics: names(FactType::Metric)?,
        ..ReflectReply::default()
    })
}

pub fn of_entity(provenance: &mut Provenance<'_>, entity: &str, summary_only: bool) -> Result<ReflectReply> {
    let (index, about) = (provenance.index, Filter::mentioning(entity));
    let mut numbers = index.numbers(&about, u64::MAX)?;
    let statements = statements_naming(index, entity)?;
    numbers.extend(&statements);
    let facts: Vec<Fact> = numbers.iter().map(|&number| Ok(index.fact(number)?.fact)).collect::<Result<_>>()?;
    let applies = |constraint: &Fact| {
        let is_own = |fact: &&Fact| entities_of(fact).any(|name| text_of(name) == entity);
        constraints::names(constraint, entity)
            || facts.iter().filter(is_own).any(|fact| constraints::names_what_is_said(constraint, fact))
    };
    let applied = constraints::all(index)?.into_iter().filter(|(_, constraint)| applies(constraint));
    let constraints = dated(provenance, applied.map(|(number, _)| number), MAX_LISTING_BYTES / 4)?;
    let own_tags = facts.iter().filter(|fact| fact.r#type() == FactType::Tag).map(|fact| text_of(&fact.fields[1]));
    let labels = facts.iter().map(|fact| fact.label.clone()).filter(|label| !label.is_empty());
    let mut seen = HashSet::new();
    let tags = own_tags.chain(labels).filter(|tag| seen.insert(tag.clone())).take(MAX_TAGS).collect();
    let (mut types, _) = by_type(index, &about)?;
    let (name, count) = (FactType::Statement.name().into(), statements.len() as u64);
    types.extend((count > 0).then_some(Count { name, count }));
    let fact_count = facts.len() as u64;
    let warnings = if facts.is_empty() { vec![nothing_known(index, entity)?] } else { Vec::new() };
    let facts = if summary_only { Vec::new() } else { dated(provenance, numbers.into_iter(), MAX_LISTING_BYTES / 2)? };
    Ok(ReflectReply { fact_count, facts, constraints, tags, types, warnings, ..ReflectReply::default() })
}

/// In any case, unless the name is a word such as "it": then only as it is written, and with a capital.
fn statements_naming(index: &Index, entity: &str) -> Result<Vec<i64>> {
    let (is_stop_word, mut numbers) = (words::is_stop_word(entity), Vec::new());
    if is_stop_word && (entity.len() == 1 || !entity.contains(char::is_uppercase)) {
        return Ok(numbers);
    }
    let name = terms::fold(entity);
    for number in index.statements_with(&name)? {
        let text = line(&index.fact(number)?.fact);
        let holds = if is_stop_word { terms::holds(&text, entity) } else { terms::holds(&terms::fold(&text), &name) };
        numbers.extend(holds.then_some(number));
    }
    Ok(numbers)
}

/// The first facts, up to a size in bytes, with who stored them and when.
fn dated(provenance: &mut Provenance<'_>, numbers: impl Iterator<Item = i64>, bytes: usize) -> Result<Vec<Fact>> {
    let mut outcome = Ok(());
    let facts = that_fit(numbers.map_while(|it| provenance.fact(it).map_err(|cause| outcome = Err(cause)).ok()), bytes);
    outcome.map(|()| facts)
}

/// The counts by type, and their sum without the constraints.
fn by_type(index: &Index, filter: &Filter) -> Result<(Vec<Count>, u64)> {
    let tally = index.tally("type", filter, FactType::ALL.len())?;
    let count =
        |kind: FactType| tally.iter().find(|(number, _)| number.parse() == Ok(kind as i32)).map(|found| found.1);
    let types =
        FactType::ALL.into_iter().filter_map(|kind| Some(Count { name: kind.name().into(), count: count(kind)? }));
    let all: u64 = tally.iter().map(|(_, count)| count).sum();
    Ok((types.collect(), all - count(FactType::Constraint).unwrap_or(0)))
}

fn counts(tally: Vec<(String, u64)>) -> Vec<Count> {
    tally.into_iter().map(|(name, count)| Count { name: excerpt(&name), count }).collect()
}
