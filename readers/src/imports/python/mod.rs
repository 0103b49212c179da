//! Finds the file that a Python import names. It looks at which files exist, never at what other code holds.

mod blocks;
mod parse;
mod project;
mod scan;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use self::parse::Stated;
use self::project::{Project, find_projects, holds_code, is_package, is_project, plain_name};
use super::files::{self, Parses, is_file, is_folder, upwards};
use super::{Kinds, Target};
use crate::Fault;
use crate::tree::{Tree, join, last_name, parent};

static STANDARD: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("standard.txt").split_whitespace().collect());

#[derive(Default)]
pub struct Python {
    parses: Parses<Vec<Stated>>,
    layout: Layout,
}

#[derive(Default)]
struct Layout {
    /// By path, without an extension.
    modules: HashMap<String, Option<Module>>,
    projects: HashMap<String, Arc<Project>>,
    project_folders: Option<Arc<[String]>>,
    /// By the importer's folder.
    searches: HashMap<String, Arc<Search>>,
}

/// A file, a package with its `__init__` file, or a namespace package, which is only a folder.
#[derive(Clone)]
struct Module {
    file: Option<String>,
    is_folder: bool,
}

/// Where the absolute imports of one folder's files are looked for.
#[derive(Default)]
struct Search {
    roots: Vec<Root>,
    /// What the projects around the folder require.
    requires: HashSet<String>,
}

impl Search {
    /// Whether a requirement is named after this part of a namespace package, as `poetry-core` is after `poetry.core`
    /// and `protobuf` after `google.protobuf`.
    fn requires_part(&self, import: &Stated) -> bool {
        let names = Vec::from_iter(import.module.split('.').chain(import.member.as_deref()));
        let starts = (2..=names.len()).map(|length| names[..length].join("_"));
        starts.chain(names.get(1).map(|&name| name.into())).any(|name| self.requires.contains(&plain_name(&name)))
    }
}

struct Root {
    folder: String,
    /// A project keeps its packages here. Other folders are on Python's path only when a script in them is run.
    is_declared: bool,
    /// The folder lies within a package, so its files are as likely to be modules of that package as scripts.
    is_in_package: bool,
}

enum Lookup {
    File(String),
    /// The name is in a regular package, which has no such module.
    Missing,
    /// The name starts in a namespace package, whose other parts may be anywhere.
    Elsewhere,
    Absent,
}

impl Python {
    pub fn read(&mut self, tree: &Tree, file: &str, skipped: Kinds) -> Result<Vec<(usize, Target)>, Fault> {
        // A stub file is never run.
        if skipped.type_only && files::extension(file) == "pyi" {
            return Ok(Vec::new());
        }
        let stated = self.parses.get(tree, file, parse::parse)?;
        let counted = stated.iter().filter(|import| !import.kinds.overlaps(skipped));
        counted.map(|import| Ok((import.line, self.layout.resolve(tree, file, import)?))).collect()
    }

    pub fn forget_layout(&mut self) {
        self.layout = Layout::default();
        self.parses.drop_unused();
    }
}

impl Layout {
    fn resolve(&mut self, tree: &Tree, file: &str, import: &Stated) -> Result<Target, Fault> {
        let found = match import.dots.checked_sub(1) {
            None => self.absolute(tree, file, import)?,
            Some(up) => match upwards(parent(file)).nth(up).map(|folder| self.look_up(tree, folder, import)) {
                Some(Lookup::File(path)) => Some(Target::Path(path)),
                _ => None,
            },
        };
        Ok(found.unwrap_or_else(|| {
            let name = if import.module.is_empty() { import.member.as_deref().unwrap_or("") } else { &import.module };
            Target::Unresolved(".".repeat(import.dots) + name)
        }))
    }

