//! `plkb setup embeddings` and `plkb setup reranker`: getting a model, trying it, and naming it in the config.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use plkb::tools::Reply;
use plkb::{Error, Outcome, Result};
use plkb_common::config::Config;
use plkb_common::locate;
use plkb_common::sentence_model::{
    self, CONFIG_FILE, Description, OPTIONAL_FILES, PROGRAM, TOKENIZER_FILE, WEIGHTS_FILE,
};
use serde_json::json;

use super::hub::Hub;
use super::register::program;
use super::settings;
use crate::cli::context::Context;

/// What a model is for.
pub struct Role {
    pub target: &'static str,
    key: &'static str,
    default: &'static str,
    is_reranker: bool,
    effect: &'static str,
}

pub const ROLES: [Role; 2] = [
    Role {
        target: "embeddings",
        key: "embeddingModel",
        default: "sentence-transformers/all-MiniLM-L6-v2",
        is_reranker: false,
        effect: "Questions now search by meaning too.",
    },
    Role {
        target: "reranker",
        key: "rerankModel",
        default: "cross-encoder/ms-marco-MiniLM-L6-v2",
        is_reranker: true,
        effect: "The best results of each question are now reranked.",
    },
];

impl Role {
    pub fn set_up(&self, model: Option<&str>, context: &Context) -> Result<Outcome> {
        let embedder = program(PROGRAM)?;
        let model = model.unwrap_or(self.default);
        let local = locate::expand_home(Path::new(model));
        let folder = if local.is_dir() {
            let folder = path::absolute(&local).map_err(|cause| Error::io(&local, &cause))?;
            self.check(&embedder, &folder).map_err(|cause| self.unusable(model, &cause))?;
            folder.components().collect()
        } else {
            self.cached(&embedder, model, context)?
        };
        let file = Config::user_file();
        let settings = settings::set_key(&settings::read(&file)?, self.key, &folder.to_string_lossy())
            .map_err(|cause| Error::invalid(format!("{} was left as it is: {cause}", file.display())))?;
        settings::replace(&file, &settings)?;
        let reply = Reply::new(json!({"ok": true, "model": model, "folder": folder, "file": file}));
        Ok(context
            .show(reply, |_| context.note(format_args!("Set {} in {}. {}", self.key, file.display(), self.effect))))
    }

    /// The model's folder in the user's cache. It is fetched unless a sound copy is there.
    fn cached(&self, embedder: &Path, name: &str, context: &Context) -> Result<PathBuf> {
        let is_part = |part: &str| {
            part.starts_with(|first: char| first.is_ascii_alphanumeric())
                && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
        };
        let Some((owner, model)) = name.split_once('/').filter(|(owner, model)| is_part(owner) && is_part(model))
        else {
            let error = Error::new("not_found", format!("{name} is neither a folder nor a model's name"));
            return Err(error
                .with_hint(format!("Give the folder that has {WEIGHTS_FILE}, or a name such as {}.", self.default)));
        };
        let parent = locate::cache_folder().join("models").join(owner);
        let (folder, draft) = (parent.join(model), parent.join(format!(".{model}.part")));
        let in_cache = |cause| Error::io(&parent, &cause);
        let lock = fs::create_dir_all(&parent).and_then(|()| File::open(&parent)).map_err(in_cache)?;
        lock.lock().map_err(in_cache)?;
        if self.check(embedder, &folder).is_ok() {
            return Ok(folder);
        }
        let _ = fs::remove_dir_all(&draft);
        let fetched = self.fetch(embedder, name, &draft, context).and_then(|()| {
            let _ = fs::remove_dir_all(&folder);
            fs::rename(&draft, &folder).map_err(in_cache)
        });
        let _ = fs::remove_dir_all(&draft);
        fetched.map(|()| folder)
    }

    fn fetch(&self, embedder: &Path, name: &str, folder: &Path, context: &Context) -> Result<()> {
        let hub = Hub::new(name);
        context.note(format_args!("Fetching {name} from {}", hub.endpoint));
        let needed = |file| {
            let missing = Error::new("not_found", format!("{} has no model {name} with a {file}", hub.endpoint));
            let hint = format!("Check the name, or leave it out to get {}.", self.default);
            hub.download(file, folder, context)?.then_some(()).ok_or(missing.with_hint(hint))
        };
        needed(CONFIG_FILE)?;
        // A model of another kind is refused before its weights are fetched.
        if let Some(cause) = self.check(embedder, folder).err().filter(|cause| !cause.starts_with(WEIGHTS_FILE)) {
            return Err(self.unusable(name, &cause));
        }
        needed(TOKENIZER_FILE)?;
        OPTIONAL_FILES.into_iter().try_for_each(|file| hub.download(file, folder, context).map(drop))?;
        needed(WEIGHTS_FILE)?;
        self.check(embedder, folder).map_err(|cause| self.unusable(name, &cause))
    }

    fn check(&self, embedder: &Path, folder: &Path) -> sentence_model::Outcome<()> {
        let output =
            Command::new(embedder).arg(folder).stdin(Stdio::null()).output().map_err(|cause| cause.to_string())?;
        let said: sentence_model::Outcome<Description> =
            serde_json::from_slice(&output.stdout).map_err(|_| format!("{PROGRAM} ended with {}", output.status))?;
        match (said? == Description::Reranker, self.is_reranker) {
            (true, false) => Err("it is a reranker, for `plkb setup reranker`".into()),
            (false, true) => Err("it is no reranker".into()),
            _ => Ok(()),
        }
    }

    fn unusable(&self, model: &str, cause: &str) -> Error {
        Error::invalid(format!("{model} cannot be used: {cause}"))
            .with_hint(format!("The config is as it was. `plkb setup {}` alone gets {}.", self.target, self.default))
    }
}
