//! The config file: one JSON object, found in the first of several places. A project's file adds to it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::limits::{DEFAULT_MAX_FILE_SIZE_BYTES, DEFAULT_QUERY_TIMEOUT_MS, Limits};
use crate::locate::{env_path, expand_home, home};
use crate::{names, project, text};

/// The file in the working directory, which may set only [`CLIENT_KEYS`].
const LOCAL_FILE: &str = "prolog-mcp.json";
const CLIENT_KEYS: [&str; 6] =
    ["kbDir", "defaultQueryTimeoutMs", "maxFileSizeBytes", "writeableLayers", "autoRestartSwipl", "swiplPort"];
const FOLDER_KEYS: [&str; 4] = ["rulesDir", "bundledRulesDir", "embeddingModel", "rerankModel"];
/// The user's own config, below the home directory. The first that exists is read.
const PERSONAL_FILES: [&str; 2] = [".config/plkb/config.json", ".config/prolog-mcp.json"];

/// The settings, with defaults for what the file leaves out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub kb_dir: Option<PathBuf>,
    pub default_query_timeout_ms: u64,
    pub max_file_size_bytes: u64,
    pub writeable_layers: Vec<String>,
    /// Whether a client that finds no daemon starts one.
    pub auto_restart_swipl: bool,
    pub rules_dir: Option<PathBuf>,
    pub bundled_rules_dir: Option<PathBuf>,
    /// The folder of the sentence model for search by meaning.
    pub embedding_model: Option<PathBuf>,
    /// The folder of the model that reorders a search's best results.
    pub rerank_model: Option<PathBuf>,
    #[serde(flatten)]
    pub limits: Limits,
    /// The file that was read, if any.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// The folder of the project that the working directory is in.
    #[serde(skip)]
    pub project: Option<PathBuf>,
    /// About keys that were passed over.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A config file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("config file {}: {cause}", file.display())]
pub struct ConfigError {
    pub file: PathBuf,
    pub cause: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            kb_dir: None,
            default_query_timeout_ms: DEFAULT_QUERY_TIMEOUT_MS,
            max_file_size_bytes: DEFAULT_MAX_FILE_SIZE_BYTES,
            writeable_layers: vec!["agent".into(), "session".into()],
            auto_restart_swipl: true,
            rules_dir: None,
            bundled_rules_dir: None,
            embedding_model: None,
            rerank_model: None,
            limits: Limits::default(),
            file: None,
            project: None,
            warnings: Vec::new(),
        }
    }
}

impl Config {
    /// A client's settings, which a file in the working directory, or a project's, can give.
    pub fn for_client() -> Result<Self, ConfigError> {
        if named_file().is_some() {
            return Self::for_daemon();
        }
        if Path::new(LOCAL_FILE).exists() {
            // That file cannot set limits, and the client must keep within those of the daemon.
            let limits = Self::for_daemon().map(|config| config.limits).unwrap_or_default();
            return Ok(Self { limits, ..Self::read(Path::new(LOCAL_FILE), Allowed::ClientKeys, Self::default())? });
        }
        let mut own = Self::for_daemon()?;
        match std::env::current_dir().ok().and_then(|folder| project::find(&folder, &mut own.warnings)) {
            Some(file) => own.in_project(&file),
            None => Ok(own),
        }
    }

    /// The folder of the project whose knowledge base this is, if there is one above it.
    pub fn project_of(kb_dir: &Path) -> Option<PathBuf> {
        let kb_dir = kb_dir.canonicalize().ok()?;
        let config = Self::default().in_project(&project::find(&kb_dir, &mut Vec::new())?).ok()?;
        config.project.filter(|_| config.kb_dir.is_some_and(|named| named.canonicalize().is_ok_and(|it| it == kb_dir)))
    }

    fn in_project(self, file: &Path) -> Result<Self, ConfigError> {
        Ok(Self { project: file.parent().map(Path::to_owned), ..Self::read(file, Allowed::ClientKeys, self)? })
    }

    /// The daemon's settings, which never come from the working directory.
    pub fn for_daemon() -> Result<Self, ConfigError> {
        let file = Self::user_file();
        if named_file().is_some() || file.exists() {
            Self::read(&file, Allowed::AllKeys, Self::default())
        } else {
            Ok(Self::default())
        }
    }

    /// The file with the daemon's settings, or where to make it.
    pub fn user_file() -> PathBuf {
        let existing = || PERSONAL_FILES.into_iter().map(|name| home().join(name)).find(|file| file.exists());
        named_file().or_else(existing).unwrap_or_else(|| home().join(PERSONAL_FILES[0]))
    }

