//! Which facts a handle or a pattern names, and what forgetting them changes.

use std::collections::{BTreeSet, HashMap, HashSet};

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_common::warnings::limited;
use plkb_proto::{Fact, FactType, ForgetReply, ForgetRequest, KeptFact, Scalar};

use super::index::{self, Filter, Index, Stored};
use super::misspelling::other_spelling;
use super::remember::exclusive_members;
use super::shape::{Handle, text_of};
use super::{constraints, ordinary, that_fit};
use crate::clause::{ClauseId, Revision};
use crate::error::{Error, Result, excerpt};
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;
use crate::store::state::State;

const MAX_LISTED_HANDLES: usize = 1_000;
const MAX_KEPT: usize = 100;
const MAX_UNKNOWN_HANDLES: usize = 10;

pub enum Target {
    Handles(Vec<String>),
    Entity(String),
    Label(String),
    Constraint(String),
    Text(String),
}

impl Target {
    pub fn of(request: &ForgetRequest) -> Result<Self> {
        let pattern = request.pattern.as_str();
        let (make, name): (fn(String) -> Self, _) = match pattern.split_once(':') {
            _ if !request.handles.is_empty() && pattern.is_empty() => {
                return Ok(Self::Handles(request.handles.clone()));
            }
            _ if !request.handles.is_empty() => {
                return Err(Error::invalid_argument("pattern", "give either it or handles"));
            }
            Some(("entity", name)) => (Self::Entity, name),
            Some(("tag", name)) => (Self::Label, name),
            Some(("constraint", name)) => (Self::Constraint, name),
            _ => (Self::Text, pattern),
        };
        if name.trim().is_empty() {
            return Err(Error::invalid_argument("pattern", "it is empty, and would match everything")
                .hint("Give entity:NAME, tag:NAME, constraint:NAME, or text that the facts contain."));
        }
        Ok(make(name.into()))
    }

    fn facts(&self, index: &Index, state: &State, warnings: &mut Vec<String>) -> index::Result<Vec<Stored>> {
        let (filter, spared, advice) = match self {
            Self::Handles(handles) => return by_handles(index, state, handles, warnings),
            Self::Entity(name) => {
                warnings.extend(other_spelling(index, name)?);
                let statements = Filter::of_types(&[FactType::Statement]).and(Filter::containing(name));
                (Filter::mentioning(name), Some(statements), "Statements with this name in their text stay")
            }
            Self::Label(label) => {
                let tags = Fact::new(FactType::Tag, vec![Scalar::default(), Scalar::text(label)]);
                (
                    Filter::labelled(label),
                    Some(Filter::like(&tags)),
                    "tag: selects by label, so facts of type tag may stay",
                )
            }
            Self::Constraint(name) => (Filter::like(&Fact { name: name.clone(), ..Fact::default() }), None, ""),
            Self::Text(text) => {
                let found = index.facts(&Filter::containing(text).even_disputed(), u64::MAX)?;
                if found.is_empty() && Handle::has_form(text.trim()) {
                    return by_handles(index, state, std::slice::from_ref(text), warnings);
                }
                return Ok(found);
            }
        };
        if let Some(count @ 1..) = spared.map(|spared| index.count(&spared)).transpose()? {
            warnings.push(format!("{advice} ({count}). Forget them by their handles or their text."));
        }
        index.facts(&filter.even_disputed(), u64::MAX)
    }
}

/// A handle that a caller gave, in the form in which it is stored.
pub fn normal_handle(handle: &str) -> String {
    handle.trim().to_lowercase()
}

fn by_handles(
    index: &Index,
    state: &State,
    handles: &[String],
    warnings: &mut Vec<String>,
) -> index::Result<Vec<Stored>> {
    let (mut found, mut seen, mut untyped) = (Vec::new(), HashSet::new(), Vec::new());
    for handle in handles.iter().map(|handle| normal_handle(handle)).filter(|handle| seen.insert(handle.clone())) {
        let facts = index.facts(&Filter::handle(&handle).even_disputed(), 1)?;
        untyped.extend(facts.is_empty().then_some(handle));
        found.extend(facts);
    }
    found.extend(ordinary::with_handles(state, &untyped));
    found.iter().for_each(|stored| _ = seen.remove(&stored.fact.handle));
    let unknown = untyped.iter().filter(|handle| seen.contains(*handle));
    let unknown = unknown.map(|handle| format!("No fact has the handle {}.", excerpt(handle)));
    warnings.extend(limited(unknown, MAX_UNKNOWN_HANDLES));
    Ok(found)
}

