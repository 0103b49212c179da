//! The `Fol` service.

use std::future::ready;

use plkb_proto::*;

use super::service;
use crate::features::fol::Change;

service! {
    fol_server::Fol,
    |daemon, caller, request| {
        prove(ProveRequest) -> ProveReply = daemon.logic.prove(&caller, request);
        find_model(FindModelRequest) -> FindModelReply = daemon.logic.find_model(&caller, request);
        check_formulas(CheckFormulasRequest) -> CheckFormulasReply = daemon.logic.check_formulas(request.formulas);
        read_formulas(ReadFormulasRequest) -> ReadFormulasReply = daemon.logic.read_formulas(request);
        get_axioms(GetAxiomsRequest) -> GetAxiomsReply = ready(daemon.logic.axioms(request));
        verify_commutativity(VerifyCommutativityRequest) -> VerifyCommutativityReply =
            daemon.logic.verify_commutativity(&caller, request);
        create_session(CreateSessionRequest) -> SessionReply =
            daemon.logic.write_session(&caller, Change::Create { ttl_minutes: request.ttl_minutes });
        assert_premise(PremiseRequest) -> SessionReply =
            daemon.logic
                .write_session(&caller, Change::Assert { session: request.session_id, formula: request.formula });
        retract_premise(PremiseRequest) -> SessionReply =
            daemon.logic
                .write_session(&caller, Change::Retract { session: request.session_id, formula: request.formula });
        list_premises(SessionRequest) -> SessionReply = daemon.logic.read_session(request.session_id);
        clear_session(SessionRequest) -> SessionReply =
            daemon.logic.write_session(&caller, Change::Clear { session: request.session_id });
        delete_session(SessionRequest) -> SessionReply =
            daemon.logic.write_session(&caller, Change::Delete { session: request.session_id });
    }
}
