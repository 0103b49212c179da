//! What a Python project's manifests say: its name, where its packages are, and what it requires.

use std::collections::HashSet;

use toml_edit::Item;

use crate::Fault;
use crate::imports::files::{self, follow, is_file, read_text, read_toml, toml_at, toml_pairs, toml_tables};
use crate::tree::{Kind, Tree, join, last_name, parent};

/// How far below the root other projects are looked for. Each folder looked into must be watched.
const SEARCH_DEPTH: usize = 4;
const NOT_SOURCE: &[&str] = &["node_modules", "site-packages", "__pycache__", "target", "build", "dist", "venv"];

#[derive(Default)]
pub struct Project {
    /// As [`plain_name`] gives it.
    pub name: String,
    /// The folders that hold its top-level packages.
    pub roots: Vec<String>,
    pub requires: HashSet<String>,
}

impl Project {
    pub fn read(tree: &Tree, folder: &str) -> Result<Self, Fault> {
        let mut project = Self::default();
        if let Some(manifest) = read_toml(tree, &join(folder, "pyproject.toml"))? {
            project.add_pyproject(&manifest);
        }
        if let Some(text) = read_text(tree, &join(folder, "setup.cfg"))? {
            project.add_setup_cfg(&text);
        }
        let requirements = read_text(tree, &join(folder, "requirements.txt"))?.unwrap_or_default();
        project.requires.extend(requirements.lines().map(plain_name));
        if !is_package(tree, &join(folder, "src")) {
            project.roots.push("src".into());
        }
        project.roots.push(".".into());
        project.roots = project.roots.iter().filter_map(|root| follow(folder, root)).collect();
        project.roots.retain(|root| files::is_folder(tree, root));
        if project.name.is_empty() {
            project.name = plain_name(last_name(folder));
        }
        Ok(project)
    }

    fn add_pyproject(&mut self, manifest: &Item) {
        let at = |keys: &str| toml_at(manifest, &Vec::from_iter(keys.split('/')));
        self.name = strings(at("project/name").or(at("tool/poetry/name"))).map(plain_name).collect();
        for keys in [
            "tool/setuptools/package-dir/",
            "tool/setuptools/packages/find/where",
            "tool/pdm/build/package-dir",
            "tool/maturin/python-source",
            "tool/uv/build-backend/module-root",
            "tool/pytest/ini_options/pythonpath",
            "tool/pytest/pythonpath",
        ] {
            self.roots.extend(strings(at(keys)).map(String::from));
        }
        let poetry = toml_tables(at("tool/poetry/packages")).flat_map(|package| strings(package.get("from")));
        let hatch = strings(at("tool/hatch/build/targets/wheel/packages")).map(parent);
        self.roots.extend(poetry.chain(hatch).map(String::from));

        let groups = toml_pairs(at("project/optional-dependencies")).chain(toml_pairs(at("dependency-groups")));
        let listed = strings(at("project/dependencies")).chain(groups.flat_map(|(_, group)| strings(Some(group))));
        let keyed = toml_pairs(at("tool/poetry/dependencies")).map(|(name, _)| name);
        self.requires.extend(listed.chain(keyed).map(plain_name));
    }

    fn add_setup_cfg(&mut self, text: &str) {
        let (mut section, mut key) = ("", "");
        for line in text.lines() {
            let mut value = line.trim();
            if line.starts_with('[') {
                (section, key) = (value, "");
            } else if !line.starts_with([' ', '\t'])
                && let Some((before, after)) = line.split_once('=')
            {
                (key, value) = (before.trim(), after.trim());
            }
            match (section, key) {
                ("[metadata]", "name") if self.name.is_empty() => self.name = plain_name(value),
                ("[options]", "package_dir") => self.roots.extend(value.strip_prefix('=').map(|it| it.trim().into())),
                ("[options]", "install_requires") => drop(self.requires.insert(plain_name(value))),
                _ => {}
            }
        }
    }
}

fn strings(item: Option<&Item>) -> impl Iterator<Item = &str> {
    item.into_iter().chain(toml_tables(item)).filter_map(Item::as_str)
}

/// The name in a requirement, spelt as a module's would be: `Foo-Bar>=2` gives `foo_bar`.
pub fn plain_name(requirement: &str) -> String {
    let name = requirement.trim().split(|it: char| !it.is_alphanumeric() && !"-_.".contains(it)).next();
    name.unwrap_or_default().to_lowercase().replace(['-', '.'], "_")
}

pub fn is_package(tree: &Tree, folder: &str) -> bool {
    ["__init__.py", "__init__.pyi"].iter().any(|name| is_file(tree, &join(folder, name)))
}

pub fn is_project(tree: &Tree, folder: &str) -> bool {
    let has = |name| is_file(tree, &join(folder, name));
    // In a package, `setup.py` is just a module.
    has("pyproject.toml") || has("setup.cfg") || (has("setup.py") && !is_package(tree, folder))
}

/// The folders of the projects below the root.
pub fn find_projects(tree: &Tree) -> Vec<String> {
    let (mut found, mut level) = (Vec::new(), vec![String::new()]);
    for _ in 0..SEARCH_DEPTH {
        level = level.iter().flat_map(|folder| source_folders(tree, folder)).collect();
        level.retain(|folder| !is_package(tree, folder));
        found.extend(level.iter().filter(|folder| is_project(tree, folder)).cloned());
    }
    found
}

/// Whether a folder with no `__init__.py` may be a namespace package, rather than data that shares a package's name.
pub fn holds_code(tree: &Tree, folder: &str) -> bool {
    let mut level = vec![folder.to_owned()];
    for _ in 0..SEARCH_DEPTH {
        let mut inside = level.iter().flat_map(|folder| files::entries(tree, folder, Kind::File));
        if inside.any(|file| matches!(files::extension(&file), "py" | "pyi")) {
            return true;
        }
        level = level.iter().flat_map(|folder| source_folders(tree, folder)).collect();
    }
    false
}

/// Leaves out what is installed or built, which a fresh clone lacks.
fn source_folders(tree: &Tree, folder: &str) -> Vec<String> {
    let is_environment =
        |folder: &str| ["pyvenv.cfg", "conda-meta"].iter().any(|it| tree.kind(&join(folder, it)).is_some());
    let mut folders = files::entries(tree, folder, Kind::Folder);
    folders.retain(|folder| !NOT_SOURCE.contains(&last_name(folder)) && !is_environment(folder));
    folders
}
