//! The tools that take facts out and bring them back.

use serde_json::{Value, json};

use super::read;
use super::write::{WRITTEN, say_write_is_whole, with_findings};
use crate::memory::facts;
use crate::memory::formats::{self, Format};
use crate::proto::{ExportRequest, QueryRequest, RememberReply, RememberRequest, TableCell, TabulateRequest};
use crate::tables::spreadsheet;
use crate::tools::Reply;
use crate::tools::arguments::{exactly_one, one_of};
use crate::tools::cut::Cut;
use crate::tools::cut::Part::{Lines, Rows};
use crate::tools::declare::tools;
use crate::tools::param::any_object;
use crate::{Client, Error, Result, values};

tools! {
    toolset Memory;

    /// Restore or copy what logic_export gave. Example: {"content": "entity(fjord).", "format": "prolog"}
    Removes "logic_import" => import(Import {
        facts as Option<Vec<Value>>: objects("", any_object()),
        content: text(""),
        format: choice("", &Format::NAMES),
    }).in_namespace()
        .replies(WRITTEN)
        .when_cut(say_write_is_whole);

    /// Get the typed facts and constraints, not other clauses, to back up or copy them. Example: {"format": "csv"}
    Reads "logic_export" => export(Export {
        format: choice("", &Format::NAMES).default("json"),
        tag: text("Only this label"),
        limit: size(""),
        offset: count(""),
    }).in_namespace()
        .replies(&[Rows("facts"), Lines("content")])
        .when_cut(end_page_of_export);

    /// Compare entities in a table of their attributes and metrics, or tabulate a goal's solutions.
    /// Example: {"columns": ["plan", "seats"], "format": "markdown"}
    Reads "logic_tabulate" => tabulate(Tabulate {
        prolog: text("A goal, in place of entities"),
        entities: texts("Default: all"),
        columns: texts(""),
        format: choice("", &["json", "markdown", "csv"]).default("json"),
        limit: size(""),
    }).in_namespace()
        .replies(&[Rows("rows"), Lines("content")]);
}

async fn export(client: Client, given: Export) -> Result<Reply> {
    let (limit, offset) = (client.budget().rows, given.offset);
    let format = Format::named(&given.format).unwrap_or(Format::Json);
    let (label, as_prolog) = (given.tag, format == Format::Prolog);
    let mut parts = client.export(ExportRequest { caller: None, label, limit, offset, as_prolog }).await?;
    let mut all = parts.next().await?.unwrap_or_default();
    while let Some(part) = parts.next().await? {
        all.facts.extend(part.facts);
        all.prolog.extend(part.prolog);
    }
    let mut body = match format {
        Format::Json => json!({"facts": facts::all_to_json(&all.facts)}),
        _ => json!({"content": headed(format.heading(), format.entries(&all))}),
    };
    let next_offset = Some(offset.saturating_add(all.facts.len() as u64)).filter(|&next| next < all.total);
    body["count"] = all.facts.len().into();
    body["truncated"] = next_offset.is_some().into();
    Ok(Reply::new(body).with_any("next_offset", next_offset).warn(all.warnings))
}

fn end_page_of_export(body: &mut Value, cut: &mut Cut) {
    if cut.key == "facts" || cut.key == "content" {
        body["count"] = cut.kept.into();
        cut.end_page(body);
    }
}

/// The heading is joined to the first line, so that only rows are counted and cut.
fn headed(heading: String, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines = lines.into_iter();
    [heading + &lines.next().unwrap_or_default()].into_iter().chain(lines).collect()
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
    Ok(import_reply(client.remember(request).await?))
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
    rows: Vec<Vec<Value>>,
    truncated: bool,
    warnings: Vec<String>,
}

async fn tabulate(client: Client, given: Tabulate) -> Result<Reply> {
    let limit = client.budget().rows;
    let table = if given.prolog.is_empty() {
        of_entities(&client, given.entities, given.columns, limit).await?
    } else {
        one_of!(given: prolog, entities)?;
        of_solutions(&client, given.prolog, given.columns, limit).await?
    };
    let header = Vec::from_iter(table.columns.iter().map(|name| json!(name)));
    let rows = table.rows.iter();
    let mut body = match given.format.as_str() {
        "csv" => json!({"content": headed(spreadsheet::record(&header), rows.map(spreadsheet::record))}),
        "markdown" => {
            let heading = format!("{}|{}\n", markdown_row(&header), " --- |".repeat(header.len()));
            json!({"content": headed(heading, rows.map(|row| markdown_row(row)))})
        }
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
    let rows = found.rows.iter().map(|row| places.iter().map(|&at| values::json(&row.values[at])).collect());
    Ok(Table { columns, rows: rows.collect(), truncated: !found.end.exhausted, warnings: found.end.warnings })
}

async fn of_entities(client: &Client, entities: Vec<String>, columns: Vec<String>, limit: u64) -> Result<Table> {
    let found = client.tabulate(TabulateRequest { caller: None, entities, columns, limit }).await?;
    let cell = |cell: &TableCell| match &cell.values[..] {
        [] => Value::Null,
        [value] => facts::scalar_json(value),
        several => several.iter().map(facts::scalar_json).collect(),
    };
    let rows = found.rows.iter().map(|row| row.cells.iter().map(cell).collect()).collect();
    Ok(Table { columns: found.columns, rows, truncated: found.truncated, warnings: found.warnings })
}

fn markdown_row(cells: &[Value]) -> String {
    let cell =
        |value| values::plain(value).replace('\\', r"\\").replace('|', r"\|").replace('\r', "").replace('\n', "<br>");
    format!("| {} |\n", Vec::from_iter(cells.iter().map(cell)).join(" | "))
}
