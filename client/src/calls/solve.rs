//! One-off programs, plans and rule bases.

use plkb_common::limits::{DEFAULT_PLAN_TIMEOUT_MS, DEFAULT_PROGRAM_TIMEOUT_MS};

use crate::proto::solve_client::SolveClient;
use crate::proto::{
    DeleteRuleBaseRequest, ExecuteReply, ExecuteRequest, GetRuleBaseRequest, ListRuleBasesReply, ListRuleBasesRequest,
    OptimizeReply, OptimizeRequest, SaveRuleBaseRequest, Stage,
};
use crate::{Client, Error, Result, rpc};

impl Client {
    /// Runs a program and a query, apart from the knowledge base.
    ///
    /// An error in the program itself is not an `Err`. It is in the reply's `error`, with the solutions found before it.
    pub async fn execute(&self, request: ExecuteRequest) -> Result<ExecuteReply> {
        let timeout_ms = self.config().limits.timeout_or(request.timeout_ms, DEFAULT_PROGRAM_TIMEOUT_MS);
        self.require_current_daemon_if(!request.using.is_empty()).await?;
        let request = ExecuteRequest { caller: self.caller(), ..request };
        let mut reply: ExecuteReply = self.call(request, timeout_ms, rpc!(SolveClient::execute)).await?;
        if reply.failed_in() == Stage::Unspecified {
            Error::check(&mut reply.error, &mut reply.warnings)?;
        }
        Ok(reply)
    }

    /// The best plan for a model over the knowledge base, or the constraints that clash.
    pub async fn optimize(&self, request: OptimizeRequest) -> Result<OptimizeReply> {
        let timeout_ms = self.config().limits.timeout_or(request.timeout_ms, DEFAULT_PLAN_TIMEOUT_MS);
        let request = OptimizeRequest { caller: self.caller(), ..request };
        let mut reply = self.call(request, timeout_ms, rpc!(SolveClient::optimize)).await?;
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }

    /// Stores a rule base, unless it has a syntax error. True if it is new.
    pub async fn save_rule_base(&self, name: &str, content: String) -> Result<bool> {
        self.refuse_dry_run("saving a rule base")?;
        let request = SaveRuleBaseRequest { caller: self.writer(), name: name.into(), content };
        let mut reply = self.call(request, 0, rpc!(SolveClient::save_rule_base)).await?;
        Error::check(&mut reply.error, &mut Vec::new())?;
        Ok(reply.created)
    }

    /// The rule bases, by name.
    pub async fn list_rule_bases(&self) -> Result<ListRuleBasesReply> {
        let request = ListRuleBasesRequest { caller: self.caller() };
        let mut reply = self.call(request, 0, rpc!(SolveClient::list_rule_bases)).await?;
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }

    /// A rule base's text.
    pub async fn get_rule_base(&self, name: &str) -> Result<String> {
        let request = GetRuleBaseRequest { caller: self.caller(), name: name.into() };
        let mut reply = self.call(request, 0, rpc!(SolveClient::get_rule_base)).await?;
        Error::check(&mut reply.error, &mut Vec::new())?;
        Ok(reply.content)
    }

    /// Deletes a rule base's file.
    pub async fn delete_rule_base(&self, name: &str) -> Result<()> {
        self.refuse_dry_run("deleting a rule base")?;
        let request = DeleteRuleBaseRequest { caller: self.writer(), name: name.into() };
        let mut reply = self.call(request, 0, rpc!(SolveClient::delete_rule_base)).await?;
        Error::check(&mut reply.error, &mut Vec::new())
    }
}
