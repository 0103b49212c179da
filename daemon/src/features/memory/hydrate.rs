//! The facts that bear on a goal, as text that fits a budget.

use std::collections::{HashMap, HashSet};

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_proto::{Fact, HydrateReply, HydrateRequest};

use super::constraints::{self, touches};
use super::index::{Filter, Index, Result};
use super::provenance::Provenance;
use super::ranking::{Match, Question};
use super::shape::{self, entities_of, text_of};
use super::words;

const DEFAULT_BUDGET: u64 = 2_000;
/// Few lines take fewer tokens, so no more matches than this share of the budget can fit.
const SHORT_LINE_TOKENS: u64 = 16;
/// After this many lines that were too long for what is left, the context counts as full.
const MAX_PASSED_OVER: usize = 20;
const MAX_SUBGOALS: usize = 256;
/// The matches whose neighbours are taken, and the most facts for each of their entities.
const SEEDS: usize = 12;
const FACTS_PER_ENTITY: u64 = 50;
/// A neighbour's and a constraint's score, as a share of the match that led to it.
const NEIGHBOUR_SHARE: f64 = 0.5;
const CONSTRAINT_SHARE: f64 = 0.9;

fn subgoals(request: &HydrateRequest) -> Vec<String> {
    let given = request.subgoals.iter().take(MAX_SUBGOALS).cloned();
    if request.subgoals.is_empty() { words::content_words(&request.goal) } else { given.collect() }
}

/// What to search for.
pub fn question(request: &HydrateRequest) -> Question {
    let mut seen = HashSet::new();
    let words = subgoals(request).into_iter().flat_map(|subgoal| words::key_words(&subgoal));
    let words = words.filter(|word| seen.insert(word.clone())).collect();
    Question::new(&request.goal, words, Vec::new(), budget(request) / SHORT_LINE_TOKENS)
}

fn budget(request: &HydrateRequest) -> u64 {
    if request.max_tokens == 0 { DEFAULT_BUDGET } else { request.max_tokens }
}

pub fn hydrate(facts: &mut Provenance<'_>, request: &HydrateRequest, question: &Question) -> Result<HydrateReply> {
    let (index, subgoals, budget) = (facts.index, subgoals(request), budget(request));
    let mut reply = HydrateReply { budget, ..HydrateReply::default() };
    let limit = budget / SHORT_LINE_TOKENS;
    let (matches, mut scores) = (question.matches(index)?, Scores::default());
    matches.iter().for_each(|each| scores.raise(each.number, each.identifiers as f64 + each.score));
    for subgoal in &subgoals {
        let own_words = words::key_words(subgoal);
        if index.count_matches_up_to(&own_words, 1)? == 0 {
            reply.gaps.push(subgoal.clone());
        } else if let Some(last_to_fit) = matches.get(limit as usize / 2).filter(|_| matches.len() as u64 > limit) {
            // One subgoal's many matches must not hide another's best.
            index.search(&own_words, &[], 1)?.iter().for_each(|hit| scores.raise(hit.number, last_to_fit.score));
        }
    }
    add_surroundings(index, &mut scores)?;
    let identifiers: HashMap<_, _> = matches.iter().map(|each| (each.number, each.identifiers)).collect();
    let as_match = |(number, score)| Match { number, identifiers: *identifiers.get(&number).unwrap_or(&0), score };
    let mut passed_over = 0;
    facts.newer_first(&scores.best_first().into_iter().map(as_match).collect::<Vec<_>>(), |fact| {
        let line = line(&fact);
        let tokens = words::tokens(&line);
        if reply.token_count + tokens <= budget && reply.context.len() + line.len() <= MAX_LISTING_BYTES {
            reply.context += &line;
            reply.token_count += tokens;
            reply.facts_included += 1;
        } else {
            passed_over += 1;
        }
        passed_over < MAX_PASSED_OVER
    })?;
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
    let mut untouched = constraints::all(index)?;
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

fn line(fact: &Fact) -> String {
    const TO_THE_MINUTE: usize = "2000-01-01T00:00".len();
    let chance = fact.probability.map(|chance| format!(" (probability {chance})")).unwrap_or_default();
    let newer = if fact.has_newer { ", has_newer" } else { "" };
    let stored = fact.time.get(..TO_THE_MINUTE).map(|time| format!(" [{}, {time}Z{newer}]", fact.agent));
    let stored = stored.or(fact.has_newer.then(|| " [has_newer]".into())).unwrap_or_default();
    format!("{}{chance}{stored}\n", shape::line(fact))
}
