//! YAML: from the parser's events to a tree for each document.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::ScalarStyle::{Folded, Literal, Plain};
use granit_parser::{ErrorKind, Event, Parser, Span, StrInput, options};
use plkb_common::limits::{MAX_ALIASED_LEAVES, MAX_DOCUMENT_NESTING};
use plkb_common::text::excerpt;

use super::yaml_scalars::Meaning;
use super::yaml_tree::{Content, Node};
use super::{Output, repeated_key, too_deep};
use crate::{Fault, FaultKind, Value};

const TEMPLATE_HINT: &str = "A Helm or Jinja template is not YAML until it is rendered. \
    Read the rendered file, such as the output of `helm template`, or put the {{ }} in quotes.";

pub fn read(file: &str, output: &mut Output) -> Result<(), Fault> {
    // As the programs that read these files do, and unlike the specification.
    let options = options! { strict_indentation: false, block_scalar_eof_without_line_feed: true };
    let parser = Parser::new_from_str_with_options(file, options);
    let mut reader = Reader { parser, anchors: HashMap::new(), aliased_leaves: 0 };
    reader.documents(output).map_err(|fault| with_template_hint(fault, file))
}

fn with_template_hint(fault: Fault, file: &str) -> Fault {
    // GitHub's `${{ }}` is ordinary text. A template's own line may parse, and break the next.
    let is_template = |line: &str| line.replace("${{", "").contains("{{") || line.contains("{%");
    let is_near = file.lines().take(fault.line).skip(fault.line.saturating_sub(3)).any(is_template);
    if is_near && fault.kind == FaultKind::Malformed { fault.hint(TEMPLATE_HINT) } else { fault }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The anchors whose nodes have ended, by the parser's numbers for them.
    anchors: HashMap<usize, Rc<Node>>,
    aliased_leaves: usize,
}

impl<'a> Reader<'a> {
    fn documents(&mut self, output: &mut Output) -> Result<(), Fault> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(()),
                (Event::DocumentStart { .. }, _) => output.document += 1,
                (Event::StreamStart { .. } | Event::DocumentEnd { .. }, _) => self.anchors.clear(),
                // An empty document, as after a last `---`.
                (Event::Scalar { style: Plain { implicit: true, .. }, tag: None, .. }, _) => {}
                (event, span) => self.node(event, span.start.line(), 0)?.give_leaves(output),
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Fault> {
        let next = self.parser.next_event().ok_or_else(|| Fault::malformed(0, "not valid YAML: it ends too soon"))?;
        next.map_err(|error| match error.kind() {
            ErrorKind::RecursionLimitExceeded => too_deep(error.marker().line()),
            problem => Fault::malformed(error.marker().line(), format!("not valid YAML: {problem}")),
        })
    }

    /// Reads the node that starts with `first`, inside `depth` lists and maps.
    fn node(&mut self, first: Event<'a>, line: usize, depth: usize) -> Result<Rc<Node>, Fault> {
        let (content, anchor, tag) = match first {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, line, depth),
            Event::SequenceStart { .. } | Event::MappingStart { .. } if depth >= MAX_DOCUMENT_NESTING => {
                return Err(too_deep(line));
            }
            Event::SequenceStart { anchor_id, tag, .. } => (self.list(depth + 1)?, anchor_id, tag),
            Event::MappingStart { anchor_id, tag, .. } => (self.map(depth + 1)?, anchor_id, tag),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                // The parser gives a `~` where nothing is written.
                let written = if matches!(style, Plain { implicit: true, .. }) { "".into() } else { value };
                let value = Meaning::of(tag.as_deref()).value(&written, matches!(style, Plain { .. }));
                let misfit = || Fault::malformed(line, format!("{:?} is not what its tag says", excerpt(&written)));
                let value =
                    Some(value.ok_or_else(misfit)?).filter(|it| !matches!(it, Value::Text(text) if *text == written));
                (Content::Scalar { value, written: written.into() }, anchor_id, tag)
            }
            _ => return Err(Fault::malformed(line, "not valid YAML: a value is missing")),
        };
        let mut node = Node::new(content, line);
        // `!Ref name` does not mean the text `name`, so the tag becomes a step of the path.
        if let Meaning::Custom(tag) = Meaning::of(tag.as_deref()) {
            node = Node::new(Content::Map(vec![(tag.into(), node)]), line);
        }
        // The parser numbers anchors from 1.
        if anchor > 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<Rc<Node>, Fault> {
        // The parser refuses an unknown name, so an anchor that is missing here has not ended yet.
        let Some(node) = self.anchors.get(&anchor) else {
            let fault = too_deep(line);
            return Err(Fault { detail: format!("the alias is inside its own anchor, so {}", fault.detail), ..fault });
        };
        self.aliased_leaves += node.leaves;
        if self.aliased_leaves > MAX_ALIASED_LEAVES {
            let detail = format!("the file's aliases expand to more than the limit of {MAX_ALIASED_LEAVES} leaves");
            return Err(Fault { line, ..Fault::new(FaultKind::TooLarge, detail) });
        }
        if depth + node.height > MAX_DOCUMENT_NESTING { Err(too_deep(line)) } else { Ok(node.clone()) }
    }

    fn list(&mut self, depth: usize) -> Result<Content, Fault> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Content::List(items)),
                (event, span) => items.push(self.node(event, span.start.line(), depth)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Content, Fault> {
        let (mut members, mut keys, mut merge) = (Vec::new(), HashSet::new(), None);
        loop {
            let (event, span) = self.next()?;
            let line = span.start.line();
            let is_merge = match &event {
                Event::MappingEnd { .. } => break,
                Event::Scalar { value, style: Plain { .. }, tag, .. } if value == "<<" => {
                    Meaning::of(tag.as_deref()) == Meaning::Untagged
                }
                _ => false,
            };
            let key = self.key(event, line, depth)?;
            let value = self.value(line, depth)?;
            if is_merge {
                if merge.replace((members.len(), value, line)).is_some() {
                    return Err(repeated_key(&key, line).hint("Merge several maps with <<: [*first, *second]."));
                }
            } else if keys.insert(key.clone()) {
                members.push((key, value));
            } else {
                return Err(repeated_key(&key, line));
            }
        }
        // The map's own keys win, even those that come after the merge key.
        if let Some((place, value, line)) = merge {
            members.splice(place..place, value.merged(&mut keys, line)?);
        }
        Ok(Content::Map(members))
    }

    fn key(&mut self, first: Event<'a>, line: usize, depth: usize) -> Result<Rc<str>, Fault> {
        match &self.node(first, line, depth)?.content {
            Content::Scalar { written, .. } => Ok(written.clone()),
            _ => Err(Fault::malformed(line, "a key is a list, a map or a tagged value, which a path cannot hold")
                .hint("Put the key in quotes.")),
        }
    }

    /// The value after a key. A missing value and a block of text are placed at their key.
    fn value(&mut self, key_line: usize, depth: usize) -> Result<Rc<Node>, Fault> {
        let (event, span) = self.next()?;
        let line = match &event {
            Event::Scalar { style: Literal { .. } | Folded { .. } | Plain { implicit: true, .. }, .. } => key_line,
            _ => span.start.line(),
        };
        self.node(event, line, depth)
    }
}
