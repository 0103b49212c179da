//! Every limit. The constants are fixed, and the config file can change each field of [`Limits`].

use std::time::Duration;

use serde::{Deserialize, Serialize};

const KIB: u64 = 1024;
const MIB: u64 = 1024 * KIB;
const GIB: u64 = 1024 * MIB;

/// A query's time limit when the call gives none.
pub const DEFAULT_QUERY_TIMEOUT_MS: u64 = 5_000;
/// The largest content of `prolog_write_file`, unless the client's config says otherwise.
pub const DEFAULT_MAX_FILE_SIZE_BYTES: u64 = 512 * KIB;
/// The CPU time for a transaction's `require` and the integrity check together, since they hold up other writes.
pub const WRITE_CHECK_TIME: Duration = Duration::from_secs(1);
/// The CPU time for the `require` of a transaction that acts on every solution. Other writes wait meanwhile.
pub const EVERY_SOLUTION_TIME: Duration = Duration::from_secs(30);
/// The CPU time in which `check` runs all the integrity rules on all the data.
pub const FULL_CHECK_TIME: Duration = Duration::from_secs(30);
/// A write's note, or the reason for a dispute.
pub const MAX_NOTE_BYTES: usize = 4096;
/// The id by which a write that is sent again is recognised.
pub const MAX_REQUEST_ID_BYTES: usize = 128;
/// The typed facts of one call, other than an import. The handles of more would not fit in one reply.
pub const MAX_FACTS_IN_CALL: usize = 140_000;
/// The added clauses, and the removed ones, that history or a dry run shows for one layer of one change.
pub const MAX_CLAUSES_OF_CHANGE: usize = 100;
/// An integrity rule is taken to be endless if it uses this much CPU time on at most this many clauses.
pub const RULE_TRIAL_TIME: Duration = Duration::from_secs(3);
pub const MAX_CLAUSES_OF_ENDLESS_RULE: usize = 20;
/// A retract from a larger file is acknowledged from the journal, and the file follows shortly.
pub const IMMEDIATE_REWRITE_BYTES: usize = MIB as usize;
/// The size that a reply which lists things is cut to: gRPC clients refuse 4 MiB by default.
pub const MAX_LISTING_BYTES: usize = 3 * MIB as usize;

/// A one-off program's time limit when the call gives none.
pub const DEFAULT_PROGRAM_TIMEOUT_MS: u64 = 10_000;
/// The solutions of a one-off program that are returned when the call does not say.
pub const DEFAULT_PROGRAM_RESULTS: u64 = 100;
/// The most solutions that a call may ask for.
pub const MAX_PROGRAM_RESULTS: u64 = 10_000;
/// What those solutions may take, which leaves room in one reply for output and traces.
pub const MAX_SOLUTION_BYTES: u64 = 2 * MIB;
/// One rule base.
pub const MAX_RULE_BASE_BYTES: u64 = MIB;

/// The levels of a proof that are shown when the call does not say.
pub const DEFAULT_PROOF_DEPTH: u64 = 8;
/// The most that are ever shown: each nests the JSON twice, and some hosts refuse a depth of 200.
pub const MAX_PROOF_DEPTH: u64 = 90;
/// The steps past which a proof's deeper levels are left out, and the same for a call that asks for more depth.
pub const DEFAULT_PROOF_STEPS: u64 = 200;
pub const MAX_PROOF_STEPS: u64 = 2_000;

/// The time limit of a search for a proof or a model when the call gives none.
pub const DEFAULT_SEARCH_TIMEOUT_MS: u64 = 5_000;
/// The largest model that is searched for when the call names no size.
pub const DEFAULT_MAX_DOMAIN_SIZE: u64 = 10;
/// The largest model that a call may ask for.
pub const MAX_DOMAIN_SIZE: u64 = 1_000;
/// The most models that one call may ask for.
pub const MAX_MODELS: u64 = 1_000;
/// How deep a formula may nest however high `maxNesting` is set, since the prover's stack is fixed.
pub const MAX_FORMULA_NESTING: u64 = 10_000;
/// Sessions of premises that exist at once.
pub const MAX_SESSIONS: u32 = 1_000;
/// How long after its last use a session of premises expires, unless it asks for another time.
pub const DEFAULT_SESSION_TTL_MINUTES: u32 = 30;
/// A longer time is lowered to this.
pub const MAX_SESSION_TTL_MINUTES: u32 = 1_440;

