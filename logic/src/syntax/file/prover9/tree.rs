//! Prover9's text as trees. Formulas, terms and commands are all written with one table of operators.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::syntax::lexer::{is_name_character, quoted_length};
use crate::syntax::{InputError, Parsed, excerpt};

/// Runs of these are symbols.
const SPECIAL: &str = "+-*/\\^<>=`~?@&|!#';";
/// Our own signs, which mean the same in these files.
const ALIASES: [(&str, &str); 11] = [
    ("¬", "-"),
    ("∧", "&"),
    ("∨", "|"),
    ("→", "->"),
    ("⟶", "->"),
    ("↔", "<->"),
    ("⟷", "<->"),
    ("≠", "!="),
    ("∀", "all"),
    ("∃", "exists"),
    ("⊕", "⊕"),
];
const STANDARD: [(u16, Fixity, &[&str]); 10] = [
    (810, Fixity::Right, &["#"]),
    (801, Fixity::Right, &["<->"]),
    (800, Fixity::Right, &["->", "<-"]),
    (795, Fixity::Right, &["⊕"]),
    (790, Fixity::Right, &["|", "||"]),
    (780, Fixity::Right, &["&", "&&"]),
    (700, Fixity::Infix, &["=", "!=", "==", "!==", "<", "<=", ">", ">=", "@<", "@<=", "@>", "@>="]),
    (500, Fixity::Infix, &["+", "*", "@", "/", "\\", "^", "v"]),
    (350, Fixity::Prefix, &["-"]),
    (300, Fixity::Postfix, &["'"]),
];
const QUANTIFIER_LEVEL: u16 = 750;
const LOOSEST: u16 = 998;
const GROUP: &str = "Put parentheses around each operation, declare any new operator with op(500, infix, \"**\"), \
                     and end each formula with a period.";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fixity {
    Infix,
    Left,
    Right,
    Prefix,
    Postfix,
}

pub(super) struct Tree<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub parts: Vec<Tree<'a>>,
    pub bytes: Range<usize>,
    height: usize,
}

