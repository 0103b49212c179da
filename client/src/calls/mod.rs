//! A typed method of [`Client`](crate::Client) for each gRPC call, in a file for each service.
//!
//! Each fills in the request's `caller`, and gives the reply's `error` as `Err`.

mod daemon;
mod explain;
pub mod fol;
pub mod kb;
pub mod memory;
mod projects;
mod solve;

/// Defines the method of each call whose reply has `error` and `warnings`. A call is made `as writer` or
/// `as caller`; one that runs a goal is `timed by` a field, and gets the configured time limit if it gives none.
/// `new if` says when a request uses a field that an older daemon would ignore.
macro_rules! calls {
    ($service:ident: $(
        $(#[$doc:meta])* $method:ident($request:ty) -> $reply:ty, as $caller:ident
            $(, timed by $limit:ident)? $(, new if |$it:ident| $is_new:expr)?;
    )+) => {$(
        $(#[$doc])*
        pub async fn $method(&self, mut request: $request) -> Result<$reply> {
            self.require_current_daemon_if(self.is_dry_run() $(|| { let $it = &request; $is_new })?).await?;
            request.caller = self.$caller();
            $(request.$limit = self.timeout_to_send(request.$limit);)?
            let timeout_ms = 0 $(+ request.$limit)?;
            let mut reply = self.call(request, timeout_ms, rpc!($service::$method)).await?;
            Error::check(&mut reply.error, &mut reply.warnings)?;
            Ok(reply)
        }
    )+};
}
use calls;

/// Boxed, since the compiler cannot prove a future `Send` that holds these closures' types.
fn boxed<T>(parts: impl Iterator<Item = T> + Send + 'static) -> tokio_stream::Iter<Box<dyn Iterator<Item = T> + Send>> {
    tokio_stream::iter(Box::new(parts) as Box<dyn Iterator<Item = T> + Send>)
}
