//! `plkb source`.

use std::path::{Component, Path, PathBuf};

use clap::{Args, Subcommand};
use plkb::proto::{SchemaRequest, TransactRequest};
use plkb::tools::Reply;
use plkb::tools::kb::{source_json, write_reply};
use plkb::tools::projects::Import;
use plkb::{Error, Outcome, Result, values};
use plkb_common::names::is_id;
use serde_json::{Value, json};

use super::context::Context;
use super::json::items;
use super::table::{Format, Table};
use super::table_flags::TableFlags;

#[derive(Subcommand)]
pub enum Command {
    /// Keep files as facts that follow every edit
    #[command(subcommand, after_help = "Example:\n  plkb source add compose docker-compose.yml")]
    Source(Source),
}

#[derive(Subcommand)]
pub enum Source {
    /// Declare a source, in place of one of that name in the layer
    #[command(after_help = "Example:\n  plkb source add imports 'src/**' --format imports\n  \
                            plkb source add owner 'teams/*.csv' --columns service,team")]
    Add(Box<Add>),
    /// Show each source with its pattern and size
    #[command(after_help = "Example:\n  plkb source list")]
    List {
        /// How to write the rows [default: table on a terminal, else tsv]
        #[arg(long)]
        format: Option<Format>,
    },
    /// Drop a source and its facts
    #[command(after_help = "Example:\n  plkb source remove owner")]
    Remove {
        name: String,
        /// agent:ID or session:ID [default: your own]
        #[arg(long)]
        layer: Option<String>,
    },
}

#[derive(Args)]
pub struct Add {
    /// The name of the facts
    name: String,
    /// A file, a folder, or a pattern in quotes such as 'k8s/**/*.yaml'
    pattern: String,
    /// csv, tsv, xlsx, xls, ods, sqlite, json, jsonl, yaml, toml, lines or imports [default: by each file's extension]
    #[arg(long)]
    format: Option<String>,
    /// Leave out the files and folders that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// An option as the directive has it, such as 'decimal(comma)'; may be repeated
    #[arg(long, value_name = "TERM")]
    option: Vec<String>,
    /// The encoding of a table or of lines, such as windows-1250 [default: found from the content]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// agent:ID or session:ID [default: your own]
    #[arg(long)]
    layer: Option<String>,
    /// Why; kept in the history
    #[arg(long)]
    note: Option<String>,
    /// Leave out those that only a type checker follows: under `if TYPE_CHECKING:`, or `import type`
    #[arg(long, help_heading = "Imports")]
    skip_type_only: bool,
    /// Leave out those that run after their file has loaded: in a Python function, or `import()`
    #[arg(long, help_heading = "Imports")]
    skip_deferred: bool,
    #[command(flatten)]
    table: TableFlags,
}

pub async fn run(Command::Source(command): Command, context: &Context) -> Result<Outcome> {
    match command {
        Source::Add(flags) => Ok(add(*flags, context).await),
        Source::List { format } => list(format, context).await,
        Source::Remove { name, layer } => remove(&name, layer.unwrap_or_default(), context).await,
    }
}

async fn add(
    Add { name, pattern, format, exclude, mut option, encoding, layer, note, skip_type_only, skip_deferred, table }: Add,
    context: &Context,
) -> Outcome {
    option.extend(skip_type_only.then(|| "skip_type_only".into()));
    option.extend(skip_deferred.then(|| "skip_deferred".into()));
    let import = Import {
        path: from_root(&pattern, context),
        predicate: name,
        format: format.unwrap_or_default(),
        exclude: exclude.iter().map(|pattern| from_root(pattern, context)).collect(),
        options: [table.as_source_options(encoding), option].concat(),
        layer: layer.unwrap_or_default(),
        columns: table.columns,
        sheet: table.sheet.unwrap_or_default(),
        table: table.table.unwrap_or_default(),
    };
    let reply = context.showing_loads(context.noting(note).tool(import)).await;
    context.show(reply, |body| {
        items(&body["sample"]).for_each(|fact| context.line(values::plain(fact)));
        let predicate = values::plain(&body["predicate"]);
        if !context.client.is_dry_run() {
            context.note(format_args!("{predicate}, facts: {}, files: {}", body["facts"], body["files"]));
        }
    })
}

/// In a project's subfolder, a pattern starts from there, as a path in a shell does.
fn from_root(pattern: &str, context: &Context) -> String {
    let folders = context.client.config().project.as_ref().zip(std::env::current_dir().ok());
    let mut path =
        folders.and_then(|(project, here)| Some(PathBuf::from(here.strip_prefix(project).ok()?))).unwrap_or_default();
    let mut rest = Path::new(pattern).components();
    while rest.clone().next() == Some(Component::ParentDir) && path.pop() {
        rest.next();
    }
    path.extend(rest.filter(|part| *part != Component::CurDir));
    if path.as_os_str().is_empty() && !pattern.is_empty() { ".".into() } else { path.display().to_string() }
}

async fn list(format: Option<Format>, context: &Context) -> Result<Outcome> {
    let schema =
        context.showing_loads(context.client.schema(SchemaRequest { whole: true, ..Default::default() })).await?;
    let body =
        json!({"sources": Value::from_iter(schema.sources.iter().map(source_json)), "revision": schema.revision});
    Ok(context.show(Reply::new(body).warn(schema.warnings), |_| {
        let rows = schema.sources.iter().map(|it| {
            let name = if it.predicate.is_empty() { &it.name } else { &it.predicate };
            vec![
                json!(name),
                json!(it.pattern),
                json!(it.files),
                json!(it.facts),
                json!(it.faults),
                json!(it.layers.join(", ")),
            ]
        });
        Table::new(context, format, &["name", "pattern", "files", "facts", "faults", "layers"]).print(rows);
    }))
}

async fn remove(name: &str, layer: String, context: &Context) -> Result<Outcome> {
    let name = name.split('/').next().unwrap_or_default();
    let missing =
        || Error::new("not_found", format!("there is no source {name}")).with_hint("`plkb source list` shows them.");
    if !is_id(name) {
        return Err(missing());
    }
    let retract = vec![":- source(Name, _)".into(), ":- source(Name, _, _)".into()];
    let request = TransactRequest { retract, bind: [("Name".into(), name.into())].into(), layer, ..Default::default() };
    let mut written = context.client.transact(request).await?;
    written.warnings.retain(|warning| !warning.starts_with(&format!("the source {name} ")));
    if written.removed == 0 {
        return Err(missing());
    }
    Ok(context.show(write_reply(written, &["removed"]), |body| match context.client.is_dry_run() {
        true => super::changes::print_dry_run(body, context),
        false => context.confirm(format_args!("removed the source {name}")),
    }))
}
