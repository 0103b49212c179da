//! Reads a file of cases. Indentation gives the structure: a case, its steps, and each step's details.

pub struct Case {
    pub title: String,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub action: Line,
    /// More arguments, and what must come of it.
    pub details: Vec<Line>,
}

/// A word, the rest of its line, and the `|` lines below it.
#[derive(Clone)]
pub struct Line {
    pub number: usize,
    pub word: String,
    pub rest: String,
    /// Each of its lines ends with a newline.
    pub block: String,
}

impl Line {
    /// The rest of the line and the block together.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.rest, self.block).trim_matches('\n').to_owned()
    }
}

pub fn parse(text: &str) -> Result<Vec<Case>, String> {
    let mut cases: Vec<Case> = Vec::new();
    for (number, raw) in (1..).zip(text.lines()) {
        let content = raw.trim_start();
        if !content.is_empty() && !content.starts_with('#') {
            place(&mut cases, number, raw.len() - content.len(), content).ok_or_else(|| {
                format!("line {number}: wanted `case TITLE`, a step indented by 2, a detail by 4, or `| text`")
            })?;
        }
    }
    match cases.iter().find(|case| case.steps.is_empty()) {
        Some(empty) => Err(format!("the case `{}` has no step", empty.title)),
        None => Ok(cases),
    }
}

fn place(cases: &mut Vec<Case>, number: usize, indent: usize, content: &str) -> Option<()> {
    let (word, rest) = content.split_once(' ').unwrap_or((content, ""));
    let line = Line { number, word: word.into(), rest: rest.trim().into(), block: String::new() };
    match (word, indent) {
        ("|", _) => {
            let step = cases.last_mut()?.steps.last_mut()?;
            step.details.last_mut().unwrap_or(&mut step.action).block += &format!("{rest}\n");
        }
        ("case", 0) => cases.push(Case { title: line.rest, steps: Vec::new() }),
        (_, 2) => cases.last_mut()?.steps.push(Step { action: line, details: Vec::new() }),
        (_, 4) => cases.last_mut()?.steps.last_mut()?.details.push(line),
        _ => return None,
    }
    Some(())
}
