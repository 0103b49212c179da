//! Keeps a whole reply under the size at which hosts cut it, and puts first what says that it is not all.

use plkb::tools::Reply;
use plkb_common::limits::Limits;
use plkb_common::sizes::first_within;
use serde_json::{Map, Value};

/// Hosts cut at 40,000 characters. This is how far below `maxReplyBytes` a reply stays, with its notice.
const MARGIN: usize = 1_600;
/// The arguments by which a caller asks for a size of their own.
const LIMITS: [&str; 3] = ["limit", "max_results", "max_tokens"];
const GAP: &str = "\n[...]\n";
const NOTICES: [&str; 5] = ["truncated", "output_truncated", "exhausted", "next_offset", "warnings"];

/// What a call said about the size of its reply.
pub struct Asked {
    has_limit: bool,
    offset: u64,
}

impl Asked {
    pub fn of(arguments: Option<&Map<String, Value>>) -> Self {
        let number = |name| {
            let value = arguments?.get(name)?;
            value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).map(|number| number as u64)
        };
        Self { has_limit: LIMITS.iter().any(|name| number(*name) > Some(0)), offset: number("offset").unwrap_or(0) }
    }

    /// Cuts the largest parts until the reply fits. A text loses its middle and a list its last items, so that no value
    /// changes; anything else goes whole.
    pub fn fit(&self, mut reply: Reply, max_reply_bytes: u64) -> Reply {
        if self.has_limit {
            return reply;
        }
        let (most, mut cut) = (max_reply_bytes.max(Limits::default().max_reply_bytes) as usize - MARGIN, Vec::new());
        while let Some(excess) = size(&reply.body).checked_sub(most).filter(|excess| *excess > 0)
            && let Some(key) = cut_largest(&mut reply.body, excess)
        {
            cut.extend(Some(key).filter(|key| !cut.contains(key)));
        }
        if !cut.is_empty() {
            self.mark(&mut reply.body, &cut);
            let warning = format!("{} had to be cut to fit a reply. Ask for less, or pass a limit.", cut.join(" and "));
            reply = reply.warn([warning]);
        }
        if let Value::Object(body) = &mut reply.body
            && is_cut(body)
        {
            let notices = NOTICES.iter().filter_map(|&key| body.shift_remove_entry(key));
            let mut first = Map::from_iter(notices);
            first.append(body);
            *body = first;
        }
        reply
    }

    fn mark(&self, body: &mut Value, cut: &[String]) {
        let was_cut = |key: &str| cut.iter().any(|found| found == key);
        body["truncated"] = true.into();
        if was_cut("output") {
            let place = if body["metadata"].is_object() { &mut body["metadata"] } else { &mut *body };
            place["output_truncated"] = true.into();
        }
        for (rows, sign) in [("solutions", "exhausted"), ("facts", "truncated")] {
            if let Some(kept) =
                body[rows].as_array().map(Vec::len).filter(|_| was_cut(rows) && body.get(sign).is_some())
            {
                body[sign] = (sign == "truncated").into();
                body["next_offset"] = (self.offset + kept as u64).into();
            }
        }
        if was_cut("solutions") && body["metadata"].is_object() {
            body["metadata"]["truncated"] = true.into();
        }
    }
}

fn is_cut(body: &Map<String, Value>) -> bool {
    ["truncated", "output_truncated"].iter().any(|&key| body.get(key) == Some(&Value::Bool(true)))
        || body.contains_key("next_offset")
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Takes up to half from the largest part, and names it. A file's `content` is never cut, since it may be saved again.
fn cut_largest(object: &mut Value, excess: usize) -> Option<String> {
    let parts = object.as_object_mut()?.iter_mut().filter(|(key, _)| *key != "content");
    let (bytes, key, part) = parts.map(|(key, part)| (size(part), key, part)).max_by_key(|it| it.0)?;
    let (key, keep) = (key.clone(), bytes - excess.min(bytes / 2));
    match part {
        _ if bytes < MARGIN => return None,
        Value::Object(_) if key == "metadata" => return cut_largest(part, excess),
        Value::String(text) => {
            // A program's solutions are at the end of its output.
            let half = (text.len() * keep / bytes).saturating_sub(GAP.len() + 8) / 2;
            let boundary = |at: usize| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
            let middle = boundary(half)..boundary(text.len() - half);
            text.replace_range(middle, GAP);
        }
        Value::Array(items) => {
            let count = first_within(&*items, (u64::MAX, keep as u64 - 1), |item| size(item) + 1).count();
            items.truncate(count);
        }
        _ => *part = Value::Null,
    }
    Some(key)
}
