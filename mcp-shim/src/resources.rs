//! What an agent reads rather than calls: the guide, the schema, layers and rule bases.

use std::collections::BTreeSet;

use plkb::proto::SchemaRequest;
use plkb::tools::Toolset;
use plkb::tools::kb::schema_reply;
use plkb::{Client, Error, Result};
use rmcp::ErrorData;
use rmcp::model::{Resource, ResourceTemplate};

use crate::offer::Offer;

const GUIDE_TEXT: &str = include_str!("guide.md");
const GUIDE: &str = "plkb://guide";
const SCHEMA: &str = "plkb://schema";
const LAYERS: &str = "plkb://layers/";
const RULE_BASES: &str = "plkb://rules/";
const PROLOG: &str = "text/x-prolog";

/// What a URI names.
pub enum Address {
    Guide,
    Schema,
    Layer(String),
    RuleBase(String),
}

impl Address {
    pub fn parse(uri: &str, offer: &Offer) -> Result<Self, ErrorData> {
        let after = |prefix, toolset| uri.strip_prefix(prefix).filter(|name| !name.is_empty() && offer.has(toolset));
        if uri == GUIDE {
            Ok(Self::Guide)
        } else if uri == SCHEMA && offer.has(Toolset::Kb) {
            Ok(Self::Schema)
        } else if let Some(layer) = after(LAYERS, Toolset::Kb) {
            // Filling in the template escapes the colon, which is all in a layer's name that needs it.
            Ok(Self::Layer(layer.replace("%3A", ":").replace("%3a", ":")))
        } else if let Some(name) = after(RULE_BASES, Toolset::Solve) {
            Ok(Self::RuleBase(name.into()))
        } else {
            Err(ErrorData::resource_not_found(format!("there is no resource {uri}; resources/list names them"), None))
        }
    }

    pub fn mime_type(&self) -> &'static str {
        match self {
            Self::Guide => "text/markdown",
            Self::Schema => "application/json",
            Self::Layer(_) | Self::RuleBase(_) => PROLOG,
        }
    }

    pub async fn read(&self, client: Result<&Client, &Error>) -> Result<String> {
        let client = client.map_err(Error::clone);
        match self {
            Self::Guide => Ok(GUIDE_TEXT.into()),
            Self::Schema => Ok(schema_reply(client?.schema(SchemaRequest::default()).await?).body.to_string()),
            Self::Layer(layer) => layer_text(client?, layer).await,
            Self::RuleBase(name) => client?.get_rule_base(name).await,
        }
    }
}

/// The resources that need no daemon to list.
pub fn fixed(offer: &Offer) -> Vec<Resource> {
    let guide = Resource::new(GUIDE, "guide").with_description("How to write Prolog for plkb, on one page");
    let schema = Resource::new(SCHEMA, "schema").with_description("Every predicate, with its size and an example");
    let schema = offer.has(Toolset::Kb).then(|| schema.with_mime_type(Address::Schema.mime_type()));
    [guide.with_mime_type(Address::Guide.mime_type())].into_iter().chain(schema).collect()
}

/// The layers that have files, and the rule bases.
pub async fn stored(client: &Client, offer: &Offer) -> Result<Vec<Resource>> {
    let mut resources = Vec::new();
    if offer.has(Toolset::Kb) {
        let layers: BTreeSet<String> = client.read_layers("").await?.files.into_iter().map(|file| file.layer).collect();
        resources.extend(layers.into_iter().map(|layer| {
            Resource::new(format!("{LAYERS}{layer}"), &layer).with_description(format!("The source of layer {layer}"))
        }));
    }
    if offer.has(Toolset::Solve) {
        resources.extend(client.list_rule_bases().await?.rule_bases.into_iter().map(|base| {
            Resource::new(format!("{RULE_BASES}{}", base.name), base.name).with_description(base.description)
        }));
    }
    Ok(resources.into_iter().map(|resource| resource.with_mime_type(PROLOG)).collect())
}

pub fn templates(offer: &Offer) -> Vec<ResourceTemplate> {
    let all = [
        (Toolset::Kb, format!("{LAYERS}{{layer}}"), "layer", "The source of core, scratch, agent:ID or session:ID"),
        (Toolset::Solve, format!("{RULE_BASES}{{name}}"), "rule base", "A saved rule base's source"),
    ];
    (all.into_iter().filter(|(toolset, ..)| offer.has(*toolset)))
        .map(|(_, uri, name, about)| ResourceTemplate::new(uri, name).with_description(about).with_mime_type(PROLOG))
        .collect()
}

/// Reading a resource has no result that could carry a failure.
pub fn protocol_error(error: Error) -> ErrorData {
    let absent =
        error.code.ends_with("not_found") || (error.code.starts_with("invalid_") && error.code != "invalid_config");
    let make = if absent { ErrorData::resource_not_found } else { ErrorData::internal_error };
    make(error.to_string(), Some(error.to_json()))
}

/// One file as it is; several, each under its name.
async fn layer_text(client: &Client, layer: &str) -> Result<String> {
    let read = client.read_layers(layer).await?;
    let mut text = String::new();
    for file in &read.files {
        if read.files.len() > 1 {
            let gap = if text.is_empty() { "" } else { "\n" };
            text += &format!("{gap}% ---- {} ----\n", file.path);
        }
        text += &file.text;
        if file.truncated {
            text += &format!("\n% Cut here, at revision {}. prolog_list_facts pages through it all.\n", read.revision);
        }
    }
    Ok(text)
}
