//! The E prover as a child process. It sees only numbered symbols, since it gives some names a meaning.

use std::fmt::Write as _;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::clause::{Cell, InputClause, Literal, Origin, Symbols, arguments};
use crate::process::{KillOnDrop, spawn_reader};
use crate::proof::{Proof, ProofWriter, Rule};
use crate::syntax::{self, Formula, Problem, variable_name};

/// Deeper than any proof line that a person could read, and shallow enough for the stack.
const MAX_NESTING: usize = 10_000;
/// With less, E does not start.
const MIN_MEBIBYTES: usize = 128;

pub(crate) enum Stop {
    Refuted(Proof),
    Saturated,
    GaveUp,
}

/// A running E. Dropping it kills the process.
pub(crate) struct Eprover<'a> {
    problem: &'a Problem,
    symbols: &'a Symbols,
    clauses: Vec<&'a InputClause>,
    _process: KillOnDrop,
    output: Receiver<String>,
}

impl<'a> Eprover<'a> {
    pub fn start(
        mut command: Command,
        problem: &'a Problem,
        symbols: &'a Symbols,
        clauses: Vec<&'a InputClause>,
        time: Duration,
        max_bytes: usize,
    ) -> std::io::Result<Self> {
        command.args(["--auto", "--silent", "--proof-object", "--tstp-format"]);
        command.args([
            format!("--cpu-limit={}", time.as_secs() + 1),
            format!("--memory-limit={}", (max_bytes >> 20).max(MIN_MEBIBYTES)),
        ]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (pipes, input) = (child.stdin.take().zip(child.stdout.take()), tptp(&clauses));
        let (sender, output) = mpsc::channel();
        let running = Self { problem, symbols, clauses, _process: KillOnDrop(child), output };
        // E reads all of its input before it writes more than a pipe holds, so one thread can do both.
        spawn_reader(move || {
            let (mut stdin, mut stdout) = pipes?;
            stdin.write_all(input.as_bytes()).ok()?;
            drop(stdin);
            let mut text = String::new();
            stdout.read_to_string(&mut text).ok()?;
            sender.send(text).ok()
        })?;
        Ok(running)
    }

    /// How E ended, if it does within `wait`.
    pub fn poll(&mut self, wait: Duration) -> Option<Stop> {
        let output = match self.output.recv_timeout(wait) {
            Ok(output) => output,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => return Some(Stop::GaveUp),
        };
        let status = output.lines().find_map(|line| line.split_once("SZS status ")?.1.split_whitespace().next());
        Some(match status {
            Some("Unsatisfiable" | "Theorem" | "ContradictoryAxioms") => {
                self.proof(&output).map_or(Stop::GaveUp, Stop::Refuted)
            }
            Some("Satisfiable" | "CounterSatisfiable") => Stop::Saturated,
            _ => Stop::GaveUp,
        })
    }

    /// Reads lines of the form `cnf(name, role, formula, source).`
    fn proof(&self, output: &str) -> Option<Proof> {
        let mut writer = ProofWriter::new(self.problem);
        let mut lines: FxHashMap<&str, usize> = FxHashMap::default();
        for line in output.lines() {
            let Some(fields) = line.strip_prefix("cnf(").or_else(|| line.strip_prefix("fof(")) else { continue };
            let [name, _, formula, source, ..] = split_fields(fields.strip_suffix(").")?)[..] else { return None };
            let words: Vec<&str> = source.split(|c| !is_word_character(c)).filter(|word| !word.is_empty()).collect();
            let number = match words[..] {
                ["file", .., input] => {
                    let clause = self.clauses.get(input.strip_prefix("input")?.parse::<usize>().ok()?)?;
                    writer.input(self.symbols.formula(&clause.literals), clause.origin)
                }
                [copied] => *lines.get(copied)?,
                _ => {
                    let (mut rules, mut parents) = (Vec::new(), Vec::new());
                    let inferences =
                        words.windows(2).rev().filter(|pair| matches!(pair[0], "inference" | "introduced"));
                    inferences.for_each(|pair| push_new(&mut rules, rule_name(pair[1])));
                    words.iter().filter_map(|word| lines.get(word)).for_each(|&parent| push_new(&mut parents, parent));
                    writer.step(self.formula(formula)?, Rule::External(rules.join(", ")), parents)
                }
            };
            lines.insert(name, number);
        }
        (writer.proof.lines.last()?.formula == Formula::Truth(false)).then_some(writer.proof)
    }

    /// Respells a TPTP formula in our notation and the user's names, and parses that.
    fn formula(&self, tptp: &str) -> Option<Formula> {
        let mut text = String::new();
        let mut variables: Vec<&str> = Vec::new();
        let mut quantifier = None;
        let mut rest = tptp;
        while let Some(first) = rest.chars().next() {
            let sign = ["<=>", "<~>", "=>", "![", "?[", "]:"].into_iter().find(|sign| rest.starts_with(sign));
            let word = rest.find(|c| !is_word_character(c)).unwrap_or(rest.len());
            let token;
            (token, rest) = rest.split_at(sign.map_or(word.max(first.len_utf8()), str::len));
            match token {
                "<=>" => text.push_str("<->"),
                "<~>" => text.push('⊕'),
                "=>" => text.push_str("->"),
                "$true" => text.push_str("$T"),
                "$false" => text.push_str("$F"),
                "![" => quantifier = Some("all"),
                "?[" => quantifier = Some("exists"),
                "]:" => quantifier = None,
                "," if quantifier.is_some() => {}
                _ if first.is_ascii_uppercase() => {
                    push_new(&mut variables, token);
                    let name = variable_name(variables.iter().position(|seen| *seen == token)?);
                    write!(text, " {} {name} ", quantifier.unwrap_or_default()).ok()?;
                }
                _ if first.is_ascii_lowercase() => {
                    let known =
                        token.strip_prefix('s').and_then(|number| self.symbols.all.get(number.parse::<usize>().ok()?));
                    let name = known.map_or_else(|| self.symbols.unused_name(token), |symbol| symbol.name.clone());
                    write!(text, "{}", syntax::Term::constant(name)).ok()?;
                }
                _ => text.push_str(token),
            }
        }
        Some(syntax::parse(&text, MAX_NESTING).ok()?.formula)
    }
}

fn push_new<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$')
}

