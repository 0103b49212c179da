//! One completion over HTTP, with retries.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::Value;
use ureq::http::HeaderMap;
use ureq::tls::TlsConfig;

use super::Model;
use super::provider::{Api, Completion, Message};
use crate::{Error, Result};

const RETRIES: usize = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(300);
/// A server that asks for a longer wait is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const MAX_QUOTED_CHARS: usize = 300;
/// A 429 whose code has one of these words means that the account has no credit, so waiting would not help.
const OUT_OF_CREDIT: [&str; 4] = ["insufficient_quota", "credit_balance", "spend_limit", "billing"];
/// Anthropic says each of these with a plain 400, so only its words tell them apart.
const SPENT: [&str; 2] = ["credit balance", "usage limits"];
const TOO_LONG: [&str; 4] = ["prompt is too long", "context_length_exceeded", "context length", "context size"];

/// What each model, by its address and name, has turned out to take. It is kept until the process ends.
static LEARNT: Mutex<BTreeMap<(String, String), Form>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy)]
struct Form {
    api: Api,
    takes_temperature: bool,
}

struct Response {
    status: u16,
    headers: HeaderMap,
    text: String,
}

/// Why a request gave no completion.
enum Failure {
    /// With the wait that the server asked for, if any.
    Temporary(Error, Option<Duration>),
    /// Reasoning models refuse any temperature.
    Temperature(Error),
    /// The model has only the Responses API.
    Api(Error),
    Permanent(Error),
}

pub async fn complete(model: &Model, system: &str, messages: &[Message]) -> Result<Completion> {
    let (learnt, key) =
        (|| LEARNT.lock().unwrap_or_else(PoisonError::into_inner), (model.base_url.clone(), model.name.clone()));
    let known = learnt().get(&key).copied();
    let mut form = known.unwrap_or(Form { api: model.provider.api(&model.base_url), takes_temperature: true });
    let mut pauses =
        ExponentialBuilder::new().with_min_delay(FIRST_BACKOFF).with_max_times(RETRIES).with_jitter().build();
    loop {
        let (sender, api) = (model.clone(), form.api);
        let body = api.request(&model.name, form.takes_temperature.then_some(model.temperature), system, messages);
        let sent = tokio::task::spawn_blocking(move || post(&sender, api, &body.to_string())).await;
        let sent = sent.map_err(|cause| failed(model, &cause.to_string(), "Try again."))?;
        match sent.map_err(|cause| unreachable(model, &cause)).and_then(|it| read_response(model, api, &it)) {
            Ok(completion) => {
                learnt().insert(key, form);
                return Ok(completion);
            }
            Err(Failure::Temperature(_)) if form.takes_temperature => form.takes_temperature = false,
            Err(Failure::Api(_)) if api == Api::Chat => form.api = Api::Responses,
            Err(Failure::Temporary(error, Some(wait))) if wait > LONGEST_WAIT => {
                return Err(error.with_hint(format!("The server asks to wait {} s. Try again then.", wait.as_secs())));
            }
            Err(Failure::Temporary(error, wait)) => {
                let pause = pauses.next().ok_or(error)?;
                tokio::time::sleep(wait.unwrap_or(pause)).await;
            }
            Err(Failure::Permanent(error) | Failure::Temperature(error) | Failure::Api(error)) => return Err(error),
        }
    }
}

fn post(model: &Model, api: Api, body: &str) -> Result<Response, ureq::Error> {
    static TRUSTED: LazyLock<TlsConfig> = LazyLock::new(crate::certificates::trusted);
    let url = api.url(&model.base_url);
    // A redirect would carry the key to another server.
    let mut config =
        ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).timeout_global(Some(model.timeout));
    if is_loopback(&url) {
        config = config.proxy(None);
    }
    let mut request =
        config.tls_config(TRUSTED.clone()).build().new_agent().post(&url).content_type("application/json");
    for (name, value) in model.provider.headers(&model.api_key) {
        request = request.header(name, value);
    }
    let (head, mut body) = request.send(body)?.into_parts();
    Ok(Response { status: head.status.as_u16(), headers: head.headers, text: body.read_to_string()? })
}

