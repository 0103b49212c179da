//! `plkb graph`: a goal's rows as edges.

use std::collections::{HashMap, HashSet};

use clap::Subcommand;
use plkb::tools::kb;
use plkb::{Answer, Error, Outcome, Result, values};

use super::context::Context;
use super::picture::{Graph, Notation};
use super::query::Goal;

#[derive(Subcommand)]
pub enum Command {
    /// Draw a goal's rows as edges from its first variable to its second, labelled by any others
    #[command(after_help = "Example:\n  plkb graph 'needs(A, B)' | dot -Tsvg > needs.svg\n  \
                            plkb graph 'relation(S, R, O)' --from S --to O --format mermaid")]
    Graph {
        #[command(flatten)]
        goal: Goal,
        /// The variable that edges start at
        #[arg(long, value_name = "VARIABLE")]
        from: Option<String>,
        /// The variable that edges end at
        #[arg(long, value_name = "VARIABLE")]
        to: Option<String>,
        /// The language to write
        #[arg(long, default_value = "dot")]
        format: Notation,
    },
}

pub async fn run(Command::Graph { goal, from, to, format }: Command, context: &Context) -> Result<Outcome> {
    let answer = goal.start(context).await?.collect().await?;
    let text = match answer.end.error {
        Some(_) => String::new(),
        None => graph(&answer, ends(&answer.columns, from.as_deref(), to.as_deref())?).write(format),
    };
    Ok(context.show(kb::query_reply(answer).with_any("graph", text.as_str()), |_| context.print(&text)))
}

/// The columns that edges run from and to.
fn ends(columns: &[String], from: Option<&str>, to: Option<&str>) -> Result<[usize; 2]> {
    let named = |name: &str| {
        let unknown = || Error::invalid(format!("the goal shows no variable {name}, only {}", columns.join(", ")));
        columns.iter().position(|column| column == name).ok_or_else(unknown)
    };
    let (from, to) = (from.map(named).transpose()?, to.map(named).transpose()?);
    let mut free = (0..columns.len()).filter(|column| ![from, to].contains(&Some(*column)));
    match (from.or_else(|| free.next()), to.or_else(|| free.next())) {
        (Some(from), Some(to)) => Ok([from, to]),
        _ => Err(Error::invalid(format!("an edge needs two variables, and the goal shows {}", columns.len()))
            .with_hint("Name both ends, as in needs(From, To).")),
    }
}

fn graph(answer: &Answer, ends: [usize; 2]) -> Graph {
    let mut graph = Graph::default();
    graph.sideways = true;
    let (mut nodes, mut edges) = (HashMap::new(), HashSet::new());
    for row in &answer.rows {
        let cells: Vec<String> = row.values.iter().map(values::text).collect();
        let [from, to] = ends.map(|end| *nodes.entry(cells[end].clone()).or_insert_with(|| graph.node(&cells[end])));
        let others = cells.iter().enumerate().filter(|(column, _)| !ends.contains(column));
        let label = others.map(|(_, cell)| cell.as_str()).collect::<Vec<_>>().join(", ");
        if edges.insert((from, to, label.clone())) {
            graph.edge(from, to, &label);
        }
    }
    graph
}
