//! Follows a Rust path, through `use` declarations and globs, to the file that defines what it names.

use std::collections::HashMap;

use super::crates::{Crates, Place};
use super::outline::{Form, GLOBAL, Mention};
use crate::Fault;
use crate::tree::Tree;

const STANDARD: [&str; 5] = ["std", "core", "alloc", "proc_macro", "test"];
/// The longest chain of re-exports that is followed.
const MAX_CHAIN: usize = 48;

#[derive(Clone, PartialEq)]
pub enum Meaning {
    Module(Place),
    /// Anything else that a unit defines.
    Item(usize),
    External(String),
}

/// A name may mean several things, under different `cfg`s or as a type and a function.
type Meanings = Result<Vec<Meaning>, Fault>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    place: Place,
    name: String,
    /// More names follow, so it cannot be a function or a macro.
    is_prefix: bool,
    /// It is asked from within the module, where private names can be seen.
    is_inside: bool,
}

/// What holds for every file until the module trees change.
#[derive(Default)]
pub struct Answers {
    members: HashMap<Question, Vec<Meaning>>,
    /// The modules that each glob draws on, by its unit and the index of its mention.
    globs: HashMap<(usize, usize), Vec<Meaning>>,
}

pub struct Names<'a> {
    tree: &'a Tree,
    pub crates: &'a mut Crates,
    settled: &'a mut Answers,
    /// Answers that met a circle, and so hold only for the path in hand. An open question has an empty one.
    provisional: HashMap<Question, Vec<Meaning>>,
    circles_met: usize,
    /// A circle led back to the path in hand, so an answer may lack what that path itself brings in.
    has_met_own_path: bool,
    /// The `use` paths being followed, as units and indexes of mentions. None may explain itself.
    following: Vec<(usize, usize)>,
}

/// Where a path leads.
#[derive(Default)]
pub struct Route {
    pub ends: Vec<Meaning>,
    /// The modules in which its last name was found.
    pub holders: Vec<Place>,
    /// Whether its first name means anything.
    pub has_start: bool,
}

impl<'a> Names<'a> {
    pub fn new(tree: &'a Tree, crates: &'a mut Crates, settled: &'a mut Answers) -> Self {
        Self {
            tree,
            crates,
            settled,
            provisional: HashMap::new(),
            has_met_own_path: false,
            circles_met: 0,
            following: Vec::new(),
        }
    }

    pub fn route(&mut self, unit: usize, index: usize) -> Result<Route, Fault> {
        if self.is_in_circle(unit, index) {
            self.circles_met += 1;
            self.has_met_own_path |= self.following.first() == Some(&(unit, index));
            return Ok(Route::default());
        }
        let outline = self.crates.outline(unit)?;
        self.following.push((unit, index));
        let route = self.follow(unit, &outline.mentions[index]);
        self.following.pop();
        route
    }

    fn is_in_circle(&self, unit: usize, index: usize) -> bool {
        self.following.len() > MAX_CHAIN || self.following.contains(&(unit, index))
    }

    fn follow(&mut self, unit: usize, mention: &Mention) -> Result<Route, Fault> {
        let from = Place { unit, scope: mention.scope };
        let root = self.crates.units[unit].root.map(|unit| Place { unit, scope: 0 });
        let is_2015 = self.crates.units[unit].package.is_2015;
        let (ends, rest) = match &mention.path[..] {
            [] => return Ok(Route::default()),
            [first, rest @ ..] if first == "crate" => (Vec::from_iter(root.map(Meaning::Module)), rest),
            [first, ..] if first == "self" || first == "super" => {
                (vec![Meaning::Module(self.module_of(from)?)], &mention.path[..])
            }
            [first, name, rest @ ..] if first == GLOBAL => match (self.other_crate(unit, name)?, root) {
                (found, Some(root)) if found.is_empty() && is_2015 => (self.member(root, name, false, from)?, rest),
                (found, _) => (found, rest),
            },
            [name, rest @ ..] => {
                let start = root.filter(|_| is_2015 && mention.form != Form::Code).unwrap_or(from);
                (self.in_scope(start, name, !rest.is_empty() || mention.form == Form::Glob)?, rest)
            }
        };
        let mut route = Route { has_start: !ends.is_empty(), ends, holders: Vec::new() };
        for (position, name) in rest.iter().enumerate() {
            let is_prefix = position + 1 < rest.len() || mention.form == Form::Glob;
            let mut holders = Vec::new();
            for meaning in std::mem::take(&mut route.ends) {
                let found = match (meaning, name.as_str()) {
                    (Meaning::Module(place), "super") => Vec::from_iter(self.above(place)?.map(Meaning::Module)),
                    (Meaning::Module(place), name) if name != "self" => {
                        holders.push(place);
                        self.member_or_generated(place, name, is_prefix, from)?
                    }
                    (other, _) => vec![other],
                };
                add(&mut route.ends, found);
            }
            if !holders.is_empty() {
                route.holders = holders;
            }
        }
        Ok(route)
    }

