//! Finds the files that a Rust file's paths lead to.
//!
//! `mod a;` is no edge. It says where code lives, not what uses it, and as an edge it would put every file that says
//! `super::` in a circle.

mod cargo;
mod crates;
mod names;
mod outline;
mod tokens;
mod use_tree;

use self::crates::{Crates, Place};
use self::names::{Answers, Meaning, Names};
use self::outline::Form;
use super::Target;
use super::files::{is_file, upwards};
use crate::Fault;
use crate::tree::{Tree, join, parent};

#[derive(Default)]
pub struct Rust {
    crates: Crates,
    answers: Answers,
    last_read: Option<String>,
}

impl Rust {
    pub fn read(&mut self, tree: &Tree, file: &str) -> Result<Vec<(usize, Target)>, Fault> {
        // The module trees now hold the last file's content, so an edit of it must make the other files stale too.
        // Asking for its version tells the tree that. If it is read again itself, it has changed.
        match self.last_read.replace(file.to_owned()) {
            Some(last) if last == file => {
                self.crates.forget_layout();
                self.answers = Answers::default();
            }
            Some(last) => drop(tree.version(&last)),
            None => {}
        }
        let outline = self.crates.parses.get(tree, file, outline::parse)?;
        let mut found = Vec::new();
        for unit in self.units(tree, file)? {
            let mut names = Names::new(tree, &mut self.crates, &mut self.answers);
            for (index, mention) in outline.mentions.iter().enumerate() {
                found.extend(targets(&mut names, unit, index)?.into_iter().map(|target| (mention.line, target)));
            }
        }
        Ok(found)
    }

    pub fn forget_layout(&mut self) {
        self.crates.forget_layout();
        self.crates.parses.drop_unused();
        self.answers = Answers::default();
        self.last_read = None;
    }

    /// The file's places in the crates of its own package.
    fn units(&mut self, tree: &Tree, file: &str) -> Result<Vec<usize>, Fault> {
        let holding =
            |names: &[&str]| upwards(parent(file)).find(|it| names.iter().any(|name| is_file(tree, &join(it, name))));
        let folder = holding(&["Cargo.toml"]).or_else(|| holding(&["lib.rs", "main.rs"])).unwrap_or(parent(file));
        let crates = &mut self.crates;
        let package = crates.package(tree, folder)?;
        let root_files = package.library.iter().map(|(_, file)| file).chain(&package.programs);
        let roots = Vec::from_iter(root_files.map(|root| crates.root(tree, &package, root)));
        let is_own = |unit: &usize| crates.units[*unit].root.is_some_and(|root| roots.contains(&root));
        let mut units = Vec::from_iter(crates.by_file.get(file).into_iter().flatten().copied().filter(is_own));
        // A file in `tests/` that another test declares as a module is not meant as a crate.
        if units.iter().any(|&unit| crates.units[unit].parent.is_some()) {
            units.retain(|&unit| crates.units[unit].parent.is_some());
        }
        if units.is_empty() {
            // A file that cannot be read may be the one that declares it.
            (0..crates.units.len()).filter(is_own).try_for_each(|unit| crates.outline(unit).map(drop))?;
            units.push(crates.add_tree(tree, &package, file, false));
        }
        Ok(units)
    }
}

fn targets(names: &mut Names, unit: usize, index: usize) -> Result<Vec<Target>, Fault> {
    let mention = &names.crates.outline(unit)?.mentions[index];
    let from = Place { unit, scope: mention.scope };
    let mut route = names.route(unit, index)?;
    if route.ends.is_empty() {
        // In code, an unknown first name is a type of the prelude, a type parameter or the like.
        let is_import = mention.form != Form::Code || route.has_start || mention.path[0] == "crate";
        return Ok(Vec::from_iter(is_import.then(|| Target::Unresolved(mention.path.join("::")))));
    }
    if mention.form == Form::Glob {
        for end in route.ends.clone() {
            match end {
                Meaning::Module(source) if source.unit != unit => route.ends.extend(brought(names, source, from)?),
                _ => {}
            }
        }
    }
    // A module that re-exports the item is used too, unless the file is a part of that module.
    route.ends.extend(route.holders.into_iter().filter(|&it| !names.is_within(from, it)).map(Meaning::Module));
    let target = |meaning| match meaning {
        Meaning::Module(Place { unit, .. }) | Meaning::Item(unit) => {
            Target::Path(names.crates.units[unit].file.clone())
        }
        Meaning::External(name) => Target::External(name),
    };
    Ok(route.ends.into_iter().map(target).collect())
}

/// The project's own modules and re-exported items that a glob brings in. Code can use them by a bare name, or a
/// trait's methods by none, so all of them count.
fn brought(names: &mut Names, source: Place, from: Place) -> Result<Vec<Meaning>, Fault> {
    let (mut sources, mut found, mut next) = (vec![(source, from)], Vec::new(), 0);
    while let Some(&(source, from)) = sources.get(next) {
        next += 1;
        let outline = names.crates.outline(source.unit)?;
        let scope = &outline.scopes[source.scope];
        let mut members = Vec::from_iter(scope.modules.iter().map(|module| &module.name).chain(scope.aliases.keys()));
        members.sort();
        for name in members {
            found.extend(names.member(source, name, false, from)?);
        }
        let is_inside = names.is_within(from, source);
        for &glob in scope.globs.iter().filter(|&&glob| is_inside || outline.mentions[glob].is_public) {
            for end in names.route(source.unit, glob)?.ends {
                match end {
                    Meaning::Module(more) if sources.iter().all(|(it, _)| *it != more) => sources.push((more, source)),
                    _ => {}
                }
                found.push(end);
            }
        }
    }
    found.retain(|meaning| !matches!(meaning, Meaning::External(_)));
    Ok(found)
}
