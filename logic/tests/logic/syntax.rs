//! What parses, what does not, and what the errors say.

use plkb_logic::syntax::{ErrorKind, parse};
use plkb_logic::{Budget, Problem, STACK_BYTES, Verdict, prove};

use crate::{MAX_NESTING, problem};

#[test]
fn each_spelling_means_its_explicit_form() {
    let cases = [
        ("p | q & -r", "p | (q & (-r))"),
        ("p ⊕ q | r -> s <-> t", "((p ⊕ (q | r)) -> s) <-> t"),
        ("p -> q -> r", "p -> (q -> r)"),
        ("-a = b", "-(a = b)"),
        ("(f(a)) ≠ (b).", "-(f(a) = b)"),
        ("all x p(x) & q", "(all x p(x)) & q"),
        ("∃x∀y(¬r(x,y)∧p⟶q∨~s⟷$T)", "exists x (forall y (((-r(x, y) & p) -> (q | -s)) <-> $T))"),
        ("exists x y (r(x, y))", "exists x exists y r(x, y)"),
        ("all a b(r(a, b))", "all a all b r(a, b)"),
        ("all x y z -r(x, y, z)", "all x all y all z -r(x, y, z)"),
        ("all x y x < y", "all x all y (x < y)"),
        ("all x y = x", "all x (y = x)"),
        ("all x w (x)", "all x (w(x))"),
        ("all x x - 1 < x", "all x ((x - 1) < x)"),
        ("∀x.∃y z.(r(x, y, z)) & q", "(all x exists y exists z r(x, y, z)) & q"),
        ("∀x. p(x)", "all x p(x)"),
        ("a - b - c * d mod 2 =< -e / 0.5", "((a - b) - ((c * d) mod 2)) <= ((-e) / 0.5)"),
        ("-a < b & a<-1 & a ≥ b.", "((-a) < b) & (a < (-1)) & (a >= b)"),
        ("-3 = a", "(-3) = a"),
        ("-a = b + 1", "(-a) = (b + 1)"),
        ("~a < b", "-(a < b)"),
        ("-p(a + 1)", "-(p(a + 1))"),
        ("all x mod(x, a) = mod", "all x (\"mod\"(x, a) = \"mod\")"),
        ("all Thing p(Thing)", "all Thing (p(Thing))"),
        ("'likes'(\"ann\", 'it\\'s')", "likes(ann, \"it's\")"),
        ("exists(god) → p ↔ q", "(\"exists\"(god) -> p) <-> q"),
        ("नमस्ते(e\u{301}, 42)", "\"नमस्ते\"(\"e\u{301}\", \"42\")"),
    ];
    for (text, explicit) in cases {
        assert_eq!(parse(text, MAX_NESTING).unwrap().formula, parse(explicit, MAX_NESTING).unwrap().formula, "{text}");
    }
}

#[test]
fn only_a_late_letter_with_at_most_one_digit_is_a_free_variable() {
    let problem = problem(&["p(u, z9, a, t, X, x10, yuri, \"w\") & all v q(v) & q(v)"], None);
    assert_eq!(problem.premises()[0].free_variables(), ["u", "z9", "v"]);
    assert_eq!(problem.warnings().len(), 4);
}

#[test]
fn a_constant_that_was_meant_as_a_variable_gets_a_warning() {
    let warnings = |text| problem(&[text], None).warnings().join(" ");
    assert!(warnings("man(X) -> mortal(X)").contains("X is a constant"));
    assert!(warnings("all Who man(Who) -> mortal(Who)").contains("Who is a variable in one place"));
    assert!(warnings("likes(mary-ann, tea)").contains("mary-ann is a subtraction"));
    assert!(warnings("due < 2024-01-15").contains("2024-01 is a subtraction"));
    assert!(warnings("-a = b & a > 0").contains("(-a) = b"));
    assert!(warnings("abs(a + 1) < 0").contains("abs is not built in"));
    assert!(warnings("a < 30d").contains("30d is a name"));
    assert!(warnings("python >= 3.9 & python >= 3.10").contains("3.10 is the number 3.1"));
    assert_eq!(warnings("price >= 3.50 & price < 3.75 & rate = 0.2"), "");
    assert!(warnings("all x p").contains("binds nothing"));
    assert_eq!(warnings("∀X(p(X, A, \"Y\") -> Z) & ∀thing(q(thing))"), "");
}

