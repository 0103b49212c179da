//! The repair loop: a model's reply, what was wrong with it, and its next reply.

use super::provider::{Completion, Message};
use super::{Model, extract, http};
use crate::{Error, Result};

const MAX_REPAIRS: u32 = 3;
/// Errors that are not the model's fault, so that asking it again would not help.
const BEYOND_REPAIR: [&str; 5] = ["daemon_unavailable", "busy", "storage_error", "layer_readonly", "engine_error"];

pub struct Conversation<'a> {
    model: &'a Model,
    system: String,
    messages: Vec<Message>,
    pub repairs: u32,
}

impl<'a> Conversation<'a> {
    pub fn new(model: &'a Model, system: String, request: &str) -> Self {
        Self { model, system, messages: vec![Message { role: "user", content: request.into() }], repairs: 0 }
    }

    /// Puts an earlier exchange first. Small models follow one far better than an example in their instructions.
    pub fn after_example(mut self, request: &str, reply: &str) -> Self {
        let turns = [("user", request), ("assistant", reply.trim())];
        self.messages.splice(..0, turns.map(|(role, content)| Message { role, content: content.into() }));
        self
    }

    /// The model's next reply, without its thinking. An empty or cut-off one costs a repair.
    pub async fn reply(&mut self) -> Result<String> {
        loop {
            let (content, fault) = match http::complete(self.model, &self.system, &self.messages).await? {
                Completion::Refused => return Err(Error::new("model_error", "the language model declined to answer")),
                Completion::CutOff => ("(cut off)".into(), Some("the reply was cut off; write a shorter one")),
                Completion::Text(text) => match extract::without_thinking(&text) {
                    // Anthropic refuses a conversation that has an empty turn.
                    "" => ("(empty)".into(), Some("the reply was empty")),
                    text => (text.to_owned(), None),
                },
            };
            self.messages.push(Message { role: "assistant", content: content.clone() });
            match fault {
                Some(fault) => self.repair(unusable(fault))?,
                None => return Ok(content),
            }
        }
    }

    /// Hands the last reply's fault back to the model, or gives it to the caller if no repair is left.
    pub fn repair(&mut self, fault: Error) -> Result<()> {
        if self.repairs == MAX_REPAIRS || BEYOND_REPAIR.contains(&fault.code.as_str()) {
            return Err(fault);
        }
        self.repairs += 1;
        let line = if fault.line > 0 { format!(" (line {})", fault.line) } else { String::new() };
        let (detail, hint) = (&fault.detail, &fault.hint);
        let content = format!("That failed: {detail}{line}\n{hint}\nSend the whole answer again, corrected.");
        self.messages.push(Message { role: "user", content });
        Ok(())
    }
}

/// A reply that is not in the form asked for.
pub fn unusable(fault: &str) -> Error {
    Error::new("model_error", format!("the language model's reply cannot be used: {fault}"))
}