fn is_loopback(url: &str) -> bool {
    url.parse::<ureq::http::Uri>().is_ok_and(|uri| matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")))
}

fn read_response(
    model: &Model,
    api: Api,
    Response { status, headers, text }: &Response,
) -> Result<Completion, Failure> {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    if let Some(completion) = api.completion(&body).filter(|_| (200..300).contains(status)) {
        return Ok(completion);
    }
    let said = [&body["error"]["message"], &body["error"], &body["message"]].into_iter().find_map(Value::as_str);
    let said = said.unwrap_or(text);
    let error = |hint| failed(model, &format!("its server answered {status}: {said}"), hint);
    let kind = format!("{} {} {}", body["error"]["type"], body["error"]["code"], body["error"]["details"]);
    let may_retry = header(headers, "x-should-retry") != Some("false");
    let mentions = |phrases: &[&str]| phrases.iter().any(|it| said.to_lowercase().contains(it) || kind.contains(it));
    let add_credit = "Check the account's credit and spending limits.";
    Err(match status {
        400 if mentions(&SPENT) => Failure::Permanent(error(add_credit)),
        400 | 413 if *status == 413 || mentions(&TOO_LONG) => Failure::Permanent(error(
            "The text is too long for this model. Send less, or set PLKB_LLM_MODEL to one with a larger context.",
        )),
        400 | 404 if mentions(&["v1/responses", "responses api", "not a chat model"]) => {
            Failure::Api(error("Check PLKB_LLM_MODEL."))
        }
        400 if said.contains("temperature") => Failure::Temperature(error("Check PLKB_LLM_TEMPERATURE.")),
        401 | 403 => Failure::Permanent(error("Check PLKB_LLM_API_KEY.")),
        402 | 429 if *status == 402 || OUT_OF_CREDIT.iter().any(|word| kind.contains(word)) => {
            Failure::Permanent(error(add_credit))
        }
        408 | 409 | 429 | 500.. if may_retry => Failure::Temporary(error("Try again later."), retry_after(headers)),
        _ => Failure::Permanent(error("Check PLKB_LLM_PROVIDER, PLKB_LLM_MODEL and PLKB_LLM_BASE_URL.")),
    })
}

fn unreachable(model: &Model, cause: &ureq::Error) -> Failure {
    let hint = "Check PLKB_LLM_BASE_URL, and that the server runs.";
    let error = failed(model, &format!("its server cannot be reached: {cause}"), hint);
    match cause {
        ureq::Error::Timeout(_) => {
            let detail = format!("the language model gave no answer within {} s", model.timeout.as_secs_f64());
            Failure::Permanent(Error::new("timeout", detail).with_hint("Raise PLKB_LLM_TIMEOUT_SECONDS."))
        }
        // TLS reports its faults as ones of input and output, but another try would meet the same certificate.
        _ if cause.to_string().contains("certificate") => Failure::Permanent(error.with_hint(
            "Check the name in PLKB_LLM_BASE_URL. To trust a private certificate authority, set SSL_CERT_FILE to its PEM file.",
        )),
        ureq::Error::Io(cause) if cause.kind() != std::io::ErrorKind::ConnectionRefused => {
            Failure::Temporary(error, None)
        }
        _ => Failure::Permanent(error),
    }
}

/// Some servers repeat the key in their error.
fn failed(model: &Model, cause: &str, hint: &str) -> Error {
    let cause = if model.api_key.is_empty() { cause.into() } else { cause.replace(&model.api_key, "[key]") };
    let cause: String = cause.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_QUOTED_CHARS).collect();
    Error::new("model_error", format!("the language model failed: {cause}")).with_hint(hint)
}

/// `Retry-After` holds seconds or a date. Both providers also send milliseconds.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.parse::<f64>().ok();
    let until_date = || {
        let time = DateTimeParser::new().parse_timestamp(header(headers, "retry-after")?).ok()?;
        Some(time.duration_since(Timestamp::now()).as_secs_f64())
    };
    let seconds = number("retry-after-ms").map(|ms| ms / 1e3).or_else(|| number("retry-after")).or_else(until_date)?;
    Duration::try_from_secs_f64(seconds).ok()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}
