//! What the formulas of each kind of file mean.

use plkb_logic::syntax::file::{self, Contents, Reading};
use plkb_logic::syntax::{ErrorKind, InputError};

use crate::MAX_NESTING;

fn read(text: &str, for_model: bool, included: &[(&str, &str)]) -> Result<Contents, InputError> {
    let included = included.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
    file::read(text, &Reading { for_model, included, max_nesting: MAX_NESTING, ..Reading::default() })
}

#[test]
fn files_hold_a_formula_a_line_or_lists() {
    let cases: [(&str, &[&str], &[&str]); 9] = [
        ("# c\rp\rp -> q\r", &["p", "p -> q"], &[]),
        ("list(a).\ninclude(a, b).\n", &["list(a).", "include(a, b)."], &[]),
        (
            "formulas(any). p(xs). end_of_list. formulas(goals). r(x, Y). end_of_list.",
            &["all xs p(xs)"],
            &["all x r(x, \"Y\")"],
        ),
        (
            "formulas(sos). r(Who, x). end_of_list. set(prolog_style_variables). formulas(goals). p(X). end_of_list.",
            &["all Who r(Who, \"x\")"],
            &["all X p(X)"],
        ),
        (
            "if(Prover9). formulas(sos). p. end_of_list. end_if.\nif(Mace4). formulas(sos). q. end_of_list. end_if.",
            &["p"],
            &[],
        ),
        ("\u{feff}# ü\r\np -> q. % why\r\n\r\n  r(\"50% #1\")", &["p -> q.", "r(\"50% #1\")"], &[]),
        ("formulas(sos). p(\"a.b\"). end_of_list. formulas(goals). q. r. end_of_list.", &["p(\"a.b\")"], &["q", "r"]),
        (
            "set(auto).\n%BEGIN\nit's. not\nEND%\nclauses(a).\n p ->\n q # label(a(b)).\nend_of_list.\n",
            &["p -> q"],
            &[],
        ),
        (
            "list(weights). weight(a) = 2. end_of_list. list(distinct). [a, b, c]. end_of_list.",
            &["a != b", "a != c & b != c"],
            &[],
        ),
    ];
    for (text, premises, goals) in cases {
        let contents = read(text, false, &[]).unwrap();
        assert_eq!(contents.premises, premises);
        assert_eq!(contents.goals, goals);
    }
}

