//! Who is calling, and what they may write. This guards against mistakes; it is no wall between
//! the programs of one user.

use plkb_common::names::{DEFAULT_NAMESPACE, ID_RULE, OPERATOR, is_id};

use crate::error::{Error, Result, excerpt};
use crate::store::layer::{Layer, LayerFile};

const MAX_NOTE_BYTES: usize = 4096;
const MAX_ID_BYTES: usize = 128;

#[derive(Clone, Debug)]
pub struct Caller {
    /// `None` for the operator.
    agent: Option<String>,
    pub namespace: String,
    /// Calls that wait take turns by this.
    pub client: String,
    writeable_kinds: Option<Vec<String>>,
    pub request_id: String,
    pub note: String,
}

impl Caller {
    /// `process` stands in for a client that gave no id.
    pub fn new(given: Option<plkb_proto::Caller>, process: Option<i32>) -> Result<Self> {
        let given = given.unwrap_or_default();
        for (argument, name) in [("agent", &given.agent), ("namespace", &given.namespace)] {
            if !name.is_empty() && !is_id(name) {
                let error = Error::invalid_argument(argument, format!("{:?} is not a name", excerpt(name)));
                return Err(error.hint(format!("Use {ID_RULE}.")));
            }
        }
        let sizes = [("note", &given.note, MAX_NOTE_BYTES), ("request_id", &given.request_id, MAX_ID_BYTES)];
        if let Some((argument, _, max)) = sizes.into_iter().find(|(_, text, max)| text.len() > *max) {
            return Err(Error::too_large(argument, "bytes", max as u64).hint("Shorten it.").argument(argument));
        }
        let filled = |text: String| Some(text).filter(|text| !text.is_empty());
        Ok(Self {
            agent: filled(given.agent),
            namespace: filled(given.namespace).unwrap_or_else(|| DEFAULT_NAMESPACE.into()),
            client: filled(given.client_id).unwrap_or_else(|| process.unwrap_or(0).to_string()),
            writeable_kinds: given.writeable_layers.map(|layers| layers.kinds),
            request_id: given.request_id,
            note: given.note,
        })
    }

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
                "Use prolog_write_file with the path {example}, or leave out `layer` to use your own."
            )));
        };
        let kind = if matches!(layer, Layer::Agent(_)) { "agent" } else { "session" };
        match &self.writeable_kinds {
            Some(kinds) if !kinds.iter().any(|allowed| allowed == kind) => {
                let others =
                    ["agent", "session"].into_iter().filter(|other| kinds.iter().any(|allowed| allowed == other));
                let others = others.map(|other| format!("{other}:ID")).collect::<Vec<_>>().join(" or ");
                let advice =
                    if others.is_empty() { String::new() } else { format!("Pass a `layer` like {others}, or ") };
                Err(read_only(format!("the config's writeableLayers does not allow {layer}"))
                    .hint(format!("{advice}add \"{kind}\" to writeableLayers.")))
            }
            _ => Ok(file),
        }
    }

    /// Whether the caller may change a layer by any tool.
    pub fn may_write(&self, layer: &Layer) -> Result<()> {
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
    Error::new("layer_readonly", detail)
}
