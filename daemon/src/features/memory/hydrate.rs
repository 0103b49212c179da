//! The facts that bear on a goal, as text that fits a budget.

use std::collections::{HashMap, HashSet};

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_proto::{Fact, FactType, HydrateReply, HydrateRequest};

use super::index::{Filter, Index, Result};
use super::reflect::{constraints, touches};
use super::shape::{entities_of, text_of};
use super::words;

const DEFAULT_BUDGET: u64 = 2_000;
/// Few facts take fewer tokens, so no more matches than this share of the budget can fit.
const SHORT_FACT_TOKENS: u64 = 6;
const LEAST_MATCHES: u64 = 50;
const MAX_SUBGOALS: usize = 256;
/// The matches whose neighbours are taken, and the most facts for each of their entities.
const SEEDS: usize = 12;
const FACTS_PER_ENTITY: u64 = 50;
/// A neighbour's and a constraint's score, as a share of the match that led to it.
const NEIGHBOUR_SHARE: f64 = 0.5;
const CONSTRAINT_SHARE: f64 = 0.9;

pub fn hydrate(index: &Index, request: &HydrateRequest) -> Result<HydrateReply> {
    let budget = if request.max_tokens == 0 { DEFAULT_BUDGET } else { request.max_tokens };
    let given = request.subgoals.iter().take(MAX_SUBGOALS).cloned();
    let subgoals = if request.subgoals.is_empty() { words::content_words(&request.goal) } else { given.collect() };
    let mut reply = HydrateReply { budget, ..HydrateReply::default() };
    let (mut all_words, mut matched) = (Vec::new(), Vec::new());
    for subgoal in &subgoals {
        let own_words = words::key_words(subgoal);
        if index.matches(&own_words, 1)? == 0 {
            reply.gaps.push(subgoal.clone());
        } else {
            all_words.extend(own_words.iter().filter(|word| !all_words.contains(*word)).cloned().collect::<Vec<_>>());
            matched.push(own_words);
        }
    }
    let limit = (budget / SHORT_FACT_TOKENS).max(LEAST_MATCHES);
    let mut hits = index.search(&all_words, &[], limit)?;
    if hits.len() as u64 == limit {
        // One subgoal's many matches must not hide another's best.
        for own_words in &matched {
            hits.extend(index.search(own_words, &[], 1)?);
        }
    }
    let mut scores = Scores::default();
    hits.iter().for_each(|hit| scores.raise(hit.number, hit.score));
    add_surroundings(index, &mut scores)?;
    for (number, _) in scores.best_first() {
        let line = line(&index.fact(number)?.fact) + "\n";
        let tokens = words::tokens(&line);
        if reply.token_count + tokens <= budget && reply.context.len() + line.len() <= MAX_LISTING_BYTES {
            reply.context += &line;
            reply.token_count += tokens;
            reply.facts_included += 1;
        }
    }
    Ok(HydrateReply { subgoals, facts_available: scores.0.len() as u64, ..reply })
}

/// Each fact's best score, by its number.
#[derive(Default)]
struct Scores(HashMap<i64, f64>);

impl Scores {
    fn raise(&mut self, number: i64, score: f64) {
        self.0.entry(number).and_modify(|known| *known = known.max(score)).or_insert(score);
    }

    fn best_first(&self) -> Vec<(i64, f64)> {
        let mut all: Vec<_> = self.0.iter().map(|(&number, &score)| (number, score)).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        all
    }
}

/// Adds the other facts of the best matches' entities, then the constraints that touch any of these.
fn add_surroundings(index: &Index, scores: &mut Scores) -> Result<()> {
    let mut seen = HashSet::new();
    for (number, score) in scores.best_first().into_iter().take(SEEDS) {
        for entity in entities_of(&index.fact(number)?.fact).map(text_of).filter(|name| seen.insert(name.clone())) {
            let neighbours = index.numbers(&Filter::mentioning(&entity), FACTS_PER_ENTITY)?;
            neighbours.into_iter().for_each(|neighbour| scores.raise(neighbour, score * NEIGHBOUR_SHARE));
        }
    }
    let mut untouched = constraints(index)?;
    for (number, score) in scores.best_first() {
        if untouched.is_empty() {
            break;
        }
        let fact = index.fact(number)?.fact;
        for (touching, _) in untouched.extract_if(.., |(_, constraint)| touches(constraint, &fact)) {
            scores.raise(touching, score * CONSTRAINT_SHARE);
        }
    }
    Ok(())
}

/// One line, so that stored text cannot pass for a second fact.
fn line(fact: &Fact) -> String {
    let fields: Vec<String> = fact.fields.iter().map(text_of).collect();
    let text = match (fact.r#type(), &fields[..]) {
        (FactType::Entity, [name]) => format!("entity: {name}"),
        (FactType::Attribute | FactType::Metric, [entity, name, value]) => format!("{entity} {name}: {value}"),
        (FactType::Tag, [entity, tag]) => format!("{entity} is tagged {tag}"),
        (FactType::Context, [key, value]) => format!("{key}: {value}"),
        (FactType::Constraint, [rule]) => format!("{}: {rule}", if fact.enforced { "enforced rule" } else { "rule" }),
        _ => fields.join(" "),
    };
    let chance = fact.probability.map(|chance| format!(" (probability {chance})")).unwrap_or_default();
    text.split_whitespace().collect::<Vec<_>>().join(" ") + &chance
}
