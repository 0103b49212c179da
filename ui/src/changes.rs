//! Tells the page of each change, and of the daemon's going and coming, as server-sent events.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use plkb::{Client, Error, Result};
use serde_json::{Value, json};
use tokio::sync::mpsc::{Sender, channel};
use tokio_stream::wrappers::ReceiverStream;

/// Between looks for a daemon that is down.
const RETRY: Duration = Duration::from_millis(500);

type Events = Sender<Result<String, Infallible>>;

/// Each event is `{"revision": N}`, or an error for as long as there is no subscription.
pub fn follow(client: Client) -> Body {
    let (events, stream) = channel(1);
    tokio::spawn(async move {
        let forever = async {
            loop {
                let ended = Error::new("daemon_unavailable", "the daemon has stopped");
                send(&events, relay(&client, &events).await.err().unwrap_or(ended).to_json()).await;
                tokio::time::sleep(RETRY).await;
            }
        };
        tokio::select! {
            () = events.closed() => (),
            () = forever => (),
        }
    });
    Body::from_stream(ReceiverStream::new(stream))
}

async fn relay(client: &Client, events: &Events) -> Result<()> {
    let mut changes = client.subscribe().await?;
    while let Some(mut change) = changes.next().await? {
        Error::check(&mut change.error, &mut Vec::new())?;
        send(events, json!({"revision": change.revision})).await;
    }
    Ok(())
}

async fn send(events: &Events, event: Value) {
    let _ = events.send(Ok(format!("retry: {}\ndata: {event}\n\n", RETRY.as_millis()))).await;
}
