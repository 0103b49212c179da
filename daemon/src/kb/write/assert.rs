//! Adding clauses to a layer.

use plkb_proto::AssertRequest;

use super::Ttl;
use super::group::append;
use crate::error::Result;
use crate::kb::parse::text::{Clauses, ReadOptions, check_bind, read_clauses, read_plain};
use crate::kb::{Caller, Kb, Receipt};
use crate::protocol::Bind;

pub async fn assert(kb: &Kb, caller: &Caller, request: AssertRequest) -> Result<Receipt> {
    let (file, ttl) = (caller.clause_file(&request.layer)?, Ttl::parse(&request.ttl)?);
    let namespace = kb.namespace(&caller.namespace).await;
    let options = ReadOptions { bind: Bind::new(&request.bind, &request.bind_json)?, ..ReadOptions::default() };
    if let Some(clauses) = request.more.is_empty().then(|| read_plain(&namespace, &request.term, &options)).flatten() {
        return append(&namespace, caller, &file, clauses, ttl).await;
    }
    let mut clauses = Clauses::default();
    let mut worker = namespace.writing_worker(&caller.client).await?;
    let more = request.more.iter().enumerate().map(|(index, text)| (format!("more[{index}]"), text.as_str()));
    let texts: Vec<_> = [("term".to_owned(), request.term.as_str())].into_iter().chain(more).collect();
    check_bind(&namespace, &mut worker, &options.bind, &texts).await?;
    for (argument, text) in &texts {
        read_clauses(&namespace, &mut worker, &file, (argument, text), &options, &mut clauses).await?;
    }
    drop(worker);
    append(&namespace, caller, &file, clauses, ttl).await
}
