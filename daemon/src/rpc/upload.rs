//! A request that comes in parts: its start, its data, then its end.

use prost::Message;
use tonic::{Request, Streaming};

use super::caller::caller_of;
use super::wording::Audience;
use super::{Daemon, process_of};
use crate::error::{Error, Result};
use crate::kb::Caller;

pub struct Upload<'a, T> {
    daemon: &'a Daemon,
    parts: Streaming<T>,
    process: Option<i32>,
    /// The bytes of data so far, and how to tell those of one part.
    bytes: u64,
    size: fn(&T) -> usize,
    /// Known once [`Self::caller`] has been called.
    pub audience: Audience,
}

impl<'a, T: Message> Upload<'a, T> {
    pub fn new(daemon: &'a Daemon, request: Request<Streaming<T>>, size: fn(&T) -> usize) -> Self {
        let (process, audience) = (process_of(&request), daemon.audience(&None));
        Self { daemon, parts: request.into_inner(), process, bytes: 0, size, audience }
    }

    /// Checks the caller that the first part names.
    pub fn caller(&mut self, given: Option<plkb_proto::Caller>) -> Result<Caller> {
        self.audience = self.daemon.audience(&given);
        caller_of(given, self.process)
    }

    /// The next part, unless it takes the upload over its limit.
    pub async fn next(&mut self) -> Result<T> {
        let part = self.parts.message().await.ok().flatten().ok_or_else(out_of_order)?;
        let max = self.daemon.config.limits.max_upload_bytes;
        self.bytes += (self.size)(&part) as u64;
        if self.bytes > max { Err(Error::too_large("the upload", "maxUploadBytes", max)) } else { Ok(part) }
    }
}

pub fn out_of_order() -> Error {
    Error::invalid_argument("part", "the upload was cut short, or its parts are out of order")
        .hint("Nothing was stored. Send the part that starts it, then the data, then end.")
}
