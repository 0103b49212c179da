//! Runs the tests in a namespace's `tests/*.plt`, each as a query in a what-if of its own.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use plkb_common::text::{decode, excerpt};
use plkb_proto::{TestResult, TestRulesReply, TestRulesRequest, UnusedRule, View};

use super::places::Places;
use crate::clause::{ClauseId, Kind};
use crate::error::{Code, Error, InFile, Result};
use crate::features::explain::with_sources;
use crate::kb::parse::text::{Pieces, add_warnings};
use crate::kb::read::{self, Reading};
use crate::kb::{Caller, Kb, Namespace};
use crate::protocol::reply::{TestItem, TestItems, Tested};
use crate::protocol::{Bind, Request};
use crate::store::split::split;

const FOLDER: &str = "tests";

pub async fn test_rules(kb: &Kb, caller: &Caller, request: &TestRulesRequest) -> Result<TestRulesReply> {
    let namespace = kb.namespace(&caller.namespace).await;
    let folder = namespace.directory.root.join(FOLDER);
    let (time_limit, places) = (kb.time_limit(request.timeout_ms)?, Places::of(&namespace));
    let (reply, used) = Default::default();
    let mut run = Run { namespace: &namespace, caller, request, time_limit, places, reply, used };
    for path in test_files(&namespace.directory.root, FOLDER)? {
        if let Err(error) = run.file(&path).await {
            run.reply.results.push(fault(run.result("", &path, error.line), &error));
        }
    }
    if run.reply.results.is_empty() {
        let which = if request.pattern.is_empty() {
            String::new()
        } else {
            format!(" that matches {}", excerpt(&request.pattern))
        };
        return Err(Error::new(Code::NotFound, format!("{} holds no test{which}", folder.display())).hint(
            "With an editor, add a test to a .plt file there, such as: test(ann_may_deploy) :- may(ann, deploy).",
        ));
    }
    if request.coverage {
        run.reply.unused = run.unused_rules();
    }
    Ok(run.reply)
}

/// In order, with those in the folders below. A folder that cannot be read is an error, since its tests might fail.
fn test_files(root: &Path, folder: &str) -> Result<Vec<String>> {
    let entries = match fs::read_dir(root.join(folder)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).in_file(folder)?,
    };
    let names = BTreeSet::from_iter(entries.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()));
    let mut found = Vec::new();
    for path in names.iter().filter(|name| !name.starts_with('.')).map(|name| format!("{folder}/{name}")) {
        if root.join(&path).symlink_metadata().is_ok_and(|it| it.is_dir()) {
            found.extend(test_files(root, &path)?);
        } else if path.ends_with(".plt") {
            found.push(path);
        }
    }
    Ok(found)
}

struct Run<'a> {
    namespace: &'a Namespace,
    caller: &'a Caller,
    request: &'a TestRulesRequest,
    time_limit: Duration,
    places: Places,
    reply: TestRulesReply,
    used: HashSet<ClauseId>,
}

