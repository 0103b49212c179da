//! The module trees of crates, found by following `mod` declarations from their root files.

use std::collections::HashMap;
use std::sync::Arc;

use super::cargo::Package;
use super::outline::{self, Outline};
use crate::Fault;
use crate::imports::files::{self, Parses, blame, follow, is_file};
use crate::tree::{Tree, join, last_name, parent};

/// With `#[path]`, a few files can make a tree of any size.
const MAX_PLACES_OF_A_FILE: usize = 256;

/// A scope in a file that has its place in a module tree.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub unit: usize,
    pub scope: usize,
}

/// A file in one place in one crate. A file that several crates share has a unit in each.
pub struct Unit {
    pub file: String,
    pub outline: Result<Arc<Outline>, Fault>,
    /// Where its `mod` declaration is.
    pub parent: Option<Place>,
    /// The unit of the crate's root file. `None` if no crate declares the file.
    pub root: Option<usize>,
    pub package: Arc<Package>,
    /// The units of each `mod a;`, by its scope and its index there. With `cfg` there may be several.
    pub children: HashMap<(usize, usize), Vec<usize>>,
}

#[derive(Default)]
pub struct Crates {
    pub parses: Parses<Outline>,
    pub units: Vec<Unit>,
    /// The units of each file.
    pub by_file: HashMap<String, Vec<usize>>,
    /// The unit that defines each exported macro, by the crate's root and the macro's name.
    pub macros: HashMap<(usize, String), usize>,
    packages: HashMap<String, Arc<Package>>,
    roots: HashMap<String, usize>,
}

impl Crates {
    pub fn forget_layout(&mut self) {
        *self = Self { parses: std::mem::take(&mut self.parses), ..Self::default() };
    }

    pub fn package(&mut self, tree: &Tree, folder: &str) -> Result<Arc<Package>, Fault> {
        if let Some(known) = self.packages.get(folder) {
            return Ok(known.clone());
        }
        let package = Arc::new(Package::read(tree, folder)?);
        Ok(self.packages.entry(folder.to_owned()).or_insert(package).clone())
    }

    pub fn outline(&self, unit: usize) -> Result<Arc<Outline>, Fault> {
        let Unit { file, outline, .. } = &self.units[unit];
        outline.clone().map_err(|fault| blame(file, fault))
    }

    /// The unit of a crate's root file.
    pub fn root(&mut self, tree: &Tree, package: &Arc<Package>, file: &str) -> usize {
        if let Some(&known) = self.roots.get(file) {
            return known;
        }
        self.roots.insert(file.to_owned(), self.units.len());
        self.add_tree(tree, package, file, true)
    }

    /// Adds a file and all the modules below it, and returns its unit.
    pub fn add_tree(&mut self, tree: &Tree, package: &Arc<Package>, file: &str, is_crate: bool) -> usize {
        let top = self.units.len();
        let root = is_crate.then_some(top);
        let mut waiting = vec![(file.to_owned(), is_crate, None::<(Place, usize)>)];
        while let Some((file, owns_folder, declared)) = waiting.pop() {
            let parent = declared.map(|(place, _)| place);
            let mut above = std::iter::successors(parent, |place| self.units[place.unit].parent);
            let places = self.by_file.get(&file).into_iter().flatten().filter(|&&unit| unit >= top).count();
            if places >= MAX_PLACES_OF_A_FILE || above.any(|place| self.units[place.unit].file == file) {
                continue;
            }
            let unit = self.units.len();
            if let Some((place, index)) = declared {
                self.units[place.unit].children.entry((place.scope, index)).or_default().push(unit);
            }
            let outline = self.parses.get(tree, &file, outline::parse);
            if let Ok(outline) = &outline {
                self.macros.extend(outline.exported_macros.iter().map(|name| ((top, name.clone()), unit)));
                waiting.extend(module_files(tree, &file, owns_folder, outline, unit));
            }
            // A file that no crate declares is always read as a tree of its own, whatever was read before it.
            if is_crate {
                self.by_file.entry(file.clone()).or_default().push(unit);
            }
            self.units.push(Unit { file, outline, parent, root, package: package.clone(), children: HashMap::new() });
        }
        top
    }
}

/// A file, whether its modules lie beside it rather than in a folder of its name, and where it is declared.
type Declared = (String, bool, Option<(Place, usize)>);

fn module_files(tree: &Tree, file: &str, owns_folder: bool, outline: &Outline, unit: usize) -> Vec<Declared> {
    let beside = parent(file);
    let own = if owns_folder || last_name(file) == "mod.rs" { beside } else { file.trim_end_matches(".rs") };
    let mut found = Vec::new();
    // The folders of the inline modules that exist on disk. A scope comes after the one that holds it.
    let mut folders = HashMap::from([(0, own.to_owned())]);
    for (index, scope) in outline.scopes.iter().enumerate() {
        let Some(folder) = folders.remove(&index) else { continue };
        let path_base = if index == 0 { beside } else { &folder };
        for (position, module) in scope.modules.iter().enumerate() {
            let mut stated = module.paths.iter().filter_map(|path| follow(path_base, path));
            let usual = join(&folder, &module.name);
            if let Some(body) = module.body {
                folders.extend(
                    Some(stated.next().unwrap_or(usual)).filter(|it| files::is_folder(tree, it)).map(|it| (body, it)),
                );
                continue;
            }
            let mut choices = Vec::from_iter(stated.map(|path| (path, true)));
            if choices.is_empty() || module.has_usual_path {
                choices.extend([(format!("{usual}.rs"), false), (join(&usual, "mod.rs"), true)]);
            }
            let declared = Some((Place { unit, scope: index }, position));
            found
                .extend(choices.into_iter().filter(|(it, _)| is_file(tree, it)).map(|(it, owns)| (it, owns, declared)));
        }
    }
    found
}
