//! The page's files, built into the program.

pub const PAGE: &str = include_str!("../assets/index.html");
pub const REFUSAL: &str = include_str!("../assets/refused.html");

macro_rules! files {
    ($($path:literal),+ $(,)?) => { &[$(($path, include_str!(concat!("../assets/", $path)))),+] };
}

const FILES: &[(&str, &str)] = files![
    "api.js",
    "app.js",
    "confirm.js",
    "disputes.js",
    "dom.js",
    "drawing.js",
    "editor.js",
    "graph.js",
    "icon.svg",
    "layout.js",
    "page.js",
    "parts.js",
    "prolog.js",
    "route.js",
    "screens/facts.js",
    "screens/history.js",
    "screens/memory.js",
    "screens/overview.js",
    "screens/proof.js",
    "screens/query.js",
    "style.css",
];

/// A file's media type and text.
pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let (_, text) = FILES.iter().find(|(name, _)| *name == path)?;
    let media_type = match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}
