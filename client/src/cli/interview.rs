//! `plkb interview`.

use std::io::{self, IsTerminal};

use clap::Subcommand;
use plkb::proto::{InterviewAnswer, InterviewRequest};
use plkb::tools::interview::interview_reply;
use plkb::tools::{AnswerForm, Question, Reply};
use plkb::{Error, Outcome, Result, values};
use serde_json::json;

use super::context::Context;
use super::input::{self, Bind};
use super::table::Table;
use super::terminal::Style;

#[derive(Subcommand)]
pub enum Command {
    /// Solve a goal, asking for what its rules lack; answers can also be piped in, one a line
    #[command(after_help = "Example:\n  plkb load examples/birds.pl\n  plkb interview 'bird(Bird)' --why")]
    Interview {
        goal: String,
        #[command(flatten)]
        bind: Bind,
        /// Also print the proof, or why there is none
        #[arg(long)]
        why: bool,
        /// The time limit between two questions, such as 500ms or 5s
        #[arg(long, value_name = "TIME", value_parser = input::milliseconds)]
        timeout: Option<u64>,
    },
}

pub async fn run(Command::Interview { goal, bind, why, timeout }: Command, context: &Context) -> Result<Outcome> {
    context.source("goal", "", goal.as_bytes());
    let [arguments, bind_json] = bind.into_maps(context).await?;
    let mut request =
        InterviewRequest { goal, arguments, bind_json, timeout_ms: timeout.unwrap_or(0), ..Default::default() };
    loop {
        let round = context.client.interview(request.clone()).await?;
        let reply = interview_reply(round.clone(), Some(&request.answers));
        let Some(question) = &reply.question else {
            return Ok(context.show(reply, |_| {
                if round.columns.is_empty() || (round.rows.is_empty() && context.terminal) {
                    context.line(!round.rows.is_empty());
                } else {
                    let rows = round.rows.iter().map(|row| row.values.iter().map(values::json).collect());
                    Table::new(context, None, &round.columns).print(rows);
                }
                if why {
                    context.line(round.proof.trim_end());
                }
            }));
        };
        let Some(answer) = ask(question, context)? else {
            let stopped = Reply::new(json!({"status": "stopped", "answers": reply.body["answers"]}));
            return Ok(context.show(stopped.with_outcome(Outcome::No), |_| context.note("stopped without an answer")));
        };
        request.answers.push(InterviewAnswer { id: question.id.clone(), answer });
    }
}

/// Asks until the answer fits. `None` at the end of the input.
///
/// A piped answer that does not fit is an error, since the lines after it were meant for other questions.
fn ask(question: &Question, context: &Context) -> Result<Option<String>> {
    let expected = match &question.form {
        AnswerForm::Choice(choices) => choices.join(", "),
        AnswerForm::Number => "a number".into(),
        AnswerForm::Text => "text".into(),
    };
    let typed = io::stdin().is_terminal();
    loop {
        context.note_styled([(Style::Plain, format!("{} ({expected}) ", question.text))]);
        let mut line = String::new();
        let read = io::stdin().read_line(&mut line).map_err(|cause| Error::io("standard input".as_ref(), &cause))?;
        let line = line.trim_end_matches(['\r', '\n']);
        if !typed || read == 0 {
            context.note(line);
        }
        if read == 0 {
            return Ok(None);
        }
        match question.form.accept(line).or_else(|| completion(&question.form, line)) {
            Some(answer) => return Ok(Some(answer)),
            None if typed => {}
            None => {
                let error = Error::invalid(format!("{line:?} is no answer to {:?}", question.text));
                return Err(error.with_hint(format!("It takes: {expected}.")));
            }
        }
    }
}

/// The only choice that starts so, as `y` does `yes`.
fn completion(form: &AnswerForm, start: &str) -> Option<String> {
    let AnswerForm::Choice(choices) = form else { return None };
    let start = start.trim().to_lowercase();
    // 1 is no short form of 10.
    let is_word = start.starts_with(char::is_alphabetic);
    let mut matches = choices.iter().filter(|choice| is_word && choice.to_lowercase().starts_with(&start));
    matches.next().filter(|_| matches.next().is_none()).cloned()
}
