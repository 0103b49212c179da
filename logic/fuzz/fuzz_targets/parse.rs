//! Any text is either refused with a place inside it, or parsed into a formula that prints and parses back.
//!
//! In `logic/`: `cargo fuzz run --sanitizer none parse -- -dict=fuzz/formulas.dict -max_total_time=600`

#![no_main]

use libfuzzer_sys::fuzz_target;
use plkb_logic::syntax::file::{self, Reading};
use plkb_logic::syntax::parse;
use plkb_logic::{InputError, Problem};

/// Low, so that short inputs reach it.
const MAX_NESTING: usize = 50;

fuzz_target!(|text: &str| {
    match Problem::parse(&[text], None, MAX_NESTING) {
        Ok(problem) => {
            let formula = &problem.premises()[0];
            assert_eq!(&parse(&formula.to_string(), 2 * MAX_NESTING).unwrap().formula, formula);
        }
        Err(error) => check(&error, text),
    }
    // The file also stands in for one that it includes.
    let included = [("a".to_owned(), text.replace("include('a'", "include('b'")), ("b".to_owned(), String::new())];
    let earlier = Vec::from_iter((text.len() % 3 == 0).then(|| "op(400, infix_left, é).".to_owned()));
    let reading = Reading {
        for_model: text.len() % 2 == 0,
        included: included.into(),
        earlier,
        max_nesting: MAX_NESTING,
        ..Reading::default()
    };
    match file::read(text, &reading) {
        Ok(contents) => {
            // Only together can formulas use a name both as a number and as an individual.
            if let Err(error) = Problem::parse(&[contents.premises, contents.goals].concat(), None, MAX_NESTING) {
                assert!(error.message.contains("is an individual in"), "{error}");
            }
        }
        Err(error) => check(&error, text),
    }
});

fn check(error: &InputError, text: &str) {
    let span = error.span.unwrap();
    assert!(span.start <= span.end && span.end as usize <= text.chars().count());
    assert!(!error.suggestion.is_empty());
}
