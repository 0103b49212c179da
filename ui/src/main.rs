//! `plkb-ui`, which `plkb ui` runs: serves the page on loopback, and passes the page's calls to the daemon.

mod access;
mod assets;
mod calls;
mod changes;
mod forgetting;
mod proofs;
mod server;
mod writes;

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use clap::Parser;
use plkb::proto::Reader;
use plkb::{Client, Error, Options, Result};
use tokio::net::TcpListener;
use tokio::process::Command;

use crate::access::Access;
use crate::server::Site;

/// Serves a page on which to see, question and correct the knowledge base
#[derive(Parser)]
#[command(name = "plkb-ui", version, after_help = "`plkb ui` runs this program, and its help describes the flags.")]
struct Flags {
    #[arg(long, value_name = "DIR")]
    kb: Option<PathBuf>,
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    #[arg(long, default_value_t = 0)]
    port: u16,
    #[arg(long)]
    no_open: bool,
    #[arg(long)]
    read_only: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = run(Flags::parse()).await;
    eprintln!("plkb ui: {error}");
    ExitCode::from(error.outcome() as u8)
}

async fn run(flags: Flags) -> Result<std::convert::Infallible> {
    let Flags { kb, socket, agent, namespace, port, no_open, read_only } = flags;
    let options = Options { kb, socket, agent, namespace, values_as_text: true, ..Options::default() };
    let client = Client::new(options)?.with_reader(Reader::CommandLine).with_whole_replies();
    let cannot_listen = |cause: io::Error| {
        Error::new("io_error", format!("cannot listen on port {port}: {cause}"))
            .with_hint("Give another --port, or leave it out to take a free one.")
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
    let access = Access::new(listener.local_addr().map_err(cannot_listen)?.port());
    client.ping().await?;
    writeln!(io::stdout(), "{}", access.address())
        .map_err(|cause| Error::new("io_error", format!("cannot print the address: {cause}")))?;
    if !no_open {
        tokio::spawn(open_browser(access.one_time_address()));
    }
    Ok(server::serve(listener, Site { client, access, read_only }).await)
}

async fn open_browser(address: String) {
    let program = std::env::var("BROWSER").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| "xdg-open".into());
    // In a group of its own, so that Ctrl-C here does not end a browser that this starts.
    let mut command = Command::new(&program);
    command.arg(address).process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if !command.status().await.is_ok_and(|status| status.success()) {
        eprintln!("plkb ui: {program} did not open a browser. Open the address above yourself.");
    }
}
