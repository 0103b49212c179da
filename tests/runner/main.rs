//! Tests as data: one for each case in `tests/cases/*.txt`, and one for each page of the manual that
//! has shell examples. `tests/README.md` describes both notations.

mod checks;
mod manual;
mod notation;
mod play;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use plkb_tests::project::{files_in, root};

fn main() -> ExitCode {
    let mut trials: Vec<_> = files_in(&root().join("tests/cases"), "txt").iter().flat_map(|file| cases(file)).collect();
    let pages = [
        vec![root().join("README.md")],
        files_in(&root().join("docs"), "md"),
        files_in(&root().join("docs/recipes"), "md"),
    ]
    .concat();
    trials.extend(pages.iter().filter_map(|page| examples(page)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn cases(file: &Path) -> Vec<Trial> {
    let topic = stem(file);
    match notation::parse(&fs::read_to_string(file).expect("a file of cases")) {
        Ok(cases) => cases
            .into_iter()
            .map(|case| Trial::test(format!("{topic}: {}", case.title), move || Ok(play::case(&case)?)))
            .collect(),
        Err(fault) => vec![Trial::test(format!("{topic}: notation"), move || Err(fault.into()))],
    }
}

fn examples(page: &Path) -> Option<Trial> {
    let examples = manual::examples(&fs::read_to_string(page).expect("a page of the manual"))?;
    Some(Trial::test(format!("manual: {}", stem(page)), move || Ok(manual::run(&examples)?)))
}

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
