//! Which files a pattern selects.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use globset::GlobSet;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use plkb_common::names::nearest;

use super::spec::{Format, Spec};
use crate::imports::Imports;
use crate::tree::{Kind, Tree, glob, join, last_name, parent};
use crate::{Fault, FaultKind};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Each `.gitignore` that has been parsed, with its version.
#[derive(Default)]
pub struct IgnoreFiles(HashMap<String, (u64, Arc<Gitignore>)>);

/// The files, in the order of their paths. There is at least one.
pub fn select(
    spec: &Spec,
    tree: &Tree,
    ignore_files: &mut IgnoreFiles,
    max_files: usize,
) -> Result<Vec<String>, Fault> {
    let mut names: Vec<_> = spec.pattern.split('/').filter(|name| !["", "."].contains(name)).collect();
    let whole = names.join("/");
    let fixed = match tree.real_path(&whole).map(|real| tree.kind(&real))? {
        Some(Kind::File) => {
            return can_read(spec, &whole).then(|| vec![whole.clone()]).ok_or_else(|| no_format(spec, &whole));
        }
        Some(_) => names.len(),
        None => names.iter().take_while(|name| !name.contains(WILDCARDS)).count(),
    };
    let base = names[..fixed].join("/");
    let below = if fixed == names.len() { vec!["**"] } else { names.split_off(fixed) };
    let mut walk = Walk {
        spec,
        tree,
        ignore_files,
        max_files,
        base_length: join(&base, "").len(),
        wanted: globs([below.join("/")])?,
        excluded: globs(
            spec.exclude.iter().map(|pattern| pattern.trim_start_matches("./").trim_end_matches('/').into()),
        )?,
        rules: Vec::new(),
        files: Vec::new(),
        ignored: None,
        of_other_format: None,
        of_other_ending: None,
    };
    if tree.kind(&base) == Some(Kind::Folder) && walk.reach(&base)? {
        walk.folder(&base, if below.iter().any(|name| name.contains("**")) { usize::MAX } else { below.len() })?;
    }
    walk.files.sort();
    if walk.files.is_empty() { Err(walk.no_match(&base)) } else { Ok(walk.files) }
}

struct Walk<'a> {
    spec: &'a Spec,
    tree: &'a Tree,
    ignore_files: &'a mut IgnoreFiles,
    max_files: usize,
    /// The length of the pattern's folders before its first wildcard. `wanted` matches the rest of a path.
    base_length: usize,
    wanted: GlobSet,
    excluded: GlobSet,
    /// The `.gitignore` of each folder above the present place, each with the length of its folder's path.
    rules: Vec<(usize, Arc<Gitignore>)>,
    files: Vec<String>,
    /// A path that was passed over because git ignores it.
    ignored: Option<String>,
    /// One that was passed over because it has no format that the source can read.
    of_other_format: Option<String>,
    /// One that the pattern would match, but for its ending.
    of_other_ending: Option<String>,
}

