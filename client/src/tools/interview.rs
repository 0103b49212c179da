//! `prolog_interview`, and the tools that the knowledge base publishes.

use serde_json::{Value, json};

use super::cut::Part;
use super::declare::tools;
use super::{AnswerForm, Call, Effect, Param, Question, Reply, Tool, Toolset};
use crate::proto::{InterviewAnswer, InterviewQuestion, InterviewReply, InterviewRequest, PublishedTool};
use crate::{Client, Error, Outcome, Result, values};

const ROUND: &[Part] = &[Part::Kept("question"), Part::Kept("answers")];

tools! {
    toolset Kb;

    /// Solve a goal whose rules ask the user for what they lack, by facts like askable(swims, "Does it
    /// swim?"). On status question, ask the user and call again with all answers so far. Example:
    /// {"goal": "fault(F)"}
    Reads "prolog_interview" => interview(Interview {
        goal: text("").required(),
        answers: objects("", answer_schema()),
        timeout_ms: limit(""),
    }).in_namespace()
        .replies(ROUND);
}

/// The tools that the daemon lists as published.
pub async fn published(client: &Client) -> Result<Vec<Tool>> {
    Ok(client.list_published().await?.tools.into_iter().map(publish).collect())
}

fn publish(tool: PublishedTool) -> Tool {
    let inputs = tool
        .inputs
        .iter()
        .map(|input| if input.number { Param::number(&input.key, "") } else { Param::text(&input.key, "") }.required());
    let params: Vec<Param> = inputs.chain(tool.asks.then(|| Param::objects("answers", "", answer_schema()))).collect();
    let mut description = tool.description.clone();
    if tool.asks {
        description += " On status question, ask the user and call again with all answers so far.";
    }
    let name = tool.name.clone();
    Tool::new(&name, Toolset::Kb, Effect::Reads, &description, move |call| call_published(tool.clone(), call))
        .params(params)
        .replies(ROUND)
}

fn answer_schema() -> Value {
    let text = json!({"type": "string"});
    json!({"type": "object", "properties": {"id": text, "answer": text}, "required": ["id", "answer"]})
}

async fn interview(client: Client, given: Interview) -> Result<Reply> {
    let (goal, answers, timeout_ms) = (given.goal, answers(&given.answers)?, given.timeout_ms);
    round(&client, InterviewRequest { goal, answers, timeout_ms, ..Default::default() }, true).await
}

async fn call_published(tool: PublishedTool, Call { client, arguments }: Call) -> Result<Reply> {
    let given = |key: &String| (key.clone(), arguments.get(key).map(values::plain).unwrap_or_default());
    let request = InterviewRequest {
        arguments: tool.inputs.iter().map(|input| given(&input.key)).collect(),
        answers: answers(arguments.items("answers"))?,
        tool: tool.name,
        ..Default::default()
    };
    round(&client, request, tool.asks).await
}

async fn round(client: &Client, request: InterviewRequest, asks: bool) -> Result<Reply> {
    let answers = request.answers.clone();
    let reply = client.interview(InterviewRequest { values_as_text: client.values_as_text(), ..request }).await?;
    Ok(interview_reply(reply, asks.then_some(&answers)))
}

fn answers(items: &[Value]) -> Result<Vec<InterviewAnswer>> {
    let text = |value: &Value| match value {
        Value::String(_) | Value::Number(_) | Value::Bool(_) => Some(values::plain(value)),
        _ => None,
    };
    let answer = |item: &Value| Some(InterviewAnswer { id: text(&item["id"])?, answer: text(&item["answer"])? });
    items.iter().map(answer).collect::<Option<_>>().ok_or_else(|| {
        let mut error = Error::invalid("each of answers must have an id and an answer, both strings");
        error.argument = "answers".into();
        error.with_hint(
            r#"Send back the last reply's answers and one more: {"id": the question's id, "answer": "yes"}."#,
        )
    })
}

/// The JSON form of one round. `answers` are those that it was given, unless it is of a tool that cannot ask.
pub fn interview_reply(round: InterviewReply, answers: Option<&Vec<InterviewAnswer>>) -> Reply {
    let answers: Option<Value> =
        answers.map(|all| all.iter().map(|each| json!({"id": each.id, "answer": each.answer})).collect());
    let mut reply = match round.question {
        Some(asked) => {
            let mut shown = json!({"id": asked.id, "text": asked.text, "choices": asked.choices});
            if asked.choices.is_empty() {
                shown["type"] = json!(asked.form);
            }
            Reply::new(json!({"status": "question", "question": shown})).asking(question(asked))
        }
        None => Reply::new(json!({"status": "done", "solutions": values::rows(&round.columns, &round.rows)}))
            .with_outcome(Outcome::of(!round.rows.is_empty() || round.truncated)),
    };
    if let Some(answers) = answers {
        reply.body["answers"] = answers;
    }
    reply.with_any("truncated", round.truncated).with_any("proof", round.proof).warn(round.warnings)
}

fn question(InterviewQuestion { id, text, form, choices }: InterviewQuestion) -> Question {
    let form = match form.as_str() {
        "number" => AnswerForm::Number,
        "text" => AnswerForm::Text,
        _ => AnswerForm::Choice(choices),
    };
    Question { id, text, form }
}
