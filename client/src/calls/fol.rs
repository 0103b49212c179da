//! The calls of first-order logic.

use plkb_common::limits::DEFAULT_SEARCH_TIMEOUT_MS;

use crate::proto::fol_client::FolClient;
use crate::proto::*;
use crate::{Client, Error, rpc};

/// An [`Error`], with the formula that caused it if one did.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{error}")]
pub struct FormulaError {
    /// Its line and column count in `context`.
    pub error: Error,
    /// The formula, or nothing.
    pub context: String,
    /// The characters at fault.
    pub span: Option<CharacterRange>,
}

type Result<T> = std::result::Result<T, FormulaError>;

impl From<Error> for FormulaError {
    fn from(error: Error) -> Self {
        Self { error, context: String::new(), span: None }
    }
}

impl From<FolError> for FormulaError {
    fn from(FolError { error, context, span }: FolError) -> Self {
        Self { error: error.unwrap_or_default().into(), context, span }
    }
}

impl From<FormulaError> for Error {
    fn from(fault: FormulaError) -> Self {
        fault.error
    }
}

/// Makes a call of the `Fol` service, and turns the reply's `error` into `Err`.
macro_rules! ask {
    ($client:ident . $method:ident ($request:expr), $timeout_ms:expr) => {{
        let mut reply = $client.call($request, $timeout_ms, rpc!(FolClient::$method)).await?;
        reply.error.take().map_or(Ok(reply), |error| Err(error.into()))
    }};
}

fn search_time(timeout_ms: u64) -> u64 {
    if timeout_ms == 0 { DEFAULT_SEARCH_TIMEOUT_MS } else { timeout_ms }
}

impl Client {
    /// Whether a conclusion follows from premises, or from those of a session.
    pub async fn prove(&self, request: ProveRequest) -> Result<ProveReply> {
        let timeout_ms = search_time(request.timeout_ms);
        self.require_current_daemon_if(request.numbers() != Numbers::Unspecified).await?;
        ask!(self.prove(ProveRequest { caller: self.caller(), ..request }), timeout_ms)
    }

    /// The smallest model of premises, in which the conclusion is false if there is one.
    pub async fn find_model(&self, request: FindModelRequest) -> Result<FindModelReply> {
        let timeout_ms = search_time(request.timeout_ms);
        let is_new = request.numbers() != Numbers::Unspecified || request.count > 0 || request.min_domain_size > 0;
        self.require_current_daemon_if(is_new).await?;
        ask!(self.find_model(FindModelRequest { caller: self.caller(), ..request }), timeout_ms)
    }

    /// Whether two paths of a diagram are the same morphism.
    pub async fn verify_commutativity(&self, request: VerifyCommutativityRequest) -> Result<VerifyCommutativityReply> {
        let timeout_ms = search_time(request.timeout_ms);
        ask!(self.verify_commutativity(VerifyCommutativityRequest { caller: self.caller(), ..request }), timeout_ms)
    }

    /// The syntax errors and warnings of each formula.
    pub async fn check_formulas(&self, formulas: Vec<String>) -> Result<CheckFormulasReply> {
        ask!(self.check_formulas(CheckFormulasRequest { caller: self.caller(), formulas }), 0)
    }

    /// The premises and goals in a file's text.
    pub async fn read_formulas(&self, text: String) -> Result<ReadFormulasReply> {
        self.read_problem(ReadFormulasRequest { text, ..Default::default() }).await
    }

    /// As [`Self::read_formulas`], for a search for models or for a file that includes others.
    pub async fn read_problem(&self, request: ReadFormulasRequest) -> Result<ReadFormulasReply> {
        ask!(self.read_formulas(ReadFormulasRequest { caller: self.caller(), ..request }), 0)
    }

    /// The axioms of a kind of structure.
    pub async fn get_axioms(&self, request: GetAxiomsRequest) -> Result<GetAxiomsReply> {
        ask!(self.get_axioms(GetAxiomsRequest { caller: self.caller(), ..request }), 0)
    }

    fn session_writer(&self) -> Result<Option<Caller>> {
        self.refuse_dry_run("changing a session of premises")?;
        Ok(self.writer())
    }

    /// Starts a session of premises. 0 minutes means the default.
    pub async fn create_session(&self, ttl_minutes: f64) -> Result<SessionReply> {
        ask!(self.create_session(CreateSessionRequest { caller: self.session_writer()?, ttl_minutes }), 0)
    }

    /// Adds a premise to a session.
    pub async fn assert_premise(&self, session_id: String, formula: String) -> Result<SessionReply> {
        ask!(self.assert_premise(PremiseRequest { caller: self.session_writer()?, session_id, formula }), 0)
    }

    /// Removes a premise from a session.
    pub async fn retract_premise(&self, session_id: String, formula: String) -> Result<SessionReply> {
        ask!(self.retract_premise(PremiseRequest { caller: self.session_writer()?, session_id, formula }), 0)
    }

    /// A session with its premises.
    pub async fn list_premises(&self, session_id: String) -> Result<SessionReply> {
        ask!(self.list_premises(SessionRequest { caller: self.caller(), session_id }), 0)
    }

    /// Removes a session's premises.
    pub async fn clear_session(&self, session_id: String) -> Result<SessionReply> {
        ask!(self.clear_session(SessionRequest { caller: self.session_writer()?, session_id }), 0)
    }

    /// Removes a session.
    pub async fn delete_session(&self, session_id: String) -> Result<SessionReply> {
        ask!(self.delete_session(SessionRequest { caller: self.session_writer()?, session_id }), 0)
    }
}