impl Tree<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.name == name || self.parts.iter().any(|part| part.has(name))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// With its arguments. A chain of `&` or of `|` is one tree.
    Symbol,
    /// As a symbol, but never a variable or a connective.
    Quoted,
    /// `name` is the variable.
    All,
    Exists,
    List,
    /// A list whose last part is its tail.
    OpenList,
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    /// Where the next token starts.
    pub at: usize,
    /// A higher level binds less tightly.
    prefix: FxHashMap<&'a str, u16>,
    after: FxHashMap<&'a str, (u16, Fixity)>,
    /// For each symbol that `redeclare` has named or replaced, the standard one that it stands for.
    meanings: FxHashMap<&'a str, &'a str>,
    max_nesting: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, max_nesting: usize) -> Self {
        let (prefix, after, meanings) = Default::default();
        let mut parser = Self { text, at: 0, prefix, after, meanings, max_nesting, depth: 0 };
        for (level, fixity, symbols) in STANDARD {
            symbols.iter().for_each(|symbol| parser.declare(symbol, Some((level, fixity))));
        }
        parser.prefix.insert("~", QUANTIFIER_LEVEL);
        parser.meanings.extend([("~", "-"), ("forall", "all")]);
        parser.skip(0);
        parser
    }

    /// With nothing, the symbol is no operator any more.
    pub fn declare(&mut self, symbol: &'a str, form: Option<(u16, Fixity)>) {
        if symbol == "~" && self.meaning("-") == "-" {
            self.meanings.remove(symbol);
        }
        match form {
            Some((level, Fixity::Prefix)) => _ = self.prefix.insert(symbol, level),
            Some(form) => _ = self.after.insert(symbol, form),
            None => _ = (self.prefix.remove(symbol), self.after.remove(symbol)),
        }
    }

    /// Lets `symbol` take the place of a standard one, which becomes a plain symbol.
    pub fn redeclare(&mut self, standard: &'a str, symbol: &'a str) {
        self.meanings.extend([(standard, ""), (symbol, standard)]);
        self.prefix.extend(self.prefix.get(standard).map(|&level| (symbol, level)));
        self.after.extend(self.after.get(standard).map(|&form| (symbol, form)));
    }

    pub fn meaning(&self, symbol: &'a str) -> &'a str {
        self.meanings.get(symbol).copied().unwrap_or(symbol)
    }

    /// Moves past this many bytes, and any spaces and comments.
    fn skip(&mut self, bytes: usize) {
        let mut rest = &self.text[self.at + bytes..];
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let attribute =
                rest.strip_prefix('#').map(|after| after.trim_start().split_at(word(after.trim_start()).len()));
            let is_remark = attribute
                .is_some_and(|(name, after)| name.is_empty() || !after.trim_start_matches(' ').starts_with('('));
            rest = match rest.strip_prefix("%BEGIN") {
                Some(block) => block.split_once("END%").map_or("", |(_, after)| after),
                None if rest.starts_with('%') || is_remark => rest.split_once('\n').map_or("", |(_, after)| after),
                None => break,
            };
        }
        self.at = self.text.len() - rest.len();
    }

    /// The next token and its length in the text. It is empty at the end.
    fn token(&self) -> (&'a str, usize) {
        let rest = &self.text[self.at..];
        let Some(first) = rest.chars().next() else { return ("", 0) };
        if let Some((sign, alias)) = ALIASES.iter().find(|(sign, _)| !first.is_ascii() && rest.starts_with(sign)) {
            return (alias, sign.len());
        }
        let length = match first {
            '"' => rest[1..].find('"').map_or(1, |inside| inside + 2),
            _ if SPECIAL.contains(first) => self.symbol_length(rest),
            _ => word(rest).len().max(first.len_utf8()),
        };
        (&rest[..length], length)
    }

    /// A run such as `&-` or `''` is several symbols if it is no operator but ends in prefix or postfix ones.
    fn symbol_length(&self, rest: &str) -> usize {
        const LONGEST: usize = 32;
        let run = &rest[..rest.bytes().take(LONGEST).take_while(|&byte| SPECIAL.as_bytes().contains(&byte)).count()];
        let is_operator = |symbol: &str| self.prefix.contains_key(symbol) || self.after.contains_key(symbol);
        let splits_at = |&length: &usize| {
            let (first, others) = run.split_at(length);
            is_operator(first)
                && (others.is_empty()
                    || matches!(self.after.get(first), Some((_, Fixity::Postfix)))
                    || (0..others.len()).all(|at| self.prefix.contains_key(&others[at..=at])))
        };
        (1..=run.len()).rfind(splits_at).unwrap_or(run.len())
    }

    pub fn next(&self) -> &'a str {
        self.token().0
    }

    pub fn advance(&mut self) -> Range<usize> {
        let (start, length) = (self.at, self.token().1);
        self.skip(length);
        start..start + length
    }

    pub fn take(&mut self, token: &str) -> bool {
        self.next() == token && !self.advance().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> Box<InputError> {
        let (token, length) = self.token();
        let message = match token {
            "end_of_list" => "The last formula of this list has no period.".to_owned(),
            "" => format!("Expected {wanted}, but found the end."),
            _ => format!("Expected {wanted}, but found `{}`.", excerpt(token)),
        };
        InputError::at(self.text, self.at..self.at + length, message, GROUP).into()
    }

    /// A tree and its period.
    pub fn statement(&mut self) -> Parsed<Tree<'a>> {
        let tree = self.tree(LOOSEST)?;
        self.expect(".").map(|()| tree)
    }

    /// A tree that is all the rest of the text, and so needs no period.
    pub fn last_statement(&mut self) -> Parsed<Tree<'a>> {
        let tree = self.tree(LOOSEST)?;
        self.take(".");
        if self.next().is_empty() { Ok(tree) } else { Err(self.unexpected("the end")) }
    }

    fn join(&self, kind: Kind, name: &'a str, parts: Vec<Tree<'a>>, bytes: Range<usize>) -> Parsed<Tree<'a>> {
        match parts.iter().map(|part| part.height + 1).max().unwrap_or(0) {
            height if height > self.max_nesting => Err(InputError::too_deep(self.text, bytes, self.max_nesting).into()),
            height => Ok(Tree { kind, name, parts, bytes, height }),
        }
    }

    fn below<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > self.max_nesting {
            return Err(InputError::too_deep(self.text, self.at..self.at, self.max_nesting).into());
        }
        self.depth += 1;
        let value = inside(self);
        self.depth -= 1;
        value
    }

    /// A tree whose operators are of at most this level.
    fn tree(&mut self, loosest: u16) -> Parsed<Tree<'a>> {
        let (mut left, mut left_level) = (self.below(Self::operand)?, 0);
        while let Some(&(level, fixity)) = self.after.get(self.next())
            && level <= loosest
            && (left_level < level || (left_level == level && matches!(fixity, Fixity::Left | Fixity::Postfix)))
        {
            let (name, bytes, mut parts) = (self.next(), self.advance(), vec![left]);
            let is_chain = fixity == Fixity::Right && matches!(self.meaning(name), "&" | "|");
            let right_level = if fixity == Fixity::Right && !is_chain { level } else { level - 1 };
            while fixity != Fixity::Postfix && (parts.len() == 1 || (is_chain && self.take(name))) {
                parts.push(self.below(|parser| parser.tree(right_level))?);
            }
            left = self.join(Kind::Symbol, name, parts, bytes)?;
            left_level = level;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Tree<'a>> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        if self.take("(") {
            let inside = self.tree(LOOSEST)?;
            return self.expect(")").map(|()| inside);
        } else if self.take("[") {
            return self.list(start..start + 1);
        }
        let is_quote = rest.strip_prefix('\'').is_some_and(|after| after.starts_with(is_name_character));
        let (token, length) = is_quote
            .then(|| quoted_length(rest))
            .flatten()
            .map_or_else(|| self.token(), |length| (&rest[..length], length));
        let is_quoted = length > 1 && (is_quote || token.starts_with('"')) && token.ends_with(['"', '\'']);
        if !is_quoted && (!token.starts_with(|c| is_word_character(c) || SPECIAL.contains(c)) || token == "end_of_list")
        {
            return Err(self.unexpected("a name or `(`"));
        }
        self.skip(length);
        let (kind, name) = if is_quoted { (Kind::Quoted, &token[1..length - 1]) } else { (Kind::Symbol, token) };
        let mut parts = Vec::new();
        let is_followed = !matches!(self.next(), ")" | "]" | "," | "." | ":");
        match (self.meaning(token), self.prefix.get(token).copied()) {
            (word @ ("all" | "exists"), _) if self.next().starts_with(is_word_character) => {
                return self.bind(if word == "all" { Kind::All } else { Kind::Exists });
            }
            (_, Some(level)) if is_followed && self.next() != "(" => parts.push(self.tree(level)?),
            _ if self.take("(") => {
                parts = self.trees()?;
                self.expect(")")?;
                // In `-(x * y)'` the parentheses only group.
                if let (Some(&level), 1) = (self.prefix.get(token), parts.len()) {
                    while self
                        .after
                        .get(self.next())
                        .is_some_and(|&(own, fixity)| fixity == Fixity::Postfix && own <= level)
                    {
                        let (name, bytes) = (self.next(), self.advance());
                        parts = vec![self.join(Kind::Symbol, name, parts, bytes)?];
                    }
                }
            }
            _ => {}
        }
        self.join(kind, name, parts, start..start + length)
    }

    fn trees(&mut self) -> Parsed<Vec<Tree<'a>>> {
        let mut trees = vec![self.tree(LOOSEST)?];
        while self.take(",") {
            trees.push(self.tree(LOOSEST)?);
        }
        Ok(trees)
    }

    fn list(&mut self, bytes: Range<usize>) -> Parsed<Tree<'a>> {
        let mut items = if self.next() == "]" { Vec::new() } else { self.trees()? };
        let is_open = self.take(":");
        if is_open {
            items.push(self.tree(LOOSEST)?);
        }
        self.expect("]")?;
        self.join(if is_open { Kind::OpenList } else { Kind::List }, "", items, bytes)
    }

    /// A quantifier's variable, any further ones, and what they cover.
    fn bind(&mut self, kind: Kind) -> Parsed<Tree<'a>> {
        let (name, bytes) = (self.next(), self.advance());
        let body = self.below(|parser| {
            if parser.take(".") || !parser.is_further_variable() {
                parser.tree(QUANTIFIER_LEVEL)
            } else {
                parser.bind(kind)
            }
        })?;
        self.join(kind, name, vec![body], bytes)
    }

    /// Whether the next name is like `y` in `all x y (r(x, y))`, and unlike `p` in `all x p(x)`.
    fn is_further_variable(&mut self) -> bool {
        let (start, name) = (self.at, self.next());
        if !name.starts_with(is_word_character)
            || matches!(self.meaning(name), "all" | "exists")
            || self.prefix.contains_key(name)
        {
            return false;
        }
        self.advance();
        let has_dot = self.text[self.at..].starts_with(".(") && self.take(".");
        let mut is_variable = !self.after.contains_key(self.next())
            && (self.next().starts_with(is_word_character) || self.prefix.contains_key(self.next()));
        let mut open = usize::from(self.take("("));
        while open > 0 && !is_variable && !matches!(self.next(), "" | "end_of_list") {
            let token = self.next();
            self.advance();
            open = open + usize::from(token == "(") - usize::from(token == ")");
            is_variable = token == name && (self.next() != "(" || has_dot);
        }
        self.at = start;
        is_variable
    }
}

fn is_word_character(c: char) -> bool {
    c == '$' || is_name_character(c)
}

fn word(text: &str) -> &str {
    &text[..text.find(|c| !is_word_character(c)).unwrap_or(text.len())]
}
