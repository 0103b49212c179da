//! Files of formulas, and the files that they include. The command reads them all, with its user's own rights.

use std::env;
use std::path::{Path, PathBuf};

use plkb::proto::{FormulaSource, ReadFormulasReply, ReadFormulasRequest};
use plkb::{Error, Result};

use super::{Context, input};

/// Reads the next file, and leaves it among the request's earlier ones.
pub async fn read(context: &Context, file: &Path, request: &mut ReadFormulasRequest) -> Result<ReadFormulasReply> {
    request.text = input::read_text(context, file)?;
    let own_folder = file.canonicalize().ok().and_then(|file| file.parent().map(Path::to_owned));
    let folders = [own_folder, env::var_os("TPTP").map(PathBuf::from), Some(".".into())];
    let mut folders: Vec<PathBuf> = folders.into_iter().flatten().filter_map(|it| it.canonicalize().ok()).collect();
    loop {
        let lines = || request.text.replace("\r\n", "\n").replace('\r', "\n").into_bytes();
        let read = context.client.read_problem(request.clone()).await;
        let contents = read.inspect_err(|_| context.source("", &input::label(file), lines()))?;
        if contents.missing.is_empty() {
            request.earlier.push(std::mem::take(&mut request.text));
            request.included.clear();
            return Ok(contents);
        }
        for name in contents.missing {
            let path = find(&name, &folders).ok_or_else(|| {
                let detail =
                    format!("{} includes {name}, which is not in its folder, this one or $TPTP", input::label(file));
                Error::invalid(detail).with_hint("Set TPTP to a folder that has it, such as the one above Axioms/.")
            })?;
            request.included.insert(name, input::read_text(context, &path)?);
            folders.extend(path.parent().map(Path::to_owned));
        }
    }
}

/// Reads a formula of the command line in the notation of the request's files.
pub async fn read_formula(
    context: &Context,
    source: FormulaSource,
    text: String,
    files: &ReadFormulasRequest,
) -> Result<ReadFormulasReply> {
    let request = ReadFormulasRequest { text: text.clone(), source: source.into(), ..files.clone() };
    Ok(context.client.read_problem(request).await.inspect_err(|_| context.source("", "", text.as_bytes()))?)
}

/// A file from elsewhere must not make us read any other, by `..` or by a link, so it stays inside these folders.
fn find(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let mut candidates = folders.iter().filter_map(|folder| folder.join(name).canonicalize().ok());
    candidates.find(|path| path.is_file() && folders.iter().any(|folder| path.starts_with(folder)))
}
