//! A clause's identity: a hash of its term that is the same for variants.
//!
//! Journals and handles hold these, so the encoding below can never change. SWI-Prolog's own
//! `variant_sha1/2` makes no such promise between versions.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClauseId(pub [u8; 16]);

impl ClauseId {
    /// For hash tables, which need no second hashing of a hash.
    pub fn short(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }
}

/// Takes a term's nodes in prefix order.
#[derive(Default)]
pub struct IdBuilder(Sha256);

impl IdBuilder {
    /// Variables are numbered from 0 in order of first appearance.
    pub fn variable(&mut self, number: u64) {
        self.word(b'v', number);
    }

    pub fn atom(&mut self, text: &[u8]) {
        self.text(b'a', text);
    }

    pub fn string(&mut self, text: &[u8]) {
        self.text(b's', text);
    }

    /// An integer or a rational, in decimal.
    pub fn exact_number(&mut self, text: &[u8]) {
        self.text(b'i', text);
    }

    pub fn float(&mut self, value: f64) {
        self.word(b'f', if value.is_nan() { f64::NAN } else { value }.to_bits());
    }

    pub fn empty_list(&mut self) {
        self.word(b'n', 0);
    }

    /// Its arguments follow.
    pub fn compound(&mut self, name: &[u8], arity: usize) {
        self.word(b'c', arity as u64);
        self.atom(name);
    }

    /// Its tag follows, then each key and value, in the order of the keys' text.
    pub fn dict(&mut self, pairs: usize) {
        self.word(b'd', pairs as u64);
    }

    pub fn finish(self) -> ClauseId {
        let mut id = [0; 16];
        id.copy_from_slice(&self.0.finalize()[..16]);
        ClauseId(id)
    }

    fn word(&mut self, tag: u8, value: u64) {
        self.0.update([tag]);
        self.0.update(value.to_le_bytes());
    }

    fn text(&mut self, tag: u8, text: &[u8]) {
        self.word(tag, text.len() as u64);
        self.0.update(text);
    }
}

impl fmt::Display for ClauseId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for ClauseId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for ClauseId {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(hex, 16).map(|number| Self(number.to_be_bytes()))
    }
}

impl Serialize for ClauseId {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ClauseId {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(de::Error::custom)
    }
}
