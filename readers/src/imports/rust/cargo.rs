//! What a `Cargo.toml` says: the files at which its crates start, and the crates that they may name.

use std::collections::HashMap;

use toml_edit::Item;

use crate::Fault;
use crate::imports::files::{self, follow, is_file, read_toml, toml_at, toml_pairs, toml_tables, upwards};
use crate::tree::{Kind, Tree, join};

#[derive(Default)]
pub struct Package {
    /// The library's name in code, and its root file.
    pub library: Option<(String, String)>,
    /// The root files of its binaries, tests, examples, benchmarks and build script.
    pub programs: Vec<String>,
    /// By the name that code uses.
    pub dependencies: HashMap<String, Dependency>,
    /// In this edition a `use` path starts at the crate's root.
    pub is_2015: bool,
}

pub struct Dependency {
    /// Its own name, before any renaming, with `_` for `-`.
    pub name: String,
    /// For a package below the root.
    pub folder: Option<String>,
}

impl Package {
    /// In a folder with no manifest, `lib.rs` and `main.rs` are taken as the roots.
    pub fn read(tree: &Tree, folder: &str) -> Result<Self, Fault> {
        let existing = |path: &str| follow(folder, path).filter(|file| is_file(tree, file));
        let Some(manifest) = read_toml(tree, &join(folder, "Cargo.toml"))? else {
            return Ok(Self {
                programs: ["lib.rs", "main.rs"].into_iter().filter_map(existing).collect(),
                ..Self::default()
            });
        };
        let text = |keys: &[&str]| toml_at(&manifest, keys).and_then(Item::as_str);
        let mut programs = Vec::from_iter(existing("src/main.rs"));
        programs.extend(existing(text(&["package", "build"]).unwrap_or("build.rs")));
        for (kind, usual) in [("bin", "src/bin"), ("test", "tests"), ("example", "examples"), ("bench", "benches")] {
            programs
                .extend(toml_tables(manifest.get(kind)).filter_map(|target| existing(target.get("path")?.as_str()?)));
            let usual = join(folder, usual);
            programs.extend(files::entries(tree, &usual, Kind::File).into_iter().filter(|file| file.ends_with(".rs")));
            let mains = files::entries(tree, &usual, Kind::Folder).into_iter().map(|inner| join(&inner, "main.rs"));
            programs.extend(mains.filter(|file| is_file(tree, file)));
        }
        programs.sort();
        programs.dedup();
        let name = text(&["lib", "name"]).or(text(&["package", "name"])).map(crate_name);
        let edition = toml_at(&manifest, &["package", "edition"]);
        Ok(Self {
            library: name.zip(existing(text(&["lib", "path"]).unwrap_or("src/lib.rs"))),
            programs,
            dependencies: dependencies(tree, folder, &manifest)?,
            is_2015: edition.is_none_or(|edition| edition.as_str() == Some("2015")),
        })
    }
}

fn dependencies(tree: &Tree, folder: &str, manifest: &Item) -> Result<HashMap<String, Dependency>, Fault> {
    let (top_folder, top) = workspace(tree, folder, manifest)?;
    let mut found = HashMap::new();
    let holders = [manifest].into_iter().chain(toml_pairs(manifest.get("target")).map(|(_, target)| target));
    let lists =
        holders.flat_map(|it| ["dependencies", "dev-dependencies", "build-dependencies"].map(|key| it.get(key)));
    for (key, entry) in lists.flat_map(toml_pairs) {
        let inherited = entry.get("workspace").and(toml_at(&top, &["workspace", "dependencies", key]));
        let (base, entry) = inherited.map_or((folder, entry), |entry| (&top_folder, entry));
        let renamed = entry.get("package").and_then(Item::as_str);
        let place = |base: &str, entry: &Item| follow(base, entry.get("path")?.as_str()?);
        let patched = || toml_pairs(top.get("patch")).find_map(|(_, patches)| place(&top_folder, patches.get(key)?));
        let folder = place(base, entry).or_else(patched);
        let mut used_as = crate_name(key);
        if let (Some(folder), None) = (&folder, renamed)
            && let Some(other) = read_toml(tree, &join(folder, "Cargo.toml"))?
            && let Some(library) = toml_at(&other, &["lib", "name"]).and_then(Item::as_str)
        {
            used_as = crate_name(library);
        }
        found.entry(used_as).or_insert(Dependency { name: crate_name(renamed.unwrap_or(key)), folder });
    }
    Ok(found)
}

/// The folder and manifest of a package's workspace, or else its own.
fn workspace(tree: &Tree, folder: &str, manifest: &Item) -> Result<(String, Item), Fault> {
    let stated = toml_at(manifest, &["package", "workspace"]).and_then(|path| follow(folder, path.as_str()?));
    for above in upwards(stated.as_deref().unwrap_or(folder)) {
        if let Some(top) = read_toml(tree, &join(above, "Cargo.toml"))?.filter(|it| it.get("workspace").is_some()) {
            return Ok((above.to_owned(), top));
        }
    }
    Ok((folder.to_owned(), manifest.clone()))
}

fn crate_name(package: &str) -> String {
    package.replace('-', "_")
}