impl Walk<'_> {
    /// Takes in the `.gitignore` files above a folder. False if one of them ignores it.
    fn reach(&mut self, base: &str) -> Result<bool, Fault> {
        let mut folder = String::new();
        for name in base.split_terminator('/') {
            self.enter(&folder)?;
            folder = join(&folder, name);
            if self.is_ignored(&folder, true) {
                self.ignored = Some(folder);
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn folder(&mut self, folder: &str, levels: usize) -> Result<(), Fault> {
        let listing = self.tree.list(folder).map_err(|fault| about(folder, fault))?;
        let rules_above = self.rules.len();
        if listing.iter().any(|(name, _)| name == ".gitignore") {
            self.enter(folder)?;
        }
        for (name, kind) in listing.iter() {
            let path = join(folder, name);
            if self.excluded.is_match(&path) {
                continue;
            }
            if *kind != Kind::Folder {
                self.file(path, *kind)?;
            } else if levels > 1 && self.may_enter(name) && !self.is_ignored(&path, true) {
                self.folder(&path, levels - 1)?;
            }
        }
        self.rules.truncate(rules_above);
        Ok(())
    }

    fn file(&mut self, path: String, kind: Kind) -> Result<(), Fault> {
        if !self.wanted.is_match(&path[self.base_length..]) {
            self.note_other_ending(path);
            return Ok(());
        }
        if is_lock_file(&path) {
            return Ok(());
        }
        if !can_read(self.spec, &path) {
            self.of_other_format.get_or_insert(path);
        } else if self.is_ignored(&path, false) {
            self.ignored.get_or_insert(path);
        // A link that leaves the root is selected, so that reading it is a fault.
        } else if kind == Kind::File || self.tree.real_path(&path).is_err() || self.tree.kind(&path) == Some(Kind::File)
        {
            self.files.push(path);
        }
        if self.files.len() > self.max_files {
            let detail = format!("{} matches more than {} files (maxSourceFiles)", self.spec.pattern, self.max_files);
            return Err(Fault::new(FaultKind::TooLarge, detail).hint("Narrow the pattern, or add exclude([Pattern])."));
        }
        Ok(())
    }

    fn note_other_ending(&mut self, path: String) {
        if self.files.is_empty()
            && self.of_other_ending.is_none()
            && let Some(ending) = Path::new(&self.spec.pattern).extension()
            && can_read(self.spec, &path)
            && self.spec.format_of(&path) == self.spec.format_of(&self.spec.pattern)
            && self.wanted.is_match(Path::new(&path[self.base_length..]).with_extension(ending))
        {
            self.of_other_ending = Some(path);
        }
    }

    fn may_enter(&self, name: &str) -> bool {
        !name.starts_with('.') || self.spec.pattern.split(['/', '{', ',', '}']).any(|named| named == name)
    }

    fn enter(&mut self, folder: &str) -> Result<(), Fault> {
        let file = join(folder, ".gitignore");
        let Ok(version) = self.tree.version(&file) else { return Ok(()) };
        if self.ignore_files.0.get(&file).is_none_or(|(known, _)| *known != version) {
            let bytes = self.tree.read(&file).map_err(|fault| about(&file, fault))?;
            let mut builder = GitignoreBuilder::new("");
            for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
                // Git passes over a line that is no pattern.
                let _ = builder.add_line(None, line);
            }
            let rules = builder.build().map_err(|cause| Fault::malformed(0, format!("{file}: {cause}")))?;
            self.ignore_files.0.insert(file.clone(), (version, Arc::new(rules)));
        }
        self.rules.push((join(folder, "").len(), self.ignore_files.0[&file].1.clone()));
        Ok(())
    }

    fn is_ignored(&self, path: &str, is_folder: bool) -> bool {
        let mut verdicts = self.rules.iter().rev().map(|(start, rules)| rules.matched(&path[*start..], is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn no_match(&self, base: &str) -> Fault {
        if let Some(file) = self.of_other_format.as_ref().filter(|_| self.ignored.is_none()) {
            return no_format(self.spec, file);
        }
        let hint = match (&self.ignored, self.near_path(base), &self.of_other_ending) {
            (Some(path), ..) => format!("A .gitignore ignores {path}. Only a path with no wildcard reads such a file."),
            (_, Some(near), _) => format!("Did you mean {near}?"),
            (.., Some(path)) => format!("There are files with another ending, such as {path}."),
            _ => "`*` stays within one folder. `**/` goes into all below it, but a hidden one such as .github must be named.".into(),
        };
        let detail = format!("{} matches no file below {}", self.spec.pattern, self.tree.root().display());
        Fault::new(FaultKind::Missing, detail).hint(hint)
    }

    fn near_path(&self, missing: &str) -> Option<String> {
        let listing = self.tree.list(parent(missing)).ok().filter(|_| self.tree.kind(missing).is_none())?;
        let near = nearest(last_name(missing), listing.iter().map(|(name, _)| name.as_str()))?;
        Some(join(parent(missing), near))
    }
}

fn can_read(spec: &Spec, file: &str) -> bool {
    spec.format_of(file).is_some_and(|format| format != Format::Imports || Imports::is_code(file))
}

/// What Excel keeps beside an open workbook.
fn is_lock_file(path: &str) -> bool {
    last_name(path).starts_with("~$")
}

fn no_format(spec: &Spec, file: &str) -> Fault {
    if spec.format.is_some() {
        return Fault::malformed(0, format!("{} matches no code, only files such as {file}", spec.pattern))
            .hint("Imports are read from Python, JavaScript, TypeScript, Rust and Go.");
    }
    Fault::malformed(0, format!("the name {file} does not say what format the file has")).hint(
        "Give the format: imports for code, lines for any text, or json, jsonl, yaml, toml, csv, tsv, xlsx, xls, ods or sqlite.",
    )
}

fn globs(patterns: impl IntoIterator<Item = String>) -> Result<GlobSet, Fault> {
    let globs =
        patterns.into_iter().map(|pattern| glob(&pattern)).collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
    globs.map_err(|cause| Fault::malformed(0, cause.to_string()).hint("A pattern may have *, **, ?, [a-z] and {a,b}."))
}

fn about(path: &str, fault: Fault) -> Fault {
    Fault { detail: format!("{}: {fault}", if path.is_empty() { "." } else { path }), ..fault }
}
