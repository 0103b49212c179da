//! The facts that the daemon recognises by itself are what the Prolog reader makes of the same text.

use fastrand::Rng;
use plkb_tests::seeds::pick;
use plkb_tests::{Rig, for_seeds};

/// Enough for the engine to be sent them as plain facts at a start.
const COUNT: usize = 1_000;

#[rustfmt::skip]
const LEAVES: &[&str] = &[
    "a", "b_C1", "'b'", "'Two words'", "''", "'[]'", "[]", "'a, b)'", "'Zoë]'", "dynamic", "mod", "end_of_file", "\"\"",
    "\"it's [1]\"", "\"東京\"", "0", "7", "-12", "9223372036854775807", "0.5", "-2.25", "-0.0",
];
const NAMES: &[&str] = &["f", "at", "point3", "not", "dict", "a_B"];
/// Each is near the edge of what is plain, on one side or the other.
#[rustfmt::skip]
const BORDERLINE: &[&str] = &[
    "mod(7, 2)", "mod(7)", "table(a)", "table(a, b)", "in(a, b)", "[a|b]", "[a|[b]]", "[ ]", "f()", "'f'(a)", "[k-1]",
    "{a}", "[dynamic]", "f(is, [mod])", "[-1]", "[- 1]", "[1.0e10]", "[99999999999999999999]", "[[], [[]]]",
];

fn term(rng: &mut Rng, depth: u8) -> String {
    let some = |rng: &mut Rng| {
        let items: Vec<_> = (0..rng.u8(1..4)).map(|_| term(rng, depth - 1)).collect();
        items.join(pick::<&str>(rng, &[",", ", ", ",  "]))
    };
    match rng.u8(..if depth == 0 { 1 } else { 3 }) {
        0 => pick(rng, LEAVES).to_string(),
        1 => format!("[{}]", some(rng)),
        _ => format!("{}({})", pick(rng, NAMES), some(rng)),
    }
}

#[test]
fn they_have_the_same_text_identity_and_value() {
    for_seeds(2, |rng| {
        let mut terms: Vec<_> = (0..COUNT).map(|_| term(rng, 3)).collect();
        terms.extend(BORDERLINE.iter().map(|text| text.to_string()));
        let written = |gap| terms.iter().enumerate().map(|(n, term)| format!("kept({n}{gap}, {term}).\n")).collect();
        // A space before a comma leaves the fact to the Prolog reader.
        let (plain, for_prolog): (Vec<String>, Vec<String>) = (written(""), written(" "));

        let rig = Rig::started();
        let kb = rig.grpc();
        assert_eq!(rig.grpc().as_agent("reader").assert(&for_prolog.concat()).added, terms.len() as u64);
        // One fact that is not plain sends its whole batch to the reader.
        for batch in plain[..COUNT].chunks(10).chain(plain[COUNT..].chunks(1)) {
            kb.assert(&batch.concat());
        }
        assert_eq!(rig.read("agents/main.pl"), rig.read("agents/reader.pl"));
        assert_eq!(kb.assert(&for_prolog.concat()).added, 0, "each has the identity that the reader gives it");

        let loaded = Rig::stopped();
        loaded.write("agents/main.pl", plain.concat());
        // Written as rules, they are not taken for plain facts on their way to the engine either.
        let rules =
            terms.iter().enumerate().map(|(n, term)| format!("read_by_prolog({n}, Term) :- Term = ({term}).\n"));
        loaded.write("core.pl", rules.collect::<String>());
        loaded.start();
        let kb = loaded.grpc();
        assert_eq!(kb.assert(&for_prolog.concat()).added, 0, "so has each that is read from a file");
        let all = "aggregate_all(count, (kept(_N, _Term), read_by_prolog(_N, _Same), _Term == _Same), Count)";
        assert_eq!(kb.rows(all), [terms.len().to_string()]);
    });
}
