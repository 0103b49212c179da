//! `plkb-mcp`: the tool table, served over MCP on standard input and output.

mod changes;
mod elicit;
mod input;
mod offer;
mod prompts;
mod resources;
mod server;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, ValueEnum};
use plkb::{Client, Options};
use plkb_common::limits::Limits;
use plkb_common::locate::expand_home;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;

use crate::input::Input;
use crate::offer::{Group, Offer};
use crate::server::Server;

/// JSON can take six bytes for one, and a request somewhat over its limit should still get a tool's own error.
const LINE_BYTES_PER_REQUEST_BYTE: u64 = 16;

/// Serves the plkb knowledge base to an MCP host, over standard input and output
#[derive(Parser)]
#[command(name = "plkb-mcp", version, after_help = "Example:\n  plkb-mcp --agent reviewer --toolsets essential")]
struct Flags {
    /// The knowledge base's directory [default: $KB_DIR, the project's or the config's kbDir, or ~/.local/share/plkb]
    #[arg(long, value_name = "DIR")]
    kb: Option<PathBuf>,
    /// The daemon's socket [default: $PLKB_SOCKET, or .plkb/socket in the directory]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Write as this agent [default: $PLKB_AGENT, or the operator]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The namespace of calls that name none [default: $PLKB_NAMESPACE]
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// The folder below which tools may read files [default: the project's, else the working directory unless it is /
    /// or the home directory]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The groups of tools to offer
    #[arg(long, value_delimiter = ',', default_value = "kb,solve,fol,memory")]
    toolsets: Vec<Group>,
    /// Offer and run no tool that stores or removes anything
    #[arg(long)]
    read_only: bool,
    /// How to give the values of variables
    #[arg(long, default_value = "json")]
    values: Values,
    /// Print the man page, for packaging
    #[arg(long, hide = true)]
    man: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Values {
    /// Numbers, arrays and unquoted text
    Json,
    /// Quoted Prolog text
    Text,
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    let outcome = if flags.man {
        clap_mangen::Man::new(Flags::command()).render(&mut std::io::stdout()).map_err(|error| error.to_string())
    } else {
        run(flags)
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("plkb-mcp: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn run(flags: Flags) -> Result<(), String> {
    // One thread also means that requests reach their handlers in the order sent.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    let served = runtime.block_on(serve(flags));
    // A thread may be blocked reading standard input.
    runtime.shutdown_background();
    served
}

async fn serve(
    Flags { kb, socket, agent, namespace, root, toolsets, read_only, values, .. }: Flags,
) -> Result<(), String> {
    // Bad settings do not stop the server: hosts hide its log, so they are told in each call's reply.
    let client =
        Client::new(Options { kb, socket, agent, namespace, values_as_text: values == Values::Text, config: None });
    let client = client.map(|client| client.for_host());
    let client = client.map(|client| root.map_or(client.clone(), |root| client.with_root(&expand_home(&root))));
    match &client {
        Ok(client) => client.config().warnings.iter().for_each(|warning| eprintln!("plkb-mcp: warning: {warning}")),
        Err(error) => eprintln!("plkb-mcp: {error}"),
    }
    let limits = client.as_ref().map_or_else(|_| Limits::default(), |client| client.config().limits.clone());
    let max_line = limits.max_request_bytes.max(Limits::default().max_request_bytes);
    let max_line = usize::try_from(max_line.saturating_mul(LINE_BYTES_PER_REQUEST_BYTE)).unwrap_or(usize::MAX);
    let (reader, writer) = rmcp::transport::io::stdio_pipes();
    let (reader, ended) = Input::new(reader);
    let transport = AsyncRwTransport::new_server(reader, writer).with_max_line_length(max_line);
    match Server::new(client, Offer { groups: toolsets, read_only }, ended).serve(transport).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|error| error.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.to_string()),
    }
}
