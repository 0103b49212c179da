//! What a source holds, in few words: its columns, the commonest paths of its documents, and sample facts.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use plkb_common::text::excerpt;
use plkb_readers::source::Shape;

use crate::clause::Predicate;
use crate::clause::fact::quoted;
use crate::clause::plain::{Argument, PlainFact};
use crate::store::layer::SourceId;
use crate::store::sources::SourceStatus;
use crate::store::state::State;

/// About how many of a source's facts are looked at, in runs that are spread over all of them.
const EXAMINED_FACTS: usize = 20_000;
const RUN: usize = 100;
const SHOWN_PATHS: usize = 12;
const SHOWN_FACTS: usize = 5;
/// A mapping with more keys than this is keyed by data, such as names of packages.
const MAX_FIELDS: usize = 30;
const ANY: &str = "_";

pub fn describe_source(state: &State, id: &SourceId, status: &SourceStatus) -> plkb_proto::Source {
    let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let columns = match status.summary.shape {
        Some(Shape::Document) => names(&["document", "path", "value"]),
        Some(Shape::Lines) => names(&["file", "number", "text"]),
        Some(Shape::Imports) => names(&["from", "to"]),
        _ => status
            .declared
            .spec
            .row_numbers
            .then(|| "row".into())
            .into_iter()
            .chain(status.summary.columns.clone())
            .collect(),
    };
    let layers: BTreeSet<_> =
        state.copies(&Predicate::directives(), status.directive).map(|(file, _)| file.layer()).collect();
    let (facts, paths) = status.tally.get_or_init(|| {
        let paths = if status.summary.shape == Some(Shape::Document) { shapes(state, id, status) } else { Vec::new() };
        (count_distinct(state, id, status), paths.iter().take(SHOWN_PATHS).map(|(path, _)| excerpt(path)).collect())
    });
    plkb_proto::Source {
        name: status.declared.name.clone(),
        predicate: status.predicate().map(|it| it.to_string()).unwrap_or_default(),
        pattern: status.declared.spec.pattern.clone(),
        root: status.root.display().to_string(),
        layers: layers.iter().map(ToString::to_string).collect(),
        columns,
        paths: paths.clone(),
        files: status.files as u64,
        facts: *facts as u64,
        faults: status.faults.len() as u64,
    }
}

/// A fact of each of the commonest shapes.
pub fn sample_of(state: &State, id: &SourceId, status: &SourceStatus) -> Vec<String> {
    shapes(state, id, status).into_iter().take(SHOWN_FACTS).map(|(_, fact)| excerpt(&fact)).collect()
}

/// Files can share a fact, unless it names its file.
fn count_distinct(state: &State, id: &SourceId, status: &SourceStatus) -> usize {
    if matches!(status.summary.shape, Some(Shape::Document | Shape::Lines)) {
        return count_facts(state, id);
    }
    let documents = state.files_of_source(id);
    hashbrown::HashSet::<_>::from_iter(documents.flat_map(|(_, it)| it.entries().map(|entry| entry.id))).len()
}

fn count_facts(state: &State, id: &SourceId) -> usize {
    state.files_of_source(id).map(|(_, document)| document.len()).sum()
}

/// Each shape with its first fact, the commonest first. A document's is its path, and a row's the kinds of its values.
fn shapes(state: &State, id: &SourceId, status: &SourceStatus) -> Vec<(String, String)> {
    let stride = RUN * (count_facts(state, id) / EXAMINED_FACTS + 1);
    let documents = state.files_of_source(id);
    let facts = documents.flat_map(|(_, document)| document.entries().map(move |entry| (document, entry)));
    let examined = facts.enumerate().filter(|(index, _)| index % stride < RUN);
    let mut tree = Node::default();
    for (_, (document, entry)) in examined {
        let text = document.text_of(entry);
        let steps = PlainFact::parse(&text).map_or(Vec::new(), |fact| match &fact.arguments[..] {
            [_, Argument::List(path), _] if status.summary.shape == Some(Shape::Document) => {
                path.iter().map(key).collect()
            }
            values => vec![values.iter().map(kind).collect()],
        });
        let node = steps.into_iter().fold(&mut tree, |node, step| node.below.entry(step).or_default());
        node.leaves += 1;
        node.example.get_or_insert(text);
    }
    let mut found = Vec::new();
    tree.collect(&mut Vec::new(), &mut found);
    // Facts with an escape are not taken apart, and come last.
    found.sort_by_key(|(path, leaves, _)| (path == "[]", std::cmp::Reverse(*leaves)));
    let others = found.iter().filter(|(path, ..)| path != "[]").count();
    found.into_iter().take(others.max(1)).map(|(path, _, example)| (path, example)).collect()
}

fn key(step: &Argument<'_>) -> String {
    if let Argument::Atom(name) = step { quoted(name).into_owned() } else { ANY.into() }
}

fn kind<'a>(value: &Argument<'a>) -> &'a str {
    match value {
        Argument::Compound(name, _) => name,
        Argument::Atom("") => "empty",
        Argument::Atom(_) => "text",
        _ => "number",
    }
}

#[derive(Default)]
struct Node<'a> {
    below: IndexMap<String, Node<'a>>,
    leaves: usize,
    example: Option<Cow<'a, str>>,
}

impl Node<'_> {
    fn collect(mut self, path: &mut Vec<String>, found: &mut Vec<(String, usize, String)>) {
        found
            .extend(self.example.take().map(|fact| (format!("[{}]", path.join(", ")), self.leaves, fact.into_owned())));
        if self.is_keyed_by_data() {
            let mut all = Node::default();
            self.below.drain(..).for_each(|(_, node)| all.absorb(node));
            self.below.insert(ANY.into(), all);
        }
        for (step, node) in self.below {
            path.push(step);
            node.collect(path, found);
            path.pop();
        }
    }

    /// True if it has very many keys, or only mappings below it of which most share a key.
    fn is_keyed_by_data(&self) -> bool {
        let mut uses: HashMap<&str, usize> = HashMap::new();
        self.below.values().flat_map(|node| node.below.keys()).for_each(|step| *uses.entry(step).or_default() += 1);
        let are_alike = uses.iter().any(|(&step, &count)| step != ANY && count > 1 && 2 * count > self.below.len());
        self.below.len() > MAX_FIELDS || (are_alike && self.below.values().all(|node| node.leaves == 0))
    }

    fn absorb(&mut self, other: Self) {
        self.leaves += other.leaves;
        self.example = self.example.take().or(other.example);
        other.below.into_iter().for_each(|(step, node)| self.below.entry(step).or_default().absorb(node));
    }
}
