//! The repository's own npm packages, from their manifests. `node_modules` is never looked at.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::workspace::Workspace;
use crate::Fault;
use crate::imports::files::{follow, read_json, upwards};
use crate::tree::{Tree, join};

pub struct Package {
    pub folder: String,
    pub manifest: Json,
}

/// Both maps are by folder.
#[derive(Default)]
pub struct Packages {
    packages: HashMap<String, Option<Arc<Package>>>,
    workspaces: HashMap<String, Option<Arc<Workspace>>>,
}

impl Packages {
    pub fn at(&mut self, tree: &Tree, folder: &str) -> Result<Option<Arc<Package>>, Fault> {
        if let Some(known) = self.packages.get(folder) {
            return Ok(known.clone());
        }
        let manifest = read_json(tree, &join(folder, "package.json"))?;
        let package = manifest.map(|manifest| Arc::new(Package { folder: folder.to_owned(), manifest }));
        Ok(self.packages.entry(folder.to_owned()).or_insert(package).clone())
    }

    /// The packages that hold a folder, the nearest first.
    pub fn around(&mut self, tree: &Tree, folder: &str) -> Result<Vec<Arc<Package>>, Fault> {
        upwards(folder).filter_map(|folder| self.at(tree, folder).transpose()).collect()
    }

    /// The package in the repository that a name means in a folder.
    pub fn local(&mut self, tree: &Tree, folder: &str, name: &str) -> Result<Option<Arc<Package>>, Fault> {
        let around = self.around(tree, folder)?;
        let wanted = around.iter().find_map(|package| Some((package, package.requirement(name)?)));
        let is_own = |own: &&Arc<Package>| own.manifest["name"] == name && (wanted.is_none() || own.has_exports());
        if let Some(own) = around.first().filter(is_own) {
            return Ok(Some(own.clone()));
        }
        let (mut name, mut range) = (name, None);
        if let Some((package, requirement)) = wanted {
            match requirement.split_once(':') {
                Some((kind @ ("file" | "link" | "portal" | "workspace"), path))
                    if kind != "workspace" || path.starts_with('.') =>
                {
                    return follow(&package.folder, path).map_or(Ok(None), |folder| self.at(tree, &folder));
                }
                Some(("workspace", alias)) => name = alias.rsplit_once('@').map_or(name, |(name, _)| name),
                Some(_) => return Ok(None),
                None => range = Some(requirement),
            }
        }
        for folder in upwards(folder) {
            if let Some(workspace) = self.workspace(tree, folder)?
                && let Some(member) = workspace.members.get(name)
            {
                let is_linked = range.is_none_or(|range| workspace.links_by_version && member.may_satisfy(range));
                return Ok(is_linked.then(|| member.clone()));
            }
        }
        Ok(None)
    }

    fn workspace(&mut self, tree: &Tree, folder: &str) -> Result<Option<Arc<Workspace>>, Fault> {
        if let Some(known) = self.workspaces.get(folder) {
            return Ok(known.clone());
        }
        let workspace = Workspace::read(tree, self, folder)?.map(Arc::new);
        Ok(self.workspaces.entry(folder.to_owned()).or_insert(workspace).clone())
    }
}

impl Package {
    pub fn requirement(&self, name: &str) -> Option<&str> {
        let lists = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
        lists.iter().find_map(|list| self.manifest[list][name].as_str())
    }

    pub fn has_exports(&self) -> bool {
        !self.manifest["exports"].is_null()
    }

    /// The paths that `exports` offers for what follows the package's name, the best first.
    pub fn exported(&self, rest: &str, conditions: &[&str]) -> Vec<String> {
        let exports = &self.manifest["exports"];
        let has_subpaths = exports.as_object().is_some_and(|map| map.keys().any(|key| key.starts_with('.')));
        let targets = match (has_subpaths, rest) {
            (true, "") => mapped(exports, ".", conditions),
            (true, _) => mapped(exports, &format!("./{rest}"), conditions),
            (false, "") => offered(exports, conditions).into_iter().map(String::from).collect(),
            (false, _) => Vec::new(),
        };
        targets.iter().filter_map(|target| follow(&self.folder, target)).collect()
    }

    /// False if the range is plainly for another major version, which comes from the registry.
    fn may_satisfy(&self, range: &str) -> bool {
        let major = |version: &str| version.split('.').next().and_then(|number| number.parse::<u64>().ok());
        let Some(own) = self.manifest["version"].as_str().and_then(major) else { return true };
        range
            .split("||")
            .any(|range| major(range.trim().trim_start_matches(['^', '~', '='])).is_none_or(|it| it == own))
    }
}

/// What an `exports` or `imports` map gives for a key, the best first.
pub fn mapped(map: &Json, key: &str, conditions: &[&str]) -> Vec<String> {
    let patterns = map.as_object().into_iter().flatten().map(|(pattern, value)| (pattern.as_str(), value));
    let Some((value, star)) = best_match(patterns, key) else { return Vec::new() };
    offered(value, conditions).into_iter().map(|target| target.replace('*', star)).collect()
}

fn offered<'a>(value: &'a Json, conditions: &[&str]) -> Vec<&'a str> {
    match value {
        Json::String(target) => vec![target],
        Json::Array(choices) => choices.iter().flat_map(|choice| offered(choice, conditions)).collect(),
        Json::Object(choices) => {
            let applies = |key: &str| matches!(key, "types" | "node" | "default") || conditions.contains(&key);
            let mut choices = Vec::from_iter(choices.iter().filter(|(key, _)| applies(key)));
            // An edge should reach the code, and its declarations only if there is no code.
            choices.sort_by_key(|(key, _)| *key == "types");
            choices.into_iter().flat_map(|(_, choice)| offered(choice, conditions)).collect()
        }
        _ => Vec::new(),
    }
}

/// The exact pattern, or else the one with the most text before its `*`. Also gives what the `*` matched.
pub fn best_match<'p, T>(patterns: impl Iterator<Item = (&'p str, T)>, text: &str) -> Option<(T, &str)> {
    let matches = patterns.filter_map(|(pattern, value)| match pattern.split_once('*') {
        None => (pattern == text).then_some(((usize::MAX, 0), value, "")),
        Some((start, end)) => Some(((start.len(), end.len()), value, text.strip_prefix(start)?.strip_suffix(end)?)),
    });
    matches.max_by_key(|(rank, ..)| *rank).map(|(_, value, star)| (value, star))
}

/// Splits `@scope/name/rest` into the package's name and the rest. `None` if npm allows no such name.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let slash = text.match_indices('/').nth(usize::from(text.starts_with('@')));
    let (name, rest) = slash.map_or((text, ""), |(at, _)| (&text[..at], &text[at + 1..]));
    let is_valid =
        |part: &str| !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    let is_allowed = match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_valid(scope) && is_valid(name)),
        None => is_valid(name),
    };
    is_allowed.then_some((name, rest))
}