fn split_fields(fields: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        c == ',' && depth == 0
    };
    fields.split(is_separator).map(str::trim).collect()
}

fn rule_name(abbreviation: &str) -> &str {
    match abbreviation {
        "pm" | "spm" => "superposition",
        "rw" => "rewriting",
        "sr" | "csr" => "resolution",
        "er" => "equality resolution",
        "ef" => "equality factoring",
        "cn" | "ar" => "normalizing",
        other => other,
    }
}

fn tptp(clauses: &[&InputClause]) -> String {
    let line = |(clause, number): (&&InputClause, usize)| {
        let role = if matches!(clause.origin, Origin::Premise(_)) { "axiom" } else { "negated_conjecture" };
        let literals: Vec<String> = clause.literals.iter().map(tptp_literal).collect();
        let body = if literals.is_empty() { "$false".to_owned() } else { literals.join("|") };
        format!("cnf(input{number},{role},{body}).\n")
    };
    clauses.iter().zip(0..).map(line).collect()
}

fn tptp_literal(literal: &Literal) -> String {
    match literal.sides() {
        Some((left, right)) => {
            format!("{}{}{}", tptp_term(left), if literal.positive { "=" } else { "!=" }, tptp_term(right))
        }
        None => format!("{}{}", if literal.positive { "" } else { "~" }, tptp_term(&literal.atom)),
    }
}

fn tptp_term(term: &[Cell]) -> String {
    let head = term[0].head;
    match term[0].as_variable() {
        Some(number) => format!("X{number}"),
        None if term.len() == 1 => format!("s{head}"),
        None => format!("s{head}({})", arguments(term).map(tptp_term).collect::<Vec<_>>().join(",")),
    }
}
