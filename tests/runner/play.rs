//! Plays a case's steps against a knowledge base of its own.

use std::collections::BTreeMap;
use std::fs;

use plkb_tests::waiting::comes_true;
use plkb_tests::{Mcp, Rig, project};
use serde_json::{Value, json};

use crate::checks::{self, Outcome, parse_json};
use crate::notation::{Case, Line, Step};

pub fn case(case: &Case) -> Result<(), String> {
    let rig = Rig::stopped().with_env("EXAMPLES", project::root().join("examples"));
    let mut player = Player { shim: None, flags: String::new(), kept: BTreeMap::new(), rig };
    case.steps.iter().try_for_each(|step| {
        let Line { number, word, rest, .. } = &step.action;
        player.step(step).map_err(|fault| format!("line {number}: {word} {rest:.200}\n{fault:.3000}"))
    })
}

struct Player {
    shim: Option<Mcp>,
    flags: String,
    /// Values from earlier replies, by the name that `keep` gave them.
    kept: BTreeMap<String, String>,
    rig: Rig,
}

impl Player {
    fn step(&mut self, step: &Step) -> Result<(), String> {
        let action = self.filled(&step.action);
        let details: Vec<_> = step.details.iter().map(|detail| self.filled(detail)).collect();
        let repeats = details.iter().any(|detail| detail.word == "soon");
        let mut verdict = Ok(());
        comes_true(|| {
            verdict = self.attempt(&action, &details);
            verdict.is_ok() || !repeats
        });
        verdict
    }

    fn attempt(&mut self, action: &Line, details: &[Line]) -> Result<(), String> {
        let outcome = self.act(action, details)?;
        checks::verify(&outcome, details)?;
        for detail in details.iter().filter(|detail| detail.word == "keep") {
            let (name, pointer) = detail.rest.split_once(' ').ok_or("wanted `keep NAME /pointer`")?;
            let value = outcome.value.pointer(pointer).ok_or_else(|| format!("no {pointer} in {}", outcome.value))?;
            self.kept.insert(name.into(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        Ok(())
    }

    fn act(&mut self, action: &Line, details: &[Line]) -> Result<Outcome, String> {
        let (rest, block, text) = (action.rest.as_str(), action.block.as_str(), action.text());
        match action.word.as_str() {
            "assert" => return self.call("prolog_assert", json!({"term": text}), details),
            "retract" => return self.call("prolog_retract", json!({"term": text}), details),
            "query" => return self.call("prolog_query", json!({"goal": text}), details),
            "explain" => return self.call("prolog_explain", json!({"goal": text}), details),
            "write" => return self.call("prolog_write_file", json!({"path": rest, "content": block}), details),
            "tool" => {
                let (tool, arguments) = text.split_once(char::is_whitespace).unwrap_or((&text, "{}"));
                return self.call(tool, parse_json(arguments)?, details);
            }
            "sh" => {
                self.rig.start();
                return Ok(Outcome::of_run(self.rig.sh(&text)));
            }
            "read" => return Ok(Outcome::of_file(fs::read(self.rig.kb().join(rest)))),
            "edit" => self.rig.write(rest, block),
            "append" => self.rig.append(rest, block),
            "delete" => fs::remove_file(self.rig.kb().join(rest)).map_err(|error| error.to_string())?,
            "client" => (self.shim, self.flags) = (None, text),
            "config" => {
                self.shim = None;
                self.rig.stop();
                self.rig.write_config(text);
            }
            "stop" => self.rig.stop(),
            "kill" => self.rig.kill(),
            other => return Err(format!("there is no step `{other}`")),
        }
        Ok(Outcome::default())
    }

    fn call(&mut self, tool: &str, mut arguments: Value, details: &[Line]) -> Result<Outcome, String> {
        let fields = arguments.as_object_mut().ok_or("arguments must be an object")?;
        for detail in details {
            match detail.word.as_str() {
                "with" => fields.append(parse_json(&detail.text())?.as_object_mut().ok_or("wanted an object")?),
                "arg" => {
                    let text = detail.text();
                    let (name, value) = text.split_once([' ', '\n']).ok_or("wanted `arg NAME TEXT`")?;
                    fields.insert(name.into(), value.into());
                }
                _ => {}
            }
        }
        self.rig.start();
        let shim = self.shim.get_or_insert_with(|| self.rig.mcp(&self.flags.split_whitespace().collect::<Vec<_>>()));
        Ok(Outcome::of_call(shim.try_call(tool, arguments)))
    }

    fn filled(&self, line: &Line) -> Line {
        let fill = |text: &str| {
            self.kept.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
        };
        Line { rest: fill(&line.rest), block: fill(&line.block), ..line.clone() }
    }
}
