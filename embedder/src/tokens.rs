//! From text to a model's tokens, by its `tokenizer.json`: BERT's word pieces, or SentencePiece's unigrams.

use std::collections::HashMap;

use plkb_common::sentence_model::{Outcome, TOKENIZER_FILE};
use serde::Deserialize;
use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_normalization::UnicodeNormalization;

/// A longer word is unknown.
const MAX_WORD_CHARS: usize = 100;
/// No piece of a SentencePiece vocabulary is longer.
const MAX_PIECE_CHARS: usize = 16;
/// Below the score of any piece.
const UNKNOWN_SCORE: f32 = -100.0;

#[derive(Clone, Copy)]
pub struct Token {
    pub id: usize,
    /// 1 in the second text of a pair.
    pub segment: usize,
}

#[derive(Deserialize)]
pub struct TokenizerFile {
    normalizer: Option<Normalizer>,
    model: Vocabulary,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Normalizer {
    lowercase: bool,
    strip_accents: Option<bool>,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: Pieces,
}

enum Pieces {
    /// Each with its id.
    Words(HashMap<String, usize>),
    /// Each with its score, in the order of their ids.
    Unigrams(Vec<(String, f32)>),
}

pub struct Tokenizer {
    ids: HashMap<String, usize>,
    /// By id. Word pieces have none.
    scores: Vec<f32>,
    normalizer: Normalizer,
    start: usize,
    end: usize,
    unknown: usize,
}

impl Tokenizer {
    pub fn new(file: TokenizerFile) -> Outcome<Self> {
        let (ids, scores, marks) = match file.model.vocab {
            Pieces::Words(ids) => (ids, Vec::new(), ["[CLS]", "[SEP]", "[UNK]"]),
            Pieces::Unigrams(pieces) => {
                let (texts, scores): (Vec<_>, _) = pieces.into_iter().unzip();
                (texts.into_iter().zip(0..).collect(), scores, ["<s>", "</s>", "<unk>"])
            }
        };
        let [start, end, unknown] =
            marks.map(|mark| ids.get(mark).copied().ok_or_else(|| format!("{TOKENIZER_FILE} lacks the token {mark}")));
        let normalizer = file.normalizer.unwrap_or_default();
        Ok(Self { ids, scores, normalizer, start: start?, end: end?, unknown: unknown? })
    }

    /// One text or a pair, with the marks of their start and ends. Each is cut to its share of `most` tokens.
    pub fn encode(&self, texts: &[&str], most: usize) -> Vec<Token> {
        let share = most.saturating_sub(1 + texts.len()) / texts.len();
        let mut tokens = vec![Token { id: self.start, segment: 0 }];
        for (segment, text) in texts.iter().enumerate() {
            let ids = self.pieces(text).into_iter().take(share).chain([self.end]);
            tokens.extend(ids.map(|id| Token { id, segment }));
        }
        tokens
    }

    fn pieces(&self, text: &str) -> Vec<usize> {
        let is_seen = |character: &char| {
            let is_control = matches!(get_general_category(*character), Category::Control | Category::Format);
            character.is_whitespace() || !(is_control || *character == char::REPLACEMENT_CHARACTER)
        };
        let characters = text.chars().filter(is_seen);
        if self.scores.is_empty() {
            let text = self.with_words_apart(characters.collect());
            text.split_whitespace().flat_map(|word| self.word_pieces(word).unwrap_or(vec![self.unknown])).collect()
        } else {
            let text: String = characters.nfkc().collect();
            text.split_whitespace().flat_map(|word| self.likeliest_pieces(&format!("▁{word}"))).collect()
        }
    }

    /// Each mark of punctuation and each Chinese character is a word.
    fn with_words_apart(&self, mut text: String) -> String {
        let Normalizer { lowercase, strip_accents } = self.normalizer;
        if strip_accents.unwrap_or(lowercase) {
            text = text.nfd().filter(|&it| get_general_category(it) != Category::NonspacingMark).collect();
        }
        if lowercase {
            text = text.chars().flat_map(char::to_lowercase).collect();
        }
        let is_word = |character: char| {
            character.is_ascii_punctuation()
                || get_general_category(character).abbreviation().starts_with('P')
                || matches!(character as u32, 0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x2fa1f)
        };
        text.chars().flat_map(|it| if is_word(it) { vec![' ', it, ' '] } else { vec![it] }).collect()
    }

    /// The longest piece that fits, again and again.
    fn word_pieces(&self, mut word: &str) -> Option<Vec<usize>> {
        if word.chars().count() > MAX_WORD_CHARS {
            return None;
        }
        let mut ids = Vec::new();
        while !word.is_empty() {
            let prefix = if ids.is_empty() { "" } else { "##" };
            let ends = word.char_indices().map(|(at, character)| at + character.len_utf8());
            let piece = |end| Some((*self.ids.get(&format!("{prefix}{}", &word[..end]))?, end));
            let (id, end) = ends.rev().find_map(piece)?;
            ids.push(id);
            word = &word[end..];
        }
        Some(ids)
    }

    /// The pieces with the highest sum of scores.
    fn likeliest_pieces(&self, word: &str) -> Vec<usize> {
        let cuts: Vec<_> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
        // For each cut: the best score up to it, the cut before, and the piece between.
        let mut best = vec![(0.0_f32, 0, self.unknown)];
        for end in 1..cuts.len() {
            let known = (end.saturating_sub(MAX_PIECE_CHARS)..end).filter_map(|start| {
                let id = *self.ids.get(&word[cuts[start]..cuts[end]])?;
                Some((best[start].0 + self.scores[id], start, id))
            });
            let unknown = (best[end - 1].0 + UNKNOWN_SCORE, end - 1, self.unknown);
            best.push(known.fold(unknown, |one, other| if other.0 > one.0 { other } else { one }));
        }
        let steps = std::iter::successors(best.last(), |step| (step.1 > 0).then(|| &best[step.1]));
        let mut ids: Vec<_> = steps.map(|step| step.2).collect();
        ids.dedup_by(|one, other| one == other && *one == self.unknown);
        ids.reverse();
        ids
    }
}

/// Not `untagged`, which would first copy a vocabulary of millions of values.
impl<'de> Deserialize<'de> for Pieces {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
        use serde::de::{MapAccess, SeqAccess, Visitor};
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Pieces;

            fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str("a WordPiece or Unigram vocabulary")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Pieces, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Pieces::Words)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Pieces, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(Pieces::Unigrams)
            }
        }
        input.deserialize_any(Either)
    }
}
