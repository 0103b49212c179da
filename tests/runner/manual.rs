//! Runs a page's `console` blocks in one shell, as a new user would type them, and compares what they print.

use std::fs;
use std::os::unix::fs::symlink;

use plkb_tests::{Rig, project};

pub struct Example {
    line: usize,
    command: String,
    expected: Vec<String>,
}

/// The page's commands in order, if it has any.
pub fn examples(page: &str) -> Option<Vec<Example>> {
    let mut examples: Vec<Example> = Vec::new();
    let mut lines = (1..).zip(page.lines());
    while let Some((line, text)) = lines.next() {
        let Some(kind) = text.strip_prefix("```") else { continue };
        let block: Vec<_> = lines.by_ref().take_while(|(_, text)| *text != "```").collect();
        if kind == "console" {
            block.into_iter().for_each(|(line, text)| add_line(&mut examples, line, text));
        } else if let Some((_, file)) = kind.split_once(" file=") {
            let content: String = block.iter().map(|(_, text)| format!("{text}\n")).collect();
            let command =
                format!("mkdir -p \"$(dirname {file})\"; cat > {file} <<'END OF BLOCK'\n{content}END OF BLOCK");
            examples.push(Example { line, command, expected: Vec::new() });
        }
    }
    (!examples.is_empty()).then_some(examples)
}

fn add_line(examples: &mut Vec<Example>, line: usize, text: &str) {
    if let Some(command) = text.strip_prefix("$ ") {
        examples.push(Example { line, command: command.into(), expected: Vec::new() });
    } else if let Some(example) = examples.last_mut() {
        match text.strip_prefix("> ").filter(|_| example.expected.is_empty()) {
            Some(more) => example.command += &format!("\n{more}"),
            None => example.expected.push(text.into()),
        }
    }
}

pub fn run(examples: &[Example]) -> Result<(), String> {
    let rig = Rig::stopped().with_autostart().without_env("KB_DIR");
    symlink(project::root().join("examples"), rig.home().join("examples")).map_err(|error| error.to_string())?;
    let results = tempfile::tempdir().map_err(|error| error.to_string())?;
    let folder = results.path().display();
    // Each command sees the `$?` of the one before it.
    let script = examples.iter().map(|Example { line, command, .. }| {
        format!("{{ {command}\n}} > {folder}/{line} 2>&1; s=$?; echo $s > {folder}/{line}.exit; (exit $s)\n")
    });
    // The page may have moved into a project, whose daemon the rig does not know.
    let shell = rig.sh(&format!("set +e\n{}plkb stop > /dev/null 2>&1", script.collect::<String>()));
    for Example { line, command, expected } in examples {
        let result = |name| fs::read_to_string(results.path().join(name)).unwrap_or_default();
        let (printed, exit) = (result(format!("{line}")), result(format!("{line}.exit")));
        let expected = expected.join("\n");
        let exit_is_right = if expected.trim().is_empty() { exit == "0\n" } else { !exit.is_empty() };
        if !exit_is_right || !fits(&squeezed(&printed), &squeezed(&expected)) {
            return Err(format!(
                "line {line}: $ {command}\nthe page shows:\n{expected}\nit printed:\n{printed}exit: {exit}{}",
                shell.stderr
            ));
        }
    }
    Ok(())
}

/// Pages may align columns with spaces, and wrap long lines.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `...` stands for any text.
fn fits(printed: &str, expected: &str) -> bool {
    let Some((start, later)) = expected.split_once("...") else { return printed == expected };
    printed.strip_prefix(start.trim_end()).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|tail| fits(tail, later.trim_start()))
    })
}
