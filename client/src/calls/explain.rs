//! Explanations, and interviews, which end in one.

use super::calls;
use crate::proto::explainer_client::ExplainerClient;
use crate::proto::interviewer_client::InterviewerClient;
use crate::proto::{
    ExplainReply, ExplainRequest, InterviewReply, InterviewRequest, ListPublishedReply, ListPublishedRequest,
};
use crate::{Client, Error, Result, rpc};

impl Client {
    calls! {
        ExplainerClient:
        /// Why a goal holds, or why it does not.
        explain(ExplainRequest) -> ExplainReply, as caller, timed by timeout_ms;
    }
    calls! {
        InterviewerClient:
        /// One round of an interview. While the reply has a `question`, call again with one more answer.
        interview(InterviewRequest) -> InterviewReply, as caller, timed by timeout_ms;
    }

    /// The goals that the operator has published as tools.
    pub async fn list_published(&self) -> Result<ListPublishedReply> {
        let request = ListPublishedRequest { caller: self.caller() };
        let mut reply = self.call(request, 0, rpc!(InterviewerClient::list_published)).await?;
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }
}
