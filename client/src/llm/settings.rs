//! Which model to call, from the environment.

use std::fmt;
use std::time::Duration;

use super::Provider;
use crate::{Error, Result};

const PREFIXES: [&str; 2] = ["PLKB_LLM_", "PROLOG_REASONER_LLM_"];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;
const SETUP: &str = "Set PLKB_LLM_PROVIDER (openai or anthropic), PLKB_LLM_MODEL and PLKB_LLM_API_KEY. \
    For a local server such as llama.cpp or Ollama, set PLKB_LLM_BASE_URL, such as http://127.0.0.1:8080/v1.";

/// A language model and how to reach it.
#[derive(Clone)]
pub struct Model {
    pub provider: Provider,
    /// May be empty for a server that has only one.
    pub name: String,
    /// May be empty for a local server.
    pub api_key: String,
    pub base_url: String,
    pub temperature: f64,
    /// For each request.
    pub timeout: Duration,
}

impl Model {
    /// The model that the `PLKB_LLM_*` variables describe, or nothing if none is set.
    pub fn from_env() -> Result<Option<Self>> {
        Self::from_settings(|key| {
            let values = PREFIXES.iter().filter_map(|prefix| std::env::var(format!("{prefix}{key}")).ok());
            values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
        })
    }

    /// As [`Model::from_env`], where having none is an error that says how to set one up.
    pub fn required() -> Result<Self> {
        Self::from_env()?.ok_or_else(|| unusable("no language model is set up".into()))
    }

    fn from_settings(get: impl Fn(&str) -> Option<String>) -> Result<Option<Self>> {
        let settings = ["PROVIDER", "MODEL", "API_KEY", "BASE_URL"].map(&get);
        if settings.iter().all(Option::is_none) {
            return Ok(None);
        }
        let [provider, name, api_key, base_url] = settings.map(Option::unwrap_or_default);
        let provider = match provider.to_lowercase().as_str() {
            // Never send one provider's key to the other.
            "" if base_url.is_empty() && api_key.starts_with("sk-ant-") => Provider::Anthropic,
            "" | "openai" => Provider::OpenAi,
            "anthropic" => Provider::Anthropic,
            _ => return Err(unusable("PLKB_LLM_PROVIDER must be openai or anthropic".into())),
        };
        let needed = [("MODEL", &name), ("API_KEY", &api_key)];
        if let Some((key, _)) = needed.iter().find(|(_, value)| value.is_empty() && base_url.is_empty()) {
            return Err(unusable(format!("PLKB_LLM_{key} is not set")));
        }
        if !api_key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(unusable("PLKB_LLM_API_KEY holds a space or a character that no key has".into()));
        }
        let base_url = if base_url.is_empty() { provider.default_base_url().into() } else { base_url };
        if !base_url.starts_with("http://") && !base_url.starts_with("https://") {
            return Err(unusable("PLKB_LLM_BASE_URL must start with http:// or https://".into()));
        }
        let number = |key: &str, least: f64, most: f64| {
            let read = |text: String| text.parse().ok().filter(|number| (least..=most).contains(number));
            let wrong = || unusable(format!("PLKB_LLM_{key} must be a number from {least} to {most}"));
            get(key).map(|text| read(text).ok_or_else(wrong)).transpose()
        };
        let temperature = number("TEMPERATURE", 0.0, 2.0)?.unwrap_or(0.0);
        let timeout = number("TIMEOUT_SECONDS", 0.1, MAX_TIMEOUT_SECONDS)?;
        let timeout = timeout.map_or(DEFAULT_TIMEOUT, Duration::from_secs_f64);
        Ok(Some(Self { provider, name, api_key, base_url, temperature, timeout }))
    }
}

/// Leaves out the key, and the URL, which can hold one.
impl fmt::Debug for Model {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Model").field("provider", &self.provider).field("name", &self.name).finish_non_exhaustive()
    }
}

fn unusable(detail: String) -> Error {
    Error::new("no_model", detail).with_hint(SETUP)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(settings: &[(&str, &str)]) -> Result<Option<Model>> {
        Model::from_settings(|key| settings.iter().find(|(name, _)| *name == key).map(|(_, value)| (*value).into()))
    }

    #[test]
    fn a_key_goes_only_to_its_own_provider_and_is_never_shown() {
        let model = model(&[("MODEL", "m"), ("API_KEY", "sk-ant-secret")]).unwrap().unwrap();
        assert_eq!(model.provider, Provider::Anthropic);
        assert!(!format!("{model:?}").contains("secret"));
    }

    #[test]
    fn a_faulty_setting_is_named() {
        assert!(model(&[("TEMPERATURE", "1")]).unwrap().is_none());
        let local = ("BASE_URL", "http://127.0.0.1:1");
        for (settings, name) in [
            (&[("MODEL", "m")][..], "API_KEY"),
            (&[local, ("PROVIDER", "other")], "PROVIDER"),
            (&[local, ("TIMEOUT_SECONDS", "-1")], "TIMEOUT_SECONDS"),
            (&[("BASE_URL", "localhost:8080")], "BASE_URL"),
        ] {
            assert!(model(settings).unwrap_err().detail.contains(name), "{name}");
        }
    }
}
