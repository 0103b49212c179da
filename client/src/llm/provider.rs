//! What differs between the APIs: OpenAI's Chat Completions and Responses, and Anthropic's Messages.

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

/// The form of a request. Some of OpenAI's models take only Responses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Api {
    Chat,
    Responses,
    Messages,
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

    /// The API to try first.
    pub(super) fn api(self, base_url: &str) -> Api {
        match self {
            Self::OpenAi if split_query(base_url).0.ends_with(Api::Responses.path()) => Api::Responses,
            Self::OpenAi => Api::Chat,
            Self::Anthropic => Api::Messages,
        }
    }

    pub(super) fn headers(self, key: &str) -> Vec<(&'static str, String)> {
        let (credential, version) = match self {
            Self::OpenAi => (("authorization", format!("Bearer {key}")), None),
            Self::Anthropic => (("x-api-key", key.into()), Some(("anthropic-version", ANTHROPIC_VERSION.into()))),
        };
        version.into_iter().chain((!key.is_empty()).then_some(credential)).collect()
    }
}

fn split_query(url: &str) -> (&str, &str) {
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    (base.trim_end_matches('/'), query)
}

impl Api {
    fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }

    /// People give the base with or without `/v1`, or give the whole address. Its query stays at the end.
    pub fn url(self, base_url: &str) -> String {
        let (given, query) = split_query(base_url);
        let whole = [Self::Chat, Self::Responses, Self::Messages].iter().find_map(|api| given.strip_suffix(api.path()));
        let has_version = if self == Self::Messages { given.ends_with("/v1") } else { given.matches('/').count() > 2 };
        let version = if whole.is_some() || has_version { "" } else { "/v1" };
        format!("{}{version}{}{query}", whole.unwrap_or(given), self.path())
    }

    pub fn request(self, model: &str, temperature: Option<f64>, system: &str, messages: &[Message]) -> Value {
        let mut body = match self {
            Self::Chat => {
                let system = Message { role: "system", content: system.into() };
                json!({"model": model, "messages": Vec::from_iter([&system].into_iter().chain(messages))})
            }
            Self::Responses => json!({"model": model, "instructions": system, "input": messages, "store": false}),
            Self::Messages => {
                json!({"model": model, "max_tokens": MAX_REPLY_TOKENS, "system": system, "messages": messages})
            }
        };
        if let Some(temperature) = temperature {
            body["temperature"] = temperature.into();
        }
        body
    }

    /// Nothing if the body is not this API's.
    pub fn completion(self, body: &Value) -> Option<Completion> {
        let blocks: Value;
        let (content, reason, refusal) = match self {
            Self::Responses => {
                let messages = body["output"].as_array()?.iter().filter(|item| item["type"] == "message");
                blocks = messages.filter_map(|item| item["content"].as_array()).flatten().cloned().collect();
                let refusal = blocks.as_array()?.iter().find_map(|block| block["refusal"].as_str());
                (&blocks, &body["incomplete_details"]["reason"], refusal)
            }
            Self::Chat => {
                let choice = body["choices"].as_array()?.first().unwrap_or(&Value::Null);
                (&choice["message"]["content"], &choice["finish_reason"], choice["message"]["refusal"].as_str())
            }
            Self::Messages => (body.get("content")?, &body["stop_reason"], None),
        };
        Some(match reason.as_str() {
            Some("length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded") => Completion::CutOff,
            Some("content_filter" | "refusal") => Completion::Refused,
            _ if refusal.is_some_and(|text| !text.is_empty()) => Completion::Refused,
            _ => Completion::Text(text_of(content)),
        })
    }
}

/// Content is text, null, or blocks, of which some hold the model's thinking.
fn text_of(content: &Value) -> String {
    match content.as_array() {
        Some(blocks) => blocks
            .iter()
            .filter(|block| block["type"] == "text" || block["type"] == "output_text")
            .filter_map(|block| block["text"].as_str())
            .collect(),
        None => content.as_str().unwrap_or_default().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_be_given_in_any_usual_way() {
        for base in ["http://h:1", "http://h:1/", "http://h:1/v1", "http://h:1/v1/"] {
            assert_eq!(Api::Chat.url(base), "http://h:1/v1/chat/completions");
            assert_eq!(Api::Messages.url(base), "http://h:1/v1/messages");
        }
        assert_eq!(Api::Chat.url("http://h/beta/openai"), "http://h/beta/openai/chat/completions");
        assert_eq!(Api::Chat.url("http://h/v1/chat/completions"), "http://h/v1/chat/completions");
        assert_eq!(Api::Chat.url("http://h/d/m/?api-version=1/2"), "http://h/d/m/chat/completions?api-version=1/2");
        assert_eq!(Api::Responses.url("http://h/v1/chat/completions?a=b"), "http://h/v1/responses?a=b");
    }
}
