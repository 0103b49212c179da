//! E's own opinion of formulas, which it gets as they are and not as our clauses.

use std::io::Write;
use std::process::Stdio;

use plkb_logic::{Formula, Term};

pub fn require_eprover() {
    crate::eprover().arg("--version").output().expect("this test needs eprover on PATH");
}

/// Whether the closed formulas have a model, if E can tell in a second.
pub fn have_model(formulas: &[Formula]) -> Option<bool> {
    let mut command = crate::eprover();
    command.args(["--auto", "--silent", "--tstp-format", "--cpu-limit=1"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let input: String =
        formulas.iter().zip(0..).map(|(one, at)| format!("fof(f{at},axiom,{}).\n", tptp(one))).collect();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    [("status Satisfiable", true), ("status Unsatisfiable", false)]
        .into_iter()
        .find_map(|(status, answer)| output.contains(status).then_some(answer))
}

fn tptp(formula: &Formula) -> String {
    let join = |parts: Vec<&Formula>, sign| format!("({})", parts.into_iter().map(tptp).collect::<Vec<_>>().join(sign));
    match formula {
        Formula::Truth(value) => format!("${value}"),
        Formula::Atom(name, arguments) => application(name, arguments),
        Formula::Compare(..) => unreachable!("these problems have no arithmetic"),
        Formula::Equal(left, right) => format!("({} = {})", term(left), term(right)),
        Formula::Not(body) => format!("(~ {})", tptp(body)),
        Formula::And(parts) => join(parts.iter().collect(), " & "),
        Formula::Or(parts) => join(parts.iter().collect(), " | "),
        Formula::Xor(left, right) => join(vec![left, right], " <~> "),
        Formula::Implies(left, right) => join(vec![left, right], " => "),
        Formula::Iff(left, right) => join(vec![left, right], " <=> "),
        Formula::All(name, body) => format!("(![V{name}]: {})", tptp(body)),
        Formula::Exists(name, body) => format!("(?[V{name}]: {})", tptp(body)),
    }
}

fn term(term: &Term) -> String {
    match term {
        Term::Variable(name) => format!("V{name}"),
        Term::Decimal(_) | Term::Calculate(..) => unreachable!("these problems have no arithmetic"),
        Term::Apply(name, arguments) => application(name, arguments),
    }
}

fn application(name: &str, arguments: &[Term]) -> String {
    let arguments: Vec<String> = arguments.iter().map(term).collect();
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(",")) }
}
