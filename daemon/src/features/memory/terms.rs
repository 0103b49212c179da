//! Text as the index holds it: in one case, without accents, and cut into terms that can be looked up.

use convert_case::{Boundary, Case, Casing};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Bounds the work of one search.
const MAX_IDENTIFIERS: usize = 16;

/// The form in which spellings that a reader takes for the same are equal.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for letter in text.nfkd().flat_map(char::to_lowercase).filter(|&letter| !is_optional(letter)) {
        // Unicode does not take these apart.
        match letter {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'þ' => folded.push_str("th"),
            'ø' => folded.push('o'),
            'đ' | 'ð' => folded.push('d'),
            'ħ' => folded.push('h'),
            'ı' => folded.push('i'),
            'ł' => folded.push('l'),
            'ς' => folded.push('σ'),
            _ => folded.push(letter),
        }
    }
    folded.nfc().collect()
}

/// Accents, the vowel marks of Hebrew and Arabic, and what only steers layout. In other scripts a mark is a letter.
fn is_optional(character: char) -> bool {
    match character {
        '\u{ad}' | '\u{640}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' => true,
        '\u{300}'..='\u{6ff}' | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}' => is_combining_mark(character),
        _ => false,
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || (!character.is_ascii() && (is_combining_mark(character) || is_optional(character)))
}

fn is_chinese(character: char) -> bool {
    matches!(character as u32, 0x3005..=0x3007 | 0x3400..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x323af)
}

/// Whether it is of a script in which a word can run into the next: Thai, Lao, Burmese, Korean, Khmer, Japanese or
/// Chinese.
fn is_unspaced(character: char) -> bool {
    is_chinese(character)
        || matches!(character as u32, 0xe00..=0xeff | 0x1000..=0x109f | 0x1100..=0x11ff | 0x1780..=0x17ff
            | 0x3040..=0x318f | 0xac00..=0xd7af | 0xff66..=0xff9f)
}

/// The runs of letters and digits. A lone letter keeps the signs that make it a name, as in `C#` and `g++`.
pub fn split(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[text.find(char::is_alphanumeric)?..];
        let unspaced = text.starts_with(is_unspaced);
        let mut end = text.find(|it| !is_in_word(it) || is_unspaced(it) != unspaced).unwrap_or(text.len());
        if end == 1 && text.starts_with(char::is_alphabetic) {
            let rest = text[1..].trim_start_matches(['#', '+']);
            let is_sum = text.len() - rest.len() == 2 && rest.starts_with(|it: char| it.is_ascii_alphabetic());
            end = if is_sum { 1 } else { text.len() - rest.len() };
        }
        let word;
        (word, text) = text.split_at(end);
        Some(word)
    })
}

/// What to look up for a word. Where words have no edges, that is each two characters in a row, and each Chinese one.
pub fn of_word(word: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for part in split(&fold(word)) {
        if part.starts_with(is_unspaced) && part.chars().count() > 1 {
            terms.extend(pairs(part).chain(part.chars().filter(|&it| is_chinese(it)).map(String::from)));
        } else {
            terms.push(part.into());
        }
    }
    terms
}

fn pairs(run: &str) -> impl Iterator<Item = String> {
    run.chars().zip(run.chars().skip(1)).map(|(first, second)| String::from_iter([first, second]))
}

/// A folded text's terms in their order, each with a space after it.
pub fn in_order(folded: &str) -> String {
    let mut terms = String::with_capacity(folded.len() + 1);
    for word in split(folded) {
        if word.starts_with(is_unspaced) {
            terms.extend(word.chars().flat_map(|character| [character, ' ']));
        } else {
            terms.extend([word, " "]);
        }
    }
    terms
}

/// All the terms that find a text. A word such as billingContact is also its parts.
pub fn of_text(text: &str) -> String {
    let folded = fold(text);
    let mut more = Vec::new();
    if !folded.is_ascii() {
        more.extend(split(&folded).filter(|word| word.starts_with(is_unspaced)).flat_map(pairs));
    }
    if folded != text {
        let with_capitals = split(text).filter(|word| word.chars().skip(1).any(char::is_uppercase));
        let parts = with_capitals.map(|word| word.with_boundaries(&[Boundary::LowerUpper]).to_case(Case::Lower));
        more.extend(parts.filter(|parts| parts.contains(' ')).map(|parts| fold(&parts)));
    }
    in_order(&folded) + &more.join(" ")
}

