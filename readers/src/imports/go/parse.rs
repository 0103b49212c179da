//! The imports that a Go file states.

use crate::Fault;
use crate::imports::files::{decode, line_at};
use crate::imports::syntax::{self, line_of, may_hide_import, text_of};

/// Each import's line and path. A file that no build includes has none.
pub fn parse(bytes: &[u8]) -> Result<Vec<(usize, String)>, Fault> {
    let text = decode(bytes);
    if !text.contains("import") {
        return Ok(Vec::new());
    }
    // Imports come before all other declarations. The cut may fall in a comment, and then the whole file is needed.
    let cut = ["\nfunc ", "\ntype ", "\nvar ", "\nconst "].iter().filter_map(|word| text.find(word)).min();
    let head = cut.map(|cut| &text[..=cut]).filter(|head| head.rfind("/*") <= head.rfind("*/"));
    head.and_then(|head| imports(head).ok()).map_or_else(|| imports(&text), Ok)
}

fn imports(text: &str) -> Result<Vec<(usize, String)>, Fault> {
    let tree = syntax::parse(tree_sitter_go::LANGUAGE, text)?;
    let top = tree.root_node();
    let (mut found, mut has_package) = (Vec::new(), false);
    for node in top.children(&mut top.walk()) {
        let written = text_of(node, text);
        match node.kind() {
            "comment" if !has_package && is_never_built(written) => return Ok(Vec::new()),
            "comment" => {}
            "package_clause" => has_package = true,
            "import_declaration" if node.has_error() => return Err(may_hide_import(line_of(node))),
            "import_declaration" => syntax::walk(node, |node| {
                let path = node.child_by_field_name("path");
                found.extend(path.map(|path| (line_of(path), text_of(path, text).trim_matches(['"', '`']).to_owned())));
                true
            }),
            _ => {
                let mut starts = written.match_indices("import").map(|(at, _)| node.start_byte() + at);
                let starts_line = |&at: &usize| at == 0 || text[..at].ends_with('\n');
                if let Some(at) = starts.find(starts_line).filter(|_| node.has_error() || top.is_error()) {
                    return Err(may_hide_import(line_at(text.as_bytes(), at)));
                }
            }
        }
    }
    Ok(found)
}

/// `ignore` is by custom the tag that no build sets.
fn is_never_built(comment: &str) -> bool {
    let Some(condition) = comment.strip_prefix("//go:build ").or(comment.strip_prefix("// +build ")) else {
        return false;
    };
    !condition.contains("||") && condition.split("&&").any(|tag| tag.trim() == "ignore")
}
