//! The useful part of a model's reply, among its fences and prose.

use pulldown_cmark::CodeBlockKind::Fenced;
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Deserializer, Value};

/// Local reasoning models put their thinking before the answer.
pub fn without_thinking(reply: &str) -> &str {
    reply.rsplit_once("</think>").map_or(reply, |(_, answer)| answer).trim()
}

/// The fenced blocks that can hold Prolog or JSON, or the whole reply if it has none.
pub fn code(reply: &str) -> String {
    const LANGUAGES: [&str; 6] = ["", "prolog", "pl", "swipl", "swi-prolog", "json"];
    // Models also open and close a fence in the middle of a line, where Markdown sees none.
    let markdown = reply.replace("```", "\n```");
    let (mut code, mut wanted) = (String::new(), false);
    for event in Parser::new(&markdown) {
        match event {
            Event::Start(Tag::CodeBlock(Fenced(language))) => wanted = LANGUAGES.contains(&&*language.to_lowercase()),
            Event::Text(text) if wanted => code += &text,
            _ => wanted = false,
        }
    }
    if code.trim().is_empty() { reply.trim().trim_matches('`').into() } else { code.trim().into() }
}

/// The first JSON object or array in the reply.
pub fn json(reply: &str) -> Option<Value> {
    let code = code(reply);
    Deserializer::from_str(&code[code.find(['{', '['])?..]).into_iter().next()?.ok()
}

/// What a model wrote for a question.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub code: String,
    pub query: String,
    pub rule_bases: Vec<String>,
}

/// Prolog whose last `?-` line is the query. A `% rule_bases: a, b` comment names those to load.
pub fn program(reply: &str) -> Option<Program> {
    let code = code(reply);
    let (code, query) = match split_at_query(&code) {
        Some((before, query, after)) => (format!("{before}{after}"), query),
        None => (code.clone(), split_at_query(reply)?.1),
    };
    let named = code.lines().filter_map(|line| line.trim().strip_prefix('%')?.trim().strip_prefix("rule_bases:"));
    let names = named.flat_map(|names| names.split([',', ' '])).filter(|name| !name.is_empty());
    Some(Program { rule_bases: names.map(str::to_owned).collect(), code: code.trim().into(), query })
}

/// The text before the last query, the query up to the line that ends in a period, and the rest.
fn split_at_query(text: &str) -> Option<(&str, String, &str)> {
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let starts_line = |&at: &usize| text[line_start(at)..at].trim_matches([' ', '\t', '%', '`']).is_empty();
    let at = text.rmatch_indices("?-").map(|(at, _)| at).find(starts_line)?;
    let mut end = at;
    for line in text[at..].split_inclusive('\n') {
        end += line.len();
        if line.split(" %").next().is_some_and(|code| code.trim_end_matches([' ', '\r', '\n', '`']).ends_with('.')) {
            break;
        }
    }
    let query = text[at + 2..end].trim().trim_end_matches('`').trim();
    (!query.is_empty()).then(|| (&text[..line_start(at)], query.to_owned(), &text[end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_found_however_it_is_wrapped() {
        let expected = Program { code: "p(1).".into(), query: "p(X).".into(), rule_bases: Vec::new() };
        for reply in [
            "p(1).\n?- p(X).",
            "Sure!\n```prolog\np(1).\n\n?- p(X).\n```\nIt prints:\n```text\nX = 1\n```",
            "```\np(1).\n```\nThen ask:\n```Prolog\n?- p(X).\n```",
            "```prolog\np(1).\n```\nThe query:\n`?- p(X).`\nDone.",
            "Sure: ```prolog\np(1).\n?- p(X).```",
            "```prolog\r\np(1).\r\n% ?- p(X).\r\n",
        ] {
            assert_eq!(program(reply).as_ref(), Some(&expected), "{reply}");
        }
        assert_eq!(program("p(1)."), None);
        assert_eq!(program("% rule_bases: a, b\n?- p(X),\n  q(X).").unwrap().rule_bases, ["a", "b"]);
    }

    #[test]
    fn json_is_found_among_prose() {
        assert_eq!(json("Here: {\"a\": 1}. Anything else?"), Some(serde_json::json!({"a": 1})));
        assert_eq!(json(without_thinking("<think>[0]</think>```json\n[1]\n```")), Some(serde_json::json!([1])));
        assert_eq!(json("{\"a\": "), None);
    }
}
