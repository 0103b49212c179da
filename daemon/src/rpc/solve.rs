//! The `Solve`, `Explainer` and `Interviewer` services.

use std::future::ready;

use plkb_proto::*;

use super::service;
use crate::features::{explain, interview};

service! {
    solve_server::Solve,
    |daemon, caller, request| {
        execute(ExecuteRequest) -> ExecuteReply = daemon.programs.execute(&daemon.kb, &caller, request);
        optimize(OptimizeRequest) -> OptimizeReply =
            daemon.planner.optimize(&daemon.kb, &daemon.programs, &caller, request);
        save_rule_base(SaveRuleBaseRequest) -> SaveRuleBaseReply = daemon.programs.save(&caller.client, request);
        list_rule_bases(ListRuleBasesRequest) -> ListRuleBasesReply = ready(daemon.programs.list());
        get_rule_base(GetRuleBaseRequest) -> GetRuleBaseReply = ready(daemon.programs.get(&request.name));
        delete_rule_base(DeleteRuleBaseRequest) -> DeleteRuleBaseReply = ready(daemon.programs.delete(&request.name));
    }
}

service! {
    explainer_server::Explainer,
    |daemon, caller, request| {
        explain(ExplainRequest) -> ExplainReply = explain::explain(&daemon.kb, &caller, &request);
    }
}

service! {
    interviewer_server::Interviewer,
    |daemon, caller, request| {
        interview(InterviewRequest) -> InterviewReply = interview::round(&daemon.kb, &caller, &request);
        list_published(ListPublishedRequest) -> ListPublishedReply = interview::published(&daemon.kb, &caller);
    }
}
