//! The `Fol` service.

use plkb_proto::fol_server::Fol;
use plkb_proto::*;
use tonic::{Request, Response};

use super::{Reply, Services};
use crate::fol::{self, Change};

/// As `unary!`, for replies whose `error` may point into a formula.
macro_rules! answer {
    ($services:expr, $request:ident, $reply:ident, |$caller:pat_param| $body:expr) => {{
        let outcome: fol::Result<$reply> = async {
            let $caller = $services.admit(&$request, &$request.get_ref().caller)?;
            let $request = $request.into_inner();
            $body
        }
        .await;
        Ok(Response::new(outcome.unwrap_or_else(|fault| $reply { error: Some(fault.into()), ..Default::default() })))
    }};
}

#[tonic::async_trait]
impl Fol for Services {
    async fn prove(&self, request: Request<ProveRequest>) -> Reply<ProveReply> {
        answer!(self, request, ProveReply, |caller| self.logic.prove(&caller, request).await)
    }

    async fn find_model(&self, request: Request<FindModelRequest>) -> Reply<FindModelReply> {
        answer!(self, request, FindModelReply, |caller| self.logic.find_model(&caller, request).await)
    }

    async fn check_formulas(&self, request: Request<CheckFormulasRequest>) -> Reply<CheckFormulasReply> {
        answer!(self, request, CheckFormulasReply, |_| self.logic.check_formulas(request.formulas).await)
    }

    async fn read_formulas(&self, request: Request<ReadFormulasRequest>) -> Reply<ReadFormulasReply> {
        answer!(self, request, ReadFormulasReply, |_| self.logic.read_formulas(request.text).await)
    }

    async fn get_axioms(&self, request: Request<GetAxiomsRequest>) -> Reply<GetAxiomsReply> {
        answer!(self, request, GetAxiomsReply, |_| self.logic.axioms(request))
    }

    async fn verify_commutativity(
        &self,
        request: Request<VerifyCommutativityRequest>,
    ) -> Reply<VerifyCommutativityReply> {
        answer!(self, request, VerifyCommutativityReply, |caller| self
            .logic
            .verify_commutativity(&caller, request)
            .await)
    }

    async fn create_session(&self, request: Request<CreateSessionRequest>) -> Reply<SessionReply> {
        answer!(self, request, SessionReply, |caller| {
            self.logic.write_session(caller, Change::Create { ttl_minutes: request.ttl_minutes }).await
        })
    }

    async fn assert_premise(&self, request: Request<PremiseRequest>) -> Reply<SessionReply> {
        answer!(self, request, SessionReply, |caller| {
            let change = Change::Assert { session: request.session_id, formula: request.formula };
            self.logic.write_session(caller, change).await
        })
    }

    async fn retract_premise(&self, request: Request<PremiseRequest>) -> Reply<SessionReply> {
        answer!(self, request, SessionReply, |caller| {
            let change = Change::Retract { session: request.session_id, formula: request.formula };
            self.logic.write_session(caller, change).await
        })
    }

    async fn list_premises(&self, request: Request<SessionRequest>) -> Reply<SessionReply> {
        answer!(self, request, SessionReply, |_| self.logic.read_session(request.session_id).await)
    }

    async fn clear_session(&self, request: Request<SessionRequest>) -> Reply<SessionReply> {
        answer!(self, request, SessionReply, |caller| {
            self.logic.write_session(caller, Change::Clear { session: request.session_id }).await
        })
    }

    async fn delete_session(&self, request: Request<SessionRequest>) -> Reply<SessionReply> {
        answer!(self, request, SessionReply, |caller| {
            self.logic.write_session(caller, Change::Delete { session: request.session_id }).await
        })
    }
}
