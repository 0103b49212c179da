//! Directed graphs, written for Graphviz or Mermaid.

use clap::ValueEnum;

/// A language for drawing graphs.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Notation {
    /// For Graphviz
    Dot,
    /// For Markdown pages
    Mermaid,
}

/// Nodes and edges. Labels may hold any text.
#[derive(Default)]
pub struct Graph {
    /// Whether edges run left to right, not downwards.
    pub sideways: bool,
    nodes: Vec<String>,
    edges: Vec<(usize, usize, String)>,
}

impl Graph {
    /// Adds a node, and gives its number.
    pub fn node(&mut self, label: &str) -> usize {
        self.nodes.push(label.into());
        self.nodes.len() - 1
    }

    /// Adds an edge. Its label may be empty.
    pub fn edge(&mut self, from: usize, to: usize, label: &str) {
        self.edges.push((from, to, label.into()));
    }

    pub fn write(&self, notation: Notation) -> String {
        let direction = if self.sideways { "LR" } else { "TB" };
        let nodes = self.nodes.iter().enumerate().map(|(id, label)| match notation {
            Notation::Dot => format!("  n{id} [label={}];\n", dot_string(label)),
            Notation::Mermaid => format!("  n{id}[{}]\n", mermaid_string(label)),
        });
        let edges = self.edges.iter().map(|(from, to, label)| match (notation, label.is_empty()) {
            (Notation::Dot, true) => format!("  n{from} -> n{to};\n"),
            (Notation::Dot, false) => format!("  n{from} -> n{to} [label={}];\n", dot_string(label)),
            (Notation::Mermaid, true) => format!("  n{from} --> n{to}\n"),
            (Notation::Mermaid, false) => format!("  n{from} -->|{}| n{to}\n", mermaid_string(label)),
        });
        let body: String = nodes.chain(edges).collect();
        match notation {
            Notation::Dot => {
                format!("digraph {{\n  rankdir={direction};\n  node [shape=box, style=rounded];\n{body}}}\n")
            }
            Notation::Mermaid => format!("flowchart {direction}\n{body}"),
        }
    }
}

fn dot_string(text: &str) -> String {
    // Graphviz reads HTML entities in any label.
    let text = text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', r"\n");
    format!("\"{}\"", text.replace(char::is_control, " "))
}

fn mermaid_string(text: &str) -> String {
    let escaped = |character| match character {
        '\n' => "<br>".into(),
        '"' | '#' | '&' | '<' | '>' | '`' | '|' | '\\' | '*' | '%' | '$' => format!("#{};", character as u32),
        _ if char::is_control(character) => " ".into(),
        _ => character.to_string(),
    };
    // An empty label is a syntax error.
    format!("\"{}\"", if text.is_empty() { " ".into() } else { text.chars().map(escaped).collect::<String>() })
}
