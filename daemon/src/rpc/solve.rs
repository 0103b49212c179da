//! The `Solve`, `Explainer` and `Interviewer` services.

use std::future::ready;

use plkb_proto::*;
use tonic::Request;

use super::{Reply, Services, unary};
use crate::{explain, interview};

#[tonic::async_trait]
impl solve_server::Solve for Services {
    async fn execute(&self, request: Request<ExecuteRequest>) -> Reply<ExecuteReply> {
        unary!(self, request, ExecuteReply, |caller| self.programs.execute(&caller.client, request))
    }

    async fn save_rule_base(&self, request: Request<SaveRuleBaseRequest>) -> Reply<SaveRuleBaseReply> {
        unary!(self, request, SaveRuleBaseReply, |caller| self.programs.save(&caller.client, request))
    }

    async fn list_rule_bases(&self, request: Request<ListRuleBasesRequest>) -> Reply<ListRuleBasesReply> {
        unary!(self, request, ListRuleBasesReply, |_caller| ready(self.programs.list()))
    }

    async fn get_rule_base(&self, request: Request<GetRuleBaseRequest>) -> Reply<GetRuleBaseReply> {
        unary!(self, request, GetRuleBaseReply, |_caller| ready(self.programs.get(&request.name)))
    }

    async fn delete_rule_base(&self, request: Request<DeleteRuleBaseRequest>) -> Reply<DeleteRuleBaseReply> {
        unary!(self, request, DeleteRuleBaseReply, |_caller| ready(self.programs.delete(&request.name)))
    }
}

#[tonic::async_trait]
impl explainer_server::Explainer for Services {
    async fn explain(&self, request: Request<ExplainRequest>) -> Reply<ExplainReply> {
        unary!(self, request, ExplainReply, |caller| explain::explain(&self.kb, &caller, &request))
    }
}

#[tonic::async_trait]
impl interviewer_server::Interviewer for Services {
    async fn interview(&self, request: Request<InterviewRequest>) -> Reply<InterviewReply> {
        unary!(self, request, InterviewReply, |caller| interview::round(&self.kb, &caller, &request))
    }

    async fn list_published(&self, request: Request<ListPublishedRequest>) -> Reply<ListPublishedReply> {
        unary!(self, request, ListPublishedReply, |caller| interview::published(&self.kb, &caller))
    }
}
