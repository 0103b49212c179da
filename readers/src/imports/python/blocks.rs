//! Follows the indented blocks of Python code, to tell which statements are type-only or deferred.

use crate::imports::Kinds;
use crate::imports::syntax::{self, is_word_byte, text_of};

/// True for a type checker, and false when the program runs.
const FLAG: &str = "TYPE_CHECKING";

/// The blocks around the present statement, the outermost first.
#[derive(Default)]
pub struct Blocks(Vec<Block>);

struct Block {
    /// That of its header. Python accepts tabs only where their width makes no difference.
    indent: usize,
    kinds: Kinds,
    /// As after `if not TYPE_CHECKING`, no later `elif` or `else` can run.
    are_later_branches_type_only: bool,
}

impl Blocks {
    /// The kinds of an import in the present block.
    pub fn kinds(&self) -> Kinds {
        self.0.last().map_or_else(Kinds::default, |block| block.kinds)
    }

    /// Takes in the first statement of a line, with its indentation. `is_header` says that a colon ends it.
    pub fn start_line(&mut self, line: &str, is_header: bool) {
        let line = line.trim_start_matches('\x0c');
        let statement = line.trim_start();
        if statement.is_empty() || statement.starts_with('#') {
            return;
        }
        let indent = line.len() - statement.len();
        let still_open = self.0.partition_point(|block| block.indent < indent);
        let previous = self.0.drain(still_open..).next();
        if !is_header {
            return;
        }
        let (keyword, rest) = split_word(statement);
        let is_past_certain_branch =
            matches!(keyword, "elif" | "else") && previous.is_some_and(|block| block.are_later_branches_type_only);
        let truth = if matches!(keyword, "if" | "elif") { truth_at_run_time(rest.trim()) } else { None };
        let mut kinds = self.kinds();
        kinds.type_only |= is_past_certain_branch || truth == Some(false);
        kinds.deferred |= keyword == "def" || (keyword == "async" && split_word(rest.trim_start()).0 == "def");
        let are_later_branches_type_only = is_past_certain_branch || truth == Some(true);
        self.0.push(Block { indent, kinds, are_later_branches_type_only });
    }
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| is_word_byte(byte)).count())
}

/// The value of a condition, if `TYPE_CHECKING` being false settles it.
fn truth_at_run_time(condition: &str) -> Option<bool> {
    if !condition.contains(FLAG) {
        return None;
    }
    let tree = syntax::parse(tree_sitter_python::LANGUAGE, condition).ok().filter(|it| !it.root_node().has_error())?;
    let is_certainly = |value: bool| {
        // The condition has its value if any one of these parts has the value beside it.
        let mut parts = vec![(tree.root_node(), value)];
        while let Some((node, value)) = parts.pop() {
            let field = |name| node.child_by_field_name(name).map(|child| text_of(child, condition));
            let wanted = match node.kind() {
                "identifier" if !value && text_of(node, condition) == FLAG => return true,
                "attribute" if !value && field("attribute") == Some(FLAG) => return true,
                "module" | "expression_statement" | "parenthesized_expression" => value,
                "boolean_operator" if field("operator") == Some(if value { "or" } else { "and" }) => value,
                "not_operator" => !value,
                _ => continue,
            };
            parts.extend(node.named_children(&mut node.walk()).map(|child| (child, wanted)));
        }
        false
    };
    [false, true].into_iter().find(|&value| is_certainly(value))
}
