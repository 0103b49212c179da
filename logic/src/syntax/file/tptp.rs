//! TPTP's `fof` and `cnf`, with `include`.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Contents, Reading, Translated, all_different, quantified, variable, without_bare_returns};
use crate::syntax::lexer::{quoted_length, word};
use crate::syntax::{Formula, InputError, Parsed, Quantifier, Term, excerpt, use_bound};

const LANGUAGES: [&str; 5] = ["fof", "cnf", "tff", "thf", "tcf"];
const PREMISES: [&str; 9] =
    ["axiom", "hypothesis", "definition", "assumption", "lemma", "theorem", "corollary", "negated_conjecture", "plain"];
const GOALS: [&str; 2] = ["conjecture", "question"];
/// Longer spellings come before their prefixes.
const SIGNS: [&str; 7] = ["<=>", "<~>", "=>", "<=", "~|", "~&", "!="];
/// Counted with repeats, so that files which each include the next twice cannot multiply without end.
const MAX_INCLUDES: usize = 256;
const FORM: &str = "Write each formula as fof(name, axiom, ! [X] : (p(X) => q(X))). or cnf(name, axiom, ~p(X) | q(X)).";

/// Whether a text starts as a TPTP file does, and as no formula of ours is likely to.
pub(super) fn is_in(text: &str) -> bool {
    let mut parser = Parser::new(text, 0);
    let [language, open, first, comma, role, after] = [(); 6].map(|()| parser.advance());
    let is_annotated =
        LANGUAGES.contains(&language) && comma == "," && role.starts_with(char::is_lowercase) && after == ",";
    open == "(" && (is_annotated || (language == "include" && first.starts_with('\'')))
}

pub(super) fn read(text: &str, reading: &Reading) -> Result<Contents, InputError> {
    let mut files = Files { reading, open: Vec::new(), includes: 0, missing: Vec::new(), objects: BTreeSet::new() };
    let mut formulas: Vec<Translated> =
        files.read(text).map_err(|error| *error)?.into_iter().map(|(_, one)| one).collect();
    let objects: Vec<Term> = files.objects.into_iter().map(Term::constant).collect();
    let differences = all_different(&objects, text, &(0..0))?;
    formulas.extend(differences.into_iter().map(|formula| Translated { formula, is_goal: false, bytes: 0..0 }));
    if !files.missing.is_empty() {
        return Ok(Contents { missing: files.missing, ..Contents::default() });
    }
    Contents::default().with(&formulas, text, reading.max_nesting)
}

struct Files<'a> {
    reading: &'a Reading,
    /// The names of the files that are being included.
    open: Vec<String>,
    includes: usize,
    missing: Vec<String>,
    /// Numbers and names in double quotes, which TPTP makes all different.
    objects: BTreeSet<String>,
}

impl Files<'_> {
    /// Each formula with its name.
    fn read(&mut self, text: &str) -> Parsed<Vec<(String, Translated)>> {
        let (mut parser, mut formulas) = (Parser::new(text, self.reading.max_nesting), Vec::new());
        while !parser.next().is_empty() {
            let bytes = parser.token.clone();
            match parser.advance() {
                "fof" | "cnf" => formulas.push(parser.annotated(bytes)?),
                "include" => {
                    let (name, selection) = parser.include()?;
                    let advice = "Mend the included file, or the line that includes it.";
                    let included = self.include(name, selection);
                    let included = included.map_err(|message| InputError::at(text, bytes.clone(), message, advice))?;
                    formulas.extend(
                        included.into_iter().map(|(name, one)| (name, Translated { bytes: bytes.clone(), ..one })),
                    );
                }
                other if LANGUAGES.contains(&other) => {
                    let message = format!("Of TPTP, fof and cnf are read, but not {other}.");
                    return Err(InputError::at(text, bytes, message, FORM).into());
                }
                _ => return Err(InputError::at(text, bytes, "Expected fof, cnf or include.", FORM).into()),
            }
        }
        self.objects.append(&mut parser.objects);
        Ok(formulas)
    }

    fn include(
        &mut self,
        name: String,
        selection: Option<BTreeSet<String>>,
    ) -> Result<Vec<(String, Translated)>, String> {
        self.includes += 1;
        if self.open.contains(&name) {
            return Err(format!("{} includes itself.", excerpt(&name)));
        } else if self.includes > MAX_INCLUDES {
            return Err(format!("More than {MAX_INCLUDES} files are included, which is the limit."));
        }
        let Some(text) = self.reading.included.get(&name) else {
            self.missing.extend((!self.missing.contains(&name)).then_some(name));
            return Ok(Vec::new());
        };
        self.open.push(name.clone());
        let mut formulas = self.read(&without_bare_returns(text)).map_err(|error| {
            format!("In {}, line {}: {}", excerpt(&name), error.span.map_or(1, |span| span.line), error.message)
        })?;
        self.open.pop();
        if let Some(mut wanted) = selection {
            formulas.retain(|(name, _)| wanted.contains(name));
            formulas.iter().for_each(|(name, _)| _ = wanted.remove(name));
            if let Some(absent) = wanted.first().filter(|_| self.missing.is_empty()) {
                return Err(format!("{} has no formula named {}.", excerpt(&name), excerpt(absent)));
            }
        }
        Ok(formulas)
    }
}

