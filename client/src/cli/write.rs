//! The commands that change layers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use plkb::proto::{AssertRequest, RetractRequest, TransactRequest, WriteFileRequest, WriteReply};
use plkb::tools::{kb, team};
use plkb::{Error, Outcome, Result, Upload};
use serde_json::Value;

use super::changes::print_dry_run;
use super::context::Context;
use super::gate;
use super::input::{self, Bind};
use super::json::{items, text};
use super::table::Table;

#[derive(Subcommand)]
pub enum Command {
    /// Store facts and rules, as one revision
    #[command(after_help = "Example:\n  plkb assert 'owns(ann, billing)' 'lead(P) :- owns(P, _)'\n  \
                            plkb assert 'commit(Subject)' --bind Subject=\"$(git log -1 --format=%s)\"")]
    Assert {
        /// Clauses, or - to read them from standard input
        #[arg(required = true, value_name = "CLAUSE")]
        clauses: Vec<String>,
        /// Remove them after this long, such as 10m; assert them again to renew that
        #[arg(long, value_name = "SPAN")]
        ttl: Option<String>,
        #[command(flatten)]
        target: Target,
    },
    /// Remove a layer's clauses whose head is an instance of a pattern
    #[command(after_help = "Example:\n  plkb retract 'owns(ann, _)' --note 'left the team'\n  \
                            plkb --agent bob retract 'port(api, 8080)' --dispute 'it moved in June'")]
    Retract {
        /// A head, or `Head :- Body` for rules only
        pattern: String,
        /// Dispute the matches in other agents' layers for this reason: they count in no query, and their owners are told
        #[arg(long, value_name = "REASON", value_parser = NonEmptyStringValueParser::new())]
        dispute: Option<String>,
        /// From every layer that you may write
        #[arg(long, conflicts_with = "layer")]
        all_layers: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Check a goal, then retract and assert with its bindings, in one step
    #[command(after_help = "Example:\n  plkb transact --layer session:board --require 'todo(T)' \
                            --retract 'todo(T)' --assert 'doing(T, ann)'")]
    Transact {
        /// A goal that must hold; its first solution is printed
        #[arg(long, value_name = "GOAL")]
        require: Option<String>,
        /// A pattern to retract
        #[arg(long, value_name = "PATTERN")]
        retract: Vec<String>,
        /// A clause to assert
        #[arg(long, value_name = "CLAUSE")]
        assert: Vec<String>,
        /// For every solution of --require, and not just the first
        #[arg(long)]
        all: bool,
        /// Remove what it asserts after this long, such as 10m
        #[arg(long, value_name = "SPAN")]
        ttl: Option<String>,
        /// Undo this revision instead
        #[arg(long, value_name = "WHEN", value_parser = input::undoable)]
        revert: Option<String>,
        #[command(flatten)]
        target: Target,
    },
    /// Copy a Prolog file of any size into a layer
    #[command(after_help = "Example:\n  plkb load policy.pl --as core/policy.pl")]
    Load {
        /// The file, or - for standard input
        file: PathBuf,
        /// The layer file to replace [default: scratch/ and the file's own name]
        #[arg(long = "as", value_name = "PATH")]
        path: Option<String>,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
    /// Delete a session's layer, or the scratch files
    #[command(after_help = "Example:\n  plkb reset session:board")]
    Reset {
        /// session:ID or scratch
        layer: String,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
}

/// Where a write goes, and what comes with it.
#[derive(Args, Default)]
pub struct Target {
    /// agent:ID or session:ID [default: the caller's own agent layer]
    #[arg(long)]
    layer: Option<String>,
    /// Why; kept in the history
    #[arg(long)]
    note: Option<String>,
    #[command(flatten)]
    bind: Bind,
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    let reply = match command {
        Command::Assert { clauses, ttl, target: Target { layer, note, bind } } => {
            let [bind, bind_json] = bind.into_maps(context).await?;
            let [layer, ttl] = [layer, ttl].map(Option::unwrap_or_default);
            let request = AssertRequest { layer, ttl, bind, bind_json, ..Default::default() };
            kb::write_reply(assert(clauses, request, &context.noting(note)).await?, &["added"])
        }
        Command::Retract { pattern: term, dispute, all_layers, target: Target { layer, note, bind } } => {
            context.source("term", "", term.as_bytes());
            let [bind, bind_json] = bind.into_maps(context).await?;
            let [layer, dispute] = [layer, dispute].map(Option::unwrap_or_default);
            let request = RetractRequest { term, layer, bind, bind_json, dispute, all_layers, caller: None };
            kb::send_retract(&context.noting(note).client, request).await?
        }
        Command::Transact { require, retract, assert, all, ttl, revert, target: Target { layer, note, bind } } => {
            let (require, layer) = (require.unwrap_or_default(), layer.unwrap_or_default());
            if !require.is_empty() {
                gate::require_named_directory(context)?;
            }
            let [bind, bind_json] = bind.into_maps(context).await?;
            let ((revert, revert_when), ttl) =
                (team::revision_or_when(&revert.unwrap_or_default()), ttl.unwrap_or_default());
            let request = TransactRequest {
                require,
                retract,
                assert,
                layer,
                bind,
                bind_json,
                all,
                ttl,
                revert,
                revert_when,
                ..Default::default()
            };
            context.source("require", "", request.require.as_bytes());
            context.sources("retract", &request.retract);
            context.sources("assert", &request.assert);
            team::transact_reply(context.noting(note).client.transact(request).await?)
        }
        Command::Load { file, path, note } => {
            kb::write_reply(load(&file, path, &context.noting(note)).await?, &["added", "removed"])
        }
        Command::Reset { layer, note } => context.noting(note).tool(kb::ResetLayer { layer }).await,
    };
    Ok(context.show(reply, |body| report(body, context)))
}

async fn assert(mut clauses: Vec<String>, request: AssertRequest, context: &Context) -> Result<WriteReply> {
    if clauses == ["-"] {
        let text: Arc<[u8]> = input::read_text(context, Path::new("-"))?.into_bytes().into();
        context.source("term", "<stdin>", text.clone());
        return upload(Upload::Assert(request), text, context).await;
    }
    if clauses.iter().any(|clause| clause == "-") {
        return Err(Error::invalid("- reads every clause from standard input, so it must be the only CLAUSE"));
    }
    let term = clauses.remove(0);
    context.source("term", "", term.as_bytes());
    context.sources("more", &clauses);
    context.client.assert(AssertRequest { term, more: clauses, ..request }).await
}

async fn load(file: &Path, path: Option<String>, context: &Context) -> Result<WriteReply> {
    // Two files of one name share a default path. With --as, the caller has chosen what to replace.
    let copied_from = file.canonicalize().ok().filter(|_| path.is_none());
    let copied_from = copied_from.map(|file| file.display().to_string()).unwrap_or_default();
    let own_name = file.with_extension("pl");
    let own_name = own_name.file_name().filter(|_| file != Path::new("-"));
    let path = (path.or_else(|| own_name.map(|name| format!("scratch/{}", name.display()))))
        .ok_or_else(|| Error::invalid("the input has no name").with_hint("Give it one, as in --as scratch/data.pl."))?;
    let text: Arc<[u8]> = input::read_text(context, file)?.into_bytes().into();
    context.source("content", &input::label(file), text.clone());
    upload(Upload::File(WriteFileRequest { path, copied_from, ..Default::default() }), text, context).await
}

async fn upload(target: Upload, text: Arc<[u8]>, context: &Context) -> Result<WriteReply> {
    let total = text.len() as u64;
    let bar = context.progress(total, "sending");
    let shown = bar.clone();
    let progress = move |sent| {
        shown.set_position(sent);
        if sent == total {
            shown.set_message("checking and storing");
        }
    };
    let written = context.client.upload(target, text, progress).await;
    bar.finish_and_clear();
    written
}

/// A write's only result is a transaction's bindings. The rest is for a person.
pub fn report(body: &Value, context: &Context) {
    if let Some(bindings) = body["bindings"].as_object().filter(|bindings| !bindings.is_empty()) {
        Table::new(context, None, &Vec::from_iter(bindings.keys())).print([bindings.values().cloned().collect()]);
    }
    let counts = ["added", "removed", "disputed"]
        .into_iter()
        .filter_map(|key| Some((key, body[key].as_u64().filter(|n| *n > 0)?)));
    let counts: Vec<String> = counts.map(|(key, count)| format!("{key} {count}")).collect();
    let done = if counts.is_empty() { "no clause added or removed".into() } else { counts.join(", ") };
    if body["dry_run"] == true {
        print_dry_run(body, context);
    } else {
        context.confirm(format_args!("{done} (revision {})", body["revision"]));
    }
    if let Some(hint) = body["hint"].as_str() {
        context.note(format_args!("hint: {hint}"));
    }
    for violation in items(&body["violations"]).map(text) {
        context.warn(&format!("The data already breaks the new integrity rule: {violation}"));
    }
}
