//! A YAML document as a tree. An alias shares its anchor's node, so its size is known before it is expanded.

use std::collections::HashSet;
use std::rc::Rc;

use super::{Output, empty_list, empty_map, text};
use crate::{Fault, Value};

/// Copying a long text costs as much as many leaves, so each of this many bytes counts as one more.
const BYTES_PER_LEAF: usize = 256;

pub type Member = (Rc<str>, Rc<Node>);

pub struct Node {
    pub content: Content,
    pub line: usize,
    /// How many leaves it expands to.
    pub leaves: usize,
    /// How many lists and maps nest in it, itself included.
    pub height: usize,
}

pub enum Content {
    /// An alias may make it a key, for which it is taken as it was written. With no `value`, it is that text.
    Scalar {
        written: Rc<str>,
        value: Option<Value>,
    },
    List(Vec<Rc<Node>>),
    Map(Vec<Member>),
}

impl Node {
    pub fn new(content: Content, line: usize) -> Rc<Self> {
        let add = |(leaves, height): (usize, usize), child: &Node, key: &str| {
            (leaves + child.leaves * (1 + key.len() / BYTES_PER_LEAF), height.max(child.height + 1))
        };
        let (leaves, height) = match &content {
            Content::Scalar { written, .. } => (1 + written.len() / BYTES_PER_LEAF, 0),
            Content::List(items) => items.iter().fold((0, 1), |size, item| add(size, item, "")),
            Content::Map(members) => members.iter().fold((0, 1), |size, (key, value)| add(size, value, key)),
        };
        Rc::new(Self { content, line, leaves: leaves.max(1), height })
    }

    pub fn give_leaves(&self, output: &mut Output) {
        match &self.content {
            Content::Scalar { value: Some(value), .. } => output.leaf(value.clone(), self.line),
            Content::Scalar { written, .. } => output.leaf(text(written.as_ref()), self.line),
            Content::List(items) if items.is_empty() => output.leaf(empty_list(), self.line),
            Content::Map(members) if members.is_empty() => output.leaf(empty_map(), self.line),
            Content::List(items) => {
                for (index, item) in (0..).zip(items) {
                    output.under(Value::Integer(index), |output| item.give_leaves(output));
                }
            }
            Content::Map(members) => {
                for (key, value) in members {
                    output.under(text(key.as_ref()), |output| value.give_leaves(output));
                }
            }
        }
    }

    /// What `<<` with this value adds to a map that has `keys`. Of several maps, the first with a key gives its value.
    pub fn merged(&self, keys: &mut HashSet<Rc<str>>, line: usize) -> Result<Vec<Member>, Fault> {
        let maps = match &self.content {
            Content::List(items) => items.iter().map(Rc::as_ref).collect(),
            _ => vec![self],
        };
        let mut added = Vec::new();
        for map in maps {
            let Content::Map(members) = &map.content else {
                let fault = Fault::malformed(line, "the merge key << needs a map or a list of maps");
                return Err(fault.hint("Write <<: *name, or <<: [*first, *second]."));
            };
            added.extend(members.iter().filter(|(key, _)| keys.insert(key.clone())).cloned());
        }
        Ok(added)
    }
}
