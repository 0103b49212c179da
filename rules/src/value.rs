//! Ground terms as 32-bit values: two terms are equal exactly if their values are.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A small integer, or the number of an entry in [`Terms`]. Its own order means nothing to a user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(crate) u32);

const INTEGER_BIT: u32 = 1 << 31;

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
    /// A name, by the host's own number for it.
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
}

#[derive(Default)]
struct Entries {
    list: Vec<Entry>,
    bytes: Vec<u8>,
    parts: Vec<Value>,
}

impl Terms {
    pub fn intern(&mut self, term: Term<'_>) -> Value {
        if let Term::Integer(integer) = term
            && let Some(value) = Value::from_small(integer)
        {
            return value;
        }
        let Self { entries, numbers } = self;
        let hash = FxBuildHasher.hash_one(term);
        if let Some(&known) = numbers.find(hash, |&number| entries.get(number) == term) {
            return Value(known);
        }
        let number = entries.push(term);
        numbers.insert_unique(hash, number, |&other| FxBuildHasher.hash_one(entries.get(other)));
        Value(number)
    }

    pub fn get(&self, value: Value) -> Term<'_> {
        value.small().map_or_else(|| self.entries.get(value.0), Term::Integer)
    }

    /// How many terms have an entry.
    pub fn count(&self) -> usize {
        self.entries.list.len()
    }

    pub fn symbols(&self) -> impl Iterator<Item = u64> {
        self.entries
            .list
            .iter()
            .filter_map(|entry| if let Entry::Symbol(symbol) = entry { Some(*symbol) } else { None })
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
