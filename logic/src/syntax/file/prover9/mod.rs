//! The input files of Prover9 and Mace4: their commands and their lists.

mod meaning;
mod tree;

use std::ops::Range;

use self::meaning::Translator;
use self::tree::{Fixity, Kind, Parser, Tree};
use super::{Contents, MAX_WARNINGS, Reading, Source, without_bare_returns};
use crate::syntax::{InputError, Parsed, excerpt};

/// Commands and lists that tune a search, and change nothing of what follows.
const TUNING: [&str; 5] = ["predicate_order", "function_order", "relation_order", "lex", "skolem"];
const TUNING_LISTS: [&str; 8] =
    ["hints", "weights", "kbo_weights", "actions", "interpretations", "given_selection", "keep", "delete"];
/// Flags that give symbols a meaning which they do not have here.
const UNSUPPORTED: [&str; 2] = ["production", "eval_rewrite"];
/// What `redeclare` calls each standard symbol.
const OPERATIONS: [(&str, &str); 13] = [
    ("true", "$T"),
    ("false", "$F"),
    ("negation", "-"),
    ("disjunction", "|"),
    ("conjunction", "&"),
    ("implication", "->"),
    ("backward_implication", "<-"),
    ("equivalence", "<->"),
    ("universal_quantification", "all"),
    ("existential_quantification", "exists"),
    ("equality", "="),
    ("negated_equality", "!="),
    ("attribute", "#"),
];
/// The operators that `set(arithmetic)` declares.
const ARITHMETIC: [(&str, u16, Fixity); 5] = [
    ("+", 490, Fixity::Right),
    ("--", 490, Fixity::Infix),
    ("*", 470, Fixity::Right),
    ("/", 460, Fixity::Infix),
    ("mod", 460, Fixity::Infix),
];
const FORM: &str = "Put formulas between `formulas(assumptions).` or `formulas(goals).` and `end_of_list.`, \
                    and end each with a period.";

/// Whether a text has a list or declares an operator, or has nothing but settings.
pub(super) fn is_in(text: &str) -> bool {
    let lines =
        text.lines().flat_map(|line| line.split('%').take(1)).filter(|line| !line.trim_start().starts_with('#'));
    let pieces = lines.flat_map(|line| line.split('.')).map(|piece| piece.trim_start_matches('\u{feff}').trim());
    let pieces: Vec<&str> = pieces.filter(|piece| !piece.is_empty()).collect();
    let is = |command: &str, piece: &str| {
        piece.strip_prefix(command).is_some_and(|rest| rest.trim_start().starts_with('(') && rest.ends_with(')'))
    };
    let is_sure =
        |piece: &&str| *piece == "end_of_list" || is("formulas", piece) || (is("op", piece) && piece.contains("fix"));
    let is_setting = |piece: &&str| ["set", "clear", "assign"].iter().any(|command| is(command, piece));
    pieces.iter().any(is_sure) || (text.contains('_') && !pieces.is_empty() && pieces.iter().all(is_setting))
}

pub(super) fn read(text: &str, reading: &Reading) -> Result<Contents, InputError> {
    let earlier = reading.earlier.iter().map(|text| without_bare_returns(text) + "\n");
    let earlier: String = earlier.filter(|text| is_in(text)).collect();
    read_from(&format!("{earlier}{text}"), earlier.len(), reading).map_err(|mut error| {
        let (characters, lines) = (earlier.chars().count() as u32, earlier.matches('\n').count() as u32);
        if let Some(span) = &mut error.span {
            (span.start, span.end) = (span.start.saturating_sub(characters), span.end.saturating_sub(characters));
            span.line = span.line.saturating_sub(lines).max(1);
        }
        InputError { context: text.to_owned(), ..*error }
    })
}

/// Reads all of a text, for the formulas from byte `start` on.
fn read_from(text: &str, start: usize, reading: &Reading) -> Parsed<Contents> {
    let parser = Parser::new(text, reading.max_nesting);
    let (contents, entries, calculation) = Default::default();
    let mut file = File { parser, start, reading, contents, entries, calculation, has_prolog_variables: false };
    file.commands()?;
    if reading.source != Source::File {
        let purpose = if reading.source == Source::Premise { Use::Premise } else { Use::Conclusion };
        let tree = file.parser.last_statement()?;
        file.warn_of_new_signs(&tree);
        file.entries.push((purpose, tree));
    }
    file.contents.denies_each_goal = reading.for_model;
    file.contents.count = reading.count.or(file.contents.count);
    file.contents.smallest = reading.smallest.or(file.contents.smallest);
    file.contents.largest = reading.largest.or(file.contents.largest);
    let formulas = Translator::run(&mut file)?;
    Ok(file.contents.with(&formulas, text, reading.max_nesting)?)
}

