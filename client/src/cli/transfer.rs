//! `plkb export` and `plkb import`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Subcommand};
use indicatif::ProgressBar;
use plkb::memory::formats::{self, Format};
use plkb::proto::{ExportRequest, SchemaRequest};
use plkb::tables::{self, Decimal, EqualRows, Header};
use plkb::tools::Reply;
use plkb::tools::memory::{import_reply, transfer};
use plkb::{Error, Outcome, Result, values};
use serde_json::{Value, json};

use super::context::Context;
use super::input;
use super::memory::show_displaced;
use super::table::Table;

#[derive(Subcommand)]
pub enum Command {
    /// Print every typed fact and constraint
    #[command(after_help = "Example:\n  plkb export --format csv > memory.csv")]
    Export(Export),
    /// Store an export, or with --predicate, each row of a CSV, TSV, JSON or JSON Lines table as a fact
    #[command(after_help = "Example:\n  plkb import memory.csv\n  plkb import staff.csv --predicate staff --text zip")]
    Import(Import),
}

#[derive(Args)]
pub struct Export {
    #[arg(long, default_value = "json")]
    format: Format,
    /// Only the facts with this label
    #[arg(long)]
    tag: Option<String>,
    /// The most facts to print
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Facts to skip
    #[arg(long, value_name = "N")]
    offset: Option<u64>,
}

#[derive(Args)]
pub struct Import {
    /// The file, or - for standard input
    file: PathBuf,
    /// An export's format [default: found from the content]
    #[arg(long, conflicts_with = "predicate")]
    format: Option<Format>,
    /// The file's encoding, such as windows-1250 [default: found from the content]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Why; kept in the history
    #[arg(long)]
    note: Option<String>,
    /// The name of the facts that the table's rows become
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    predicate: Option<String>,
    #[command(flatten)]
    table: TableFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Tables")]
#[group(requires = "predicate", multiple = true)]
struct TableFlags {
    /// agent:ID or session:ID [default: your own]
    #[arg(long)]
    layer: Option<String>,
    /// Keep only these columns, in this order. For `[]`, which has none, this names them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Vec<String>,
    /// Keep this column as text, even if it holds only numbers
    #[arg(long, value_name = "COLUMN")]
    text: Vec<String>,
    /// Put each row's number first, so that equal rows stay apart
    #[arg(long, conflicts_with = "distinct")]
    row_numbers: bool,
    /// Keep one of each set of equal rows
    #[arg(long)]
    distinct: bool,
    /// The line that names the columns
    #[arg(long, value_name = "N", conflicts_with = "no_header")]
    header_line: Option<usize>,
    /// No line names the columns
    #[arg(long)]
    no_header: bool,
    /// What separates cells: one character, or tab
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark; numbers may then group their thousands
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
}

fn delimiter(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character, such as ';', or the word tab".into()),
    }
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Export(flags) => export(flags, context).await,
        Command::Import(flags) => {
            let context = &context.noting(flags.note.clone());
            let bytes = input::read_bytes(context, &flags.file)?;
            match &flags.predicate {
                Some(predicate) => import_table(predicate, &flags, bytes, context).await,
                None => import_export(&flags, &bytes, context).await,
            }
        }
    }
}

async fn export(Export { format, tag, limit, offset }: Export, context: &Context) -> Result<Outcome> {
    let (label, limit, offset) = (tag.unwrap_or_default(), limit.unwrap_or(0), offset.unwrap_or(0));
    if context.json {
        let format = Format::NAMES[format as usize].into();
        let limit = if limit == 0 { u32::MAX.into() } else { limit };
        let arguments = transfer::Export { format, tag: label, limit, offset };
        return Ok(context.show_json(&context.tool(arguments).await));
    }
    let request = ExportRequest { caller: None, label, limit, offset, as_prolog: format == Format::Prolog };
    let mut parts = context.client.export(request).await?;
    let is_json = format == Format::Json;
    let mut text = if is_json { "{\"facts\": [".into() } else { format.heading() };
    let mut separator = "\n";
    while !context.is_closed()
        && let Some(part) = parts.next().await?
    {
        context.warn_all(&part.warnings);
        for entry in format.entries(&part) {
            text += if is_json { std::mem::replace(&mut separator, ",\n") } else { "" };
            text += &entry;
        }
        context.print(&std::mem::take(&mut text));
    }
    context.print(if is_json { "\n]}\n" } else { "" });
    Ok(Outcome::Yes)
}

