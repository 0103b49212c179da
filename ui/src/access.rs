//! Which requests are served. Other users of this machine, and any site in the browser, can reach a loopback port.

use std::sync::atomic::{AtomicBool, Ordering};

use hyper::header::{HOST, ORIGIN};
use hyper::{HeaderMap, Uri};
use uuid::Uuid;

pub struct Access {
    port: u16,
    token: String,
    /// Stands for the token once. The browser gets it on its command line, which other users can read.
    ticket: String,
    ticket_is_used: AtomicBool,
}

/// What a request may have.
pub enum Verdict<'a> {
    /// `/?token=TOKEN`.
    Page,
    /// What follows `/TOKEN/`. A cookie would also go to every other port of this host.
    Path(&'a str),
    /// The ticket's first use.
    Redirect,
    NoToken,
    Foreign,
}

impl Access {
    pub fn new(port: u16) -> Self {
        Self { port, token: random_text(), ticket: random_text(), ticket_is_used: AtomicBool::new(false) }
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub fn one_time_address(&self) -> String {
        format!("http://127.0.0.1:{}/?ticket={}", self.port, self.ticket)
    }

    pub fn judge<'a>(&self, uri: &'a Uri, headers: &HeaderMap) -> Verdict<'a> {
        if uri.authority().is_some() || !self.is_from_own_page(headers) {
            return Verdict::Foreign;
        }
        match (uri.path(), uri.query().and_then(|query| query.split_once('='))) {
            ("/", Some(("token", given))) if same(given, &self.token) => Verdict::Page,
            ("/", Some(("ticket", given))) if same(given, &self.ticket) && self.use_ticket() => Verdict::Redirect,
            (path, _) => match path.strip_prefix('/').and_then(|path| path.split_once('/')) {
                Some((given, rest)) if same(given, &self.token) => Verdict::Path(rest),
                _ => Verdict::NoToken,
            },
        }
    }

    fn use_ticket(&self) -> bool {
        !self.ticket_is_used.swap(true, Ordering::Relaxed)
    }

    /// Another site shows in `Origin`, or in `Host` if it has pointed its own name at this machine.
    fn is_from_own_page(&self, headers: &HeaderMap) -> bool {
        let hosts: Vec<_> = headers.get_all(HOST).iter().filter_map(|host| host.to_str().ok()).collect();
        let [host] = hosts[..] else { return false };
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost")
            && port == self.port.to_string()
            && headers.get_all(ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
    }
}

/// 122 bits from the system's generator.
pub fn random_text() -> String {
    Uuid::new_v4().simple().to_string()
}

/// Takes the same time wherever they differ.
fn same(given: &str, secret: &str) -> bool {
    given.len() == secret.len() && given.bytes().zip(secret.bytes()).fold(0, |differ, (a, b)| differ | (a ^ b)) == 0
}