    /// What the file leaves out is as in `base`.
    fn read(file: &Path, allowed: Allowed, base: Self) -> Result<Self, ConfigError> {
        let fail = |cause| ConfigError { file: file.to_owned(), cause };
        let bytes = fs::read(file).map_err(|error| fail(error.to_string()))?;
        let mut config = Self::parse(&bytes, allowed, &base).map_err(fail)?;
        for warning in &mut config.warnings {
            *warning = format!("{}: {warning}", file.display());
        }
        config.warnings.splice(0..0, base.warnings);
        // Relative to the file, so that the daemon and every client mean the same folder.
        let folder =
            std::path::absolute(file).ok().and_then(|file| Some(file.parent()?.to_owned())).unwrap_or_default();
        let Self { kb_dir, rules_dir, bundled_rules_dir, embedding_model, rerank_model, .. } = &mut config;
        for path in [kb_dir, rules_dir, bundled_rules_dir, embedding_model, rerank_model].into_iter().flatten() {
            *path = folder.join(expand_home(path));
        }
        config.file = Some(file.to_owned());
        Ok(config)
    }

    fn parse(bytes: &[u8], allowed: Allowed, base: &Self) -> Result<Self, String> {
        let text = text::decode(bytes).map_err(|error| error.to_string())?;
        let given: Map<String, Value> = serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text })
            .map_err(|error| {
                format!("{error}; it must be one JSON object, with straight double quotes and no comments")
            })?;
        let limits = keys_of(&Limits::default());
        let known = || CLIENT_KEYS.into_iter().chain(FOLDER_KEYS).chain(limits.keys().map(String::as_str));
        let (mut kept, mut warnings) = (keys_of(base), Vec::new());
        for (key, value) in given {
            if !known().any(|name| name == key) {
                let advice = names::nearest(&key, known()).map(|name| format!("; did you mean {name}?"));
                warnings.push(format!("unknown key {key}{}", advice.unwrap_or_default()));
            } else if allowed == Allowed::ClientKeys && !CLIENT_KEYS.contains(&key.as_str()) {
                warnings.push(format!("{key} has no effect here; set it in ~/.config/plkb/config.json"));
            } else if !value.is_null() && value != "" {
                check_value(&key, &value)?;
                kept.insert(key, value);
            }
        }
        let config = serde_json::from_value(kept.into()).map_err(|error| error.to_string())?;
        Ok(Self { warnings, ..config })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Allowed {
    ClientKeys,
    AllKeys,
}

fn named_file() -> Option<PathBuf> {
    env_path("PLKB_CONFIG").or_else(|| env_path("PROLOG_MCP_CONFIG")).map(|file| expand_home(&file))
}

fn keys_of(settings: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(settings) {
        Ok(Value::Object(keys)) => keys,
        _ => Map::new(),
    }
}

/// Tries one key by itself, since serde's errors do not name the key.
fn check_value(key: &str, value: &Value) -> Result<(), String> {
    if key != "swiplPort" && value.as_u64() == Some(0) {
        return Err(format!("{key} cannot be 0"));
    }
    let mut kinds = value.as_array().filter(|_| key == "writeableLayers").into_iter().flatten();
    if let Some(kind) = kinds.find(|kind| !["agent", "session", "core", "scratch"].iter().any(|known| *kind == known)) {
        return Err(format!("{key} lists kinds of layer, \"agent\" and \"session\", and {kind} is none"));
    }
    let alone = Map::from_iter([(key.to_owned(), value.clone())]);
    serde_json::from_value::<Config>(alone.into()).map(drop).map_err(|error| format!("{key}: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_read_and_typos_are_named() {
        let text = "\u{feff}{\"maxWorkers\": 3,\r\n\"swiplPort\": 7474, \"kbdir\": \"x\"}";
        let config = Config::parse(text.as_bytes(), Allowed::AllKeys, &Config::default()).unwrap();
        assert_eq!(config.limits.max_workers, 3);
        assert_eq!(config.warnings, ["unknown key kbdir; did you mean kbDir?"]);
    }

    #[test]
    fn a_project_file_sets_only_the_clients_keys() {
        let config =
            Config::parse(br#"{"maxWorkers": 3, "maxFileSizeBytes": 9}"#, Allowed::ClientKeys, &Config::default())
                .unwrap();
        assert_eq!((config.limits, config.max_file_size_bytes), (Limits::default(), 9));
        assert!(config.warnings[0].contains("maxWorkers"));
    }

    #[test]
    fn a_bad_value_names_its_key() {
        let error =
            Config::parse(br#"{"defaultQueryTimeoutMs": "soon"}"#, Allowed::AllKeys, &Config::default()).unwrap_err();
        assert!(error.starts_with("defaultQueryTimeoutMs: "), "{error}");
    }
}