/// The names in a question that are more than a word or a number, folded: `10.0.3.7`, `c#`, `adr-016`, `web2`.
pub fn identifiers(question: &str) -> Vec<String> {
    let folded = fold(question);
    let is_part = |it: char| (is_in_word(it) && !is_unspaced(it)) || "._-+#@/\\:$%=".contains(it);
    let names = folded.split(|it| !is_part(it)).map(|name| name.trim_end_matches(['.', ':', '-', '/']));
    let is_identifier = |name: &&str| {
        let is_plain = |test: fn(char) -> bool| name.chars().all(test);
        name.contains(char::is_alphanumeric)
            && !is_plain(char::is_numeric)
            && !is_plain(|it| is_in_word(it) && !it.is_numeric())
    };
    let mut found: Vec<_> = names.filter(is_identifier).take(MAX_IDENTIFIERS).map(String::from).collect();
    found.sort();
    found.dedup();
    found
}

/// Whether a name stands in a text, and not just inside a longer one as `10.0.3.7` does in `10.0.3.7.1`.
pub fn holds(text: &str, name: &str) -> bool {
    let joins = |character: char| is_in_word(character) && !is_unspaced(character);
    // A hyphen after a plain word only starts another, as in Fjord-owned.
    let is_link = |it: char| {
        it == '_' || (it == '-' && !name.chars().all(char::is_alphabetic)) || (it == '.' && name.contains(it))
    };
    let goes_on = |edge: Option<char>, beyond: &mut dyn Iterator<Item = char>| {
        beyond.next().is_some_and(|next| {
            (joins(next) && edge.is_some_and(joins)) || (is_link(next) && beyond.next().is_some_and(joins))
        })
    };
    let stands_alone = |(at, _)| {
        !goes_on(name.chars().next(), &mut text[..at].chars().rev())
            && !goes_on(name.chars().next_back(), &mut text[at + name.len()..].chars())
    };
    !name.is_empty() && text.match_indices(name).any(stands_alone)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_fold_alike() {
        let alike = [
            ("Tromsø", "tromso"),
            ("ΑΠΟΘΗΚΗΣ", "αποθήκης"),
            ("Straße", "STRASSE"),
            ("İstanbul", "ıstanbul"),
            ("Łódź", "lodz"),
            ("Zoe\u{308}", "zoë"),
            ("ﬁle２", "file2"),
            ("ｶﾞｽ", "ガス"),
            ("שָׁלוֹם", "שלום"),
            ("مَدْرَسَة", "مدرسة"),
        ];
        alike.iter().for_each(|(one, other)| assert_eq!(fold(one), fold(other)));
        [("ガス", "カス"), ("काम", "कम")].iter().for_each(|(one, other)| assert_ne!(fold(one), fold(other)));
    }

    #[test]
    fn words_end_at_signs_and_where_the_script_changes() {
        let words: Vec<_> = split("C#, C++17 or a+b; नमस्ते on_call API는").collect();
        assert_eq!(words, ["C#", "C++", "17", "or", "a", "b", "नमस्ते", "on", "call", "API", "는"]);
    }

    #[test]
    fn identifiers_lose_the_punctuation_of_their_sentence() {
        let found = identifiers("Is Ann's (10.0.3.7) in ADR-016, in C#? See .NET and web2: 8080 times.");
        assert_eq!(found, [".net", "10.0.3.7", "adr-016", "c#", "web2"]);
    }

    #[test]
    fn a_name_is_not_held_by_a_longer_one() {
        ["at 10.0.3.7.", "http://10.0.3.7:80/", "10.0.3.7은"].iter().for_each(|it| assert!(holds(it, "10.0.3.7")));
        ["10.0.3.70", "110.0.3.7", "10.0.3.7.1"].iter().for_each(|it| assert!(!holds(it, "10.0.3.7")));
        assert!(holds("adr-016.md", "adr-016") && !holds("adr-016-b", "adr-016"));
        assert!(!holds("g++-12", "g++") && !holds("libc6-dev", "libc6") && holds("fjord-owned", "fjord"));
    }
}
