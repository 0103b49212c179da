//! The direction of imports among the Rust modules, as docs/architecture.md describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use plkb_tests::project;
use proc_macro2::{TokenStream, TokenTree};

/// The daemon's top modules. Each may import from its own row and from the rows above it.
const DAEMON_LAYERS: &[&[&str]] = &[
    &["os"],
    &["clause"],
    &["error"],
    &["protocol"],
    &["store", "engine", "child"],
    &["kb"],
    &["features"],
    &["rpc"],
    &["server"],
];

/// The same for the parts of `kb`.
const KB_LAYERS: &[&[&str]] =
    &[&["caller", "receipt"], &["namespace"], &["parse"], &["sync"], &["namespaces"], &["write"], &["read"]];

/// A path from the crate's root, such as `["kb", "Caller"]`.
type ItemPath = Vec<String>;

#[test]
fn the_daemons_modules_import_only_from_earlier_layers() {
    let imports = Crate::read(&project::root().join("daemon/src"));
    assert_eq!(imports.against(&[], DAEMON_LAYERS), [""; 0]);
    assert_eq!(imports.against(&["kb"], KB_LAYERS), [""; 0]);
    assert_eq!(imports.circles(&[]), [""; 0]);
    assert_eq!(imports.circles(&["features"]), [""; 0]);
}

#[test]
fn the_clients_modules_form_no_circle() {
    let imports = Crate::read(&project::root().join("client/src"));
    assert_eq!(imports.circles(&[]), [""; 0]);
    assert_eq!(imports.circles(&["cli"]), [""; 0]);
}

#[test]
fn every_form_of_a_bad_import_is_found() {
    let with_low = |source: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("low")).unwrap();
        let root = "mod low; mod high; pub use high::{Thing, Other as Renamed};";
        for (file, text) in
            [("lib.rs", root), ("high.rs", "use crate::low::A;"), ("low/mod.rs", ""), ("low/part.rs", source)]
        {
            fs::write(folder.path().join(file), text).unwrap();
        }
        let imports = Crate::read(folder.path());
        (imports.against(&[], &[&["low"], &["high"]]).len(), imports.circles(&[]).len())
    };
    for bad in [
        "use crate::high::Thing;",
        "use crate::{low::A, high::{self, Thing}};",
        "use super::super::high as up;",
        "use crate::Thing;",
        "use crate::{Renamed};",
        "use crate::*;",
        "fn f() { println!(\"{}\", crate::high::name()) }",
        "mod inner { use super::super::super::high::Thing; }",
    ] {
        assert_eq!(with_low(bad), (1, 2), "{bad}");
    }
    assert_eq!(
        with_low("// crate::high\nconst A: &str = \"crate::high\"; mod inner { use super::super::high; }"),
        (0, 0)
    );
}

#[derive(Default)]
struct Crate {
    /// The modules that have a file.
    modules: BTreeSet<ItemPath>,
    /// Each module, with a path that it mentions.
    mentions: Vec<(ItemPath, ItemPath)>,
    /// Each name that a `use` brings into a module, with what it stands for.
    aliases: BTreeMap<ItemPath, ItemPath>,
}

impl Crate {
    fn read(folder: &Path) -> Self {
        let mut found = Self::default();
        found.read_folder(folder, &[]);
        found
    }

    /// Among the children of a module: the imports from a later layer, and those that are in no layer.
    fn against(&self, parent: &[&str], layers: &[&[&str]]) -> Vec<String> {
        let layer = |module: &str| layers.iter().position(|row| row.contains(&module));
        let unplaced = self.children(parent).filter(|it| layer(it).is_none()).map(|it| format!("{it} is in no layer"));
        let upward = self.imports(parent).into_iter().filter(|((from, to), _)| layer(from) < layer(to));
        unplaced.chain(upward.map(|(_, example)| example)).collect()
    }

