//! Prover9's input files: their lists, and the variables of the formulas in them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::error::excerpt;
use super::{InputError, Statement, parse};

/// These tune Prover9's search and, but for [`PROLOG_STYLE`], do not change what follows.
const SETTINGS: [&str; 6] = ["set", "clear", "assign", "predicate_order", "function_order", "lex"];
const PROLOG_STYLE: &str = "prolog_style_variables";
const MAX_NAMED: usize = 5;
const FORM: &str = "Put formulas between `formulas(assumptions).` or `formulas(goals).` and `end_of_list.`, \
                    and end each with a period.";

/// A place, what is wrong there, and what to do.
type Misplaced = (Range<usize>, &'static str, &'static str);

#[derive(Default)]
pub(super) struct Lists {
    /// Where each formula is, and whether it is a goal.
    pub formulas: Vec<(Range<usize>, bool)>,
    /// Whether it is a capital that makes a name a variable.
    prolog_style: bool,
    skipped_a_list: bool,
    /// Constants here, which Prover9 would take for variables.
    doubtful: BTreeSet<String>,
}

impl Lists {
    pub fn premises(places: Vec<Range<usize>>) -> Self {
        Self { formulas: places.into_iter().map(|bytes| (bytes, false)).collect(), ..Self::default() }
    }

    /// From the stretches between the periods of a text without comments.
    pub fn of(bare: &str, pieces: Vec<Range<usize>>) -> Result<Self, Misplaced> {
        let mut lists = Self::default();
        let mut open: Option<(Range<usize>, &str)> = None;
        // Each `if(Program).` that is open, and whether that program is Prover9.
        let mut conditions: Vec<(Range<usize>, bool)> = Vec::new();
        for bytes in pieces {
            let piece = &bare[bytes.clone()];
            match (&open, list_name(piece)) {
                (None, None) if piece == "end_if" && !conditions.is_empty() => drop(conditions.pop()),
                (None, None) if argument_of("if", piece).is_some() => {
                    conditions
                        .push((bytes, argument_of("if", piece).is_some_and(|it| it.eq_ignore_ascii_case("prover9"))));
                }
                (None, name) if conditions.iter().any(|(_, holds)| !holds) => lists.skipped_a_list |= name.is_some(),
                (None, Some(name @ ("assumptions" | "sos" | "usable" | "goals" | "hints"))) => {
                    open = Some((bytes, name))
                }
                (None, Some(_)) => return Err((bytes, "This kind of list is not known.", FORM)),
                (None, None) if argument_of("set", piece) == Some(PROLOG_STYLE) => lists.prolog_style = true,
                (None, None) if argument_of("clear", piece) == Some(PROLOG_STYLE) => lists.prolog_style = false,
                (None, None) if SETTINGS.iter().any(|setting| argument_of(setting, piece).is_some()) => {}
                (None, None) => return Err((bytes, "This is outside every list.", FORM)),
                (Some(_), Some(_)) => break,
                (Some(_), None) if piece == "end_of_list" => open = None,
                (Some(_), None) if piece.ends_with("end_of_list") => {
                    return Err((bytes, "The last formula of this list has no period.", FORM));
                }
                (Some((_, "hints")), None) => {}
                (Some((_, name)), None) => lists.formulas.push((bytes, *name == "goals")),
            }
        }
        match (open, conditions.pop()) {
            (Some((bytes, _)), _) => Err((bytes, "This list has no `end_of_list.`", FORM)),
            (_, Some((bytes, _))) => Err((bytes, "This condition has no `end_if.`", "Add it after what it covers.")),
            (None, None) => Ok(lists),
        }
    }

    /// The formula with a quantifier for each variable that would not be universal here, as it is in Prover9.
    pub fn meaning(&mut self, statement: &Statement, is_goal: bool, max_nesting: usize) -> Result<String, InputError> {
        let constants = || statement.bare_constants().map(|(name, _)| name);
        if !self.prolog_style {
            let doubtful = constants().filter(|name| name.starts_with(|first| matches!(first, 'u'..='z')));
            self.doubtful.extend(doubtful.map(excerpt));
            let free = if is_goal { statement.formula.free_variables() } else { Vec::new() };
            return Ok(for_all(free, statement.text));
        }
        let is_variable = |name: &&str| name.starts_with(|first: char| first.is_ascii_uppercase() || first == '_');
        let closed = for_all(constants().filter(is_variable).collect::<BTreeSet<_>>(), statement.text);
        let mut formula = parse(&closed, max_nesting)?.formula;
        formula.fix_variables(&|_| true);
        Ok(formula.to_string())
    }

    pub fn warnings(&self) -> Vec<String> {
        let named: Vec<&str> = self.doubtful.iter().take(MAX_NAMED).map(String::as_str).collect();
        let doubt = (!named.is_empty()).then(|| {
            format!(
                "Names such as {} are constants here, and variables to Prover9. Quantify or quote them.",
                named.join(", ")
            )
        });
        let skipped = self.skipped_a_list.then(|| "A list that is not for Prover9 was left out.".to_owned());
        doubt.into_iter().chain(skipped).collect()
    }
}

fn for_all<'a>(variables: impl IntoIterator<Item = &'a str>, formula: &str) -> String {
    let quantifiers: String = variables.into_iter().map(|name| format!("all {name} ")).collect();
    if quantifiers.is_empty() { formula.to_owned() } else { format!("{quantifiers}({formula})") }
}

pub(super) fn list_name(piece: &str) -> Option<&str> {
    argument_of("formulas", piece)
}

fn argument_of<'a>(command: &str, piece: &'a str) -> Option<&'a str> {
    let rest = piece.trim_start().strip_prefix(command)?.trim();
    Some(rest.strip_prefix('(')?.strip_suffix(')')?.trim())
}
