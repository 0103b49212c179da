//! `plkb why`: an explanation as a tree or a picture.

use clap::Subcommand;
use plkb::proto::{ExplainRequest, ProofStep};
use plkb::tools::explain::explain_reply;
use plkb::{Outcome, Result};

use super::context::Context;
use super::gate;
use super::input::{self, Bind, WhatIf};
use super::picture::{Graph, Notation};
use super::terminal::Style;

#[derive(Subcommand)]
pub enum Command {
    /// Show why a goal holds, or where it fails
    #[command(after_help = "Example:\n  plkb why 'may(ann, deploy)'\n  \
                            plkb why 'may(ann, deploy)' --format dot | dot -Tsvg > proof.svg")]
    Why {
        goal: String,
        #[command(flatten)]
        bind: Bind,
        /// Show this many levels below the goal [default: 8]
        #[arg(long, value_name = "N", visible_alias = "max-depth")]
        depth: Option<u64>,
        /// Write a picture's source in place of the tree
        #[arg(long)]
        format: Option<Notation>,
        /// The time limit, such as 500ms or 5s
        #[arg(long, value_name = "TIME", value_parser = input::milliseconds)]
        timeout: Option<u64>,
        #[command(flatten)]
        what_if: WhatIf,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    let Command::Why { goal, bind, depth, format, timeout, what_if } = command;
    gate::require_directory_for(&goal, &bind, context)?;
    context.source("goal", "", goal.as_bytes());
    let [bind, bind_json] = bind.into_maps(context).await?;
    let request = ExplainRequest {
        goal,
        bind,
        bind_json,
        max_depth: depth.unwrap_or(0),
        timeout_ms: timeout.unwrap_or(0),
        view: what_if.into_view(context).await?,
        strict_negation: true,
        ..Default::default()
    };
    let explained = context.client.explain(request).await?;
    Ok(context.show(explain_reply(explained.clone()), |_| match format {
        Some(notation) => context.print(&picture(&explained.steps).write(notation)),
        None if context.terminal => {
            print_tree(&explained.steps, context);
            for fact in &explained.near {
                context.print_styled([(Style::Dim, "near:"), (Style::Plain, &format!(" {fact}\n"))]);
            }
        }
        None => context.print(&explained.text),
    }))
}

fn print_tree(steps: &[ProofStep], context: &Context) {
    // For each level above the step: whether its line goes on downwards.
    let mut open: Vec<bool> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let mut branches = String::new();
        if step.depth > 0 {
            let next = steps[index + 1..].iter().find(|later| later.depth <= step.depth);
            let has_sibling = next.is_some_and(|next| next.depth == step.depth);
            open.truncate(step.depth as usize - 1);
            branches.extend(open.iter().map(|&goes_on| if goes_on { "│  " } else { "   " }));
            branches += if has_sibling { "├─ " } else { "└─ " };
            open.push(has_sibling);
        }
        let style = match step.by.as_str() {
            "failed" => Style::Red,
            "fact" | "answer" => Style::Green,
            _ => Style::Plain,
        };
        let note = if step.note.is_empty() { String::new() } else { format!("  {}", step.note) };
        context.print_styled([
            (Style::Dim, &*branches),
            (style, &step.goal),
            (Style::Dim, &note),
            (Style::Plain, "\n"),
        ]);
    }
}

fn picture(steps: &[ProofStep]) -> Graph {
    let mut graph = Graph::default();
    let mut above: Vec<usize> = Vec::new();
    for step in steps {
        let mark = if step.by == "failed" { "✗ " } else { "" };
        let node = graph.node(format!("{mark}{}\n{}", step.goal, step.note).trim_end());
        above.truncate(step.depth as usize);
        if let Some(&parent) = above.last() {
            graph.edge(parent, node, "");
        }
        above.push(node);
    }
    graph
}
