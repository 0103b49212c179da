//! The tools that take facts out and bring them back.

use serde_json::{Value, json};

use super::write::with_findings;
use super::{Room, one_of, read};
use crate::memory::facts;
use crate::memory::formats::{self, Format};
use crate::proto::{ExportRequest, QueryRequest, RememberReply, RememberRequest, TableCell, TabulateRequest};
use crate::tables::spreadsheet;
use crate::tools::{Arguments, Call, Reply};
use crate::{Client, Error, Result, values};

pub async fn export(Call { client, arguments }: Call) -> Result<Reply> {
    let (room, offset) = (Room::new(&client, &arguments), arguments.whole("offset"));
    let format = Format::named(&arguments.text("format")).unwrap_or(Format::Json);
    let (label, as_prolog) = (arguments.text("tag"), format == Format::Prolog);
    let mut parts = client.export(ExportRequest { caller: None, label, limit: room.rows, offset, as_prolog }).await?;
    let mut all = parts.next().await?.unwrap_or_default();
    while let Some(part) = parts.next().await? {
        all.facts.extend(part.facts);
        all.prolog.extend(part.prolog);
    }
    let mut entries = format.entries(&all);
    room.cut(&mut entries);
    let mut body = match format {
        Format::Json => json!({"facts": facts::all_to_json(&all.facts[..entries.len()])}),
        _ => json!({"content": format.heading() + &entries.concat()}),
    };
    let next_offset = Some(offset.saturating_add(entries.len() as u64)).filter(|&next| next < all.total);
    body["count"] = entries.len().into();
    body["truncated"] = next_offset.is_some().into();
    Ok(Reply::new(body).with_any("next_offset", next_offset).warn(all.warnings))
}

pub async fn import(Call { client, arguments }: Call) -> Result<Reply> {
    // The export of an empty namespace is an empty list.
    let is_empty_export = arguments.get("facts").is_some() && arguments.get("content").is_none();
    let request = if is_empty_export || one_of(&arguments, &["facts", "content"])? == "facts" {
        RememberRequest { facts: facts::from_json(arguments.items("facts"), "facts")?, ..Default::default() }
    } else {
        formats::parse(&arguments.text("content"), Format::named(&arguments.text("format")))?
    };
    Ok(Room::new(&client, &arguments).fit(import_reply(client.remember(request).await?)))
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

pub async fn tabulate(Call { client, arguments }: Call) -> Result<Reply> {
    let room = Room::new(&client, &arguments);
    let mut table = if arguments.get("prolog").is_some() {
        one_of(&arguments, &["prolog", "entities"])?;
        of_solutions(&client, &arguments, room.rows).await?
    } else {
        of_entities(&client, &arguments, room.rows).await?
    };
    table.truncated |= room.cut(&mut table.rows);
    let header = json!(table.columns);
    let lines = [&header].into_iter().chain(&table.rows).filter_map(Value::as_array);
    let mut body = match arguments.text("format").as_str() {
        "csv" => json!({"content": lines.map(spreadsheet::record).collect::<String>()}),
        "markdown" => json!({"content": markdown(lines)}),
        _ => json!({"columns": table.columns, "rows": table.rows}),
    };
    body["truncated"] = table.truncated.into();
    Ok(Reply::new(body).warn(table.warnings))
}

async fn of_solutions(client: &Client, arguments: &Arguments, limit: u64) -> Result<Table> {
    let request = QueryRequest { limit, ..read::goal(client, arguments.text("prolog")) };
    let mut found = client.query(request).await?.collect().await?;
    Error::check(&mut found.end.error, &mut found.end.warnings)?;
    let asked = arguments.texts("columns");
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

async fn of_entities(client: &Client, arguments: &Arguments, limit: u64) -> Result<Table> {
    let (entities, columns) = (arguments.texts("entities"), arguments.texts("columns"));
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
