//! Paths, manifests and the cache of parses, which all the languages share.

use std::collections::HashMap;
use std::sync::Arc;

use jsonc_parser::ast;
use serde_json::Value as Json;
use toml_edit::{DocumentMut, Item};

use crate::Fault;
use crate::tree::{Kind, Tree, join, last_name, parent};

/// What was made of each file's own content.
pub struct Parses<T> {
    by_file: HashMap<String, Parse<T>>,
}

struct Parse<T> {
    version: u64,
    is_used: bool,
    outcome: Result<Arc<T>, Fault>,
}

impl<T> Default for Parses<T> {
    fn default() -> Self {
        Self { by_file: HashMap::new() }
    }
}

impl<T> Parses<T> {
    pub fn get(
        &mut self,
        tree: &Tree,
        file: &str,
        parse: impl FnOnce(&[u8]) -> Result<T, Fault>,
    ) -> Result<Arc<T>, Fault> {
        let version = tree.version(file)?;
        if let Some(known) = self.by_file.get_mut(file).filter(|known| known.version == version) {
            known.is_used = true;
            return known.outcome.clone();
        }
        let outcome = parse(&tree.read(file)?).map(Arc::new);
        self.by_file.insert(file.to_owned(), Parse { version, is_used: true, outcome: outcome.clone() });
        outcome
    }

    /// Drops the files not asked for since the last call, so that deleted ones do not pile up.
    pub fn drop_unused(&mut self) {
        self.by_file.retain(|_, parse| std::mem::take(&mut parse.is_used));
    }
}

pub fn extension(path: &str) -> &str {
    last_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The folder, then each one above it, up to the root.
pub fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// Where a relative path leads from a folder. `None` if it is absolute or leaves the root.
pub fn follow(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut names = Vec::new();
    for name in folder.split('/').chain(relative.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            name => names.push(name),
        }
    }
    Some(names.join("/"))
}

/// The rest of a path that is, or lies in, `folder`.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

pub fn is_file(tree: &Tree, path: &str) -> bool {
    tree.kind(path) == Some(Kind::File)
}

pub fn is_folder(tree: &Tree, path: &str) -> bool {
    tree.kind(path) == Some(Kind::Folder)
}

/// The paths of a folder's entries of one kind, except hidden ones.
pub fn entries(tree: &Tree, folder: &str, kind: Kind) -> Vec<String> {
    let listing = tree.list(folder).unwrap_or_default();
    let wanted = listing.iter().filter(|(name, found)| *found == kind && !name.starts_with('.'));
    wanted.map(|(name, _)| join(folder, name)).collect()
}

/// Code as text. A stray byte in a comment or a string changes no import, so it is let through.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Restates a fault in `file` for the reader of another file, which depends on it.
pub fn blame(file: &str, fault: Fault) -> Fault {
    let place = if fault.line == 0 { file.to_owned() } else { format!("{file}:{}", fault.line) };
    Fault { line: 0, detail: format!("its imports depend on {place}: {}", fault.detail), ..fault }
}

/// `None` if there is no such file.
pub fn read_text(tree: &Tree, file: &str) -> Result<Option<String>, Fault> {
    let read = || tree.read(file).map(|bytes| decode(&bytes)).map_err(|fault| blame(file, fault));
    is_file(tree, file).then(read).transpose()
}

pub fn read_toml(tree: &Tree, file: &str) -> Result<Option<Item>, Fault> {
    let Some(text) = read_text(tree, file)? else { return Ok(None) };
    let document = text.parse::<DocumentMut>().map_err(|error| {
        let line = error.span().map_or(0, |span| line_at(text.as_bytes(), span.start));
        blame(file, Fault::malformed(line, format!("this is not valid TOML: {}", error.message())))
    })?;
    Ok(Some(document.into_item()))
}

/// The item under a path of keys, such as `["package", "name"]`.
pub fn toml_at<'a>(item: &'a Item, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(item, |item, key| item.get(key))
}

pub fn toml_pairs(item: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    item.and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter())
}

/// The tables of a list, written in either of TOML's two ways.
pub fn toml_tables(item: Option<&Item>) -> impl Iterator<Item = &Item> {
    (0..).map_while(move |index: usize| item?.get(index))
}

/// Reads a JSON object, which may have comments and trailing commas.
pub fn read_json(tree: &Tree, file: &str) -> Result<Option<Json>, Fault> {
    let Some(text) = read_text(tree, file)? else { return Ok(None) };
    let broken = |line, detail| blame(file, Fault::malformed(line, detail));
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default())
        .map_err(|error| broken(error.line_display(), format!("this is not valid JSON: {}", error.kind())))?;
    match parsed.value {
        None => Ok(Some(Json::Null)),
        Some(object @ ast::Value::Object(_)) => Ok(Some(to_json(&object))),
        Some(_) => Err(broken(1, "this is not a JSON object".into())),
    }
}

/// Leaves out numbers, which no setting about imports holds. The parser has already limited the depth.
fn to_json(value: &ast::Value) -> Json {
    match value {
        ast::Value::StringLit(text) => text.value.as_ref().into(),
        ast::Value::BooleanLit(flag) => flag.value.into(),
        ast::Value::Array(list) => list.elements.iter().map(to_json).collect(),
        ast::Value::Object(object) => {
            object.properties.iter().map(|it| (it.name.as_str(), to_json(&it.value))).collect()
        }
        _ => Json::Null,
    }
}

/// A string, or the strings of a list.
pub fn json_strings(value: &Json) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Json::as_str)
}

pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
