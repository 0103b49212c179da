//! Rows with hash indexes on their columns.

use std::cell::RefCell;
use std::rc::Rc;

use crate::rows::Rows;
use crate::value::Value;

/// Rows that are only ever added, or marked as gone, with the indexes that joins have asked for.
#[derive(Default)]
pub(crate) struct Relation {
    pub rows: Rows,
    /// Shorter than `rows` if the later ones are all there.
    gone: Vec<bool>,
    indexes: Vec<Index>,
    /// For a column: how many rows there were when its values were counted, and that count.
    variety: Vec<(usize, f64)>,
}

pub(crate) type Shared = Rc<RefCell<Relation>>;

/// How many keys before its turn a slot is fetched, to be in the cache by then.
pub(crate) const AHEAD: usize = 12;

/// Ends a chain of rows.
pub(crate) const NO_ROW: u32 = u32::MAX;

/// Open addressing. The rows with one key form a chain, newest first.
struct Index {
    columns: Box<[usize]>,
    /// The key's hash in the high half, and its newest row in the low half.
    slots: Vec<u64>,
    keys: usize,
    older: Vec<u32>,
}

const EMPTY: u64 = u64::MAX;

impl Relation {
    pub fn new(rows: Rows) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn shared(rows: Rows) -> Shared {
        Rc::new(RefCell::new(Self::new(rows)))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_gone(&self, row: u32) -> bool {
        self.gone.get(row as usize) == Some(&true)
    }

    pub fn set_gone(&mut self, row: u32, gone: bool) {
        self.gone.resize(self.gone.len().max(row as usize + 1), false);
        self.gone[row as usize] = gone;
    }

    /// Adds the row unless it is there. Gives its number, and whether it is new.
    pub fn insert(&mut self, row: impl IntoIterator<Item = Value>) -> (u32, bool) {
        let whole = self.whole_index();
        let number = self.rows.len() as u32;
        self.rows.push(row);
        let index = &mut self.indexes[whole];
        index.make_room();
        let row = self.rows.row(number as usize);
        let hash = hash_key(row.iter().copied());
        let (slot, found) =
            index.find(hash, |other| self.rows.row(other as usize).iter().zip(row).all(|(a, b)| a == b));
        if found != NO_ROW {
            self.rows.pop();
            return (found, false);
        }
        index.link(slot, hash, found);
        (number, true)
    }

    /// The number of a row that is most likely there. If not, it is added.
    #[inline]
    pub fn number(&mut self, row: &[Value]) -> u32 {
        let whole = self.whole_index();
        match self.newest(whole, row) {
            NO_ROW => self.insert(row.iter().copied()).0,
            found => found,
        }
    }

    /// Inserts one row for each of `frames`, with the values that `value` gives for its columns.
    pub fn insert_all(&mut self, frames: &Rows, value: impl Fn(&[Value], usize) -> Value) {
        let width = self.rows.width();
        let row = |number: usize| {
            let (frame, value) = (frames.row(number), &value);
            (0..width).map(move |column| value(frame, column))
        };
        self.fetching_ahead(frames.len(), row, |relation, number| _ = relation.insert(row(number)));
    }

    /// The [`Self::number`] of the first columns of each of `rows`.
    pub fn numbers(&mut self, rows: &Rows) -> Vec<u32> {
        let (width, mut numbers) = (self.rows.width(), Vec::with_capacity(rows.len()));
        if width == 0 && self.len() > 0 {
            return vec![0; rows.len()];
        }
        let key = |place| &rows.row(place)[..width];
        let values = |place| key(place).iter().copied();
        self.fetching_ahead(rows.len(), values, |relation, place| numbers.push(relation.number(key(place))));
        numbers
    }

    /// Visits each place up to `count`, with the slot of its `row` already in the cache.
    #[inline(always)]
    fn fetching_ahead<Row: ExactSizeIterator<Item = Value>>(
        &mut self,
        count: usize,
        row: impl Fn(usize) -> Row,
        mut visit: impl FnMut(&mut Self, usize),
    ) {
        let whole = self.whole_index();
        for place in 0..count {
            if place + AHEAD < count {
                self.prefetch(whole, row(place + AHEAD));
            }
            visit(self, place);
        }
    }

    /// Brings a key's slot into the cache.
    #[inline(always)]
    pub fn prefetch(&self, index: usize, key: impl ExactSizeIterator<Item = Value>) {
        let index = &self.indexes[index];
        prefetch(&index.slots[index.home(hash_key(key))]);
    }

    /// The newest row with these values that is not gone.
    pub fn position(&mut self, row: &[Value]) -> Option<u32> {
        let whole = self.whole_index();
        self.matches(whole, row).next()
    }

    /// The rows that have `key` in the columns of an index, newest first.
    pub fn matches(&self, index: usize, key: &[Value]) -> impl Iterator<Item = u32> + use<'_> {
        let present = |row: u32| (row != NO_ROW).then_some(row);
        std::iter::successors(present(self.newest(index, key)), move |&row| present(self.older(index, row)))
            .filter(|&row| !self.is_gone(row))
    }

