//! Explanations, and interviews, which end in one.

use crate::proto::explainer_client::ExplainerClient;
use crate::proto::interviewer_client::InterviewerClient;
use crate::proto::{
    ExplainReply, ExplainRequest, InterviewReply, InterviewRequest, ListPublishedReply, ListPublishedRequest,
};
use crate::{Client, Error, Result, rpc};

impl Client {
    /// Why a goal holds, or why it does not.
    pub async fn explain(&self, request: ExplainRequest) -> Result<ExplainReply> {
        let timeout_ms = self.query_timeout_ms(request.timeout_ms);
        let request = ExplainRequest { caller: self.caller(), timeout_ms, ..request };
        let mut reply = self.call(request, timeout_ms, rpc!(ExplainerClient::explain)).await?;
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }

    /// One round of an interview. While the reply has a `question`, call again with one more answer.
    pub async fn interview(&self, request: InterviewRequest) -> Result<InterviewReply> {
        let timeout_ms = self.query_timeout_ms(request.timeout_ms);
        let request = InterviewRequest { caller: self.caller(), timeout_ms, ..request };
        let mut reply = self.call(request, timeout_ms, rpc!(InterviewerClient::interview)).await?;
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }

    /// The goals that the operator has published as tools.
    pub async fn list_published(&self) -> Result<ListPublishedReply> {
        let request = ListPublishedRequest { caller: self.caller() };
        let mut reply = self.call(request, self.query_timeout_ms(0), rpc!(InterviewerClient::list_published)).await?;
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }
}
