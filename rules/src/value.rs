//! Ground terms as 32-bit values: two terms are equal exactly if their values are.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A small integer, a small symbol, or the number of an entry in [`Terms`]. Its own order means nothing to a user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(crate) u32);

const INTEGER_BIT: u32 = 1 << 31;
const ENTRY_BIT: u32 = 1 << 30;

impl Value {
    fn from_small(integer: i64) -> Option<Self> {
        (-(1 << 30)..1 << 30).contains(&integer).then_some(Self(integer as u32 | INTEGER_BIT))
    }

    pub(crate) fn small(self) -> Option<i64> {
        (self.0 & INTEGER_BIT != 0).then_some(i64::from((self.0 << 1) as i32 >> 1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term<'a> {
    /// A name, by the host's own number for it. One below 2^30 costs a single bit, so they should be dense.
    Symbol(u64),
    Integer(i64),
    /// By its bits.
    Float(u64),
    /// Any other constant, in a form that only the host reads.
    Bytes(&'a [u8]),
    /// The name, then the arguments.
    Compound(&'a [Value]),
}

#[derive(Clone, Copy)]
enum Entry {
    Symbol(u64),
    Integer(i64),
    Float(u64),
    Bytes(u32, u32),
    Compound(u32, u32),
}

/// Every term met so far.
#[derive(Default)]
pub struct Terms {
    entries: Entries,
    numbers: HashTable<u32>,
    /// A bit for each small symbol.
    symbols: Vec<u64>,
    symbol_count: usize,
}

#[derive(Default)]
struct Entries {
    list: Vec<Entry>,
    bytes: Vec<u8>,
    parts: Vec<Value>,
}

impl Terms {
    pub fn intern(&mut self, term: Term<'_>) -> Value {
        match term {
            Term::Integer(integer) => Value::from_small(integer).unwrap_or_else(|| self.entry(term)),
            Term::Symbol(symbol) if symbol < u64::from(ENTRY_BIT) => {
                let (word, bit) = (symbol as usize / 64, 1 << (symbol % 64));
                self.symbols.resize(self.symbols.len().max(word + 1), 0);
                self.symbol_count += usize::from(self.symbols[word] & bit == 0);
                self.symbols[word] |= bit;
                Value(symbol as u32)
            }
            _ => self.entry(term),
        }
    }

    fn entry(&mut self, term: Term<'_>) -> Value {
        let Self { entries, numbers, .. } = self;
        let hash = FxBuildHasher.hash_one(term);
        if let Some(&known) = numbers.find(hash, |&number| entries.get(number) == term) {
            return Value(known | ENTRY_BIT);
        }
        let number = entries.push(term);
        assert!(number < ENTRY_BIT, "memory runs out before 2^30 terms");
        numbers.insert_unique(hash, number, |&other| FxBuildHasher.hash_one(entries.get(other)));
        Value(number | ENTRY_BIT)
    }

    #[inline]
    pub fn get(&self, value: Value) -> Term<'_> {
        match value.small() {
            Some(integer) => Term::Integer(integer),
            None if value.0 & ENTRY_BIT == 0 => Term::Symbol(value.0.into()),
            None => self.entries.get(value.0 ^ ENTRY_BIT),
        }
    }

    /// How many terms were met, other than small integers.
    pub fn count(&self) -> usize {
        self.entries.list.len() + self.symbol_count
    }

    pub fn symbols(&self) -> impl Iterator<Item = u64> {
        let is_met = |symbol: &u64| self.symbols[*symbol as usize / 64] >> (symbol % 64) & 1 == 1;
        let large = |entry: &Entry| if let Entry::Symbol(symbol) = entry { Some(*symbol) } else { None };
        (0..64 * self.symbols.len() as u64).filter(is_met).chain(self.entries.list.iter().filter_map(large))
    }
}

impl Entries {
    fn get(&self, number: u32) -> Term<'_> {
        match self.list[number as usize] {
            Entry::Symbol(symbol) => Term::Symbol(symbol),
            Entry::Integer(integer) => Term::Integer(integer),
            Entry::Float(bits) => Term::Float(bits),
            Entry::Bytes(start, end) => Term::Bytes(&self.bytes[start as usize..end as usize]),
            Entry::Compound(start, end) => Term::Compound(&self.parts[start as usize..end as usize]),
        }
    }

    fn push(&mut self, term: Term<'_>) -> u32 {
        fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> (u32, u32) {
            all.extend_from_slice(more);
            let end = u32::try_from(all.len()).expect("memory runs out before 2^32 parts");
            (end - more.len() as u32, end)
        }
        let entry = match term {
            Term::Symbol(symbol) => Entry::Symbol(symbol),
            Term::Integer(integer) => Entry::Integer(integer),
            Term::Float(bits) => Entry::Float(bits),
            Term::Bytes(bytes) => {
                let (start, end) = append(&mut self.bytes, bytes);
                Entry::Bytes(start, end)
            }
            Term::Compound(parts) => {
                let (start, end) = append(&mut self.parts, parts);
                Entry::Compound(start, end)
            }
        };
        self.list.push(entry);
        self.list.len() as u32 - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_term_has_one_value_on_either_side_of_what_is_small() {
        let symbols = [0, 1, 63, 64, 100_000, 1 << 30, u64::MAX];
        let integers = [0, 1, -1, (1 << 30) - 1, -(1 << 30), 1 << 30, -(1 << 30) - 1];
        let all = [&symbols.map(Term::Symbol)[..], &integers.map(Term::Integer), &[Term::Float(0)]].concat();
        let mut terms = Terms::default();
        let values: Vec<_> = all.iter().map(|&term| terms.intern(term)).collect();
        assert!(all.iter().zip(&values).all(|(&term, &value)| terms.intern(term) == value));
        assert_eq!(values.iter().map(|&value| terms.get(value)).collect::<Vec<_>>(), all);
        assert_eq!(terms.symbols().collect::<Vec<_>>(), symbols);
        assert_eq!(terms.count(), symbols.len() + 3);
    }
}
