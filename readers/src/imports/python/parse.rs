//! The imports that a Python file states.

use encoding_rs::{Encoding, UTF_8};
use tree_sitter::Node;

use super::scan::{Statement, import_statements};
use crate::Fault;
use crate::imports::Kinds;
use crate::imports::syntax::{self, may_hide_import, text_of};

/// `from ..a.b import c` has 2 dots, the module `a.b` and the member `c`.
pub struct Stated {
    pub line: usize,
    pub kinds: Kinds,
    pub dots: usize,
    pub module: String,
    pub member: Option<String>,
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Stated>, Fault> {
    let mut text = declared_encoding(bytes).unwrap_or(UTF_8).decode(bytes).0;
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    let mut found = Vec::new();
    for Statement { line, text: whole, mut kinds } in import_statements(&text)? {
        let statement = without_lazy(whole);
        kinds.deferred |= statement != whole;
        let tree = syntax::parse(tree_sitter_python::LANGUAGE, statement)?;
        let top = tree.root_node();
        let is_one_statement = top.named_children(&mut top.walk()).filter(|node| !node.is_extra()).count() == 1;
        let node = top.named_children(&mut top.walk()).find(|node| !node.is_extra());
        let node = node.filter(|_| is_one_statement && !top.has_error());
        found.extend(
            node.and_then(|node| stated_by(node, statement, line, kinds)).ok_or_else(|| may_hide_import(line))?,
        );
    }
    Ok(found)
}

/// The grammar does not know `lazy import a`.
fn without_lazy(statement: &str) -> &str {
    statement.strip_prefix("lazy").filter(|rest| rest.starts_with([' ', '\t'])).map_or(statement, str::trim_start)
}

fn stated_by(node: Node, text: &str, line: usize, kinds: Kinds) -> Option<Vec<Stated>> {
    let dotted = |node: Node| text_of(node, text).replace(|it: char| it.is_whitespace() || it == '\\', "");
    let mut cursor = node.walk();
    let names = node.children_by_field_name("name", &mut cursor);
    let names = names.map(|name| dotted(name.child_by_field_name("name").unwrap_or(name)));
    let stated = |dots, module, member| Stated { line, kinds, dots, module, member };
    match node.kind() {
        "import_statement" => Some(names.map(|module| stated(0, module, None)).collect()),
        "future_import_statement" => Some(vec![stated(0, "__future__".into(), None)]),
        "import_from_statement" => {
            let written = dotted(node.child_by_field_name("module_name")?);
            let module = written.trim_start_matches('.');
            let mut members = Vec::from_iter(names.map(Some));
            if members.is_empty() {
                members.push(None);
            }
            let dots = written.len() - module.len();
            Some(members.into_iter().map(|member| stated(dots, module.into(), member)).collect())
        }
        _ => None,
    }
}

/// From a comment such as `# coding: shift_jis` on one of the first two lines.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let label = bytes.split(|&byte| byte == b'\n').take(2).find_map(|line| {
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        let after = line.trim_start().strip_prefix('#')?.split("coding").find_map(|it| it.strip_prefix([':', '=']))?;
        after.trim_start().split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it)).next().map(String::from)
    })?;
    let label = match label.as_str() {
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        other => other,
    };
    let spellings = [label.to_owned(), label.replace('_', "-"), label.replace(['_', '-'], "")];
    let encoding = spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))?;
    // The comment was legible as ASCII, so the file is not in UTF-16 whatever it says.
    Some(encoding.output_encoding())
}
