//! YAML: from the parser's events to a tree for each document.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use plkb_common::limits::{MAX_ALIASED_LEAVES, MAX_DOCUMENT_NESTING};
use plkb_common::text::excerpt;
use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};

use super::lines::Lines;
use super::yaml_scalars::Meaning;
use super::yaml_tree::{Content, Node};
use super::{Output, repeated_key, too_deep};
use crate::{Fault, FaultKind, Value};

const TEMPLATE_HINT: &str = "A Helm or Jinja template is not YAML until it is rendered. \
    Read the rendered file, such as the output of `helm template`, or put the {{ }} in quotes.";

pub fn read(file: &str, output: &mut Output) -> Result<(), Fault> {
    // The parser would take it for the end of the file.
    if let Some(position) = file.find('\0') {
        return Err(Fault::malformed(Lines::new(file).at(position), "not valid YAML: there is a zero byte"));
    }
    let mut reader = Reader {
        parser: Parser::new_from_str(file),
        open_end: open_end(file),
        anchors: HashMap::new(),
        aliased_leaves: 0,
    };
    reader.documents(output).map_err(|fault| with_template_hint(fault, file))
}

/// The line and column at which the file ends, if that is in a line with text.
fn open_end(file: &str) -> Option<(usize, usize)> {
    let last_line = file.rsplit(['\r', '\n']).next().filter(|line| !line.trim().is_empty())?;
    Some((Lines::new(file).at(file.len()), last_line.chars().count()))
}

fn with_template_hint(fault: Fault, file: &str) -> Fault {
    // GitHub's `${{ }}` is ordinary text. A template's own line may parse, and break the next.
    let is_template = |line: &str| line.replace("${{", "").contains("{{") || line.contains("{%");
    let is_near = file.lines().take(fault.line).skip(fault.line.saturating_sub(3)).any(is_template);
    if is_near && fault.kind == FaultKind::Malformed { fault.hint(TEMPLATE_HINT) } else { fault }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    open_end: Option<(usize, usize)>,
    /// The anchors whose nodes have ended, by the parser's numbers for them.
    anchors: HashMap<usize, Rc<Node>>,
    aliased_leaves: usize,
}

impl<'a> Reader<'a> {
    fn documents(&mut self, output: &mut Output) -> Result<(), Fault> {
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(()),
                (Event::DocumentStart(_), _) => output.document += 1,
                (Event::StreamStart | Event::DocumentEnd, _) => self.anchors.clear(),
                // An empty document, as after a last `---`.
                (Event::Scalar(written, ScalarStyle::Plain, _, None), _) if written.is_empty() => {}
                (event, span) => self.node(event, span.start.line(), 0)?.give_leaves(output),
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Fault> {
        let (mut event, span) =
            self.parser.next_event().unwrap_or(Ok((Event::StreamEnd, Span::default()))).map_err(|error| {
                let line = error.marker().line();
                match error.info() {
                    "recursion limit exceeded" => too_deep(line),
                    problem if problem.starts_with("invalid indentation") => {
                        Fault::malformed(line, format!("not valid YAML: {problem}"))
                            .hint("Close the bracket or quote, and indent its later lines further than its key.")
                    }
                    problem => Fault::malformed(line, format!("not valid YAML: {problem}")),
                }
            })?;
        // The parser ends a block of text with a line end even where the file has none. Other programs do not.
        if let Event::Scalar(block, ScalarStyle::Literal | ScalarStyle::Folded, ..) = &mut event
            && self.open_end == Some((span.end.line(), span.end.col()))
            && block.ends_with('\n')
        {
            block.to_mut().pop();
        }
        Ok((event, span))
    }

    /// Reads the node that starts with `first`, inside `depth` lists and maps.
    fn node(&mut self, first: Event<'a>, line: usize, depth: usize) -> Result<Rc<Node>, Fault> {
        let (content, anchor, tag) = match first {
            Event::Alias(anchor) => return self.alias(anchor, line, depth),
            Event::SequenceStart(..) | Event::MappingStart(..) if depth >= MAX_DOCUMENT_NESTING => {
                return Err(too_deep(line));
            }
            Event::SequenceStart(anchor, tag) => (self.list(depth + 1)?, anchor, tag),
            Event::MappingStart(anchor, tag) => (self.map(depth + 1)?, anchor, tag),
            Event::Scalar(written, style, anchor, tag) => {
                let value = Meaning::of(tag.as_deref()).value(&written, style == ScalarStyle::Plain);
                let misfit = || Fault::malformed(line, format!("{:?} is not what its tag says", excerpt(&written)));
                let value =
                    Some(value.ok_or_else(misfit)?).filter(|it| !matches!(it, Value::Text(text) if *text == written));
                (Content::Scalar { value, written: written.into() }, anchor, tag)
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
                (Event::SequenceEnd, _) => return Ok(Content::List(items)),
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
                Event::MappingEnd => break,
                Event::Scalar(written, ScalarStyle::Plain, _, tag) if written == "<<" => {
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
            Event::Scalar(_, ScalarStyle::Literal | ScalarStyle::Folded, ..) => key_line,
            Event::Scalar(written, ScalarStyle::Plain, ..) if written.is_empty() => key_line,
            _ => span.start.line(),
        };
        self.node(event, line, depth)
    }
}
