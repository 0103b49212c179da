//! The words of plain text.

use std::collections::HashSet;

use super::terms::{self, split};

/// Bounds the work of one search.
const MAX_WORDS: usize = 256;
const STOP_WORDS: &str = "a about after all also am an and any are as at be because been before being both but by can \
    could d did do does doing each for from had has have having he her here hers him his how i if in into is it its \
    just ll m may me might must my no nor not of on onto or our ours please re s shall she should so some such t than \
    that the their theirs them then there these they this those to too us ve very was we were what when where which \
    while who whom whose why will with would you your yours";

/// The terms to search for, each once: those of the words that are not stop words, or else of all.
pub fn key_words(text: &str) -> Vec<String> {
    let content = content_words(text);
    if content.is_empty() { terms_of(split(text)) } else { terms_of(content.iter().map(String::as_str)) }
}

/// The words that are not stop words, or that are names here, in lower case.
pub fn content_words(text: &str) -> Vec<String> {
    distinct(text.split(['.', '?', '!', ':', '\n']).flat_map(content_words_of_sentence).map(str::to_lowercase))
}

/// A stop word with a capital inside a sentence is a name. In a title every word has one, so only an acronym is.
fn content_words_of_sentence(sentence: &str) -> impl Iterator<Item = &str> {
    let is_title = !split(sentence).any(|word| word.starts_with(char::is_lowercase) && !is_stop_word(word));
    let is_shouted = !sentence.contains(char::is_lowercase);
    let is_name = move |word: &str| {
        let is_acronym = !is_shouted && !word.contains(char::is_lowercase);
        word.len() > 1 && word.starts_with(char::is_uppercase) && (!is_title || is_acronym)
    };
    let words = split(sentence).enumerate();
    words.filter(move |&(place, word)| (place > 0 && is_name(word)) || !is_stop_word(word)).map(|(_, word)| word)
}

/// The terms of the text's words that are not among these.
pub fn other_words(text: &str, known: &[String]) -> Vec<String> {
    terms_of(split(text)).into_iter().filter(|term| !known.contains(term)).collect()
}

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.split(' ').any(|stop| stop.eq_ignore_ascii_case(word))
}

/// Whether the name stands in the text as a whole word or words.
pub fn mentions(text: &str, name: &str) -> bool {
    let is_letter = |character: char| character.is_alphanumeric() || character == '_';
    let stands_alone = |(at, _)| !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter);
    !name.is_empty() && text.match_indices(name).any(stands_alone)
}

/// An estimate that errs high for most tokenizers: a token for each four letters of a word or part
/// thereof, for each mark of punctuation and line end, and for each character beyond ASCII.
pub fn tokens(text: &str) -> u64 {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric()).map(|word| word.len().div_ceil(4));
    let others = text.chars().filter(|character| !character.is_ascii_alphanumeric() && *character != ' ').count();
    (words.sum::<usize>() + others).max(text.len().div_ceil(4)) as u64
}

fn terms_of<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    distinct(words.flat_map(terms::of_word))
}

fn distinct(words: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    words.filter(|word| seen.insert(word.clone())).take(MAX_WORDS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stop_words_go_unless_they_are_names_or_all_there_is() {
        assert_eq!(key_words("May we see what Zoë’s team did in May? The team!"), ["see", "zoe", "team", "may"]);
        assert_eq!(key_words("Move IT To The Cloud"), ["move", "it", "cloud"]);
        assert_eq!(key_words("MOVE TO THE CLOUD"), ["move", "cloud"]);
        assert_eq!(key_words("who is it"), ["who", "is", "it"]);
        assert_eq!(key_words("東京?"), ["東京", "東", "京"]);
    }

    #[test]
    fn a_mention_is_a_whole_word() {
        assert!(mentions("metric(E, stock, N)", "stock"));
        assert!(!mentions("metric(E, stock_level, N)", "stock"));
    }
}