async fn import_export(flags: &Import, bytes: &[u8], context: &Context) -> Result<Outcome> {
    let bar = context.progress(bytes.len() as u64, "reading");
    let (content, guess) = tables::decode(bytes, flags.encoding.as_deref())?;
    guess.iter().for_each(|guess| context.note(guess));
    context.source("content", &input::label(&flags.file), content.as_bytes());
    let request = formats::parse(&content, flags.format)?;
    let progress = advance(&bar, request.facts.len());
    let stored = context.client.import(request, progress).await;
    bar.finish_and_clear();
    Ok(context.show(import_reply(stored?), |body| {
        context.note(format_args!("{} facts imported", body["imported"]));
        show_displaced(context, body);
        if let Some(conflicts) = body["conflicts"].as_array() {
            context.warn(&format!("{} values stand beside others; --json lists them.", conflicts.len()));
        }
        let violations = body["violations"].as_array().into_iter().flatten();
        violations.for_each(|broken| context.warn(&format!("already broken: {}", values::plain(broken))));
    }))
}

async fn import_table(predicate: &str, flags: &Import, bytes: Vec<u8>, context: &Context) -> Result<Outcome> {
    let bar = context.progress(bytes.len() as u64, "reading");
    let mut table = tables::read_columns(&bytes, &flags.options(), &flags.table.columns).map_err(|fault| {
        bar.finish_and_clear();
        let readable =
            tables::decode(&bytes, flags.encoding.as_deref()).map_or(Vec::new(), |text| text.0.as_bytes().into());
        context.source("", &input::label(&flags.file), readable);
        Error::from(fault)
    })?;
    if table.columns.is_empty() {
        // `[]` does not say how many columns it has, but the rules that use the predicate do.
        let schema = context.client.schema(SchemaRequest { whole: true, ..Default::default() }).await?;
        let known = schema.predicates.iter().map(|it| &it.name).chain(&schema.undefined);
        let arity =
            |name: &String| name.rsplit_once('/').filter(|it| it.0.trim_matches('\'') == predicate)?.1.parse().ok();
        let [arity] = Vec::<usize>::from_iter(known.filter_map(arity).filter(|&arity| arity > 0))[..] else {
            let warning = format!("the table has no columns, so {predicate} was not defined; name them with --columns");
            let reply = Reply::new(json!({"imported": 0, "added": 0, "columns": [], "revision": schema.revision}));
            bar.finish_and_clear();
            return Ok(context.show(reply.warn([warning]), |_| context.note("0 rows")));
        };
        let names = Vec::from_iter((1..=arity).map(|number| format!("column_{number}")));
        table = tables::read_columns(&bytes, &flags.options(), &names)?;
    }
    drop(bytes);
    let table = Arc::new(table);
    let layer = flags.table.layer.as_deref().unwrap_or_default();
    let stored = context.client.import_table(table.clone(), predicate, layer, advance(&bar, table.row_count())).await;
    bar.finish_and_clear();
    let stored = stored?;
    let columns = table.columns.iter().map(|column| {
        let kind = if column.is_numeric() { "number" } else { "text" };
        json!({"name": column.name, "type": kind, "empty": column.empty_cells})
    });
    let body = json!({
        "predicate": format!("{predicate}/{}", table.columns.len()), "imported": table.row_count(),
        "added": stored.added, "columns": columns.collect::<Value>(), "revision": stored.revision,
    });
    let reply = Reply::new(body).with_any("notes", table.notes.clone()).warn(table.warnings.clone());
    Ok(context.show(reply.warn(stored.warnings), |body| {
        let row = |column: &Value| ["name", "type", "empty"].map(|key| column[key].clone()).to_vec();
        let columns = body["columns"].as_array().into_iter().flatten();
        Table::new(context, None, &["column", "type", "empty cells"]).print(columns.map(row));
        table.notes.iter().for_each(|note| context.note(note));
        let name = values::plain(&body["predicate"]);
        context.note(format_args!("{} rows as {name}, {} of them new", body["imported"], body["added"]));
    }))
}

impl Import {
    fn options(&self) -> tables::Options {
        let TableFlags { text, row_numbers, distinct, header_line, no_header, delimiter, decimal, .. } = &self.table;
        let equal_rows = match (row_numbers, distinct) {
            (true, _) => EqualRows::Number,
            (_, true) => EqualRows::Distinct,
            _ => EqualRows::Refuse,
        };
        let header = header_line.map_or(if *no_header { Header::Absent } else { Header::Find }, Header::Line);
        let (text_columns, encoding) = (text.clone(), self.encoding.clone());
        tables::Options { text_columns, equal_rows, header, delimiter: *delimiter, decimal: *decimal, encoding }
    }
}

/// Moves a bar that counts the file's bytes as its rows are sent.
fn advance(bar: &ProgressBar, rows: usize) -> impl Fn(u64) + Clone + Send + use<> {
    let (bar, rows) = (bar.clone(), rows as u64);
    move |sent| {
        bar.set_position(bar.length().unwrap_or(0) * sent / rows.max(1));
        bar.set_message(if sent < rows { "sending" } else { "storing" });
    }
}
