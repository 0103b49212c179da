//! Prints clauses that were added and removed, or that would be.

use plkb::proto::Change;
use plkb::values;
use serde_json::Value;

use super::context::Context;
use super::json::items;
use super::terminal::Style;

/// Prints what a write would change, from its reply's JSON.
pub fn print_dry_run(body: &Value, context: &Context) {
    for change in items(&body["changes"]) {
        let texts = |key: &str| Vec::from_iter(items(&change[key]).map(values::plain));
        let mut spans = vec![(Style::Yellow, values::plain(&change["layer"]))];
        spans.extend(clause_lines(&texts("added"), &texts("removed"), change["omitted"].as_u64().unwrap_or(0)));
        context.print_styled(spans.into_iter().chain([(Style::Plain, "\n".into())]));
    }
    context.note("dry run: nothing was changed");
}

fn clause_lines(added: &[String], removed: &[String], omitted: u64) -> Vec<(Style, String)> {
    let mut spans = Vec::new();
    for (sign, style, clauses) in [('-', Style::Red, removed), ('+', Style::Green, added)] {
        spans.extend(clauses.iter().map(|clause| (style, format!("\n  {sign} {}", clause.replace('\n', "\n    ")))));
    }
    spans.extend((omitted > 0).then(|| (Style::Plain, format!("\n  and {omitted} more"))));
    spans
}

pub fn print_change(change: &Change, context: &Context) {
    let Change { revision, time, agent, note, layer, added, removed, omitted, reordered, .. } = change;
    let mut spans =
        vec![(Style::Yellow, format!("revision {revision}")), (Style::Plain, format!("  {time}  {agent}  {layer}"))];
    spans.extend((!note.is_empty()).then(|| (Style::Dim, format!("  {note:?}"))));
    spans.extend(clause_lines(added, removed, *omitted));
    spans.push((Style::Plain, if *reordered { "\n  clauses changed places\n" } else { "\n" }.into()));
    context.print_styled(spans);
}
