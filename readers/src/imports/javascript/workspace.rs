//! The members of an npm, Yarn or pnpm workspace.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use globset::GlobMatcher;

use super::packages::{Package, Packages};
use crate::documents::{self, Syntax};
use crate::imports::files::{self, blame, follow, json_strings, read_text};
use crate::tree::{Kind, Tree, glob, join, last_name};
use crate::{Fault, Value};

pub struct Workspace {
    /// By name.
    pub members: HashMap<String, Arc<Package>>,
    /// Whether a plain version range can mean a member. By default pnpm takes it from the registry.
    pub links_by_version: bool,
}

impl Workspace {
    /// `None` if the folder is not the top of a workspace.
    pub fn read(tree: &Tree, packages: &mut Packages, folder: &str) -> Result<Option<Self>, Fault> {
        let pnpm_file = join(folder, "pnpm-workspace.yaml");
        let (mut patterns, mut links_by_version) = (Vec::new(), true);
        if let Some(text) = read_text(tree, &pnpm_file)? {
            let mut settings = yaml_settings(&text).map_err(|fault| blame(&pnpm_file, fault))?;
            patterns = settings.remove("packages").unwrap_or_default();
            let npmrc = read_text(tree, &join(folder, ".npmrc"))?.unwrap_or_default();
            links_by_version = settings.get("linkWorkspacePackages").is_some_and(|value| *value != ["false"])
                || npmrc.lines().any(|line| line.starts_with("link-workspace-packages") && !line.contains("false"));
        } else if let Some(package) = packages.at(tree, folder)? {
            let listed = &package.manifest["workspaces"];
            patterns.extend(json_strings(listed.get("packages").unwrap_or(listed)).map(String::from));
        }
        if patterns.is_empty() {
            return Ok(None);
        }
        let (left_out, wanted): (Vec<_>, Vec<_>) = patterns.iter().partition(|pattern| pattern.starts_with('!'));
        let left_out = left_out.iter().filter_map(|pattern| follow(folder, &pattern[1..]));
        let left_out = Vec::from_iter(left_out.filter_map(|pattern| matcher(&pattern)));
        let wanted = wanted.iter().filter_map(|pattern| follow(folder, pattern));
        let mut members = HashMap::new();
        for member in BTreeSet::from_iter(wanted.flat_map(|pattern| expand(tree, &pattern))) {
            if !left_out.iter().any(|glob| glob.is_match(&member) || glob.is_match(join(&member, "package.json")))
                && let Some(package) = packages.at(tree, &member)?
                && let Some(name) = package.manifest["name"].as_str()
            {
                members.entry(name.to_owned()).or_insert(package.clone());
            }
        }
        Ok(Some(Self { members, links_by_version }))
    }
}

fn matcher(pattern: &str) -> Option<GlobMatcher> {
    Some(glob(pattern).ok()?.compile_matcher())
}

/// The folders that a pattern matches. It lists no more of them than it must, since each is then watched.
fn expand(tree: &Tree, pattern: &str) -> Vec<String> {
    let inside = |folder: &String| {
        files::entries(tree, folder, Kind::Folder).into_iter().filter(|it| last_name(it) != "node_modules")
    };
    let mut found = vec![String::new()];
    for part in pattern.split('/') {
        if part == "**" {
            let mut next = 0;
            while let Some(more) = found.get(next).map(inside) {
                found.extend(more);
                next += 1;
            }
        } else if let Some(glob) = part.contains(['*', '?', '[', '{']).then(|| matcher(part)).flatten() {
            found = found.iter().flat_map(inside).filter(|folder| glob.is_match(last_name(folder))).collect();
        } else {
            found = found.iter().map(|folder| join(folder, part)).collect();
        }
    }
    found
}

/// Each top-level key, with the texts below it.
fn yaml_settings(text: &str) -> Result<HashMap<String, Vec<String>>, Fault> {
    let mut settings = HashMap::<_, Vec<_>>::new();
    documents::read(Syntax::Yaml, text.as_bytes(), &mut |leaf| {
        if let ([Value::Text(key), ..], Value::Text(text)) = (leaf.path, leaf.value) {
            settings.entry(key.clone()).or_default().push(text);
        }
    })?;
    Ok(settings)
}
