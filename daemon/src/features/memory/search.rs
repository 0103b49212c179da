//! Full-text search: any word may match, and BM25 ranks the matches.
//!
//! Scoring costs a few microseconds a match, so a word that many facts share cannot have them all
//! scored. Facts with a rarer word come first; of the rest, only the newest are ranked.

use std::collections::{HashMap, HashSet};

use super::index::{Index, Result, sql_limit};
use super::{shape, terms};

/// A word in more facts than this is common.
const COMMON: u64 = 1_000;
/// How many facts with only common words are ranked, beyond the number asked for.
const SPARE_CANDIDATES: u64 = 200;
/// How many of the facts that have a name's words in a row are looked at for the name itself.
const NAME_CANDIDATES: u64 = 10_000;
/// How many of the best matches are compared by which of the words they have.
const COMPARED: usize = 200;
/// A fact that passes another gets its score times this.
const LEAD: f64 = 1.001;
/// A score below any that BM25 gives.
const UNRANKED: f64 = 1e-9;
const NEWEST_MATCHES: &str = "select rowid from words where words match ? order by rowid desc limit ?";

pub struct Hit {
    pub number: i64,
    /// Higher is better.
    pub score: f64,
}

impl Index {
    /// The best matches of `words`, best first. The `lesser` words match nothing by themselves, and weigh half.
    pub fn search(&self, words: &[String], lesser: &[String], limit: u64) -> Result<Vec<Hit>> {
        let frequency = |word| self.count_matches_up_to(std::slice::from_ref(word), COMMON + 1);
        let (mut rare, mut common) = (Vec::new(), Vec::new());
        for word in words {
            match frequency(word)? {
                0 => {}
                1..=COMMON => rare.push(word.clone()),
                _ => common.push(word.clone()),
            }
        }
        let mut scoring = [&rare[..], &common[..]].concat();
        for word in lesser {
            scoring.extend((1..=COMMON).contains(&frequency(word)?).then(|| word.clone()));
        }
        let (any_common, all_common) = (joined(&common, "OR"), joined(&common, "AND"));
        let candidates = limit.saturating_add(SPARE_CANDIDATES);
        let mut hits = if rare.is_empty() { Vec::new() } else { self.with_rare(&rare, &common, &scoring, limit)? };
        let mut seen: HashSet<_> = hits.iter().map(|hit| hit.number).collect();
        for expression in [&all_common, &any_common].into_iter().filter(|_| common.len() > 1) {
            if (hits.len() as u64) < limit {
                hits.extend(
                    self.ranked(expression, candidates, limit)?.into_iter().filter(|hit| seen.insert(hit.number)),
                );
            }
        }
        if common.len() == 1 && (hits.len() as u64) < limit {
            // One word that so many facts share tells them apart too little to be worth scoring.
            let hit = |row: &rusqlite::Row<'_>| Ok(Hit { number: row.get(0)?, score: UNRANKED });
            hits.extend(
                self.rows(NEWEST_MATCHES, (any_common, sql_limit(limit)), hit)?
                    .into_iter()
                    .filter(|hit| seen.insert(hit.number)),
            );
        }
        hits.truncate(usize::try_from(limit).unwrap_or(usize::MAX));
        Ok(hits)
    }