    fn absolute(&mut self, tree: &Tree, file: &str, import: &Stated) -> Result<Option<Target>, Fault> {
        let top = import.module.split('.').next().unwrap_or_default();
        let external = Some(Target::External(top.to_owned()));
        let search = self.search(tree, parent(file))?;
        let is_standard = STANDARD.contains(top);
        let is_required = search.requires.contains(&plain_name(top)) || search.requires_part(import);
        let mut may_be_own = false;
        for root in search.roots.iter().filter(|root| root.is_declared || !(is_standard || is_required)) {
            match self.look_up(tree, &root.folder, import) {
                // A file named after the library that it wraps means the library.
                Lookup::File(path) if path == file && parent(file) == root.folder => {}
                Lookup::File(_) if root.is_in_package => may_be_own = true,
                Lookup::File(path) => return Ok(Some(Target::Path(path))),
                Lookup::Missing if root.is_declared => return Ok(None),
                Lookup::Missing => may_be_own = true,
                Lookup::Elsewhere if is_standard || is_required => {}
                Lookup::Elsewhere => may_be_own |= holds_code(tree, &join(&root.folder, top)),
                Lookup::Absent => {}
            }
        }
        if is_standard {
            return Ok(external);
        }
        let mut paths = Vec::new();
        for folder in self.project_folders.get_or_insert_with(|| find_projects(tree).into()).clone().iter() {
            // A broken manifest matters only to the imports that its project might answer.
            let usual_roots = [join(folder, "src"), folder.clone()];
            let project = match self.project(tree, folder) {
                Ok(project) => project,
                Err(fault) if usual_roots.iter().any(|it| self.module(tree, &join(it, top)).is_some()) => {
                    return Err(fault);
                }
                Err(_) => continue,
            };
            let is_named = search.requires.contains(&project.name)
                || project.name == plain_name(top)
                || (!is_required && project.name.starts_with(&(plain_name(top) + "_")));
            for root in &project.roots {
                match self.look_up(tree, root, import) {
                    Lookup::File(path) if is_named => paths.push(path),
                    Lookup::File(_) | Lookup::Missing => may_be_own |= is_named || !is_required,
                    Lookup::Elsewhere | Lookup::Absent => {}
                }
            }
        }
        paths.dedup();
        // Inside a package, a module beside the file is meant only if the file is run as a script.
        may_be_own |=
            !is_required && matches!(self.look_up(tree, parent(file), import), Lookup::File(it) if it != file);
        Ok(match paths.len() {
            0 if !may_be_own => external,
            1 => paths.pop().map(Target::Path),
            _ => None,
        })
    }

    fn look_up(&mut self, tree: &Tree, root: &str, import: &Stated) -> Lookup {
        let mut path = root.to_owned();
        let mut module = Module { file: None, is_folder: true };
        let mut failure = Lookup::Absent;
        if import.module.is_empty() {
            module.file = self.module(tree, &join(root, "__init__")).and_then(|init| init.file);
        }
        for name in import.module.split('.').filter(|name| !name.is_empty()) {
            path = join(&path, name);
            let Some(next) = self.module(tree, &path).filter(|_| module.is_folder) else { return failure };
            module = next;
            failure = match (&module.file, failure) {
                (Some(_), _) | (_, Lookup::Missing) => Lookup::Missing,
                _ => Lookup::Elsewhere,
            };
        }
        let member = import.member.as_ref().filter(|_| module.is_folder);
        let submodule = member.and_then(|member| self.module(tree, &join(&path, member))?.file);
        submodule.or(module.file).map_or(failure, Lookup::File)
    }

    fn module(&mut self, tree: &Tree, path: &str) -> Option<Module> {
        if let Some(known) = self.modules.get(path) {
            return known.clone();
        }
        let has_folder = is_folder(tree, path);
        let choices =
            [("/__init__.py", true), (".py", false), ("/__init__.pyi", true), (".pyi", false), (".pyx", false)];
        let mut choices = choices.into_iter().filter(|(_, is_folder)| has_folder || !is_folder);
        let with_file = choices.find_map(|(ending, is_folder)| {
            let file = format!("{path}{ending}");
            is_file(tree, &file).then_some(Module { file: Some(file), is_folder })
        });
        let module = with_file.or(has_folder.then_some(Module { file: None, is_folder: true }));
        self.modules.insert(path.to_owned(), module.clone());
        module
    }

    /// The nearest folder comes first, as a script's own folder does on Python's path.
    fn search(&mut self, tree: &Tree, start: &str) -> Result<Arc<Search>, Fault> {
        if let Some(known) = self.searches.get(start) {
            return Ok(known.clone());
        }
        let mut search = Search::default();
        for folder in upwards(start) {
            let has_requirements = is_file(tree, &join(folder, "requirements.txt")) && !is_package(tree, folder);
            if folder.is_empty() || is_project(tree, folder) || has_requirements {
                let project = self.project(tree, folder)?;
                let is_declared = |root: &String| root.is_empty() || !is_package(tree, root);
                search.roots.extend(project.roots.iter().map(|it| Root {
                    folder: it.clone(),
                    is_declared: is_declared(it),
                    is_in_package: false,
                }));
                search.requires.extend(project.requires.iter().cloned());
            } else if !is_package(tree, folder) || last_name(folder) == "src" {
                let is_in_package = upwards(parent(folder)).any(|above| !above.is_empty() && is_package(tree, above));
                search.roots.push(Root { folder: folder.to_owned(), is_declared: false, is_in_package });
            }
        }
        Ok(self.searches.entry(start.to_owned()).or_insert(Arc::new(search)).clone())
    }

    fn project(&mut self, tree: &Tree, folder: &str) -> Result<Arc<Project>, Fault> {
        if let Some(known) = self.projects.get(folder) {
            return Ok(known.clone());
        }
        let project = Arc::new(Project::read(tree, folder)?);
        Ok(self.projects.entry(folder.to_owned()).or_insert(project).clone())
    }
}