impl Run<'_> {
    async fn file(&mut self, path: &str) -> Result<()> {
        let bytes = read_plain_file(&self.namespace.directory.root.join(path)).in_file(path)?;
        let text = decode(&bytes).map_err(|cause| Error::new(Code::SyntaxError, cause.to_string()))?;
        let pieces = Pieces { text: text.as_bytes(), pieces: split(text.as_bytes()) };
        if let Some((index, unfinished)) = (0..pieces.len()).find_map(|it| Some((it, pieces.pieces[it].unfinished?))) {
            return Err(pieces.locate(index, unfinished.error()));
        }
        let texts = &pieces.texts(0..pieces.len());
        let mut worker = self.namespace.worker(&self.caller.client).await?;
        let TestItems { items } = worker.ask(&Request::ReadTests { pieces: texts }).await?;
        drop(worker);
        let helpers =
            items.iter().filter_map(|item| if let TestItem::Helper(text) = item { Some(text.clone()) } else { None });
        let (helpers, mut unit) = (Vec::from_iter(helpers), String::new());
        for (index, item) in items.into_iter().enumerate() {
            match item {
                TestItem::Unit(name) => unit = name,
                TestItem::Error(error) => {
                    let error = pieces.locate(index, error);
                    self.reply.results.push(fault(self.result("", path, error.line), &error));
                }
                TestItem::Test { name, goal, assume, without, blocked } => {
                    let name = if unit.is_empty() { name } else { format!("{unit}:{name}") };
                    if !holds_in_order(&format!("{path}:{name}"), &self.request.pattern) {
                        continue;
                    }
                    let result = self.result(&name, path, pieces.pieces[index].line);
                    let view = View {
                        more_assume: [helpers.clone(), assume].concat(),
                        more_without: without,
                        ..View::default()
                    };
                    let result = match blocked {
                        Some(detail) => TestResult { outcome: "blocked".into(), detail, ..result },
                        None => match self.test(&texts[index], &goal, &view).await {
                            Ok(None) => TestResult { outcome: "passed".into(), ..result },
                            Ok(Some((detail, explanation))) => {
                                TestResult { outcome: "failed".into(), detail, explanation, ..result }
                            }
                            Err(error) => fault(result, &error),
                        },
                    };
                    self.reply.results.push(result);
                }
                TestItem::Helper(_) | TestItem::Ignored => {}
            }
        }
        Ok(())
    }

    /// How the test failed and why, if it did. `goal` is all that it calls.
    async fn test(&mut self, text: &str, goal: &str, view: &View) -> Result<Option<(String, String)>> {
        let mut reading = read::prepare_reading(self.namespace, self.caller, Some(view)).await?;
        reading.refuse_incomplete(self.namespace, goal).await?;
        reading.narrow_warnings(self.namespace, goal, &Bind::default()).await;
        let Reading { mut worker, revision, warnings } = reading;
        let ask = Request::RunTest { text, coverage: self.request.coverage, seconds: self.time_limit.as_secs_f64() };
        let tested: Tested = worker.start(&ask, self.time_limit).await?.reply().await?;
        self.used.extend(tested.rules);
        // These name an option of the test, which is no flag on the command line.
        let warnings = warnings.into_iter().map(|warning| warning.replace("<<without>>", "without/1"));
        add_warnings(&mut self.reply.warnings, warnings.chain(tested.warnings).collect());
        let explained = tested.explanation.map(|found| with_sources(found, self.namespace, revision)).transpose()?;
        Ok(tested.failure.map(|detail| (detail, explained.map(|it| it.text).unwrap_or_default())))
    }

    fn result(&self, name: &str, path: &str, line: u32) -> TestResult {
        TestResult { name: name.into(), place: Some(self.places.within(path, line)), ..TestResult::default() }
    }

    fn unused_rules(&self) -> Vec<UnusedRule> {
        self.namespace.with_state(|state| {
            let documents = state.files.iter().filter(|(file, _)| !file.is_of_source());
            let entries = documents.flat_map(|(file, it)| it.entries().map(move |entry| (file, it, entry)));
            let unused = entries.filter(|(.., entry)| entry.kind == Kind::Rule && !self.used.contains(&entry.id));
            let described = unused.map(|(file, document, entry)| UnusedRule {
                rule: excerpt(&Vec::from_iter(document.text_of(entry).split_whitespace()).join(" ")),
                place: Some(self.places.of_clause(file, entry.line)),
            });
            described.collect()
        })
    }
}

fn read_plain_file(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if fs::metadata(path)?.is_file() { fs::read(path) } else { Err(io::Error::other("not a plain file")) }
}

fn fault(result: TestResult, error: &Error) -> TestResult {
    TestResult { outcome: "fault".into(), detail: error.detail.clone(), hint: error.hint.clone(), ..result }
}

/// Whether the text holds the parts between a pattern's stars, one after the other.
fn holds_in_order(text: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(text, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}
