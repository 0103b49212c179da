//! Finds the file that a JavaScript or TypeScript import names, as TypeScript and the bundlers do, but from the
//! repository's own files alone.

mod packages;
mod parse;
mod tsconfig;
mod workspace;

use std::sync::Arc;

use self::packages::{Package, Packages, best_match, mapped, split_name};
use self::parse::{Form, Stated};
use self::tsconfig::{Config, Configs};
use super::files::{self, Parses, below, follow, is_file, is_folder};
use super::{Kinds, Target};
use crate::Fault;
use crate::tree::{Tree, join, last_name, parent};

/// Node's modules that can be named without `node:`.
const BUILT_IN: &str = include_str!("built_in.txt");
/// What is tried after a path, when the importer is TypeScript and when it is JavaScript.
const TYPED_ENDINGS: &[&str] = &[".ts", ".tsx", ".js", ".jsx", ".d.ts", ".mts", ".mjs", ".cts", ".cjs", ".json"];
const PLAIN_ENDINGS: &[&str] = &[".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".json", ".mts", ".cts", ".d.ts"];
/// Each ending of a compiled file, with those of the sources that it may come from, and that of its declarations.
const COMPILED_FROM: &[(&str, &[&str], &str)] = &[
    (".js", &[".ts", ".tsx"], ".d.ts"),
    (".jsx", &[".tsx", ".ts"], ".d.ts"),
    (".mjs", &[".mts"], ".d.mts"),
    (".cjs", &[".cts"], ".d.cts"),
];

#[derive(Default)]
pub struct JavaScript {
    parses: Parses<Vec<Stated>>,
    packages: Packages,
    configs: Configs,
}

impl JavaScript {
    pub fn read(&mut self, tree: &Tree, file: &str, skipped: Kinds) -> Result<Vec<(usize, Target)>, Fault> {
        // A file of declarations is never run.
        if skipped.type_only && COMPILED_FROM.iter().any(|(.., declarations)| file.ends_with(declarations)) {
            return Ok(Vec::new());
        }
        let extension = files::extension(file);
        let stated = self.parses.get(tree, file, |bytes| parse::parse(bytes, extension))?;
        if stated.is_empty() {
            return Ok(Vec::new());
        }
        let Self { packages, configs, .. } = self;
        let file = &tree.real_path(file)?;
        let config = configs.for_file(tree, packages, file)?;
        let is_typed = extension.contains("ts");
        let mut importer = Importer { tree, packages, configs, config, folder: parent(file), is_typed };
        let resolve = |import: &Stated| {
            // As in Node, a link stands for the file that it leads to.
            let found = importer.resolve(import)?.and_then(|target| match target {
                Target::Path(path) => tree.real_path(&path).ok().map(Target::Path),
                other => Some(other),
            });
            Ok((import.line, found.unwrap_or_else(|| Target::Unresolved(import.text.clone()))))
        };
        stated.iter().filter(|import| !import.kinds.overlaps(skipped)).map(resolve).collect()
    }

    pub fn forget_layout(&mut self) {
        (self.packages, self.configs) = Default::default();
        self.parses.drop_unused();
    }
}

struct Importer<'a> {
    tree: &'a Tree,
    packages: &'a mut Packages,
    configs: &'a mut Configs,
    config: Arc<Config>,
    folder: &'a str,
    is_typed: bool,
}

/// `None` if the import is unresolved.
type Found = Result<Option<Target>, Fault>;

