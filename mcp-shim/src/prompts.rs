//! Prompts for the main jobs, which hosts show as commands. Their text is `prompts.md`.

use rmcp::ErrorData;
use rmcp::model::{GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage, Role};

use crate::offer::Offer;

const ARGUMENT: &str = "task";

/// Each section is `# name: description`, then the steps.
fn sections() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    include_str!("prompts.md").split("# ").filter_map(|section| {
        let (heading, steps) = section.split_once('\n')?;
        heading.split_once(": ").map(|(name, description)| (name, description, steps.trim()))
    })
}

/// Those whose steps name only tools that are offered.
fn offered(offer: &Offer) -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let withheld = Vec::from_iter(plkb::tools::built_in().iter().filter(|tool| !offer.allows(tool)));
    sections().filter(move |(.., steps)| !withheld.iter().any(|tool| steps.contains(&format!("`{}`", tool.name))))
}

pub fn list(offer: &Offer) -> Vec<Prompt> {
    let task = PromptArgument::new(ARGUMENT).with_description("Your question, in your own words");
    offered(offer).map(|(name, about, _)| Prompt::new(name, Some(about), Some(vec![task.clone()]))).collect()
}

pub fn get(offer: &Offer, request: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let (_, about, steps) = offered(offer)
        .find(|(name, ..)| *name == request.name)
        .ok_or_else(|| ErrorData::invalid_params(format!("there is no prompt named {}", request.name), None))?;
    let given = request.arguments.as_ref().and_then(|all| all.get(ARGUMENT)?.as_str()).filter(|it| !it.is_empty());
    let text = format!("{}\n\nUse plkb for this.\n\n{steps}", given.unwrap_or(about));
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).with_description(about))
}
