//! Downloading a model's files from Hugging Face, or from the mirror that `HF_ENDPOINT` names.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use plkb::{Error, Result};
use ureq::Agent;

use crate::cli::context::Context;

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
/// For a connection, and for each read. A mirror may have to fetch a file before it can send any.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Hub<'a> {
    pub endpoint: String,
    model: &'a str,
    agent: Agent,
}

impl<'a> Hub<'a> {
    pub fn new(model: &'a str) -> Self {
        let endpoint = std::env::var("HF_ENDPOINT").ok().filter(|given| !given.is_empty());
        let endpoint = endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT).trim_end_matches('/').into();
        let config = Agent::config_builder().tls_config(plkb::certificates::trusted());
        let agent = config.timeout_connect(Some(PATIENCE)).timeout_per_read(Some(PATIENCE)).build().new_agent();
        Self { endpoint, model, agent }
    }

    /// False if the model has no such file.
    pub fn download(&self, name: &str, folder: &Path, context: &Context) -> Result<bool> {
        let url = format!("{}/{}/resolve/main/{name}", self.endpoint, self.model);
        let failed = |cause: &dyn std::error::Error| {
            Error::new("io_error", format!("{url} could not be fetched: {cause}")).with_hint(
                "Try again, or set HF_ENDPOINT to a mirror. With no network, give the folder of a model that you \
                 have copied here.",
            )
        };
        let body = match self.agent.get(&url).call() {
            Ok(response) => response.into_body(),
            // The hub does not tell a model that is private from one that does not exist.
            Err(ureq::Error::StatusCode(401 | 403 | 404)) => return Ok(false),
            Err(cause) => return Err(failed(&cause)),
        };
        let path = folder.join(name);
        let created = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| File::create(&path));
        let mut file = created.map_err(|cause| Error::io(&path, &cause))?;
        let bar = context.progress(body.content_length().unwrap_or(0), name);
        io::copy(&mut bar.wrap_read(body.into_reader()), &mut file).map_err(|cause| failed(&cause))?;
        file.sync_all().map(|()| true).map_err(|cause| Error::io(&path, &cause))
    }
}
