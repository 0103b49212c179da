//! Who is calling, and what they may write. This guards against mistakes only: any
//! program of the same user can claim any name.

use std::path::PathBuf;

use plkb_common::names::OPERATOR;

use crate::error::{Code, Error, Result};
use crate::store::layer::{Layer, LayerFile};

#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// `None` for the operator.
    pub agent: Option<String>,
    pub namespace: String,
    /// Calls that wait for a worker take turns by this id.
    pub client: String,
    /// The kinds of layer that the caller's config lets it assert to. `None`: both.
    pub writeable_kinds: Option<Vec<String>>,
    pub request_id: String,
    pub note: String,
    /// The folder below which it may declare sources.
    pub root: Option<PathBuf>,
    /// Its writes are checked and shown, and not made.
    pub dry_run: bool,
}

impl Caller {
    /// The name that history records.
    pub fn name(&self) -> &str {
        self.agent.as_deref().unwrap_or(OPERATOR)
    }

    pub fn own_layer(&self) -> Layer {
        Layer::Agent(self.name().to_owned())
    }

    /// The file for an assert or a retract in `layer`, which is empty for the caller's own.
    pub fn clause_file(&self, layer: &str) -> Result<LayerFile> {
        let layer = Layer::parse_filter(layer)?.unwrap_or_else(|| self.own_layer());
        self.may_write(&layer)?;
        let Some(file) = layer.file() else {
            let example = if layer == Layer::Core { "core.pl" } else { "scratch/NAME.pl" };
            return Err(read_only(format!("{layer} is written as whole files")).hint(format!(
                "Use <<prolog_write_file>> with the path {example}, or leave out `<<layer>>` to use your own."
            )));
        };
        let kind = if matches!(layer, Layer::Agent(_)) { "agent" } else { "session" };
        match &self.writeable_kinds {
            Some(kinds) if !kinds.iter().any(|allowed| allowed == kind) => {
                let other = if kind == "agent" { "session" } else { "agent" };
                let advice = match kinds.iter().any(|allowed| allowed == other) {
                    true => format!("Pass a `<<layer>>` like {other}:ID, or add"),
                    false => "Add".into(),
                };
                Err(read_only(format!("the config's writeableLayers does not allow {layer}"))
                    .hint(format!("{advice} \"{kind}\" to writeableLayers.")))
            }
            _ => Ok(file),
        }
    }

    /// Whether the caller may take clauses out of a file, or put them back.
    pub fn may_change(&self, file: &LayerFile) -> Result<()> {
        match file.layer() {
            layer if file.is_agent_or_session() => self.clause_file(&layer.to_string()).map(drop),
            layer => self.may_write(&layer),
        }
    }

    /// The same for a repair, which cannot be made in another layer instead.
    pub fn may_repair(&self, file: &LayerFile) -> Result<()> {
        if !file.is_of_source() {
            self.may_write(&file.layer())
                .map_err(|error| error.hint("Nothing was changed. Ask the operator to run this command."))?;
        }
        self.may_change(file)
    }

    /// Whether the caller may change a layer by any tool.
    pub fn may_write(&self, layer: &Layer) -> Result<()> {
        if let Layer::Source(name) = layer {
            return Err(read_only(format!(
                "the facts of the source {name} follow its files, and nobody can change them here"
            ))
            .hint(format!("Edit the files. To drop the source, retract :- source({name}, _, _).")));
        }
        let Some(agent) = &self.agent else { return Ok(()) };
        let owner = match layer {
            Layer::Core => "the operator",
            Layer::Agent(owner) if owner != agent => owner,
            _ => return Ok(()),
        };
        Err(read_only(format!("{layer} belongs to {owner}, and you are {agent}"))
            .hint(format!("Write to agent:{agent}, to a shared session:ID layer, or to a file in scratch/.")))
    }
}

pub fn read_only(detail: String) -> Error {
    Error::new(Code::LayerReadonly, detail)
}