#[test]
fn prover9s_operators_are_plain_symbols() {
    let cases = [
        ("", "a' * b'' = -c", r#""*"("'"(a), "'"("'"(b))) = "-"(c)"#),
        ("", "-a = b", r#""-"(a) = b"#),
        ("", "v v a <= 1", r#"all v "<="("v"(v, a), 1)"#),
        ("", "-(a * b)' = c", r#""-"("'"("*"(a, b))) = c"#),
        ("", "p&-q <- all x y (r(x, y)) | s", "all x all y r(x, y) | s -> p & -q"),
        ("", "all x.(p(x)) & exists a -q(a) & -all y r(y)", "all x p(x) & exists a -q(a) & -all y r(y)"),
        ("", "~p ∧ forall x q(x, 'New York') # a remark\n", "-p & all x q(x, \"New York\")"),
        ("", "p([a, b:c], [])", r#"p("$cons"(a, "$cons"(b, c)), "$nil")"#),
        ("op(400, infix_left, [*, \"**\"]).", "a * b ** c = d", r#""**"("*"(a, b), c) = d"#),
        ("op(400, infix_right, o). op(300, prefix, ~).", "a o ~b o c = d", r#"o(a, o("~"(b), c)) = d"#),
        ("redeclare(implication, IMPLIES).", "p(a -> b) IMPLIES q", r#"p("->"(a, b)) -> q"#),
    ];
    for (commands, formula, meaning) in cases {
        let text = format!("{commands} formulas(sos). {formula}. end_of_list.");
        assert_eq!(read(&text, false, &[]).unwrap().premises, [meaning]);
    }
}

#[test]
fn for_a_model_numerals_are_distinct_elements() {
    let text = "if(Mace4). assign(end_size, 7). assign(max_models, 2). end_if. formulas(a). f(0) = 2. end_of_list.";
    let contents = read(text, true, &[]).unwrap();
    assert_eq!(contents.premises, ["f(0) = 2", "0 != 2"]);
    assert_eq!((contents.smallest, contents.largest, contents.count), (Some(3), Some(7), Some(2)));
    assert_eq!(read(text, false, &[]).unwrap().premises, ["f(0) = 2"]);
    assert!(read(&text.replace('7', "2"), true, &[]).unwrap_err().message.contains("outside the domain"));
}

#[test]
fn each_tptp_formula_has_its_meaning() {
    let cases = [
        ("! [X, Y] : ? [Z] : (r(X, Z) <= ~ p)", "all X exists Z (-p -> r(X, Z))"),
        ("(p <~> q) ~| (r ~& $true)", "-((p ⊕ q) | -(r & $T))"),
        ("~ a = b | x != 'it\\'s'(X)", "all X (a != b | \"x\" != \"it's\"(X))"),
        ("/* all */ $distinct(a, 'b'), file('a).p', [b(c)])", "a != b"),
    ];
    for (formula, meaning) in cases {
        assert_eq!(read(&format!("% x\nfof(1, axiom, {formula})."), false, &[]).unwrap().premises, [meaning]);
    }
    let contents = read("cnf(a, negated_conjecture, p(1, \"b\")). fof(c, conjecture, q).", false, &[]).unwrap();
    assert_eq!((contents.premises.len(), contents.goals), (2, vec!["q".to_owned()]));
}

#[test]
fn an_include_is_asked_for_and_then_read() {
    let (main, first) =
        ("include('a.ax', [one, three]).", ("a.ax", "fof(one, axiom, p). fof(two, axiom, q). include('b.ax')."));
    assert_eq!(read(main, false, &[]).unwrap().missing, ["a.ax"]);
    assert_eq!(read(main, false, &[first]).unwrap().missing, ["b.ax"]);
    assert_eq!(read(main, false, &[first, ("b.ax", "cnf(three, axiom, r).")]).unwrap().premises, ["p", "r"]);
    for (second, message) in
        [("", "no formula named three"), ("include('a.ax').", "includes itself"), ("\nfof(", "b.ax, line 2")]
    {
        let error = read(main, false, &[first, ("b.ax", second)]).unwrap_err();
        assert!(error.message.contains(message), "{}", error.message);
    }
}

#[test]
fn an_error_in_a_file_has_the_place_in_the_file() {
    let cases = [
        ("% é\np\n  ¬q & & r\n", 3, 8, "Expected a formula"),
        ("p\rq &\r", 2, 4, "Expected a formula"),
        ("if(Mace4).\nformulas(goals).\nend_of_list.\n", 1, 1, "no `end_if.`"),
        ("p(a)\n\np(a, b)\n", 3, 1, "on line 1"),
        ("formulas(goals).\np.\n", 1, 1, "no `end_of_list.`"),
        ("formulas(goals).\np\nend_of_list.\n", 3, 1, "no period"),
        ("formulas(goals).\nend_of_list.\nq.\n", 3, 1, "outside"),
        ("formulas(goals).\na * b * c = d.\nend_of_list.\n", 2, 7, "found `*`"),
        ("formulas(goals).\np(a).\np(a, b).\nend_of_list.\n", 3, 1, "on line 2"),
        ("set(production).\nformulas(goals).\nend_of_list.\n", 1, 5, "not supported"),
        ("fof(a, axiom,\n p & q | r).", 2, 8, "Expected `)`"),
        ("fof(a, axiom, $less(1, 2)).", 1, 15, "`$less`"),
        ("tff(a, type, p: $o).", 1, 1, "not tff"),
    ];
    for (text, line, column, message) in cases {
        let error = read(text, false, &[]).unwrap_err();
        assert_eq!(error.span.map(|span| (span.line, span.column)), Some((line, column)), "{text}");
        assert!(error.message.contains(message), "{}", error.message);
    }
}

#[test]
fn a_file_may_not_nest_past_the_limit() {
    let list = |formula: String| format!("formulas(sos). {formula}. end_of_list.");
    let texts = [
        list(format!("{}p", "(".repeat(50_000))),
        list(format!("p(a{})", "'".repeat(50_000))),
        list(format!("p([a{}])", ",a".repeat(50_000))),
        list(format!("{}p", "p -> ".repeat(50_000))),
        format!("fof(a, axiom, {}p).", "~".repeat(50_000)),
        format!("fof(a, axiom, ! [X{}] : p).", ",X".repeat(50_000)),
    ];
    let check = move || texts.map(|text| read(&text, false, &[]).unwrap_err().kind);
    let kinds = std::thread::Builder::new().stack_size(plkb_logic::STACK_BYTES).spawn(check).unwrap().join().unwrap();
    assert_eq!(kinds, [ErrorKind::TooDeep; 6]);
}
