//! Stores two facts and a rule through the client library, and asks a question.
//!
//! Run it with `cargo run --example rust-client`. It starts the daemon if none runs.

use plkb::proto::{AssertRequest, QueryRequest};
use plkb::{Client, Options, values};

const CLAUSES: &str = "
    calls(web, orders).
    calls(orders, stock).
    needs(A, B) :- calls(A, B).
    needs(A, C) :- calls(A, B), needs(B, C).";

#[tokio::main]
async fn main() -> plkb::Result<()> {
    let client = Client::new(Options { namespace: Some("example".into()), ..Options::default() })?;
    client.assert(AssertRequest { term: CLAUSES.into(), ..Default::default() }).await?;

    // Text given in `bind` becomes an atom, and is never read as Prolog.
    let bind = [("Service".into(), "web".into())].into();
    let mut rows =
        client.query(QueryRequest { goal: "needs(Service, What)".into(), bind, ..Default::default() }).await?;
    while let Some(batch) = rows.next().await? {
        for row in batch {
            println!("web needs {}", values::text(&row.values[0]));
        }
    }
    Ok(())
}
