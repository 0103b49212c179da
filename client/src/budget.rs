//! How large a tool's reply may be.

use plkb_common::limits::Limits;

/// Hosts cut at 40,000 characters, the default of `maxReplyBytes`. This leaves room for the notice of a cut.
const HOST_MARGIN: u64 = 1_600;

/// A handler need fetch no more than this. [`Tool::run`](crate::tools::Tool::run) cuts whatever is still over.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The most items in each list of results.
    pub rows: u64,
    /// The most bytes in all the results.
    pub bytes: u64,
    /// For an MCP host: the most bytes in the whole reply.
    pub host_bytes: Option<u64>,
}

impl Budget {
    pub const UNLIMITED: Self = Self { rows: u64::MAX, bytes: u64::MAX, host_bytes: None };

    /// For a call that gives no limit of its own.
    pub fn configured(limits: &Limits) -> Self {
        Self { rows: limits.max_reply_rows, bytes: limits.max_reply_bytes, host_bytes: None }
    }

    /// A low `maxReplyBytes` asks for fewer results, so it takes no room from the rest of a reply.
    pub fn for_host(self) -> Self {
        Self { host_bytes: Some(self.bytes.max(Limits::default().max_reply_bytes) - HOST_MARGIN), ..self }
    }
}
