//! The settings in `tsconfig.json` and `jsconfig.json` that bear on imports. All paths here are from the root.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use globset::GlobSet;
use serde_json::Value as Json;

use super::packages::{Packages, split_name};
use crate::Fault;
use crate::imports::files::{blame, follow, is_file, json_strings, read_json, upwards};
use crate::tree::{Tree, glob, join, parent};

/// The longest chain of `extends`. A circle reaches it too.
const MAX_EXTENDS: usize = 32;

#[derive(Default)]
pub struct Config {
    pub base_url: Option<String>,
    /// Each pattern, with what it stands for.
    pub paths: Vec<(String, Vec<String>)>,
    pub root_dirs: Vec<String>,
    pub root_dir: Option<String>,
    pub out_dirs: Vec<String>,
    pub conditions: Vec<String>,
    references: Vec<String>,
    include: GlobSet,
    exclude: GlobSet,
}

/// Each setting, with the folder of the file that gave it.
type Settings = HashMap<String, (String, Json)>;

#[derive(Default)]
pub struct Configs {
    by_file: HashMap<String, Arc<Config>>,
    /// By folder.
    nearest: HashMap<String, Option<String>>,
}

impl Configs {
    /// The nearest config, or the one among its references that includes the file.
    pub fn for_file(&mut self, tree: &Tree, packages: &mut Packages, file: &str) -> Result<Arc<Config>, Fault> {
        let nearest = self.nearest.entry(parent(file).to_owned()).or_insert_with(|| {
            let names = |folder| ["tsconfig.json", "jsconfig.json"].map(|name| join(folder, name));
            upwards(parent(file)).flat_map(names).find(|config| is_file(tree, config))
        });
        let Some(nearest) = nearest.clone() else { return Ok(Arc::default()) };
        let (mut waiting, mut seen) = (vec![nearest.clone()], HashSet::new());
        while let Some(next) = waiting.pop() {
            let config = self.get(tree, packages, &next)?;
            if config.include.is_match(file) && !config.exclude.is_match(file) {
                return Ok(config);
            }
            waiting.extend(config.references.iter().rev().filter(|&it| seen.insert(it.clone())).cloned());
        }
        self.get(tree, packages, &nearest)
    }

    /// A file that does not exist has no settings.
    pub fn get(&mut self, tree: &Tree, packages: &mut Packages, file: &str) -> Result<Arc<Config>, Fault> {
        if let Some(known) = self.by_file.get(file) {
            return Ok(known.clone());
        }
        let mut settings = Settings::new();
        gather(tree, packages, file, 0, &mut settings)?;
        let config = Arc::new(Config::new(parent(file), &settings));
        Ok(self.by_file.entry(file.to_owned()).or_insert(config).clone())
    }
}

impl Config {
    fn new(folder: &str, settings: &Settings) -> Self {
        let place = |base: &str, path: &str| match path.strip_prefix("${configDir}") {
            Some(rest) => follow(folder, rest.trim_start_matches('/')),
            None => follow(base, path),
        };
        let value = |key: &str| settings.get(key).map_or(("", &Json::Null), |(base, value)| (base, value));
        let places = |key: &str| Vec::from_iter(json_strings(value(key).1).filter_map(|it| place(value(key).0, it)));
        let base_url = places("baseUrl").pop();
        let paths_base = base_url.as_deref().unwrap_or(value("paths").0);
        let paths = value("paths").1.as_object().into_iter().flatten();
        let paths =
            paths.map(|(key, to)| (key.clone(), json_strings(to).filter_map(|it| place(paths_base, it)).collect()));
        let references = value("references").1.as_array().into_iter().flatten();
        let references = references.filter_map(|reference| follow(folder, reference["path"].as_str()?));
        let mut include = [places("include"), places("files")].concat();
        if !settings.contains_key("include") && !settings.contains_key("files") {
            include.push(folder.to_owned());
        }
        Self {
            paths: paths.collect(),
            base_url,
            root_dirs: places("rootDirs"),
            root_dir: places("rootDir").pop(),
            out_dirs: [places("outDir"), places("declarationDir")].concat(),
            conditions: json_strings(value("customConditions").1).map(String::from).collect(),
            references: references
                .map(|it| if it.ends_with(".json") { it } else { join(&it, "tsconfig.json") })
                .collect(),
            include: globs(&include),
            exclude: globs(&places("exclude")),
        }
    }
}

/// Adds what a file extends, then its own settings. A base that is installed or generated is passed over.
fn gather(tree: &Tree, packages: &mut Packages, file: &str, depth: usize, into: &mut Settings) -> Result<(), Fault> {
    if depth > MAX_EXTENDS {
        return Err(blame(file, Fault::malformed(0, "its \"extends\" leads in a circle")));
    }
    let Some(json) = read_json(tree, file)? else { return Ok(()) };
    let folder = parent(file);
    for base in json_strings(&json["extends"]) {
        let mut choices = Vec::new();
        if base.starts_with('.') {
            choices.extend(follow(folder, base));
        } else if let Some((name, rest)) = split_name(base)
            && let Some(package) = packages.local(tree, folder, name)?
        {
            choices.extend(package.exported(rest, &["require"]));
            choices.extend(follow(&package.folder, rest));
        }
        choices.retain(|path| !path.split('/').any(|name| name == "node_modules"));
        let mut choices = choices.iter().flat_map(|it| [it.clone(), format!("{it}.json"), join(it, "tsconfig.json")]);
        if let Some(base) = choices.find(|path| path.ends_with(".json") && is_file(tree, path)) {
            gather(tree, packages, &base, depth + 1, into)?;
        }
    }
    into.remove("references");
    let both = [&json, &json["compilerOptions"]].into_iter().filter_map(Json::as_object).flatten();
    into.extend(both.map(|(key, value)| (key.clone(), (folder.to_owned(), value.clone()))));
    Ok(())
}

/// Each pattern also matches all that is below what it names.
fn globs(patterns: &[String]) -> GlobSet {
    let patterns = patterns.iter().flat_map(|pattern| [pattern.clone(), join(pattern, "**")]);
    GlobSet::new(patterns.filter_map(|pattern| glob(&pattern.replace('[', "[[]")).ok())).unwrap_or_default()
}