    /// What a path's first name means: something in a block around it, in its module, or another crate.
    fn in_scope(&mut self, mut place: Place, name: &str, is_prefix: bool) -> Meanings {
        let outline = self.crates.outline(place.unit)?;
        loop {
            let scope = &outline.scopes[place.scope];
            let is_bare =
                scope.is_block && scope.globs.is_empty() && scope.aliases.is_empty() && scope.types.is_empty();
            if !(is_bare && scope.modules.is_empty()) {
                let found = self.member(place, name, is_prefix, place)?;
                if !found.is_empty() {
                    return Ok(found);
                }
            }
            match scope.parent.filter(|_| scope.is_block) {
                Some(parent) => place.scope = parent,
                None => break,
            }
        }
        let found = self.other_crate(place.unit, name)?;
        // `extern crate a as b;` in the root file gives the name to the whole crate.
        if let Some(root) = self.crates.units[place.unit].root.filter(|_| found.is_empty())
            && let Ok(top) = self.crates.outline(root)
            && let Some(&[index]) = top.scopes[0].aliases.get(name).map(Vec::as_slice)
            && matches!(top.mentions[index].path.iter().rev().nth(1).map(String::as_str), None | Some(GLOBAL))
        {
            return Ok(self.route(root, index)?.ends);
        }
        Ok(found)
    }

    fn other_crate(&mut self, unit: usize, name: &str) -> Meanings {
        let own = self.crates.units[unit].package.clone();
        let package = match own.dependencies.get(name) {
            Some(dependency) => match &dependency.folder {
                Some(folder) => self.crates.package(self.tree, folder)?,
                None => return Ok(vec![Meaning::External(dependency.name.clone())]),
            },
            None if own.library.as_ref().is_some_and(|(library, _)| library == name) => own,
            None => return Ok(Vec::from_iter(STANDARD.contains(&name).then(|| Meaning::External(name.to_owned())))),
        };
        let root = package.library.as_ref().map(|(_, file)| self.crates.root(self.tree, &package, file));
        Ok(Vec::from_iter(root.map(|unit| Meaning::Module(Place { unit, scope: 0 }))))
    }

    /// A name that a module does not visibly have may come from a macro or from another project's glob.
    fn member_or_generated(&mut self, place: Place, name: &str, is_prefix: bool, from: Place) -> Meanings {
        let mut found = self.member(place, name, is_prefix, from)?;
        let scope = &self.crates.outline(place.unit)?.scopes[place.scope];
        let may_be_module = is_prefix && name.starts_with(char::is_lowercase);
        if found.is_empty()
            && (scope.includes_code || (!may_be_module && (scope.calls_macro || !scope.globs.is_empty())))
        {
            found.push(Meaning::Item(place.unit));
        }
        Ok(found)
    }

    pub fn member(&mut self, place: Place, name: &str, is_prefix: bool, from: Place) -> Meanings {
        let question = Question { place, name: name.to_owned(), is_prefix, is_inside: self.is_within(from, place) };
        if let Some(known) = self.settled.members.get(&question) {
            return Ok(known.clone());
        } else if let Some(known) = self.provisional.get(&question) {
            self.circles_met += 1;
            return Ok(known.clone());
        }
        let (is_outermost, circles_before) = (self.provisional.is_empty(), self.circles_met);
        self.provisional.insert(question.clone(), Vec::new());
        let found = self.answer(&question)?;
        // The outermost question has seen every part of the circles below it.
        if self.circles_met == circles_before || (is_outermost && !self.has_met_own_path) {
            self.provisional.remove(&question);
            self.settled.members.insert(question, found.clone());
        } else {
            self.provisional.insert(question, found.clone());
        }
        if is_outermost {
            self.provisional.clear();
            self.has_met_own_path = false;
        }
        Ok(found)
    }

