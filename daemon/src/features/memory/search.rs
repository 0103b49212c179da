//! Full-text search: any word may match, and BM25 ranks the matches.
//!
//! Scoring costs a few microseconds a match, so a word that many facts share cannot have them all
//! scored. Facts with a rarer word come first; of the rest, only the newest are ranked.

use std::collections::HashSet;

use super::index::{Index, Result};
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

pub struct Hit {
    pub number: i64,
    /// Higher is better.
    pub score: f64,
}

impl Index {
    /// The best matches of `words`, best first. The `lesser` words match nothing by themselves, and weigh half.
    pub fn search(&self, words: &[String], lesser: &[String], limit: u64) -> Result<Vec<Hit>> {
        let (mut rare, mut common) = (Vec::new(), Vec::new());
        for word in words {
            match self.matches(std::slice::from_ref(word), COMMON + 1)? {
                0 => {}
                1..=COMMON => rare.push(word.clone()),
                _ => common.push(word.clone()),
            }
        }
        let mut scoring = [&rare[..], &common[..]].concat();
        for word in lesser {
            let count = self.matches(std::slice::from_ref(word), COMMON + 1)?;
            scoring.extend((1..=COMMON).contains(&count).then(|| word.clone()));
        }
        let (any_common, all_common) = (joined(&common, "OR"), joined(&common, "AND"));
        let some = limit.saturating_add(SPARE_CANDIDATES);
        let mut hits = if rare.is_empty() { Vec::new() } else { self.with_rare(&rare, &common, &scoring, limit)? };
        let mut seen: HashSet<_> = hits.iter().map(|hit| hit.number).collect();
        for expression in [&all_common, &any_common].into_iter().filter(|_| common.len() > 1) {
            if (hits.len() as u64) < limit {
                hits.extend(self.ranked(expression, some, limit)?.into_iter().filter(|hit| seen.insert(hit.number)));
            }
        }
        if common.len() == 1 && (hits.len() as u64) < limit {
            // One word that so many facts share tells them apart too little to be worth scoring.
            let newest = "select rowid from words where words match ? order by rowid desc limit ?";
            let hit = |row: &rusqlite::Row<'_>| Ok(Hit { number: row.get(0)?, score: UNRANKED });
            hits.extend(
                self.rows(newest, (any_common, bound(limit)), hit)?.into_iter().filter(|hit| seen.insert(hit.number)),
            );
        }
        hits.truncate(usize::try_from(limit).unwrap_or(usize::MAX));
        Ok(hits)
    }

    /// The best facts that have a rare word. BM25 gives next to nothing for a word that half of the facts have, and
    /// much for being short, so each fact then passes those that have only some of its words.
    fn with_rare(&self, rare: &[String], common: &[String], scoring: &[String], limit: u64) -> Result<Vec<Hit>> {
        let words = [rare, common].concat();
        let limit = if words.len() > 1 { limit.max(COMPARED as u64) } else { limit };
        // The second half leaves the matches as they are, and lets the other words add to their scores.
        let best =
            |wanted: String| self.ranked(&format!("({wanted}) AND ({})", joined(scoring, "OR")), u64::MAX, limit);
        let with_any = best(joined(rare, "OR"))?;
        if words.len() == 1 {
            return Ok(with_any);
        }
        let mut hits = best(joined(&words, "AND"))?;
        let complete: HashSet<_> = hits.iter().map(|hit| hit.number).collect();
        hits.extend(with_any.into_iter().filter(|hit| !complete.contains(&hit.number)));
        let mut held = vec![HashSet::new(); hits.len().min(COMPARED)];
        for (place, word) in words.iter().enumerate() {
            let holders = self.holders(word, place < rare.len(), &hits[..held.len()])?;
            for (own, _) in held.iter_mut().zip(&hits).filter(|(_, hit)| holders.contains(&hit.number)) {
                own.insert(place);
            }
        }
        for last in 1..held.len() {
            let is_passed = |other: &HashSet<usize>| other.len() < held[last].len() && other.is_subset(&held[last]);
            if let Some(first) = held[..last].iter().position(is_passed) {
                held[first..=last].rotate_right(1);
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

    /// Facts that have a word, among them all such hits.
    fn holders(&self, word: &str, is_rare: bool, hits: &[Hit]) -> Result<HashSet<i64>> {
        let (word, mut found) = (joined(&[word.into()], ""), HashSet::new());
        let number = |row: &rusqlite::Row<'_>| row.get::<_, i64>(0);
        if is_rare {
            found.extend(self.rows("select rowid from words where words match ?", [&word], number)?);
        } else {
            let select = "select rowid from words where words match ? and rowid = ?";
            for hit in hits {
                found.extend(self.rows(select, (&word, hit.number), number)?);
            }
        }
        Ok(found)
    }

    /// The newest facts in whose text a folded name stands.
    pub fn holding(&self, name: &str, limit: u64) -> Result<Vec<i64>> {
        let select = "select rowid from words where words match ? order by rowid desc limit ?";
        let mut select = self.connection.prepare_cached(select)?;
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

    /// How many facts have any of the words, counted up to `most`.
    pub fn matches(&self, words: &[String], most: u64) -> Result<u64> {
        if words.is_empty() {
            return Ok(0);
        }
        let mut count =
            self.connection.prepare_cached("select count(*) from (select 1 from words where words match ? limit ?)")?;
        count.query_row((joined(words, "OR"), bound(most)), |row| row.get(0))
    }

    fn ranked(&self, expression: &str, candidates: u64, limit: u64) -> Result<Vec<Hit>> {
        let select =
            "select * from (select rowid, -bm25(words) from words where words match ? order by rowid desc limit ?)
            order by 2 desc, 1 desc limit ?";
        let values = (expression, bound(candidates), bound(limit));
        self.rows(select, values, |row| Ok(Hit { number: row.get(0)?, score: row.get(1)? }))
    }
}

/// Words hold no quotes, and within quotes nothing else means anything to FTS5.
pub fn joined(words: &[String], operator: &str) -> String {
    words.iter().map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(&format!(" {operator} "))
}

fn phrase(folded: &str) -> String {
    joined(&[terms::in_order(folded)], "")
}

fn bound(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}
