//! What is stored: the predicates, and the layers' files.

use std::collections::BTreeSet;

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_common::names::nearest;
use plkb_proto::{LayerFile, ReadLayersReply, SchemaReply, SchemaRequest};
use tokio::task::block_in_place;

use super::source_reports::describe_source;
use crate::clause::Predicate;
use crate::engine::Worker;
use crate::error::{Result, excerpt};
use crate::kb::namespace::disputes;
use crate::kb::{Caller, Kb};
use crate::protocol::Request;
use crate::protocol::reply::{Schema, Shown, Summary};
use crate::store::layer::Layer;
use crate::store::splice::compacted;
use crate::store::state::State;

pub async fn schema(kb: &Kb, caller: &Caller, request: &SchemaRequest) -> Result<SchemaReply> {
    let (namespace, functor) = (kb.namespace(&caller.namespace).await, request.functor.trim());
    let max_bytes = if request.whole { MAX_LISTING_BYTES } else { kb.limits.max_reply_bytes as usize };
    let mut worker = namespace.worker(&caller.client).await?;
    let mut warnings = namespace.query_warnings(&mut worker).await?;
    let schema: Schema = worker.ask(&Request::Schema).await?;
    let selected = schema.predicates.into_iter().filter(|it| it.predicate.is_selected_by(functor));
    let mut predicates: Vec<_> = block_in_place(|| {
        namespace.with_state(|state| {
            warnings.extend(unknown_functor(state, functor));
            selected.map(|summary| describe(state, summary)).collect()
        })
    });
    let (all, mut bytes) = (predicates.len(), 0);
    predicates.retain(|it| {
        bytes += it.name.len() + it.doc.len() + it.example.len().min(200) + 100;
        bytes <= max_bytes
    });
    if predicates.len() < all {
        warnings.push(format!(
            "Only {} of {all} predicates are shown. Pass `<<functor>>` to see another.",
            predicates.len()
        ));
    }
    let examples = predicates.iter().map(|it| it.example.clone()).filter(|text| !text.is_empty()).collect();
    let shown = show(&mut worker, examples).await?;
    predicates
        .iter_mut()
        .filter(|it| !it.example.is_empty())
        .zip(shown)
        .for_each(|(it, text)| it.example = excerpt(&text));
    let undefined = schema.undefined.into_iter().map(|it| it.name);
    let undefined = undefined.filter(|name| Predicate::from(name.as_str()).is_selected_by(functor)).collect();
    let sources = block_in_place(|| {
        namespace.with_state(|state| {
            let sources = state.sources.iter().filter(|(_, source)| source.is_selected_by(functor));
            sources.map(|(id, source)| describe_source(state, id, source)).collect()
        })
    });
    let disputes = namespace.with_state(|state| disputes::listed(state, functor, max_bytes / 2, &mut warnings));
    let (revision, namespaces) = (worker.revision.0, kb.namespace_names());
    Ok(SchemaReply { error: None, predicates, undefined, revision, warnings, sources, disputes, namespaces })
}

pub async fn read_layers(kb: &Kb, caller: &Caller, layer: &str) -> Result<ReadLayersReply> {
    let wanted = Layer::parse_filter(layer)?;
    Ok(kb.namespace(&caller.namespace).await.with_state(|state| layer_texts(state, wanted)))
}

fn layer_texts(state: &State, wanted: Option<Layer>) -> ReadLayersReply {
    let mut room = if wanted.is_some() { MAX_LISTING_BYTES } else { 0 };
    let files = state.files.iter().filter(|(file, _)| wanted.as_ref().is_none_or(|layer| file.layer() == *layer));
    let files = files.filter(|(file, _)| !file.is_of_source()).map(|(file, document)| {
        let rewritten = (room > 0 && document.awaits_rewrite()).then(|| compacted(document));
        let text = &rewritten.as_ref().unwrap_or(document).text;
        let shown = &text[..text.len().min(room)];
        room -= shown.len();
        LayerFile {
            layer: file.layer().to_string(),
            path: file.to_string(),
            text: String::from_utf8_lossy(shown).into_owned(),
            truncated: wanted.is_some() && shown.len() < text.len(),
        }
    });
    ReadLayersReply { error: None, files: files.collect(), revision: state.revision.0 }
}

fn describe(state: &State, summary: Summary) -> plkb_proto::Predicate {
    let Summary { predicate, name, facts, rules, recursive, uses } = summary;
    let firsts: Vec<_> =
        state.files_of(&predicate).filter_map(|(_, it)| Some((it, it.entries_of(&predicate).next()?))).collect();
    let layers: BTreeSet<_> = state.files_of(&predicate).map(|(file, _)| file.layer()).collect();
    // The comment may stand above the predicate's declaration, in a file that has none of its clauses.
    let declared = format!(" {name}");
    let declarations =
        state.files_of(&Predicate::directives()).flat_map(|(_, it)| it.directives().map(move |entry| (it, entry)));
    let as_source = format!(" source {},", predicate.name());
    let declarations = declarations.filter(|(it, entry)| {
        let text = it.text_of(entry).replace('(', " ");
        text.contains(&declared) || text.contains(&as_source)
    });
    let mut comments =
        firsts.iter().copied().chain(declarations).map(|(document, entry)| document.comment_above(entry));
    plkb_proto::Predicate {
        doc: comments.find(|comment| !comment.is_empty()).unwrap_or_default().chars().take(1000).collect(),
        example: firsts.first().map(|(document, entry)| document.text_of(entry).into_owned()).unwrap_or_default(),
        layers: layers.iter().map(Layer::to_string).collect(),
        name,
        facts,
        rules,
        recursive,
        uses,
    }
}

pub(super) fn unknown_functor(state: &State, functor: &str) -> Option<String> {
    if functor.is_empty() || state.predicates.keys().any(|it| it.is_selected_by(functor)) {
        return None;
    }
    let near = nearest(functor, state.predicates.keys().filter(|it| it.arity().is_some()).map(Predicate::as_str))?;
    Some(format!("No clause is stored for {}; did you mean {near}?", excerpt(functor)))
}

/// Clauses as `prolog_list_facts` gives them.
pub async fn show(worker: &mut Worker, texts: Vec<String>) -> Result<Vec<String>> {
    if texts.is_empty() { Ok(texts) } else { Ok(worker.ask::<Shown>(&Request::Show { texts: &texts }).await?.texts) }
}
