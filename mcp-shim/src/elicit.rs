//! Running a tool that may have questions for the user, where the host can put them.
//!
//! Each answer is added to the tool's `answers`, and the tool is run again. In the handshake era that is a loop
//! here. In the stateless one the host makes each round a request, and carries the answers in its `requestState`.

use plkb::Client;
use plkb::tools::{AnswerForm, Question, Reply, Tool};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The form's one field, and the key of the one input request.
const FIELD: &str = "answer";
/// After this many invalid answers in a row, the question goes to the model instead.
const MAX_ATTEMPTS: usize = 10;

pub enum Ending {
    Reply(Reply),
    InputRequired(InputRequiredResult),
}

/// A question that is out with the user. It holds nothing that the caller could not send as arguments.
#[derive(Serialize, Deserialize)]
struct Pending {
    question: Question,
    answers: Vec<Value>,
}

enum Response {
    /// The answers so far, this one included.
    Answered(Vec<Value>),
    Invalid,
    Declined,
}

pub async fn run(
    tool: &Tool,
    client: &Client,
    request: CallToolRequestParams,
    context: &RequestContext<RoleServer>,
) -> Result<Ending, ErrorData> {
    let mut arguments = request.arguments.unwrap_or_default();
    if let Some(state) = request.request_state {
        let pending: Pending = serde_json::from_str(&state)
            .map_err(|_| ErrorData::invalid_params("requestState is not one that this server gave", None))?;
        let result = request.input_responses.and_then(|mut all| serde_json::from_value(all.remove(FIELD)?).ok());
        match result.map_or(Response::Invalid, |result| pending.read(&result)) {
            Response::Answered(answers) => arguments.insert("answers".into(), answers.into()),
            Response::Invalid => return pending.input_required(),
            Response::Declined => return Ok(pending.stopped()),
        };
    }
    loop {
        let reply = tool.run(client, arguments.clone()).await;
        let Some(question) = reply.question.clone().filter(|_| can_ask(context)) else {
            return Ok(Ending::Reply(reply));
        };
        let pending = Pending { question, answers: reply.body["answers"].as_array().cloned().unwrap_or_default() };
        if is_stateless(context) {
            return pending.input_required();
        }
        match pending.ask(context).await? {
            Response::Answered(answers) => arguments.insert("answers".into(), answers.into()),
            Response::Invalid => return Ok(Ending::Reply(reply)),
            Response::Declined => return Ok(pending.stopped()),
        };
    }
}

pub fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| !version.has_initialize())
}

fn can_ask(context: &RequestContext<RoleServer>) -> bool {
    context.client_capabilities().and_then(|all| all.elicitation).is_some_and(|modes| modes.supports_form())
}

impl Pending {
    async fn ask(&self, context: &RequestContext<RoleServer>) -> Result<Response, ErrorData> {
        for _ in 0..MAX_ATTEMPTS {
            let Ok(result) = context.peer.create_elicitation(self.form()?).await else { break };
            match self.read(&result) {
                Response::Invalid => {}
                settled => return Ok(settled),
            }
        }
        Ok(Response::Invalid)
    }

    fn input_required(&self) -> Result<Ending, ErrorData> {
        let requests = [(FIELD.to_owned(), InputRequest::Elicitation(ElicitRequest::new(self.form()?)))];
        Ok(Ending::InputRequired(InputRequiredResult::new(Some(requests.into()), Some(json!(self).to_string()))))
    }

    fn form(&self) -> Result<ElicitRequestParams, ErrorData> {
        let field = match &self.question.form {
            AnswerForm::Choice(choices) => json!({"type": "string", "enum": choices}),
            AnswerForm::Number => json!({"type": "number"}),
            AnswerForm::Text => json!({"type": "string"}),
        };
        let schema = json!({"type": "object", "properties": {FIELD: field}, "required": [FIELD]});
        let requested_schema =
            serde_json::from_value(schema).map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: self.question.text.clone(),
            requested_schema,
        })
    }

    fn read(&self, result: &ElicitResult) -> Response {
        if result.action != ElicitationAction::Accept {
            return Response::Declined;
        }
        let given = match result.content.as_ref().map(|content| &content[FIELD]) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Number(number)) => number.to_string(),
            _ => return Response::Invalid,
        };
        let Some(answer) = self.question.form.accept(&given) else { return Response::Invalid };
        let newest = json!({"id": self.question.id, "answer": answer});
        Response::Answered(self.answers.iter().cloned().chain([newest]).collect())
    }

    fn stopped(self) -> Ending {
        Ending::Reply(Reply::new(json!({"status": "stopped", "answers": self.answers})))
    }
}