    fn answer(&mut self, question: &Question) -> Meanings {
        let &Question { place, ref name, is_prefix, is_inside } = question;
        let outline = self.crates.outline(place.unit)?;
        let scope = &outline.scopes[place.scope];
        let mut found = Vec::new();
        for (index, module) in scope.modules.iter().enumerate() {
            if module.name == *name && (is_inside || module.is_public) {
                let files = self.crates.units[place.unit].children.get(&(place.scope, index)).into_iter().flatten();
                found.extend(files.map(|&unit| Meaning::Module(Place { unit, scope: 0 })));
                found.extend(module.body.map(|scope| Meaning::Module(Place { scope, ..place })));
            }
        }
        if scope.types.contains(name) || (!is_prefix && scope.values.contains(name)) {
            found.push(Meaning::Item(place.unit));
        }
        if is_prefix && !found.is_empty() {
            return Ok(found);
        }
        let is_visible = |index: &&usize| is_inside || outline.mentions[**index].is_public;
        for &index in scope.aliases.get(name).into_iter().flatten().filter(is_visible) {
            let mut ends = self.route(place.unit, index)?.ends;
            // After `use a::f;` a path `f::g` still means the crate `f`.
            ends.retain(|end| !is_prefix || !self.is_value(end, &outline.mentions[index].path));
            add(&mut found, ends);
        }
        if place.scope == 0 && !is_prefix {
            add(&mut found, self.crates.macros.get(&(place.unit, name.clone())).map(|&unit| Meaning::Item(unit)));
        }
        if found.is_empty() {
            for &index in scope.globs.iter().filter(is_visible) {
                for end in self.glob_sources(place.unit, index)? {
                    if let Meaning::Module(source) = end {
                        self.following.push((place.unit, index));
                        let more = self.member(source, name, is_prefix, place);
                        self.following.pop();
                        add(&mut found, more?);
                    }
                }
            }
        }
        Ok(found)
    }

    fn glob_sources(&mut self, unit: usize, index: usize) -> Meanings {
        if self.is_in_circle(unit, index) {
            return Ok(self.route(unit, index)?.ends);
        } else if let Some(known) = self.settled.globs.get(&(unit, index)) {
            return Ok(known.clone());
        }
        let sources = self.route(unit, index)?.ends;
        if !sources.is_empty() {
            self.settled.globs.insert((unit, index), sources.clone());
        }
        Ok(sources)
    }

    fn is_value(&self, meaning: &Meaning, path: &[String]) -> bool {
        let (Meaning::Item(unit), Some(name)) = (meaning, path.last()) else { return false };
        let Ok(outline) = &self.crates.units[*unit].outline else { return false };
        outline.scopes[0].values.contains(name) && !outline.scopes[0].types.contains(name)
    }

    fn module_of(&self, mut place: Place) -> Result<Place, Fault> {
        let scopes = &self.crates.outline(place.unit)?.scopes;
        while let Some(parent) = scopes[place.scope].parent.filter(|_| scopes[place.scope].is_block) {
            place.scope = parent;
        }
        Ok(place)
    }

    fn above(&self, module: Place) -> Result<Option<Place>, Fault> {
        self.around(module).map(|place| self.module_of(place)).transpose()
    }

    fn around(&self, place: Place) -> Option<Place> {
        let unit = &self.crates.units[place.unit];
        let scope = unit.outline.as_ref().ok().and_then(|outline| outline.scopes[place.scope].parent);
        scope.map(|scope| Place { scope, ..place }).or(unit.parent)
    }

    pub fn is_within(&self, inner: Place, outer: Place) -> bool {
        std::iter::successors(Some(inner), |&place| self.around(place)).any(|place| place == outer)
    }
}

fn add(found: &mut Vec<Meaning>, more: impl IntoIterator<Item = Meaning>) {
    for meaning in more {
        if !found.contains(&meaning) {
            found.push(meaning);
        }
    }
}