/// The special list that one of this name was probably meant to be.
fn near_miss(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let is_misspelt = name.starts_with('g') && name.len() > 3 && name.chars().all(|letter| "goals".contains(letter));
    match name.trim_end_matches('s') {
        "hint" => Some("hints"),
        "conjecture" | "conclusion" => Some("goals"),
        _ => (is_misspelt || name.starts_with("goal")).then_some("goals"),
    }
}

/// What `+` and its kin are where Mace4 takes its domain for the integers from 0.
#[derive(Clone, Copy, Default, PartialEq)]
enum Calculation {
    #[default]
    Plain,
    Exact,
    /// Modulo the domain's size.
    Ring,
}

/// What the entries of a list are.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Premise,
    Goal,
    /// A goal that is in no file, and whose free variables are asked for.
    Conclusion,
    Distinct,
}

struct File<'a> {
    parser: Parser<'a>,
    /// What comes before this byte is of earlier files.
    start: usize,
    reading: &'a Reading,
    calculation: Calculation,
    /// Its settings and warnings.
    contents: Contents,
    /// They get their meaning at the end, since a flag holds for the whole file.
    entries: Vec<(Use, Tree<'a>)>,
    /// Whether it is a capital that makes a name a variable.
    has_prolog_variables: bool,
}

impl<'a> File<'a> {
    fn error(&self, bytes: &Range<usize>, message: impl Into<String>, advice: &str) -> Box<InputError> {
        InputError::at(self.parser.text, bytes.clone(), message, advice).into()
    }

    fn warn(&mut self, warning: String) {
        if self.parser.at > self.start
            && self.contents.warnings.len() < MAX_WARNINGS
            && !self.contents.warnings.contains(&warning)
        {
            self.contents.warnings.push(warning);
        }
    }

    fn commands(&mut self) -> Parsed<()> {
        let program = if self.reading.for_model { "Mace4" } else { "Prover9" };
        let mut conditions = Vec::new();
        while !self.parser.next().is_empty() && (self.reading.source == Source::File || self.parser.at < self.start) {
            let command = self.parser.statement()?;
            match (command.name, &command.parts[..]) {
                ("if", [name]) if name.name.eq_ignore_ascii_case(program) => conditions.push(command.bytes),
                ("if", [_]) => {
                    let start = self.parser.at;
                    self.skip_to("end_if", &command)?;
                    if is_in(&self.parser.text[start..self.parser.at]) {
                        self.warn(format!("A list that is not for {program} was left out."));
                    }
                }
                ("end_if", []) if conditions.pop().is_some() => {}
                ("formulas" | "clauses" | "list" | "terms", [name]) => self.list(&command, name.name)?,
                ("set" | "clear", [flag]) => self.flag(flag, command.name == "set")?,
                ("assign", [name, value]) => self.assign(name.name, value),
                ("op", [level, fixity, symbols]) => self.operators(&command, level.name, fixity.name, symbols)?,
                ("op", [fixity, symbols]) => self.operators(&command, "", fixity.name, symbols)?,
                ("redeclare", [operation, symbol]) => match OPERATIONS.iter().find(|(name, _)| *name == operation.name)
                {
                    Some((_, standard)) => self.parser.redeclare(standard, symbol.name),
                    None => {
                        let advice = "Name one such as negation, conjunction or implication.";
                        return Err(self.error(&operation.bytes, "This operation is not known.", advice));
                    }
                },
                (name, _) if TUNING.contains(&name) => {}
                _ => return Err(self.error(&command.bytes, "This is outside every list.", FORM)),
            }
        }
        conditions.pop().map_or(Ok(()), |bytes| Err(self.error(&bytes, "This has no `end_if.`", FORM)))
    }

    /// Skips what `opening` covers, which may be in a notation that only the other program declares.
    fn skip_to(&mut self, end: &str, opening: &Tree) -> Parsed<()> {
        let (mut open, mut starts_statement) = (1, true);
        while open > 0 {
            match self.parser.next() {
                "" => return Err(self.error(&opening.bytes, format!("This has no `{end}.`"), FORM)),
                "if" if starts_statement && end == "end_if" => open += 1,
                token if token == end => open -= 1,
                _ => {}
            }
            starts_statement = self.parser.next() == ".";
            self.parser.advance();
        }
        self.parser.expect(".")
    }

