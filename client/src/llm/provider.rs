//! What differs between the two APIs: OpenAI's Chat Completions and Anthropic's Messages.

use serde::Serialize;
use serde_json::{Value, json};

/// The last version of Anthropic's API that takes a temperature.
const ANTHROPIC_VERSION: &str = "2023-06-01";
/// Anthropic requires a bound. OpenAI gets none, since its servers disagree on the field's name.
const MAX_REPLY_TOKENS: u32 = 8192;

/// The API that a server speaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    OpenAi,
    Anthropic,
}

/// One turn of a conversation.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub role: &'static str,
    pub content: String,
}

/// How a model answered.
#[derive(Debug)]
pub enum Completion {
    Text(String),
    /// It ran out of tokens. Half a program can still run, and answer wrongly, so the text is dropped.
    CutOff,
    Refused,
}

impl Provider {
    pub(super) fn default_base_url(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com",
        }
    }

    /// People give the base with or without `/v1`, or give the whole address.
    pub(super) fn url(self, base_url: &str) -> String {
        let base = base_url.trim_end_matches('/');
        let has_path = base.matches('/').count() > 2;
        let (path, has_version) = match self {
            Self::OpenAi => ("/chat/completions", has_path),
            Self::Anthropic => ("/messages", base.ends_with("/v1")),
        };
        match (base.ends_with(path), has_version) {
            (true, _) => base.into(),
            (_, true) => format!("{base}{path}"),
            _ => format!("{base}/v1{path}"),
        }
    }

    pub(super) fn headers(self, key: &str) -> Vec<(&'static str, String)> {
        let (credential, version) = match self {
            Self::OpenAi => (("authorization", format!("Bearer {key}")), None),
            Self::Anthropic => (("x-api-key", key.into()), Some(("anthropic-version", ANTHROPIC_VERSION.into()))),
        };
        version.into_iter().chain((!key.is_empty()).then_some(credential)).collect()
    }

    pub(super) fn request(self, model: &str, temperature: f64, system: &str, messages: &[Message]) -> Value {
        let mut body = json!({"model": model, "temperature": temperature});
        match self {
            Self::OpenAi => {
                let system = Message { role: "system", content: system.into() };
                body["messages"] = json!([&system].into_iter().chain(messages).collect::<Vec<_>>());
            }
            Self::Anthropic => {
                body["max_tokens"] = MAX_REPLY_TOKENS.into();
                body["system"] = system.into();
                body["messages"] = json!(messages);
            }
        }
        body
    }

    /// Nothing if the body is not this API's.
    pub(super) fn completion(self, body: &Value) -> Option<Completion> {
        let (content, reason, refusal) = match self {
            Self::OpenAi => {
                let choice = body["choices"].as_array()?.first().unwrap_or(&Value::Null);
                (&choice["message"]["content"], &choice["finish_reason"], choice["message"]["refusal"].as_str())
            }
            Self::Anthropic => (body.get("content")?, &body["stop_reason"], None),
        };
        Some(match reason.as_str() {
            Some("length" | "max_tokens" | "model_context_window_exceeded") => Completion::CutOff,
            Some("content_filter" | "refusal") => Completion::Refused,
            _ if refusal.is_some_and(|text| !text.is_empty()) => Completion::Refused,
            _ => Completion::Text(text_of(content)),
        })
    }
}

/// Content is text, null, or blocks, of which some hold the model's thinking.
fn text_of(content: &Value) -> String {
    match content.as_array() {
        Some(blocks) => {
            blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect()
        }
        None => content.as_str().unwrap_or_default().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_be_given_in_any_usual_way() {
        for base in ["http://h:1", "http://h:1/", "http://h:1/v1", "http://h:1/v1/"] {
            assert_eq!(Provider::OpenAi.url(base), "http://h:1/v1/chat/completions");
            assert_eq!(Provider::Anthropic.url(base), "http://h:1/v1/messages");
        }
        assert_eq!(Provider::OpenAi.url("http://h/beta/openai"), "http://h/beta/openai/chat/completions");
        assert_eq!(Provider::OpenAi.url("http://h/v1/chat/completions"), "http://h/v1/chat/completions");
    }
}
