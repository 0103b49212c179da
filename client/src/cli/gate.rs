//! Commands whose exit status is all that a script reads. On a mistyped directory they would start an empty
//! knowledge base, in which nothing is denied and nothing is at fault, so they are refused there.

use plkb::{Error, Result};
use plkb_common::locate;

use super::context::Context;
use super::input::Bind;

/// Refuses a knowledge base whose directory does not exist.
pub fn require_directory(context: &Context) -> Result<()> {
    let place = context.client.place();
    // A socket that was named by itself leads to a daemon that has a directory of its own.
    if place.kb_dir.is_dir() || (place.socket.exists() && place.kb_dir == locate::default_kb_dir()) {
        return Ok(());
    }
    Err(Error::new("not_found", format!("there is no knowledge base at {}", place.kb_dir.display()))
        .with_hint("Check --kb and $KB_DIR. To start a new one there, store something in it or make the directory."))
}

/// As [`require_directory`], except for the default directory, which cannot be mistyped.
pub fn require_named_directory(context: &Context) -> Result<()> {
    if context.client.place().kb_dir == locate::default_kb_dir() { Ok(()) } else { require_directory(context) }
}

/// As [`require_named_directory`], if the goal answers only yes or no. `true` reads nothing, and may start a daemon.
pub fn require_directory_for(goal: &str, bind: &Bind, context: &Context) -> Result<()> {
    // No daemon runs yet to parse the goal, so its variables are taken to be the capitalised words outside quotes.
    let unquoted = goal.split(['\'', '"']).step_by(2);
    let mut words = unquoted.flat_map(|code| code.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let shows_rows = words.any(|word| word.starts_with(char::is_uppercase) && !bind.has(word));
    if shows_rows || goal.trim().trim_end_matches('.') == "true" { Ok(()) } else { require_named_directory(context) }
}
