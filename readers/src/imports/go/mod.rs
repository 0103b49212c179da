//! Finds the package folder that a Go import names.

mod manifest;
mod parse;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use self::manifest::Manifest;
use super::Target;
use super::files::{Parses, below, follow, is_file, upwards};
use crate::Fault;
use crate::tree::{Tree, join, parent};

#[derive(Default)]
pub struct Go {
    parses: Parses<Vec<(usize, String)>>,
    /// The modules that each `go.mod` can import from, by its folder.
    modules: HashMap<String, Arc<[Module]>>,
    /// Whether each folder holds Go files.
    is_package: HashMap<String, bool>,
}

struct Module {
    path: String,
    /// `None` for another project's module.
    folder: Option<String>,
}

pub fn package_path(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}

impl Go {
    pub fn read(&mut self, tree: &Tree, file: &str) -> Result<Vec<(usize, Target)>, Fault> {
        let home = upwards(parent(file)).find(|folder| is_file(tree, &join(folder, "go.mod")));
        // The go command takes none of these for a part of the module.
        let is_left_out = |name: &str| name.starts_with(['_', '.']) || name == "testdata";
        let inside = below(home.unwrap_or_default(), file).unwrap_or(file);
        if inside.starts_with("vendor/") || inside.split('/').any(is_left_out) {
            return Ok(Vec::new());
        }
        let stated = self.parses.get(tree, file, parse::parse)?;
        let modules = home.map(|home| self.modules(tree, home)).transpose()?.unwrap_or_default();
        let resolve = |(line, path): &(usize, String)| {
            (*line, self.resolve(tree, &modules, path).unwrap_or_else(|| Target::Unresolved(path.clone())))
        };
        Ok(stated.iter().map(resolve).collect())
    }

    pub fn forget_layout(&mut self) {
        (self.modules, self.is_package) = Default::default();
        self.parses.drop_unused();
    }

    fn resolve(&mut self, tree: &Tree, modules: &[Module], path: &str) -> Option<Target> {
        let mut is_own = false;
        for module in modules {
            let Some(rest) = below(&module.path, path) else { continue };
            let Some(home) = &module.folder else { return (!is_own).then(|| Target::External(module.path.clone())) };
            let folder = follow(home, rest)?;
            let is_nested = upwards(&folder).take_while(|it| it != home).any(|it| is_file(tree, &join(it, "go.mod")));
            let has_code = || tree.list(&folder).unwrap_or_default().iter().any(|(name, _)| name.ends_with(".go"));
            if !is_nested && *self.is_package.entry(folder.clone()).or_insert_with(has_code) {
                return Some(Target::Path(package_path(&folder).to_owned()));
            }
            is_own = true;
        }
        let is_standard = path.split('/').next().is_some_and(|first| !first.is_empty() && !first.contains('.'));
        (is_standard && !is_own).then(|| Target::External(path.to_owned()))
    }

    /// The longest path comes first, and each path once.
    fn modules(&mut self, tree: &Tree, home: &str) -> Result<Arc<[Module]>, Fault> {
        if let Some(known) = self.modules.get(home) {
            return Ok(known.clone());
        }
        let work = upwards(home).find_map(|folder| Manifest::read(tree, &join(folder, "go.work")).transpose());
        let work = work.transpose()?.filter(|work| work.uses.iter().any(|it| it == home)).unwrap_or_default();
        let (mut own, mut replaced, mut required) = (Vec::new(), work.replaced, Vec::new());
        for folder in [home].into_iter().chain(work.uses.iter().map(String::as_str)) {
            let manifest = Manifest::read(tree, &join(folder, "go.mod"))?.unwrap_or_default();
            own.push((manifest.module, Some(folder.to_owned())));
            replaced.extend(manifest.replaced);
            required.extend(manifest.requires.into_iter().map(|path| (path, None)));
        }
        let all = [own, replaced, required].into_iter().flatten().filter(|(path, _)| !path.is_empty());
        let mut modules = Vec::from_iter(all.map(|(path, folder)| Module { path, folder }));
        modules.sort_by_cached_key(|module| Reverse(module.path.clone()));
        modules.dedup_by(|later, earlier| later.path == earlier.path);
        Ok(self.modules.entry(home.to_owned()).or_insert(modules.into()).clone())
    }
}
