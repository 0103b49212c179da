//! `plkb-embed FOLDER`: runs a BERT sentence model. `plkb_common::sentence_model` has what it reads and prints.

mod bert;
mod matrix;
mod model;
mod tokens;
mod weights;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use plkb_common::sentence_model::{Job, Outcome};
use serde::Serialize;

use model::Model;

const USAGE: &str = "Usage: plkb-embed FOLDER\n\nplkbd starts this program for search by meaning. \
    To turn that on, run `plkb setup embeddings`.";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match &arguments[..] {
        [flag] if flag == "--version" => println!("plkb-embed {}", env!("CARGO_PKG_VERSION")),
        [flag] if flag == "--help" => println!("{USAGE}"),
        [folder] => return if serve(Path::new(folder)).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE },
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn serve(folder: &Path) -> io::Result<()> {
    let loaded = Model::load(folder).and_then(|model| Ok((model.describe()?, model)));
    print(&loaded.as_ref().map(|(description, _)| description).map_err(String::clone))?;
    let (_, model) = loaded.map_err(io::Error::other)?;
    for line in io::stdin().lines() {
        match serde_json::from_str(&line?) {
            Ok(Job::Questions(texts)) => print(&model.embed_questions(&texts)),
            Ok(Job::Facts(texts)) => print(&model.embed_facts(&texts)),
            Ok(Job::Rerank { question, facts }) => print(&model.score(&question, &facts)),
            Err(cause) => print::<()>(&Err(cause.to_string())),
        }?;
    }
    Ok(())
}

fn print<T: Serialize>(outcome: &Outcome<T>) -> io::Result<()> {
    io::stdout().write_all((serde_json::to_string(outcome)? + "\n").as_bytes())
}
