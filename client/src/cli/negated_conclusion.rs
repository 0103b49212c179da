//! Tells a negated conclusion, such as `-human(a)`, from the flags of `plkb prove` and `plkb model`.

use std::ffi::OsString;

use clap::Command;

/// The words of a command line, without the program's name, with such a conclusion moved behind a `--`.
pub fn move_behind_flags(mut words: Vec<OsString>, cli: fn() -> Command) -> Vec<OsString> {
    if !words.iter().any(|word| word == "prove" || word == "model") {
        return words;
    }
    let texts: Vec<_> = words.iter().map(|word| word.to_str().unwrap_or_default()).collect();
    let places = conclusions(&texts, &cli());
    if !places.is_empty() {
        let moved: Vec<_> = places.iter().rev().map(|&place| words.remove(place)).collect();
        words.push("--".into());
        words.extend(moved.into_iter().rev());
    }
    words
}

/// The places of the words that would be misread as flags.
fn conclusions(words: &[&str], cli: &Command) -> Vec<usize> {
    let mut at = 0;
    while let Some(flag) = words.get(at).filter(|word| word.starts_with('-')) {
        at += if takes_value(flag, cli) == Some(true) { 2 } else { 1 };
    }
    let name = words.get(at).filter(|name| matches!(**name, "prove" | "model") && !words.contains(&"--"));
    let Some(command) = name.and_then(|name| cli.find_subcommand(name)) else { return Vec::new() };
    let long = |word: &str| takes_value(word, command).or_else(|| takes_value(word, cli));
    let (mut negated, mut lone, mut has_premises, mut has_conclusion) = (Vec::new(), None, false, false);
    at += 1;
    while let Some(&word) = words.get(at) {
        let has_value = words.get(at + 1).is_some_and(|next| long(next).is_none());
        match word {
            "-p" | "-f" | "--premise" | "--file" if has_value => (has_premises, at) = (true, at + 1),
            // A model needs no conclusion, so there the flag's value is more likely missing.
            "-p" | "-f" => lone = lone.or((command.get_name() == "prove").then_some(at)),
            "-h" => lone = lone.or(Some(at)),
            _ if long(word) == Some(true) => at += 1,
            _ if word.starts_with("--") => {
                has_premises |= word.starts_with("--premise=") || word.starts_with("--file=")
            }
            _ if word.starts_with('-') => negated.push(at),
            _ => has_conclusion = true,
        }
        at += 1;
    }
    if negated.is_empty() && has_premises && !has_conclusion { Vec::from_iter(lone) } else { negated }
}

/// Nothing, unless the word is one of the command's long flags.
fn takes_value(word: &str, command: &Command) -> Option<bool> {
    let name = word.strip_prefix("--")?;
    command.get_arguments().find(|flag| flag.get_long() == Some(name)).map(|flag| flag.get_action().takes_values())
}