/// The time limit of a search for a plan when the call gives none.
pub const DEFAULT_PLAN_TIMEOUT_MS: u64 = 10_000;
/// The widest range of an unknown's values. Over wider ranges the solver loses plans to rounding.
pub const MAX_PLAN_WIDTH: u64 = 99_999_999;
/// The same for each term of a sum, such as `3 * x`, and for its constant.
pub const MAX_PLAN_VALUE: u64 = 10_000_000_000;
/// The coefficients of all of a model's constraints together.
pub const MAX_PLAN_ENTRIES: usize = 5_000_000;
/// How deep a model's formula may nest. A chain of one connective is not nesting.
pub const MAX_PLAN_NESTING: usize = 200;

/// The facts of an ordinary predicate that has more are found by their words only.
pub const MAX_EMBEDDED_ROWS: usize = 10_000;
/// The time for a sentence model to load, and to answer for one question or one batch of facts.
pub const SENTENCE_MODEL_TIME: Duration = Duration::from_secs(120);

/// An audit's time limit when the call gives none.
pub const DEFAULT_AUDIT_TIMEOUT_MS: u64 = 30_000;
/// The places that are given for one violation.
pub const MAX_VIOLATION_PLACES: usize = 20;
/// The sources of one namespace. Each has a process of its own.
pub const MAX_SOURCES: usize = 100;
/// The time for finding a source's files, and for reading each.
pub const SOURCE_FILE_TIME: Duration = Duration::from_secs(120);
/// How deep a source's document may nest.
pub const MAX_DOCUMENT_NESTING: usize = 200;
/// How many leaves the aliases of one YAML file may add.
pub const MAX_ALIASED_LEAVES: usize = 1_000_000;

/// The limits that the user's own config file can change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Limits {
    /// A goal, a formula or one clause.
    pub max_term_bytes: u64,
    /// One request.
    pub max_request_bytes: u64,
    /// A load or an import, which stream.
    pub max_upload_bytes: u64,
    /// How deep a term or a formula may nest. A list's length is not nesting.
    pub max_nesting: u64,
    /// The longest time limit that a call may ask for.
    pub max_timeout_ms: u64,
    /// For one query, program or proof, above the knowledge base itself.
    pub max_memory_bytes: u64,
    /// Rows in the reply to an MCP call that gave no `limit`.
    pub max_reply_rows: u64,
    /// The size of those rows.
    pub max_reply_bytes: u64,
    /// Printed output that is kept.
    pub max_output_bytes: u64,
    /// Queries, programs and proofs that run at once, each kind by itself.
    pub max_workers: u64,
    /// Calls that wait for a worker. One more is `busy`.
    pub max_queued_calls: u64,
    /// How long an unused worker lives.
    pub worker_idle_ms: u64,
    /// How long a daemon that a client started lives with no client.
    pub daemon_idle_ms: u64,
    /// One file of a source.
    pub max_source_file_bytes: u64,
    /// The files of one source.
    pub max_source_files: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_term_bytes: MIB,
            max_request_bytes: 8 * MIB,
            max_upload_bytes: GIB,
            max_nesting: 1_000,
            max_timeout_ms: 600_000,
            max_memory_bytes: GIB,
            max_reply_rows: 1_000,
            max_reply_bytes: 40_000,
            max_output_bytes: 64 * KIB,
            max_workers: 16,
            max_queued_calls: 256,
            worker_idle_ms: 60_000,
            daemon_idle_ms: 30 * 60_000,
            max_source_file_bytes: 256 * MIB,
            max_source_files: 100_000,
        }
    }
}

impl Limits {
    /// The time limit that a call gave. For 0 it is the default, lowered to `maxTimeoutMs`.
    pub fn timeout_or(&self, given_ms: u64, default_ms: u64) -> u64 {
        if given_ms == 0 { default_ms.min(self.max_timeout_ms) } else { given_ms }
    }

    /// The largest gRPC message to accept: room above a request's own limit, so that a request
    /// somewhat over it gets `input_too_large` and not a bare transport error.
    pub fn max_message_bytes(&self) -> usize {
        usize::try_from(self.max_request_bytes.saturating_mul(4)).unwrap_or(usize::MAX)
    }
}
