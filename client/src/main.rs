//! `plkb`: the knowledge base from a shell.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