    /// The facts that have a rare word, best first. BM25 gives next to nothing for a word that half of the facts have,
    /// and much for being short. So those with all the words come first, and each passes those with only some of its.
    fn with_rare(&self, rare: &[String], common: &[String], scoring: &[String], limit: u64) -> Result<Vec<Hit>> {
        let (any_rare, word_count) = (joined(rare, "OR"), rare.len() + common.len());
        // The second half leaves the matches as they are, and lets the other words add to their scores. BM25 counts
        // all the facts of each word that it is given, so this is the one query that scores.
        let expression = format!("({any_rare}) AND ({})", joined(scoring, "OR"));
        if word_count == 1 {
            return self.ranked(&expression, u64::MAX, limit);
        }
        let mut hits = self.ranked(&expression, u64::MAX, u64::MAX)?;
        let mut words_of: HashMap<i64, HashSet<usize>> = hits.iter().map(|hit| (hit.number, HashSet::new())).collect();
        let with_common = common.iter().map(|word| format!("({any_rare}) AND {}", quoted(word)));
        for (place, expression) in rare.iter().map(|word| quoted(word)).chain(with_common).enumerate() {
            for number in self.rows("select rowid from words where words match ?", [expression], |row| row.get(0))? {
                words_of.entry(number).or_default().insert(place);
            }
        }
        hits.sort_by_cached_key(|hit| words_of[&hit.number].len() < word_count);
        let mut compared: Vec<_> = hits.iter().take(COMPARED).map(|hit| &words_of[&hit.number]).collect();
        for last in 1..compared.len() {
            let own = compared[last];
            if let Some(first) = compared[..last].iter().position(|it| it.len() < own.len() && it.is_subset(own)) {
                compared[first..=last].rotate_right(1);
                hits[first..=last].rotate_right(1);
            }
        }
        for next in (1..hits.len()).rev() {
            if hits[next - 1].score < hits[next].score {
                hits[next - 1].score = hits[next].score * LEAD;
            }
        }
        Ok(hits)
    }

    /// The newest facts in whose text a folded name stands.
    pub fn holding(&self, name: &str, limit: u64) -> Result<Vec<i64>> {
        let mut select = self.connection.prepare_cached(NEWEST_MATCHES)?;
        let mut found = Vec::new();
        for number in select.query_map((phrase(name), NAME_CANDIDATES), |row| row.get(0))? {
            let number = number?;
            found.extend(terms::holds(&self.folded_text(number)?, name).then_some(number));
            if found.len() as u64 == limit {
                break;
            }
        }
        Ok(found)
    }

    /// The statements that have a folded name's words in a row, the oldest first.
    pub fn statements_with(&self, name: &str) -> Result<Vec<i64>> {
        let select = "select number from words cross join fact on number = words.rowid
            where words match ? and words.rowid > 0 and type = 8";
        self.rows(select, [phrase(name)], |row| row.get(0))
    }

    pub fn folded_text(&self, number: i64) -> Result<String> {
        Ok(terms::fold(&shape::line(&self.fact(number)?.fact)))
    }

    /// How many facts have any of the words.
    pub fn count_matches(&self, words: &[String]) -> Result<u64> {
        if words.is_empty() {
            return Ok(0);
        }
        self.row("select count(*) from words where words match ?", [joined(words, "OR")], |row| row.get(0))
    }

    /// The same, but it stops counting at `most`.
    pub fn count_matches_up_to(&self, words: &[String], most: u64) -> Result<u64> {
        if words.is_empty() {
            return Ok(0);
        }
        let count = "select count(*) from (select 1 from words where words match ? limit ?)";
        self.row(count, (joined(words, "OR"), sql_limit(most)), |row| row.get(0))
    }

    /// The best `limit` of the newest `candidates` that match.
    fn ranked(&self, expression: &str, candidates: u64, limit: u64) -> Result<Vec<Hit>> {
        let select =
            "select * from (select rowid, -bm25(words) from words where words match ? order by rowid desc limit ?)
            order by 2 desc, 1 desc limit ?";
        let values = (expression, sql_limit(candidates), sql_limit(limit));
        self.rows(select, values, |row| Ok(Hit { number: row.get(0)?, score: row.get(1)? }))
    }
}

pub fn joined(words: &[String], operator: &str) -> String {
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(&format!(" {operator} "))
}

/// Terms hold no quotes, and within quotes nothing else means anything to FTS5.
fn quoted(terms: &str) -> String {
    format!("\"{terms}\"")
}

fn phrase(folded: &str) -> String {
    quoted(&terms::in_order(folded))
}
