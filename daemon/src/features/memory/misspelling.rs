//! Warnings for an entity's name that finds nothing, with the name that may have been meant.

use super::index::{Filter, Index, Result};
use super::shape::{entities_of, text_of};
use super::words;
use crate::error::excerpt;

/// How many of the facts that share a word with the name are looked at.
const CANDIDATES: u64 = 25;

/// A warning if no fact has this entity, but some have it in another case or with other punctuation.
/// A name that is only close is no slip: `user1` may be gone while `user2` stays.
pub fn other_spelling(index: &Index, entity: &str) -> Result<Option<String>> {
    if index.count(&Filter::mentioning(entity))? > 0 {
        return Ok(None);
    }
    let letters = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    let known = entities_near(index, entity)?.unwrap_or_default();
    let near = known.iter().find(|name| letters(name) == letters(entity));
    Ok(near.map(|near| unknown(entity, &did_you_mean(near))))
}

/// The warning for an entity that no fact has. It suggests any name that is close.
pub fn nothing_known(index: &Index, entity: &str) -> Result<String> {
    let Some(known) = entities_near(index, entity)? else { return Ok(unknown(entity, "")) };
    let near = plkb_common::names::nearest(entity, known.iter().map(String::as_str));
    Ok(unknown(entity, &near.map_or(" A question with its name finds text that mentions it.".into(), did_you_mean)))
}

/// The entities of the facts that share a word with the name. `None` if no fact does.
fn entities_near(index: &Index, name: &str) -> Result<Option<Vec<String>>> {
    let (hits, mut entities) = (index.search(&words::key_words(name), &[], CANDIDATES)?, Vec::new());
    for hit in &hits {
        entities.extend(entities_of(&index.fact(hit.number)?.fact).map(text_of));
    }
    Ok((!hits.is_empty()).then_some(entities))
}

fn unknown(entity: &str, advice: &str) -> String {
    format!("No typed fact has the entity {:?}.{advice}", excerpt(entity))
}

fn did_you_mean(name: &str) -> String {
    format!(" Did you mean {:?}?", excerpt(name))
}
