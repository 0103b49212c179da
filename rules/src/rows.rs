//! Rows of values, in one block of memory.

use crate::value::Value;

/// Rows of one width, which may be 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    width: usize,
    count: usize,
    values: Vec<Value>,
}

impl Rows {
    pub fn new(width: usize) -> Self {
        Self { width, count: 0, values: Vec::new() }
    }

    pub(crate) fn single(row: &[Value]) -> Self {
        Self { width: row.len(), count: 1, values: row.to_vec() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn row(&self, number: usize) -> &[Value] {
        &self.values[number * self.width..][..self.width]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Value]> {
        (0..self.count).map(|number| self.row(number))
    }

    /// Adds a row, and gives it back to be changed.
    pub fn push(&mut self, row: impl IntoIterator<Item = Value>) -> &mut [Value] {
        self.values.extend(row);
        self.count += 1;
        debug_assert_eq!(self.values.len(), self.count * self.width);
        &mut self.values[(self.count - 1) * self.width..]
    }

    pub(crate) fn pop(&mut self) {
        self.count -= 1;
        self.values.truncate(self.count * self.width);
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.values.extend_from_slice(&other.values);
        self.count += other.count;
    }

    pub(crate) fn clear(&mut self) {
        self.values.clear();
        self.count = 0;
    }

    /// Keeps the rows that `keep`, which may change them, accepts.
    pub(crate) fn retain<E>(&mut self, mut keep: impl FnMut(&mut [Value]) -> Result<bool, E>) -> Result<(), E> {
        let (width, mut kept) = (self.width, 0);
        for number in 0..self.count {
            if keep(&mut self.values[number * width..][..width])? {
                if kept != number {
                    self.values.copy_within(number * width..(number + 1) * width, kept * width);
                }
                kept += 1;
            }
        }
        self.count = kept;
        self.values.truncate(kept * width);
        Ok(())
    }

    /// Sorts by numbers that stand for a row: `key` gives the one for each place up to `places`.
    pub(crate) fn sort_by_keys(&mut self, places: usize, key: impl Fn(&[Value], usize) -> u32) {
        let keys: Vec<u32> = self.iter().flat_map(|row| (0..places).map(|place| key(row, place))).collect();
        let keys_of = |number: u32| &keys[number as usize * places..][..places];
        // Most comparisons are settled by the first two keys, without a look at the rest.
        let lead = |number| keys_of(number).iter().take(2).fold(0, |lead, &key| lead << 32 | u64::from(key));
        let mut order: Vec<(u64, u32)> = (0..self.count as u32).map(|number| (lead(number), number)).collect();
        order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| keys_of(a.1).cmp(keys_of(b.1))).then(a.1.cmp(&b.1)));
        self.values = order.iter().flat_map(|&(_, number)| self.row(number as usize)).copied().collect();
    }

    /// About what these rows take once they have an index.
    pub(crate) fn bytes(&self) -> usize {
        self.count * (4 * self.width + 24)
    }
}
