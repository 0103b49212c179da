//! Parsing with tree-sitter.

use tree_sitter::{Language, Node, Parser, Tree};

use crate::{Fault, FaultKind};

pub fn parse(language: impl Into<Language>, text: &str) -> Result<Tree, Fault> {
    let mut parser = Parser::new();
    let tree = parser.set_language(&language.into()).ok().and_then(|()| parser.parse(text, None));
    tree.ok_or_else(|| Fault::new(FaultKind::Unreadable, "the parser for its language could not start"))
}

/// Visits nodes in the order of the text, without recursion. `visit` says whether to go into the node.
pub fn walk<'t>(top: Node<'t>, mut visit: impl FnMut(Node<'t>) -> bool) {
    let mut cursor = top.walk();
    loop {
        if visit(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

pub fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

pub fn line_of(node: Node) -> usize {
    node.start_position().row + 1
}

pub fn may_hide_import(line: usize) -> Fault {
    Fault::malformed(line, "a syntax error here may hide an import")
        .hint("Correct it, or leave the file out of the source.")
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
