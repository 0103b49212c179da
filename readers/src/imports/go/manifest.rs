//! `go.mod` and `go.work`, which share one syntax.

use crate::Fault;
use crate::imports::files::{blame, follow, read_text};
use crate::tree::{Tree, parent};

#[derive(Default)]
pub struct Manifest {
    pub module: String,
    pub requires: Vec<String>,
    /// Each module that is replaced by a folder, with the folder if that is below the root.
    pub replaced: Vec<(String, Option<String>)>,
    /// The folders of a workspace's modules.
    pub uses: Vec<String>,
}

impl Manifest {
    /// `None` if there is no such file.
    pub fn read(tree: &Tree, file: &str) -> Result<Option<Self>, Fault> {
        let Some(text) = read_text(tree, file)? else { return Ok(None) };
        let broken = |line, detail: &str| blame(file, Fault::malformed(line, detail));
        let mut manifest = Self::default();
        let mut block = None;
        for (line, content) in (1..).zip(text.lines()) {
            let words = words(content).ok_or_else(|| broken(line, "a quote is never closed"))?;
            let (verb, arguments) = match (block, &words[..]) {
                (_, []) | (None, [_, "(", ")"]) => continue,
                (None, [verb, "("]) => {
                    block = Some((line, *verb));
                    continue;
                }
                (Some(_), [")"]) => {
                    block = None;
                    continue;
                }
                (Some((_, verb)), arguments) => (verb, arguments),
                (None, [verb, arguments @ ..]) => (*verb, arguments),
            };
            match (verb, arguments) {
                ("module", [path]) => manifest.module = (*path).into(),
                ("require", [path, _]) => manifest.requires.push((*path).into()),
                ("use", [folder]) => manifest.uses.extend(follow(parent(file), folder)),
                ("replace", [path, "=>", folder] | [path, _, "=>", folder]) => {
                    manifest.replaced.push(((*path).into(), follow(parent(file), folder)));
                }
                ("replace", [_, "=>", _, _] | [_, _, "=>", _, _]) => {}
                // Later versions of Go may add directives.
                (_, [_, ..]) if !matches!(verb, "module" | "require" | "use" | "replace") => {}
                _ => return Err(broken(line, "this is not a valid directive")),
            }
        }
        match block {
            Some((line, _)) => Err(broken(line, "this bracket is never closed")),
            None if manifest.module.is_empty() && file.ends_with(".mod") && !manifest.requires.is_empty() => {
                Err(broken(0, "it names no module"))
            }
            None => Ok(Some(manifest)),
        }
    }
}

/// A line's words, without their quotes and without its comment. `None` if a quote is left open.
fn words(line: &str) -> Option<Vec<&str>> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
        let (word, after) = match first {
            '"' | '`' => rest[1..].split_once(first)?,
            '(' | ')' => rest.split_at(1),
            _ => {
                let end = rest.find(|it: char| it.is_whitespace() || "()".contains(it)).unwrap_or(rest.len());
                rest.split_at(rest[..end].find("//").unwrap_or(end))
            }
        };
        words.push(word);
        rest = after.trim_start();
    }
    Some(words)
}
