//! `plkb export` and `plkb import`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Subcommand};
use indicatif::ProgressBar;
use plkb::memory::formats::{self, Format};
use plkb::proto::{ExportRequest, SchemaRequest, TableStart};
use plkb::tables::{self, TableError};
use plkb::tools::Reply;
use plkb::tools::memory::{import_reply, transfer};
use plkb::{Error, Outcome, Result, values};
use plkb_readers::tables::{Container, container_of, read_database, read_workbook};
use serde_json::{Value, json};

use super::context::Context;
use super::input;
use super::json::items;
use super::memory::show;
use super::table::Table;
use super::table_flags::TableFlags;

#[derive(Subcommand)]
pub enum Command {
    /// Print every typed fact and constraint
    #[command(after_help = "Example:\n  plkb export --format csv > memory.csv")]
    Export(Export),
    /// Store an export, or with --predicate, a one-time copy of a table: CSV, TSV, JSON, a workbook or SQLite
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
#[command(mut_group("TableFlags", |group| group.requires("predicate")))]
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
    /// agent:ID or session:ID [default: your own]
    #[arg(long, requires = "predicate", help_heading = "Tables")]
    layer: Option<String>,
    /// Remove the predicate's other facts from that layer, in the same revision
    #[arg(long, requires = "predicate", help_heading = "Tables")]
    replace: bool,
    #[command(flatten)]
    table: TableFlags,
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Export(flags) => export(flags, context).await,
        Command::Import(flags) => {
            let context = &context.noting(flags.note.clone());
            if flags.has_extension(&["yaml", "yml", "toml"]) {
                return Err(Error::invalid(format!("{} is a document, and no table", flags.file.display()))
                    .with_hint(flags.source_advice()));
            }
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
        let done = if context.client.is_dry_run() { "would be imported" } else { "imported" };
        context.note(format_args!("{} facts {done}", body["imported"]));
        show::displaced(context, body);
        if let Some(conflicts) = body["conflicts"].as_array() {
            context.warn(&format!("{} values stand beside others; --json lists them.", conflicts.len()));
        }
        show::violations(context, body);
    }))
}

async fn import_table(predicate: &str, flags: &Import, bytes: Vec<u8>, context: &Context) -> Result<Outcome> {
    let bar = context.progress(bytes.len() as u64, "reading");
    let mut table = flags.read_table(&bytes, &flags.table.columns).map_err(|fault| {
        bar.finish_and_clear();
        let readable =
            tables::decode(&bytes, flags.encoding.as_deref()).map_or(Vec::new(), |text| text.0.as_bytes().into());
        context.source("", &input::label(&flags.file), readable);
        let error = Error::from(fault);
        let hint = format!("{} {}", error.hint, flags.source_advice());
        if flags.has_extension(&["json"]) { error.with_hint(hint) } else { error }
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
        table = flags.read_table(&bytes, &names)?;
    }
    drop(bytes);
    if table.row_count() == 1
        && flags.has_extension(&["json"])
        && table.notes.iter().any(|note| note.contains("nested"))
    {
        table.warnings.push(format!("The whole file became one fact. {}", flags.source_advice()));
    }
    let table = Arc::new(table);
    let layer = flags.layer.clone().unwrap_or_default();
    let start = TableStart { predicate: predicate.into(), layer, replace: flags.replace, ..Default::default() };
    let stored = context.client.store_table(table.clone(), start, advance(&bar, table.row_count())).await;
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
    let reply = Reply::new(body)
        .with_any("removed", flags.replace.then_some(stored.removed))
        .with_any("notes", table.notes.clone())
        .warn(table.warnings.clone());
    Ok(context.show(reply.warn(stored.warnings), |body| {
        let row = |column: &Value| ["name", "type", "empty"].map(|key| column[key].clone()).to_vec();
        Table::new(context, None, &["column", "type", "empty cells"]).print(items(&body["columns"]).map(row));
        table.notes.iter().for_each(|note| context.note(note));
        let name = values::plain(&body["predicate"]);
        let removed = body.get("removed").map(|count| format!("; {count} removed")).unwrap_or_default();
        context.note(format_args!("{} rows as {name}, {} of them new{removed}", body["imported"], body["added"]));
    }))
}

impl Import {
    fn read_table(&self, bytes: &[u8], columns: &[String]) -> Result<tables::Table, TableError> {
        let (TableFlags { sheet, table, .. }, options) = (&self.table, &self.table.options(self.encoding.clone()));
        let read = match container_of(bytes) {
            Some(Container::Workbook) => read_workbook(bytes, sheet.as_deref(), options, columns),
            Some(Container::Database) => read_database(&self.file, table.as_deref(), options, columns),
            None => return tables::read_columns(bytes, options, columns),
        };
        read.map(Into::into)
    }

    /// Says how to declare the file as a source.
    fn source_advice(&self) -> String {
        let name = self.predicate.as_deref().unwrap_or("NAME");
        format!("For a fact of each value, kept up to date, use `plkb source add {name} {}`.", self.file.display())
    }

    fn has_extension(&self, endings: &[&str]) -> bool {
        self.file.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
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
