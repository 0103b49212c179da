//! The tools that take facts out and bring them back.

use serde_json::{Value, json};

use super::read;
use super::write::with_findings;
use crate::memory::facts;
use crate::memory::formats::{self, Format};
use crate::proto::{ExportRequest, QueryRequest, RememberReply, RememberRequest, TableCell, TabulateRequest};
use crate::tables::spreadsheet;
use crate::tools::Reply;
use crate::tools::arguments::{exactly_one, one_of};
use crate::tools::declare::tools;
use crate::tools::param::any_object;
use crate::tools::size::MaxSize;
use crate::{Client, Error, Result, values};

tools! {
    toolset Memory;

    /// Restore or copy what logic_export gave. Example: {"content": "entity(fjord).", "format": "prolog"}
    Removes "logic_import" => import(Import {
        facts as Option<Vec<Value>>: objects("", any_object()),
        content: text(""),
        format: choice("", &Format::NAMES),
    }).in_namespace();

    /// Get the typed facts and constraints, not other clauses, to back up or copy them. Example: {"format": "csv"}
    Reads "logic_export" => export(Export {
        format: choice("", &Format::NAMES).default("json"),
        tag: text("Only this label"),
        limit: limit(""),
        offset: count(""),
    }).in_namespace();

    /// Compare entities in a table of their attributes and metrics, or tabulate a goal's solutions.
    /// Example: {"columns": ["plan", "seats"], "format": "markdown"}
    Reads "logic_tabulate" => tabulate(Tabulate {
        prolog: text("A goal, in place of entities"),
        entities: texts("Default: all"),
        columns: texts(""),
        format: choice("", &["json", "markdown", "csv"]).default("json"),
        limit: limit(""),
    }).in_namespace();
}

async fn export(client: Client, given: Export) -> Result<Reply> {
    let (max, offset) = (MaxSize::new(&client, given.limit), given.offset);
    let format = Format::named(&given.format).unwrap_or(Format::Json);
    let (label, as_prolog) = (given.tag, format == Format::Prolog);
    let mut parts = client.export(ExportRequest { caller: None, label, limit: max.rows, offset, as_prolog }).await?;
    let mut all = parts.next().await?.unwrap_or_default();
    while let Some(part) = parts.next().await? {
        all.facts.extend(part.facts);
        all.prolog.extend(part.prolog);
    }
    let mut entries = format.entries(&all);
    max.cut(&mut entries);
    let mut body = match format {
        Format::Json => json!({"facts": facts::all_to_json(&all.facts[..entries.len()])}),
        _ => json!({"content": format.heading() + &entries.concat()}),
    };
    let next_offset = Some(offset.saturating_add(entries.len() as u64)).filter(|&next| next < all.total);
    body["count"] = entries.len().into();
    body["truncated"] = next_offset.is_some().into();
    Ok(Reply::new(body).with_any("next_offset", next_offset).warn(all.warnings))
}

async fn import(client: Client, given: Import) -> Result<Reply> {
    // The export of an empty namespace is an empty list.
    let is_empty_export = given.facts.is_some() && given.content.is_empty();
    let facts = given.facts.unwrap_or_default();
    if !is_empty_export {
        exactly_one(&[("facts", !facts.is_empty()), ("content", !given.content.is_empty())])?;
    }
    let request = if given.content.is_empty() {
        RememberRequest { facts: facts::from_json(&facts, "facts")?, ..Default::default() }
    } else {
        formats::parse(&given.content, Format::named(&given.format))?
    };
    Ok(MaxSize::new(&client, 0).fit(import_reply(client.remember(request).await?)))
}

/// The JSON form of an import's reply.
pub fn import_reply(stored: RememberReply) -> Reply {
    let warning = (!stored.displaced.is_empty()).then(|| {
        "Your earlier constraints with the names of imported ones were replaced; `plkb undo` brings them back. \
         To add clauses to a predicate, assert them."
            .into()
    });
    with_findings(json!({"imported": stored.count}), stored).warn(warning)
}

struct Table {
    columns: Vec<String>,
    /// An array each.
    rows: Vec<Value>,
    truncated: bool,
    warnings: Vec<String>,
}

async fn tabulate(client: Client, given: Tabulate) -> Result<Reply> {
    let max = MaxSize::new(&client, given.limit);
    let mut table = if given.prolog.is_empty() {
        of_entities(&client, given.entities, given.columns, max.rows).await?
    } else {
        one_of!(given: prolog, entities)?;
        of_solutions(&client, given.prolog, given.columns, max.rows).await?
    };
    table.truncated |= max.cut(&mut table.rows);
    let header = json!(table.columns);
    let lines = [&header].into_iter().chain(&table.rows).filter_map(Value::as_array);
    let mut body = match given.format.as_str() {
        "csv" => json!({"content": lines.map(spreadsheet::record).collect::<String>()}),
        "markdown" => json!({"content": markdown(lines)}),
        _ => json!({"columns": table.columns, "rows": table.rows}),
    };
    body["truncated"] = table.truncated.into();
    Ok(Reply::new(body).warn(table.warnings))
}

async fn of_solutions(client: &Client, goal: String, asked: Vec<String>, limit: u64) -> Result<Table> {
    let request = QueryRequest { limit, ..read::goal(client, goal) };
    let mut found = client.query(request).await?.collect().await?;
    Error::check(&mut found.end.error, &mut found.end.warnings)?;
    let columns = if asked.is_empty() { found.columns.clone() } else { asked };
    let place = |name: &String| {
        found.columns.iter().position(|column| column == name).ok_or_else(|| {
            Error::invalid(format!("columns names {name}, which is not a variable of the goal"))
                .with_hint(format!("Its variables are {}.", found.columns.join(", ")))
        })
    };
    let places = columns.iter().map(place).collect::<Result<Vec<_>>>()?;
    let rows = found.rows.iter().map(|row| places.iter().map(|&at| values::json(&row.values[at])).collect::<Value>());
    Ok(Table { columns, rows: rows.collect(), truncated: !found.end.exhausted, warnings: found.end.warnings })
}

async fn of_entities(client: &Client, entities: Vec<String>, columns: Vec<String>, limit: u64) -> Result<Table> {
    let found = client.tabulate(TabulateRequest { caller: None, entities, columns, limit }).await?;
    let cell = |cell: &TableCell| match &cell.values[..] {
        [] => Value::Null,
        [value] => facts::scalar_json(value),
        several => several.iter().map(facts::scalar_json).collect(),
    };
    let rows = found.rows.iter().map(|row| row.cells.iter().map(cell).collect::<Value>()).collect();
    Ok(Table { columns: found.columns, rows, truncated: found.truncated, warnings: found.warnings })
}

/// The first line is the header.
fn markdown<'a>(lines: impl Iterator<Item = &'a Vec<Value>>) -> String {
    let cell =
        |value| values::plain(value).replace('\\', r"\\").replace('|', r"\|").replace('\r', "").replace('\n', "<br>");
    let mut text = String::new();
    for (index, line) in lines.enumerate() {
        text += &format!("| {} |\n", line.iter().map(cell).collect::<Vec<_>>().join(" | "));
        if index == 0 {
            text += &format!("|{}\n", " --- |".repeat(line.len()));
        }
    }
    text
}
