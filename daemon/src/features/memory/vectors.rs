//! The facts' vectors, and finding those nearest to a question's.
//!
//! Only the signs of each vector are kept in memory, a bit for each dimension. They pick the candidates, whose
//! whole vectors are then read from the index.

use std::collections::BTreeSet;

use plkb_proto::{Fact, FactType};
use rusqlite::{OptionalExtension, params};

use super::index::{Index, Result};
use super::{ordinary, shape};

/// How many facts are picked by their signs, beyond the number asked for.
const SPARE_CANDIDATES: usize = 200;
/// More than a model reads.
const MAX_TEXT_CHARS: usize = 2_000;

pub type Vector = Vec<i8>;

#[derive(Default)]
pub struct Signs {
    numbers: Vec<i64>,
    /// Equally many words for each number.
    bits: Vec<u64>,
    /// How many are of vectors that have gone.
    stale: usize,
}

impl Index {
    /// Drops the vectors if another model made them.
    pub fn use_model(&self, fingerprint: u32) -> Result<()> {
        if self.rows("select fingerprint from model", [], |row| row.get::<_, Option<u32>>(0))? != [Some(fingerprint)] {
            self.run("update model set fingerprint = ?", [fingerprint])?;
            self.connection.execute_batch("insert into unembedded select number from vector; delete from vector")?;
            self.signs.take();
        }
        Ok(())
    }

    pub fn unembedded_count(&self) -> Result<u64> {
        self.row("select count(*) from unembedded", [], |row| row.get(0))
    }

    /// The newest facts that lack a vector, each with the text for the model.
    pub fn unembedded(&self, limit: usize) -> Result<Vec<(i64, String)>> {
        let numbers =
            self.rows("select number from unembedded order by number desc limit ?", [limit], |row| row.get(0))?;
        numbers.into_iter().map(|number| Ok((number, sentence(&self.fact(number)?.fact)))).collect()
    }

    /// Does nothing if the fact has gone meanwhile, even if another has its number now.
    pub fn add_vector(&self, number: i64, text: &str, vector: &[i8]) -> Result<()> {
        if self.fact(number).optional()?.is_some_and(|stored| sentence(&stored.fact) == text)
            && self.run("delete from unembedded where number = ?", [number])? > 0
        {
            let bytes: Vec<u8> = vector.iter().map(|value| value.cast_unsigned()).collect();
            self.run("insert into vector values (?, ?)", params![number, bytes])?;
            self.signs.borrow_mut().iter_mut().for_each(|signs| signs.add(number, &bytes));
        }
        Ok(())
    }

    pub(super) fn remove_vector(&self, number: i64) -> Result<()> {
        self.run("delete from unembedded where number = ?", [number])?;
        let removed = self.run("delete from vector where number = ?", [number])?;
        self.signs.borrow_mut().take_if(|signs| {
            signs.stale += removed;
            signs.stale > SPARE_CANDIDATES / 2
        });
        Ok(())
    }

    /// The facts among which the `limit` nearest nearly always are.
    pub fn near(&self, question: &[i8], limit: usize) -> Result<BTreeSet<i64>> {
        let mut kept = self.signs.borrow_mut();
        let Signs { numbers, bits, .. } = match &mut *kept {
            Some(signs) => signs,
            none => none.insert(self.read_signs()?),
        };
        let own: Vec<u64> = signs_of(&question.iter().map(|value| value.cast_unsigned()).collect::<Vec<_>>()).collect();
        let distance = |other: &[u64]| own.iter().zip(other).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>();
        let mut distances: Vec<(u32, u32)> = bits.chunks(own.len().max(1)).map(distance).zip(0..).collect();
        let wanted = limit.saturating_add(SPARE_CANDIDATES);
        if wanted < distances.len() {
            distances.select_nth_unstable_by_key(wanted, |&(distance, _)| distance);
        }
        Ok(distances.iter().take(wanted).filter_map(|&(_, place)| numbers.get(place as usize).copied()).collect())
    }

    /// `None` if the fact has no vector.
    pub fn cosine(&self, question: &[i8], number: i64) -> Result<Option<f64>> {
        let select = "select bytes from vector where number = ?";
        self.row(select, [number], |row| Ok(cosine(question, row.get_ref(0)?.as_blob()?))).optional()
    }

    fn read_signs(&self) -> Result<Signs> {
        let mut signs = Signs::default();
        self.rows("select number, bytes from vector", [], |row| {
            signs.add(row.get(0)?, row.get_ref(1)?.as_blob()?);
            Ok(())
        })?;
        Ok(signs)
    }
}

impl Signs {
    fn add(&mut self, number: i64, bytes: &[u8]) {
        self.numbers.push(number);
        self.bits.extend(signs_of(bytes));
    }
}

fn signs_of(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.chunks(u64::BITS as usize).map(|part| part.iter().fold(0, |bits, byte| bits << 1 | u64::from(byte >> 7)))
}

fn cosine(one: &[i8], other: &[u8]) -> f64 {
    let (mut product, mut squares) = (0, (0, 0));
    for (a, b) in one.iter().zip(other).map(|(&a, &b)| (i32::from(a), i32::from(b.cast_signed()))) {
        product += a * b;
        squares = (squares.0 + a * a, squares.1 + b * b);
    }
    f64::from(product) / (f64::from(squares.0) * f64::from(squares.1)).sqrt().max(1.0)
}

/// A fact in words, as near as can be to the text that models learn from.
pub fn sentence(fact: &Fact) -> String {
    let line = shape::line(fact);
    shortened(&match fact.r#type() {
        FactType::Statement => line,
        // The word "entity" would make them all alike.
        FactType::Entity => fact.fields.iter().map(shape::text_of).collect::<String>().replace('_', " "),
        FactType::Unspecified => {
            let words = ordinary::unescaped(line.trim_end_matches('.')).replace(['_', '(', '['], " ");
            words.replace([')', ']', '\'', '"'], "")
        }
        _ => line.replace('_', " "),
    })
}

pub fn shortened(text: &str) -> String {
    text.chars().take(MAX_TEXT_CHARS).collect()
}