/// A warning if some forgotten facts hold the text only as part of a longer word, as `education` holds `cat`.
fn matched_inside_words(text: &str, forgotten: &[Fact], revision: Revision) -> Option<String> {
    // Scripts that have no case, such as Chinese, put no spaces between words.
    let joins = |edge: Option<char>| edge.is_some_and(|it| it.is_lowercase() || it.is_uppercase() || it.is_numeric());
    let has_whole_word = |field: &str| {
        field.match_indices(text).any(|(at, _)| {
            !(joins(text.chars().next()) && joins(field[..at].chars().next_back())
                || joins(text.chars().next_back()) && joins(field[at + text.len()..].chars().next()))
        })
    };
    let mut partial = forgotten.iter().filter_map(|fact| {
        let fields: Vec<String> = fact.fields.iter().map(text_of).collect();
        let is_partial = !fields.iter().any(|field| has_whole_word(field));
        fields.into_iter().find(|field| is_partial && field.contains(text))
    });
    let example = partial.next()?;
    Some(format!(
        "{:?} matched inside a longer word in {} of the facts, such as {:?}. To get them back, use \
         <<prolog_transact>> with `<<revert>>` {revision}; then forget by handle, or by entity:NAME.",
        excerpt(text),
        partial.count() + 1,
        excerpt(&example)
    ))
}

/// Removes the facts and their details from each file that the caller may write.
pub fn plan(
    index: &Index,
    state: &State,
    target: &Target,
    may_write: impl Fn(&LayerFile) -> bool,
    plan: &mut Plan,
) -> index::Result<ForgetReply> {
    let mut reply = ForgetReply::default();
    let found = target.facts(index, state, &mut reply.warnings)?;
    let has_rules = found.iter().any(|stored| stored.id.is_none());
    let groups: HashMap<_, _> = if has_rules {
        constraints::gather(state, &index.memberships()?).into_iter().collect()
    } else {
        HashMap::new()
    };
    let (mut forgotten, mut kept, mut rules) = (Vec::new(), Vec::new(), HashSet::new());
    for Stored { id, fact, .. } in found {
        let handle = Handle(fact.handle.clone());
        let members = groups.get(&handle).into_iter().flatten().filter(|clause| !clause.kind.is_directive());
        let ids: Vec<ClauseId> = id.into_iter().chain(members.map(|clause| clause.id)).collect();
        let (own, others): (BTreeSet<_>, BTreeSet<_>) = holders(state, &ids).partition(|file| may_write(file));
        own.iter().for_each(|file| ids.iter().for_each(|&id| plan.remove(file, id)));
        for (detail, _) in index.details(&handle)? {
            // Details go with their layer's copy, or with the last copy of all.
            let goes = |file: &&LayerFile| own.contains(file) || (others.is_empty() && may_write(file));
            holders(state, &[detail]).filter(goes).for_each(|file| plan.remove(file, detail));
        }
        if !others.is_empty() {
            let layers: BTreeSet<_> = others.iter().map(|file| file.layer()).collect();
            kept.push(KeptFact { fact: Some(fact.clone()), layers: layers.iter().map(ToString::to_string).collect() });
        }
        if !own.is_empty() {
            rules.extend(id.is_none().then_some(handle));
            forgotten.push(fact);
        }
    }
    for file in state.files.keys().filter(|file| !rules.is_empty() && may_write(file)) {
        exclusive_members(index, state, file, &rules)?.into_iter().for_each(|id| plan.remove(file, id));
    }
    if let Target::Text(text) = target {
        // The caller holds the gate, so this plan becomes the next revision.
        reply.warnings.extend(matched_inside_words(text, &forgotten, state.revision.next()));
    }
    reply.retracted = forgotten.len() as u64;
    reply.handles = forgotten.into_iter().take(MAX_LISTED_HANDLES).map(|fact| fact.handle).collect();
    let kept_count = kept.len();
    reply.kept = that_fit(kept.into_iter().take(MAX_KEPT), MAX_LISTING_BYTES);
    if reply.kept.len() < kept_count || (reply.handles.len() as u64) < reply.retracted {
        reply.warnings.push(format!("The lists were cut: {} facts went, and {kept_count} stay.", reply.retracted));
    }
    Ok(reply)
}

fn holders<'a>(state: &'a State, ids: &[ClauseId]) -> impl Iterator<Item = &'a LayerFile> {
    state.files.iter().filter(|(_, document)| ids.iter().any(|&id| document.contains(id))).map(|(file, _)| file)
}
