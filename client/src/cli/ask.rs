//! `plkb ask`.

use clap::Subcommand;
use plkb::llm::{self, Model, Source};
use plkb::{Outcome, Result, values};

use super::context::Context;
use super::memory::show;

#[derive(Subcommand)]
pub enum Command {
    /// Have a language model write a program for a question, and show it beside its answer
    #[command(after_help = "Example:\n  export PLKB_LLM_BASE_URL=http://127.0.0.1:8080/v1\n  \
        plkb ask 'In how many ways can five people sit in a row?'")]
    Ask {
        #[arg(required = true)]
        question: Vec<String>,
        /// Ask the knowledge base, in place of a one-off program with the saved rule bases
        #[arg(long)]
        from_kb: bool,
    },
}

pub async fn run(Command::Ask { question, from_kb }: Command, context: &Context) -> Result<Outcome> {
    let source = if from_kb { Source::KnowledgeBase } else { Source::RuleBases };
    let reply = llm::ask(&context.client, &Model::required()?, &question.join(" "), source).await?;
    let [program, query, output] = ["program", "query", "output"].map(|key| values::plain(&reply.body[key]));
    if !context.json && !query.is_empty() {
        context.note(format!("{program}\n?- {query}\n{output}").trim_start());
    }
    Ok(context.show(reply, |body| {
        match body["solutions"].get(0) {
            Some(_) => show::objects(context, &body["solutions"], None),
            None => context.line("false"),
        }
        if body["truncated"] == true {
            context.note("there are more solutions");
        }
    }))
}