    /// The imports that are part of a circle among the children of a module.
    fn circles(&self, parent: &[&str]) -> Vec<String> {
        let imports = self.imports(parent);
        assert!(self.children(parent).count() > 1, "{parent:?} has no modules to compare");
        let leads_back = |from: &str, to: &str| {
            let mut reached = BTreeSet::from([to]);
            while let Some((_, next)) = imports.keys().find(|(a, b)| reached.contains(a) && !reached.contains(b)) {
                reached.insert(next);
            }
            reached.contains(from)
        };
        imports.iter().filter(|((from, to), _)| leads_back(from, to)).map(|(_, example)| example.clone()).collect()
    }

    fn children(&self, parent: &[&str]) -> impl Iterator<Item = &str> {
        let below = self.modules.iter().filter_map(|module| module.split_last());
        below.filter(move |(_, above)| *above == parent).map(|(name, _)| name.as_str())
    }

    /// Which children of a module import from which others, with an example of each.
    fn imports(&self, parent: &[&str]) -> BTreeMap<(&str, &str), String> {
        let depth = parent.len();
        let children = |path: &[String]| {
            let name = path.get(depth).filter(|_| path[..depth] == *parent);
            Vec::from_iter(self.children(parent).filter(|child| name.is_some_and(|name| name == child || name == "*")))
        };
        let mut imports = BTreeMap::new();
        for (module, path) in &self.mentions {
            let target = path.get(..=depth).and_then(|name| self.aliases.get(name)).unwrap_or(path);
            for from in children(module) {
                for to in children(target).into_iter().filter(|&to| to != from) {
                    imports.insert((from, to), format!("{} uses {}", module.join("::"), path.join("::")));
                }
            }
        }
        imports
    }

    fn read_folder(&mut self, folder: &Path, parent: &[String]) {
        for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
            let is_parent = ["mod", "lib", "main"].contains(&name.as_str());
            let module: ItemPath = parent.iter().cloned().chain((!is_parent).then_some(name)).collect();
            if file.is_dir() {
                self.read_folder(&file, &module);
            } else if file.extension().is_some_and(|ending| ending == "rs") {
                self.read_tokens(fs::read_to_string(&file).unwrap().parse().unwrap(), &module);
                self.modules.insert(module);
            }
        }
    }

    fn read_tokens(&mut self, stream: TokenStream, module: &[String]) {
        let tokens = Vec::from_iter(stream);
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Ident(word), [name, TokenTree::Group(body), after @ ..]) if word == "mod" => {
                    self.read_tokens(body.stream(), &[module, &[name.to_string()]].concat());
                    after
                }
                (TokenTree::Ident(word), _) if word == "use" => self.read_path(after, module, module.to_vec(), true),
                (TokenTree::Ident(word), _) if word == "crate" || word == "super" => {
                    self.read_path(rest, module, module.to_vec(), false)
                }
                (TokenTree::Group(group), _) => {
                    self.read_tokens(group.stream(), module);
                    after
                }
                _ => after,
            };
        }
    }

    /// Notes the path that starts these tokens, or each path of a list in braces. Returns the tokens after it.
    fn read_path<'t>(
        &mut self,
        mut tokens: &'t [TokenTree],
        module: &[String],
        mut path: ItemPath,
        is_use: bool,
    ) -> &'t [TokenTree] {
        let is = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(found) if found.as_char() == mark);
        while let [segment, after @ ..] = tokens {
            if let TokenTree::Group(list) = segment {
                for item in Vec::from_iter(list.stream()).split(|token| is(token, ',')).filter(|it| !it.is_empty()) {
                    self.read_path(item, module, path.clone(), is_use);
                }
                return after;
            }
            match segment.to_string().as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                name => path.push(name.into()),
            }
            match after {
                [one, other, next @ ..] if is(one, ':') && is(other, ':') => tokens = next,
                _ => {
                    tokens = after;
                    break;
                }
            }
        }
        let name = match tokens {
            [TokenTree::Ident(word), alias, ..] if word == "as" => Some(alias.to_string()),
            _ => path.last().cloned(),
        };
        self.aliases
            .extend(name.filter(|name| is_use && name != "*").map(|name| ([module, &[name]].concat(), path.clone())));
        self.mentions.push((module.to_vec(), path));
        tokens
    }
}