    #[inline(always)]
    pub fn newest(&self, index: usize, key: &[Value]) -> u32 {
        let index = &self.indexes[index];
        let has_key = |row: u32| {
            let row = self.rows.row(row as usize);
            index.columns.iter().zip(key).all(|(&column, &value)| row[column] == value)
        };
        index.find(hash_key(key.iter().copied()), has_key).1
    }

    pub fn older(&self, index: usize, row: u32) -> u32 {
        self.indexes[index].older[row as usize]
    }

    pub fn has_index(&self, columns: &[usize]) -> bool {
        self.indexes.iter().any(|index| *index.columns == *columns)
    }

    /// The number of an index on these columns that covers all rows so far.
    pub fn index(&mut self, columns: &[usize]) -> usize {
        let number = self.indexes.iter().position(|index| *index.columns == *columns).unwrap_or_else(|| {
            self.indexes.push(Index { columns: columns.into(), slots: vec![EMPTY; 8], keys: 0, older: Vec::new() });
            self.indexes.len() - 1
        });
        self.indexes[number].catch_up(&self.rows);
        number
    }

    #[inline]
    fn whole_index(&mut self) -> usize {
        match self.indexes.first() {
            Some(first) if first.columns.len() == self.rows.width() && first.older.len() == self.rows.len() => 0,
            _ => self.find_whole_index(),
        }
    }

    fn find_whole_index(&mut self) -> usize {
        match self.indexes.iter().position(|index| index.columns.len() == self.rows.width()) {
            Some(number) => {
                self.indexes[number].catch_up(&self.rows);
                number
            }
            None => self.index(&Vec::from_iter(0..self.rows.width())),
        }
    }

    /// About how many different values a column has: by the share of a bitmap that their hashes leave clear.
    pub fn variety(&mut self, column: usize) -> f64 {
        self.variety.resize(self.rows.width(), (0, 1.0));
        let count = self.len();
        if count > 2 * self.variety[column].0 {
            let bits = (count * 2).next_power_of_two().max(64);
            let mut seen = vec![0u64; bits / 64];
            for row in self.rows.iter() {
                let bit = hash_key([row[column], row[column]].into_iter()) as usize & (bits - 1);
                seen[bit / 64] |= 1 << (bit % 64);
            }
            let clear: u32 = seen.iter().map(|word| word.count_zeros()).sum();
            self.variety[column] =
                (count, (bits as f64 * (bits as f64 / f64::from(clear)).ln()).clamp(1.0, count as f64));
        }
        self.variety[column].1
    }
}

#[cfg(target_arch = "x86_64")]
fn prefetch(slot: &u64) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction, and it is only a hint.
    unsafe { _mm_prefetch(std::ptr::from_ref(slot).cast(), _MM_HINT_T0) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(slot: &u64) {
    std::hint::black_box(*slot);
}

/// For one value no two hashes are equal, so an index on one column never has to look at a row.
fn hash_key(key: impl ExactSizeIterator<Item = Value>) -> u32 {
    if key.len() == 1 {
        return key.fold(0, |_, value| value.0.wrapping_mul(0x9e37_79b1));
    }
    let mix = |hash: u64, value: Value| (hash.rotate_left(29) ^ u64::from(value.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (key.fold(0, mix) >> 32) as u32
}

impl Index {
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// The slot of a key, and its newest row or `NO_ROW`.
    #[inline(always)]
    fn find(&self, hash: u32, has_key: impl Fn(u32) -> bool) -> (usize, u32) {
        let mut slot = self.home(hash);
        loop {
            let entry = self.slots[slot];
            if entry == EMPTY || (entry >> 32) as u32 == hash && (self.columns.len() == 1 || has_key(entry as u32)) {
                return (slot, entry as u32);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    /// Makes the next row the newest of a slot's key.
    fn link(&mut self, slot: usize, hash: u32, older: u32) {
        self.keys += usize::from(older == NO_ROW);
        self.slots[slot] = u64::from(hash) << 32 | self.older.len() as u64;
        self.older.push(older);
    }

    /// For one more key.
    #[inline]
    fn make_room(&mut self) {
        if (self.keys + 1) * 8 > self.slots.len() * 5 {
            self.grow();
        }
    }

    fn grow(&mut self) {
        let size = self.slots.len() * 2;
        for entry in std::mem::replace(&mut self.slots, vec![EMPTY; size]).into_iter().filter(|&entry| entry != EMPTY) {
            let mut slot = self.home((entry >> 32) as u32);
            while self.slots[slot] != EMPTY {
                slot = (slot + 1) & (size - 1);
            }
            self.slots[slot] = entry;
        }
    }

    fn catch_up(&mut self, rows: &Rows) {
        self.older.reserve(rows.len() - self.older.len());
        for number in self.older.len()..rows.len() {
            self.make_room();
            let row = rows.row(number);
            let hash = hash_key(self.columns.iter().map(|&column| row[column]));
            let same_key =
                |other: u32| self.columns.iter().all(|&column| rows.row(other as usize)[column] == row[column]);
            let (slot, older) = self.find(hash, same_key);
            self.link(slot, hash, older);
        }
    }
}