#[test]
fn an_error_points_at_its_cause_and_says_what_to_write() {
    let cases = [
        ("", "", "such as"),
        ("p &", "", "each side"),
        ("∀x (Läuft(x) ∧ ∧ q)", "∧", "extra sign"),
        ("all x (p(x) -> q(x)", "(", "missing `)`"),
        ("p(a))", ")", "missing `(`"),
        ("p => q", "=>", "->"),
        ("p && q", "&&", "Write &"),
        ("p and q", "and", "Write &"),
        ("not p(a)", "p", "Write -"),
        ("!p", "!", "Write -"),
        ("all x, y r(x, y)", ",", "spaces between"),
        ("∀x. p(x) -> q", ".", "all x.("),
        ("All x p(x)", "x", "lower case"),
        ("∀xP(x)", "xP", "∀x P("),
        ("∀x∃y1loves(x, y1)", "y1loves", "∃y1 loves("),
        ("∀xy(r(x, y))", "xy", "spaces between"),
        ("∃!x p(x)", "∃!", "exactly one"),
        ("a < b < c", "<", "a < b & b < c"),
        ("a + b", "+", "Compare it"),
        ("a > .5", ".", "0.5"),
        ("a ^ 2 > 0", "^", "a * a"),
        ("p <- q", "<- ", "condition first"),
        ("age(kim) > 3 & kim > 3", "kim", "kim + 0"),
        ("well-known(tea)", "-", "Quote"),
        ("in(New York)", "York", "Quote"),
        ("p(f')", "'", "prime"),
        ("p()", ")", "not p()"),
        ("a = b = c", "=", "<->"),
        ("q(X) :- p(X).", ":-", "condition first"),
        ("p. q.", ".", "by itself"),
        ("all P P(a)", "P", "individuals only"),
        ("p(a) & p(a, b)", "p(a, b)", "same number"),
        ("p(a) & a", "a", "Rename"),
    ];
    for (text, culprit, advice) in cases {
        let error = Problem::parse(&[text], None, MAX_NESTING).unwrap_err();
        let span = error.span.unwrap();
        let marked: String = text.chars().take(span.end as usize).skip(span.start as usize).collect();
        assert_eq!((marked.as_str(), error.context.as_str()), (culprit, text));
        assert!(error.suggestion.contains(advice), "{text}: {}", error.suggestion);
    }
}

#[test]
fn a_clash_of_names_shows_both_places() {
    let error = Problem::parse(&["q", "q &\n p(a)"], Some("-p(a, b)"), MAX_NESTING).unwrap_err();
    let expected = "In the conclusion: `p` is a predicate of 2 arguments in `p(a, b)` at column 2, \
                    but a predicate of 1 argument in `p(a)` at line 2, column 2 of premise 1.";
    assert_eq!(error.message, expected);
}

fn nested(depth: usize) -> [String; 7] {
    [
        format!("{}p{}", "(".repeat(depth), ")".repeat(depth)),
        format!("{}p", "-".repeat(depth)),
        format!("{}p", "all x ".repeat(depth)),
        format!("{}p", "p -> ".repeat(depth)),
        format!("{}p", "p <-> ".repeat(depth)),
        format!("{}p{}", "(".repeat(depth), " & p)".repeat(depth)),
        format!("p({}a{}", "f(".repeat(depth - 1), ")".repeat(depth)),
    ]
}

#[test]
fn nesting_is_allowed_up_to_the_limit_and_no_further() {
    for text in nested(MAX_NESTING + 1).into_iter().chain(nested(200_000)) {
        assert_eq!(parse(&text, MAX_NESTING).unwrap_err().kind, ErrorKind::TooDeep);
    }
    let long = [vec!["p(a)"; 20_000].join(" & "), vec!["p(a)"; 20_000].join(" | ")];
    for text in nested(MAX_NESTING).into_iter().chain(long) {
        // Parsing fits an ordinary thread's stack. Only the search needs a larger one.
        let problem = problem(&[&text], Some(&text));
        let search = move || prove(&problem, &Budget::new(std::time::Duration::from_secs(120))).unwrap().verdict;
        let verdict = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(search).unwrap().join().unwrap();
        assert_eq!(verdict, Verdict::Follows, "{}", &text[..20]);
    }
}
