//! Sources, audits and tests of rules.

use super::calls;
use crate::proto::projects_client::ProjectsClient;
use crate::proto::{AddSourceReply, AddSourceRequest, AuditReply, AuditRequest, TestRulesReply, TestRulesRequest};
use crate::{Client, Error, Result, rpc};

impl Client {
    calls! {
        ProjectsClient:
        /// Declares a source below the client's root, and reads it.
        add_source(AddSourceRequest) -> AddSourceReply, as writer;
        /// What is wrong, and where. An answer that could not be trusted is an error.
        audit(AuditRequest) -> AuditReply, as caller;
        /// Runs the knowledge base's `tests/*.plt`.
        test_rules(TestRulesRequest) -> TestRulesReply, as caller;
    }
}
