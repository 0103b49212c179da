//! The tools and arguments that a message refers to, worded for whoever reads it.
//!
//! A hint or warning marks each one, as in `Remove it with <<prolog_retract>>.` As the reply leaves, the mark
//! becomes `prolog_retract` for a caller of tools, `` `plkb retract` `` on the command line and `:retract` in the REPL.

use crate::Reader;

/// Each name that can be marked, what the command line calls it, and what the REPL does if that differs.
const NAMES: &[(&str, &str, Option<&str>)] = &[
    ("prolog_query", "`plkb query`", Some("a goal at the prompt")),
    ("prolog_assert", "`plkb assert`", Some(":assert")),
    ("prolog_retract", "`plkb retract`", Some(":retract")),
    ("prolog_transact", "`plkb transact`", None),
    ("prolog_explain", "`plkb why`", Some(":why")),
    ("prolog_interview", "`plkb interview`", None),
    ("prolog_history", "`plkb log`", Some(":log")),
    ("prolog_list_facts", "`plkb list`", Some(":list")),
    ("prolog_schema", "`plkb schema`", Some(":schema")),
    ("prolog_reset_layer", "`plkb reset`", Some(":reset")),
    ("prolog_write_file", "`plkb load FILE --as PATH`", Some(":load")),
    ("prolog_load_file", "`plkb call prolog_load_file`", None),
    ("prolog_import", "`plkb source add`", None),
    ("prolog_optimize", "`plkb optimize`", None),
    ("execute_prolog", "`plkb run`", None),
    ("create-session", "`plkb call create-session`", None),
    ("logic_assert", "`plkb remember --facts`", None),
    ("logic_forget", "`plkb forget`", None),
    ("assume", "--assume", None),
    ("without", "--without", None),
    ("as_of", "--as-of", None),
    ("bind", "--bind", None),
    ("bind_json", "--bind-json", None),
    ("require", "--require", None),
    ("retract", "--retract", None),
    ("assert", "--assert", None),
    ("revert", "--revert", None),
    ("layer", "--layer", None),
    ("functor", "--functor", None),
    ("pattern", "PATTERN", None),
    ("replace", "--replace", None),
    ("replaces", "--replaces", None),
    ("limit", "--limit", None),
    ("max_results", "--limit", None),
    ("max_depth", "--depth", None),
    ("rule_bases", "--rules", None),
    ("using", "--using", None),
    ("timeout_ms", "--timeout", None),
    ("inference_limit", "--inference-limit", None),
    ("domain_size", "--size", None),
    ("numbers", "--numbers", None),
    ("count", "--count", None),
    ("dispute", "--dispute", None),
    ("ttl", "--ttl", None),
    ("all", "--all", None),
];

impl Reader {
    /// The message with each mark in this reader's words. Anything else between `<<` and `>>` stays as it is.
    pub fn word(self, message: &str) -> String {
        let mut pieces = message.split("<<");
        let mut worded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once(">>").and_then(|(name, rest)| Some([self.name_for(name)?, rest])) {
                Some(name_and_rest) => worded.extend(name_and_rest),
                None => worded.extend(["<<", piece]),
            }
        }
        worded
    }

    /// What this reader calls a tool or an argument, if it is one that can be marked.
    pub fn name_for(self, marked: &str) -> Option<&'static str> {
        let &(name, command_line, repl) = NAMES.iter().find(|(name, ..)| *name == marked)?;
        Some(match self {
            Self::Tools => name,
            Self::CommandLine => command_line,
            Self::Repl => repl.unwrap_or(command_line),
        })
    }
}
