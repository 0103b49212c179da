//! HTTP: which request gets what, and the headers that confine the page.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use hyper::body::Incoming;
use hyper::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use plkb::{Client, Error, Result};
use tokio::net::TcpListener;

use crate::access::{Access, Verdict, random_text};
use crate::{assets, calls, changes};

type Response = hyper::Response<Body>;

const HTML: &str = "text/html; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";
/// Nothing inline and nothing from elsewhere. With no trusted types allowed, no script can turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];
/// After a failure to accept, such as having no file descriptor left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Site {
    pub client: Client,
    pub access: Access,
    pub read_only: bool,
}

pub async fn serve(listener: TcpListener, site: Site) -> Infallible {
    let site = Arc::new(site);
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let site = site.clone();
        tokio::spawn(async move {
            let service = service_fn(|request| async { Ok::<_, Infallible>(confined(respond(&site, request).await)) });
            // The timer closes a connection that sends no request.
            http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await
        });
    }
}

async fn respond(site: &Site, request: Request<Incoming>) -> Response {
    let (head, body) = request.into_parts();
    match (site.access.judge(&head.uri, &head.headers), head.method) {
        (Verdict::Foreign, _) => reply(StatusCode::FORBIDDEN, TEXT, "Only plkb's own page may call this address.\n"),
        (Verdict::NoToken, _) => refusal(),
        (Verdict::Redirect, _) => with(reply(StatusCode::SEE_OTHER, TEXT, ""), LOCATION, &site.access.address()),
        (Verdict::Page, Method::GET) => reply(StatusCode::OK, HTML, assets::PAGE.replace("TOKEN", site.access.token())),
        (Verdict::Path(path), Method::GET) => match (path.strip_prefix("changes/"), assets::find(path)) {
            (Some(namespace), _) => {
                let client = site.client.in_namespace(namespace).without_autostart();
                reply(StatusCode::OK, "text/event-stream", changes::follow(client))
            }
            (_, Some((media_type, text))) => reply(StatusCode::OK, media_type, text),
            _ => reply(StatusCode::NOT_FOUND, TEXT, "There is no such file.\n"),
        },
        (Verdict::Path("call"), Method::POST) => {
            let (status, body) = match call(site, body).await {
                Ok(body) => (StatusCode::OK, body),
                Err(error) if error.code == calls::READ_ONLY => (StatusCode::FORBIDDEN, error.to_json()),
                // A wrong goal is an everyday answer, which a browser should not log as a failed request.
                Err(error) => (StatusCode::OK, plkb::tools::Reply::from(error).body),
            };
            reply(status, "application/json", body.to_string())
        }
        _ => reply(StatusCode::METHOD_NOT_ALLOWED, TEXT, "This address does not take that method.\n"),
    }
}

async fn call(site: &Site, body: Incoming) -> Result<serde_json::Value> {
    let max = site.client.config().limits.max_request_bytes;
    let bytes = to_bytes(Body::new(body), max as usize).await;
    let bytes = bytes.map_err(|_| Error::too_large("the request", max, "maxRequestBytes"))?;
    calls::run(site, serde_json::from_slice(&bytes).map_err(|cause| Error::invalid(cause.to_string()))?).await
}

/// The one page that is served without the token, so its script has to be inline.
fn refusal() -> Response {
    let nonce = random_text();
    let policy =
        format!("default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; frame-ancestors 'none'");
    with(reply(StatusCode::FORBIDDEN, HTML, assets::REFUSAL.replace("NONCE", &nonce)), CONTENT_SECURITY_POLICY, &policy)
}

fn reply(status: StatusCode, media_type: &str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    with(response, CONTENT_TYPE, media_type)
}

fn with(mut response: Response, name: hyper::header::HeaderName, value: &str) -> Response {
    response.headers_mut().insert(name, value.parse().expect("our own header values are ASCII"));
    response
}

fn confined(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.entry(CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static(POLICY));
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