struct Parser<'a> {
    text: &'a str,
    /// The next token, which is empty at the end.
    token: Range<usize>,
    max_nesting: usize,
    depth: usize,
    /// The variables in scope, and whether each was used.
    bound: Vec<(&'a str, bool)>,
    objects: BTreeSet<String>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, max_nesting: usize) -> Self {
        let mut parser = Self { text, token: 0..0, max_nesting, depth: 0, bound: Vec::new(), objects: BTreeSet::new() };
        parser.advance();
        parser
    }

    fn next(&self) -> &'a str {
        &self.text[self.token.clone()]
    }

    fn advance(&mut self) -> &'a str {
        let (taken, mut rest) = (self.next(), &self.text[self.token.end..]);
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            // Provers start the lines of their own remarks with `#`.
            if rest.starts_with(['%', '#']) {
                rest = rest.split_once('\n').map_or("", |(_, after)| after);
            } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|inside| inside.split_once("*/")) {
                rest = after;
            } else {
                break;
            }
        }
        let start = self.text.len() - rest.len();
        self.token = start..start + token_length(rest);
        taken
    }

    fn take(&mut self, token: &str) -> bool {
        self.next() == token && !self.advance().is_empty()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> Box<InputError> {
        let found = if self.next().is_empty() { "the end".into() } else { format!("`{}`", excerpt(self.next())) };
        InputError::at(self.text, self.token.clone(), format!("Expected {wanted}, but found {found}."), FORM).into()
    }

    fn below<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= self.max_nesting {
            return Err(InputError::too_deep(self.text, self.token.clone(), self.max_nesting).into());
        }
        self.depth += 1;
        let value = inside(self);
        self.depth -= 1;
        value
    }

    /// Items between commas, up to and with `close`.
    fn list<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        self.expect(close).map(|()| items)
    }

    fn name(&mut self) -> Parsed<String> {
        match self.next().strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
            Some(inside) => {
                self.advance();
                Ok(inside.replace("\\'", "'").replace("\\\\", "\\"))
            }
            None if !word(self.next()).is_empty() => Ok(self.advance().to_owned()),
            None => Err(self.unexpected("a name")),
        }
    }

    /// A file's name, and the names of the formulas to take if not all.
    fn include(&mut self) -> Parsed<(String, Option<BTreeSet<String>>)> {
        self.expect("(")?;
        let (name, mut selection) = (self.name()?, None);
        if self.take(",") {
            self.expect("[")?;
            selection = if self.take("]") { None } else { Some(BTreeSet::from_iter(self.list("]", Self::name)?)) };
        }
        self.expect(")")?;
        self.expect(".").map(|()| (name, selection))
    }

    fn annotated(&mut self, bytes: Range<usize>) -> Parsed<(String, Translated)> {
        self.expect("(")?;
        let name = self.name()?;
        self.expect(",")?;
        let is_goal = GOALS.contains(&self.next());
        if !is_goal && !PREMISES.contains(&self.next()) {
            return Err(self.unexpected("a role such as axiom or conjecture"));
        }
        self.advance();
        self.expect(",")?;
        let formula = self.formula()?;
        if formula.free_variables().len() > self.max_nesting {
            return Err(InputError::too_deep(self.text, bytes, self.max_nesting).into());
        }
        if self.take(",") {
            self.skip_annotations();
        }
        self.expect(")")?;
        self.expect(".").map(|()| (name, Translated { formula: formula.closed(Formula::All), is_goal, bytes }))
    }

    fn skip_annotations(&mut self) {
        let mut open = 0_usize;
        while !self.next().is_empty() && (open > 0 || self.next() != ")") {
            match self.advance() {
                "(" => open += 1,
                ")" => open -= 1,
                _ => {}
            }
        }
    }

    /// TPTP gives its connectives no precedence, so parentheses must separate different ones.
    fn formula(&mut self) -> Parsed<Formula> {
        let (left, sign) = (self.unit()?, self.next());
        if sign == "&" || sign == "|" {
            let mut parts = vec![left];
            while self.take(sign) {
                parts.push(self.unit()?);
            }
            return Ok(if sign == "&" { Formula::And(parts) } else { Formula::Or(parts) });
        }
        let join: fn(Formula, Formula) -> Formula = match sign {
            "<=>" => |left, right| Formula::Iff(left.into(), right.into()),
            "<~>" => |left, right| Formula::Xor(left.into(), right.into()),
            "=>" => |left, right| Formula::Implies(left.into(), right.into()),
            "<=" => |left, right| Formula::Implies(right.into(), left.into()),
            "~|" => |left, right| Formula::Or(vec![left, right]).negated(),
            "~&" => |left, right| Formula::And(vec![left, right]).negated(),
            _ => return Ok(left),
        };
        self.advance();
        Ok(join(left, self.unit()?))
    }

    fn unit(&mut self) -> Parsed<Formula> {
        if self.take("(") {
            let inside = self.below(Self::formula)?;
            self.expect(")").map(|()| inside)
        } else if self.take("~") {
            Ok(self.below(Self::unit)?.negated())
        } else if matches!(self.next(), "!" | "?") {
            let quantifier = if self.advance() == "!" { Formula::All } else { Formula::Exists };
            self.expect("[")?;
            self.bind(quantifier)
        } else if matches!(self.next(), "$true" | "$false") {
            Ok(Formula::Truth(self.advance() == "$true"))
        } else {
            self.atom()
        }
    }

    fn bind(&mut self, quantifier: Quantifier) -> Parsed<Formula> {
        if !self.next().starts_with(char::is_uppercase) {
            return Err(self.unexpected("a variable"));
        }
        let name = self.advance();
        self.bound.push((name, false));
        let body = self.below(|parser| {
            if parser.take(",") {
                return parser.bind(quantifier);
            }
            parser.expect("]")?;
            parser.expect(":")?;
            parser.unit()
        })?;
        Ok(quantified(quantifier, variable(name), body, matches!(self.bound.pop(), Some((_, true)))))
    }

    #[inline(never)]
    fn atom(&mut self) -> Parsed<Formula> {
        let bytes = self.token.clone();
        if self.take("$distinct") {
            self.expect("(")?;
            return Ok(Formula::all_of(all_different(&self.list(")", Self::term)?, self.text, &bytes)?));
        }
        match self.term()? {
            left if self.take("=") => Ok(Formula::Equal(left, self.term()?)),
            left if self.take("!=") => Ok(Formula::Equal(left, self.term()?).negated()),
            Term::Apply(name, arguments) => Ok(Formula::Atom(name, arguments)),
            _ => Err(self.unexpected("`=` or `!=` after a variable")),
        }
    }

    fn term(&mut self) -> Parsed<Term> {
        let token = self.next();
        if token.starts_with(char::is_uppercase) {
            use_bound(&mut self.bound, token);
            return Ok(Term::Variable(variable(self.advance())));
        }
        let number = token.strip_prefix('+').unwrap_or(token);
        let digits = number.strip_prefix('-').unwrap_or(number);
        let is_number = digits.starts_with(|c: char| c.is_ascii_digit());
        if is_number || (token.len() > 1 && token.starts_with('"')) {
            // `0.5` and `1/2` are spelled differently, and so only integers are known to differ.
            if !is_number
                || (digits.bytes().all(|byte| byte.is_ascii_digit()) && (number == "0" || !digits.starts_with('0')))
            {
                self.objects.insert(number.to_owned());
            }
            self.advance();
            return Ok(Term::constant(number));
        }
        let name = self.name()?;
        // `'1'` is not the number, nor `'"a"'` the object, so such a name keeps its quotes.
        let is_lookalike = name.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '"' | '\''));
        let name = if is_lookalike { token.to_owned() } else { name };
        Ok(Term::Apply(
            name,
            if self.take("(") { self.below(|parser| parser.list(")", Self::term))? } else { Vec::new() },
        ))
    }
}

fn token_length(rest: &str) -> usize {
    let Some(first) = rest.chars().next() else { return 0 };
    let is_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let unsigned = rest.strip_prefix(['+', '-']).unwrap_or(rest);
    if is_digit(unsigned) {
        let length = rest.len() - unsigned.len() + word(unsigned).len();
        let fraction = rest[length..].strip_prefix(['.', '/']).filter(|after| is_digit(after));
        return length + fraction.map_or(0, |after| 1 + word(after).len());
    }
    match first {
        '\'' | '"' => quoted_length(rest).unwrap_or(1),
        '$' => 1 + word(&rest[1..]).len(),
        _ => SIGNS
            .iter()
            .find(|sign| rest.starts_with(**sign))
            .map_or(word(rest).len().max(first.len_utf8()), |sign| sign.len()),
    }
}