impl Importer<'_> {
    fn resolve(&mut self, import: &Stated) -> Found {
        let config = self.config.clone();
        let mut conditions = Vec::from_iter(config.conditions.iter().map(String::as_str));
        conditions.push(match import.form {
            Form::Import => "import",
            Form::Require => "require",
            Form::Computed => return Ok(None),
        });
        // Bundlers take options after the name, as in `./logo.svg?raw`.
        let text = import.text.split('?').next().unwrap_or_default();
        let first = text.split('/').next().unwrap_or_default();
        if matches!(first, "." | "..") {
            return self.relative(text);
        }
        let mut is_own = false;
        if let Some((targets, star)) = best_match(config.paths.iter().map(|(key, to)| (key.as_str(), to)), text) {
            if let Some(found) = self.first_of(targets.iter().map(|target| target.replace('*', star)))? {
                return Ok(Some(found));
            }
            is_own = star != text;
        }
        if let Some(base) = config.base_url.as_ref().filter(|_| !is_built_in(first) && !first.is_empty()) {
            if let Some(found) = self.first_of(follow(base, text))? {
                return Ok(Some(found));
            }
            is_own |= is_folder(self.tree, &join(base, first));
        }
        if !text.starts_with('#') {
            return self.by_name(text, &conditions, is_own);
        }
        let Some(package) = self.packages.around(self.tree, self.folder)?.into_iter().next() else { return Ok(None) };
        for target in mapped(&package.manifest["imports"], text, &conditions) {
            let found = match target.starts_with('.') {
                true => self.in_package(&package, Vec::from_iter(follow(&package.folder, &target)))?,
                false => self.by_name(&target, &conditions, false)?,
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn relative(&mut self, text: &str) -> Found {
        let Some(path) = follow(self.folder, text) else { return Ok(None) };
        if matches!(last_name(text), "" | "." | "..") {
            return self.folder_entry(&path);
        }
        let config = self.config.clone();
        let rests = config.root_dirs.iter().filter_map(|root| below(root, &path));
        let merged = rests.flat_map(|rest| config.root_dirs.iter().map(|root| join(root, rest)));
        self.first_of([path.clone()].into_iter().chain(merged))
    }

    /// `is_own` says that the config gives the name to the project's own files, though none was found.
    fn by_name(&mut self, text: &str, conditions: &[&str], is_own: bool) -> Found {
        let first = text.split('/').next().unwrap_or_default();
        if first.starts_with("node:") || first.starts_with("bun:") {
            return Ok(Some(Target::External(first.to_owned())));
        } else if is_built_in(first) {
            return Ok(Some(Target::External(format!("node:{first}"))));
        }
        let Some((name, rest)) = split_name(text) else { return Ok(None) };
        let Some(package) = self.packages.local(self.tree, self.folder, name)? else {
            let around = self.packages.around(self.tree, self.folder)?;
            let requirement = around.iter().find_map(|package| package.requirement(name));
            let is_external = requirement.map_or(!is_own, |requirement| !requirement.starts_with("workspace:"));
            return Ok(is_external.then(|| Target::External(name.to_owned())));
        };
        let paths = match rest {
            _ if package.has_exports() => package.exported(rest, conditions),
            "" => main_paths(&package),
            _ => Vec::from_iter(follow(&package.folder, rest)),
        };
        self.in_package(&package, paths)
    }

    /// A manifest often names compiled files, which a fresh clone lacks. Their sources come first, if a config of the
    /// package says where those are.
    fn in_package(&mut self, package: &Package, paths: Vec<String>) -> Found {
        let mut sources = Vec::new();
        for name in ["tsconfig.json", "tsconfig.build.json", "tsconfig.lib.json"] {
            let config = self.configs.get(self.tree, self.packages, &join(&package.folder, name))?;
            let roots = config
                .root_dir
                .clone()
                .map_or(vec![join(&package.folder, "src"), package.folder.clone()], |it| vec![it]);
            for rest in paths.iter().flat_map(|path| config.out_dirs.iter().filter_map(|out| below(out, path))) {
                let rest = rest.strip_suffix(".d.ts").unwrap_or(rest);
                sources.extend(roots.iter().map(|root| join(root, rest)));
            }
        }
        let found = sources.iter().chain(&paths).find_map(|path| self.file(path).or_else(|| self.index(path)));
        Ok(found.map(Target::Path))
    }

    fn first_of(&mut self, paths: impl IntoIterator<Item = String>) -> Found {
        for path in paths {
            if let Some((_, installed)) = path.rsplit_once("node_modules/") {
                // With `"*": ["node_modules/*"]`, only an installation could tell. So leave it to the rules for names.
                match split_name(installed) {
                    Some((name, _)) if self.config.paths.iter().all(|(key, _)| key != "*") => {
                        return Ok(Some(Target::External(name.to_owned())));
                    }
                    _ => continue,
                }
            }
            if let Some(file) = self.file(&path) {
                return Ok(Some(Target::Path(file)));
            } else if let Some(found) = self.folder_entry(&path)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn folder_entry(&mut self, folder: &str) -> Found {
        if folder.split('/').any(|name| name == "node_modules") || !is_folder(self.tree, folder) {
            return Ok(None);
        }
        match self.packages.at(self.tree, folder)? {
            Some(package) => self.in_package(&package, main_paths(&package)),
            None => Ok(self.index(folder).map(Target::Path)),
        }
    }

    fn index(&self, folder: &str) -> Option<String> {
        self.file(&join(folder, "index"))
    }

    fn file(&self, path: &str) -> Option<String> {
        let mut choices = vec![path.to_owned()];
        for (compiled, sources, declarations) in COMPILED_FROM {
            if let Some(stem) = path.strip_suffix(compiled) {
                let at = usize::from(!self.is_typed);
                choices.splice(at..at, sources.iter().map(|ending| format!("{stem}{ending}")));
                choices.push(format!("{stem}{declarations}"));
            }
        }
        let endings = if self.is_typed { TYPED_ENDINGS } else { PLAIN_ENDINGS };
        let mut choices = choices.into_iter().chain(endings.iter().map(|ending| format!("{path}{ending}")));
        choices.find(|choice| is_file(self.tree, choice))
    }
}

fn main_paths(package: &Package) -> Vec<String> {
    let fields = ["source", "main", "module", "types", "typings"].iter().filter_map(|it| package.manifest[it].as_str());
    fields.chain(["index"]).filter_map(|path| follow(&package.folder, path)).collect()
}

fn is_built_in(name: &str) -> bool {
    BUILT_IN.split_whitespace().any(|built_in| built_in == name)
}
