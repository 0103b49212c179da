//! `plkb init`.

use std::fs;
use std::path::Path;

use clap::Subcommand;
use plkb::tools::Reply;
use plkb::{Error, Outcome, Result};
use plkb_common::locate::{env_path, home};
use plkb_common::project;
use serde_json::json;

use super::context::Context;

/// The project's own file comes last, so that a run that was cut short can be repeated.
const FILES: [(&str, &str); 3] = [
    ("plkb/core.pl", include_str!("core.pl")),
    ("plkb/tests/rules.plt", include_str!("rules.plt")),
    (project::FILE_NAME, "{\n  \"kbDir\": \"plkb\"\n}\n"),
];

#[derive(Subcommand)]
pub enum Command {
    /// Make this folder a project, with a knowledge base of its own that git can hold
    #[command(after_help = "Example:\n  plkb init")]
    Init,
}

pub async fn run(Command::Init: Command, context: &Context) -> Result<Outcome> {
    let here = std::env::current_dir().map_err(|cause| Error::io(Path::new("."), &cause))?;
    let mut made = Vec::new();
    let is_new = !Path::new(project::FILE_NAME).exists();
    for (path, text) in
        FILES.iter().map(|(path, text)| (Path::new(path), text)).filter(|(path, _)| is_new && !path.exists())
    {
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
        written.map_err(|cause| Error::io(path, &cause))?;
        made.push(path.display().to_string());
    }
    let variables =
        ["KB_DIR", "PLKB_SOCKET", "PLKB_CONFIG", "PROLOG_MCP_CONFIG"].into_iter().filter(|it| env_path(it).is_some());
    let rivals = variables
        .map(|name| format!("${name}"))
        .chain(Path::new("prolog-mcp.json").exists().then(|| "prolog-mcp.json".into()));
    let mut warnings: Vec<_> = rivals
        .map(|rival| format!("{rival} overrides the project, so commands will not use its knowledge base."))
        .collect();
    warnings.extend(
        (is_new && here == home()).then(|| "Every folder below your home directory is now in this project.".into()),
    );
    let reply = Reply::new(json!({"ok": true, "project": here, "created": made})).warn(warnings);
    Ok(context.show(reply, |_| match made.is_empty() {
        true => context.confirm("this is a project already"),
        false => context.confirm(format_args!(
            "made {}\nNext: add a source and a rule to plkb/core.pl, then run `plkb audit`.",
            made.join(", ")
        )),
    }))
}