    fn list(&mut self, opening: &Tree, name: &str) -> Parsed<()> {
        let has_formulas = matches!(opening.name, "formulas" | "clauses");
        let purpose = match name {
            "goals" => Use::Goal,
            "distinct" if !has_formulas => Use::Distinct,
            _ if name == "hints" || (!has_formulas && TUNING_LISTS.contains(&name)) => {
                return self.skip_to("end_of_list", opening);
            }
            _ => Use::Premise,
        };
        if let Some(meant) = near_miss(name).filter(|_| purpose == Use::Premise) {
            let (opening, name) = (opening.name, excerpt(name));
            self.warn(format!("{opening}({name}) was read as premises. For {meant}, write formulas({meant})."));
        }
        while !self.parser.take("end_of_list") {
            let entry = if self.parser.next().is_empty() { None } else { Some(self.parser.statement()?) };
            match entry {
                Some(entry) if entry.name != "formulas" => self.entries.push((purpose, entry)),
                _ => return Err(self.error(&opening.bytes, "This list has no `end_of_list.`", FORM)),
            }
        }
        self.parser.expect(".")
    }

    fn flag(&mut self, flag: &Tree, is_set: bool) -> Parsed<()> {
        match flag.name {
            "prolog_style_variables" => self.has_prolog_variables = is_set,
            "order_domain" if is_set => self.contents.has_integers = true,
            "integer_ring" if is_set => (self.contents.has_integers, self.calculation) = (true, Calculation::Ring),
            "arithmetic" if is_set => {
                (self.contents.has_integers, self.calculation) = (true, Calculation::Exact);
                for (symbol, level, fixity) in ARITHMETIC {
                    self.parser.declare(symbol, Some((level, fixity)));
                }
            }
            "iterate_primes" | "iterate_nonprimes" if is_set => self.warn_of_sizes(flag.name),
            name if is_set && UNSUPPORTED.contains(&name) => {
                let message = format!("set({name}) gives symbols a built-in meaning, which is not supported.");
                return Err(self.error(&flag.bytes, message, "Remove it, and say in formulas what the symbols mean."));
            }
            _ => {}
        }
        Ok(())
    }

    fn assign(&mut self, name: &str, value: &Tree) {
        let number = value.name.parse::<u64>().ok().filter(|&number| number > 0);
        match name {
            "domain_size" if number.is_some() => (self.contents.smallest, self.contents.largest) = (number, number),
            "start_size" => self.contents.smallest = number,
            "end_size" | "iterate_up_to" => self.contents.largest = number,
            "max_models" => self.contents.count = number.or(Some(u64::MAX)),
            "iterate" | "increment" if !matches!(value.name, "all" | "1") => self.warn_of_sizes(name),
            _ => {}
        }
    }

    /// Beside files that say nothing of `<`, whoever writes it probably means numbers.
    fn warn_of_new_signs(&mut self, formula: &Tree) {
        let is_new = |sign: &&str| formula.has(sign) && !self.entries.iter().any(|(_, entry)| entry.has(sign));
        let sign = ["+", "*", "/", "<", "<=", ">", ">="].into_iter().find(is_new);
        if let Some(sign) = sign.filter(|_| !self.contents.has_integers) {
            self.warn(format!(
                "Beside a Prover9 file, {sign} is a plain symbol with no arithmetic, and no file uses it."
            ));
        }
    }

    fn warn_of_sizes(&mut self, setting: &str) {
        if self.reading.for_model {
            self.warn(format!("The setting {} was left out: a model of any size may be found.", excerpt(setting)));
        }
    }

    fn operators(&mut self, command: &Tree, level: &str, fixity: &str, symbols: &Tree<'a>) -> Parsed<()> {
        let advice = "Write op(LEVEL, KIND, SYMBOL) with a level from 1 to 998, and infix, infix_left, infix_right, \
                      prefix or postfix.";
        let level = level.parse().ok().filter(|level| (1..=998).contains(level));
        let form = match (fixity, level) {
            ("ordinary" | "clear", _) => None,
            ("infix", Some(level)) => Some((level, Fixity::Infix)),
            ("infix_left", Some(level)) => Some((level, Fixity::Left)),
            ("infix_right", Some(level)) => Some((level, Fixity::Right)),
            ("prefix" | "prefix_paren", Some(level)) => Some((level, Fixity::Prefix)),
            ("postfix" | "postfix_paren", Some(level)) => Some((level, Fixity::Postfix)),
            _ => return Err(self.error(&command.bytes, "This is no declaration of an operator.", advice)),
        };
        for symbol in if symbols.kind == Kind::List { &symbols.parts[..] } else { std::slice::from_ref(symbols) } {
            if matches!(symbol.name, "" | "." | "," | "(" | ")" | "[" | "]") {
                return Err(self.error(&symbol.bytes, "This cannot be an operator.", advice));
            }
            self.parser.declare(symbol.name, form);
        }
        Ok(())
    }
}
