//! The order of a search's results: by the question's identifiers, then by its words and its meaning together.

use std::collections::{HashMap, HashSet};

use super::index::{Index, Result};
use super::terms;
use super::vectors::Vector;

/// At least this many facts are taken by words, and as many by meaning, however few are asked for.
const LEAST_CANDIDATES: u64 = 50;
/// To be found by meaning alone, a fact needs this likeness, and this share of the best fact's.
const LEAST_LIKENESS: f64 = 0.2;
const LEAST_SHARE: f64 = 0.5;

pub struct Question {
    pub text: String,
    /// The terms that find facts, and those that only add to a match.
    pub words: Vec<String>,
    lesser: Vec<String>,
    identifiers: Vec<String>,
    limit: u64,
    /// If they were looked up ahead, while the model read the question.
    pub by_words: Option<ByWords>,
    pub meaning: Option<Meaning>,
    /// A reranker's scores, by the facts' numbers.
    pub reranked: HashMap<i64, f32>,
}

/// What the words alone find in one edition of the index.
#[derive(Clone)]
pub struct ByWords {
    edition: u64,
    matches: Vec<Match>,
    /// The score of a fact that is not among them: if there were too many, it may be as good as the last.
    others: f64,
}

pub struct Meaning {
    pub vector: Vector,
    /// The cosine that counts as no likeness at all.
    pub unrelated: f64,
}

#[derive(Clone)]
pub struct Match {
    pub number: i64,
    /// How many of the question's identifiers it holds.
    pub identifiers: usize,
    /// From 0 to 1. Higher is better.
    pub score: f64,
}

impl Question {
    pub fn new(text: &str, words: Vec<String>, lesser: Vec<String>, limit: u64) -> Self {
        let (identifiers, reranked) = (terms::identifiers(text), HashMap::new());
        Self { text: text.into(), words, lesser, identifiers, limit, by_words: None, meaning: None, reranked }
    }

    /// Best first. If there are no more than the question's limit, there are no others.
    pub fn matches(&self, index: &Index) -> Result<Vec<Match>> {
        let ahead = self.by_words.clone().filter(|found| found.edition == index.edition.get());
        let ByWords { mut matches, others, .. } = ahead.map_or_else(|| self.look_up_words(index), Ok)?;
        if let Some(meaning) = &self.meaning {
            let nearest = meaning.nearest(index, self.candidates())?;
            let best = nearest.first().map_or(LEAST_LIKENESS, |&(_, likeness)| likeness);
            self.add(index, &mut matches, nearest.into_iter().map(|(number, _)| (number, others)))?;
            for each in &mut matches {
                let share = meaning.likeness(index, each.number)?.map(|likeness| (likeness / best).clamp(0.0, 1.0));
                each.score = f64::midpoint(each.score, share.unwrap_or(each.score));
            }
        }
        matches.sort_by(|a, b| b.identifiers.cmp(&a.identifiers).then(b.score.total_cmp(&a.score)));
        self.rerank(&mut matches);
        Ok(matches)
    }

    pub fn look_up_words(&self, index: &Index) -> Result<ByWords> {
        let hits = index.search(&self.words, &self.lesser, self.candidates())?;
        // Where nothing scores 1, the words are in most facts, and so say little.
        let best = hits.iter().map(|hit| hit.score).fold(1.0, f64::max);
        let (mut least, mut matches) = (1.0_f64, Vec::new());
        // The search has put rare words before high scores, and that order stays.
        let falling = hits.iter().map(|hit| {
            least = least.min(hit.score / best);
            (hit.number, least)
        });
        self.add(index, &mut matches, falling)?;
        let is_cut = hits.len() as u64 == self.candidates();
        for name in &self.identifiers {
            let holders = index.holding(name, self.candidates())?;
            self.add(index, &mut matches, holders.into_iter().map(|number| (number, least)))?;
        }
        Ok(ByWords { edition: index.edition.get(), matches, others: if is_cut { least } else { 0.0 } })
    }

    fn candidates(&self) -> u64 {
        self.limit.saturating_add(1).max(LEAST_CANDIDATES)
    }

    /// Adds those of some facts, each with a score, that are not there yet.
    fn add(&self, index: &Index, matches: &mut Vec<Match>, more: impl Iterator<Item = (i64, f64)>) -> Result<()> {
        let known: HashSet<i64> = matches.iter().map(|each| each.number).collect();
        for (number, score) in more.filter(|(number, _)| !known.contains(number)) {
            let text = if self.identifiers.is_empty() { String::new() } else { index.folded_text(number)? };
            let identifiers = self.identifiers.iter().filter(|name| terms::holds(&text, name)).count();
            matches.push(Match { number, identifiers, score });
        }
        Ok(())
    }

    /// The facts that the reranker has read swap places, and with them scores.
    fn rerank(&self, matches: &mut [Match]) {
        let mut read: Vec<_> = matches.iter_mut().filter(|each| self.reranked.contains_key(&each.number)).collect();
        let mut order: Vec<_> = read.iter().map(|each| (each.number, each.identifiers)).collect();
        order.sort_by(|a, b| b.1.cmp(&a.1).then(self.reranked[&b.0].total_cmp(&self.reranked[&a.0])));
        read.iter_mut().zip(order).for_each(|(each, (number, _))| each.number = number);
    }
}

impl Meaning {
    /// Those that are like enough, the likest first.
    fn nearest(&self, index: &Index, limit: u64) -> Result<Vec<(i64, f64)>> {
        let (limit, mut nearest) = (usize::try_from(limit).unwrap_or(usize::MAX), Vec::new());
        for number in index.near(&self.vector, limit)? {
            nearest.extend(self.likeness(index, number)?.map(|likeness| (number, likeness)));
        }
        nearest.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = nearest.first().map_or(0.0, |(_, best)| best * LEAST_SHARE).max(LEAST_LIKENESS);
        Ok(nearest.into_iter().take(limit).take_while(|&(_, likeness)| likeness >= least).collect())
    }

    /// 0 for an unrelated text and 1 for the same, whatever the model.
    fn likeness(&self, index: &Index, number: i64) -> Result<Option<f64>> {
        Ok(index.cosine(&self.vector, number)?.map(|cosine| (cosine - self.unrelated) / (1.0 - self.unrelated)))
    }
}
