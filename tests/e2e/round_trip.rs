//! Whatever is asserted comes back the same, and files read the same however an editor saved them.

use std::fs;

use fastrand::Rng;
use plkb_tests::seeds::pick;
use plkb_tests::{Rig, Run, for_seeds};

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "a", "'A'", "'two words'", "''", "'it''s'", r"'\n'", r"'\\'", r"'\r'", r"'\0\'", r"'\e[0m'", "'é'", "'É'", "'東京'",
    "'🙂'", r"'\x2028\'", r"'\xFEFF\'", r"'\xA0\'", "'%'", "'/*'", "'. '", "'[]'", "'{}'", "'[|]'", "','", "'|'", "';'",
    "'!'", "'-'", "'+'", "'*'", "'^'", "':-'", "'-->'", "'?-'", r"'\\+'", "'='", "':'", "'#='", "in", "is", "dynamic",
    "mod", "'$VAR'", "'$'", "'_'", "'0'", "end_of_file", "'\"'", "'`'", "owes",
];
#[rustfmt::skip]
const OTHER_LEAVES: &[&str] = &[
    "0", "1", "-1", "0'a", "0''", "0'.", "0x1F", "1_000", "9007199254740993", "-123456789012345678901234567890", "0.1",
    "-0.0", "1.0e100", "5.0e-324", "0.30000000000000004", "1.0Inf", "1.5NaN", "1r3", "-2r7", "\"\"", "\"a. b\"",
    r#""q\"\n""#, "\"Łódź\"", "`ab`", "[]", "{}", "f()", "X", "Y", "_", "_Hidden", "Ünder",
];

#[test]
fn any_term_comes_back_the_same() {
    for_seeds(4, |rng| {
        let rig = Rig::started();
        let kb = rig.grpc();
        // Another file's operator must not leak into what is written.
        kb.write_file("core.pl", ":- op(700, xfx, owes).");
        let terms: Vec<_> = (0..150).map(|_| random_term(rng, 3)).collect();
        let clauses: Vec<_> = terms.iter().enumerate().map(|(n, term)| format!("kept({n}, {term}).\n")).collect();
        for batch in clauses.chunks(10) {
            assert_eq!(kb.assert(&batch.concat()).added, 10, "{batch:?}");
        }
        rig.restart();

        let kb = rig.grpc();
        for (n, term) in terms.iter().enumerate() {
            assert_eq!(kb.rows(&format!("kept({n}, _Stored), _Stored =@= {term}")).len(), 1, "{term}");
        }
        assert_eq!(kb.assert(&clauses.concat()).added, 0, "each is known again after a restart");
        let listed = kb.list("agent:main");
        assert_eq!(listed.len(), terms.len());
        for clause in listed {
            assert_eq!(kb.assert(&clause).added, 0, "{clause} is not what was stored");
        }

        rig.write_home("sent.pl", clauses.concat());
        let differences = "style_check(-singleton), sent:consult('sent.pl'), stored:consult('kb/agents/main.pl'), \
            forall((sent:kept(N, Term), \\+ (stored:kept(N, Same), Same =@= Term)), (print(Term), nl))";
        assert_eq!(Run::of(rig.command("swipl").args(["-q", "-g", differences, "-t", "halt"])).ok(), "");
    });
}

fn random_term(rng: &mut Rng, depth: u8) -> String {
    let some = |rng: &mut Rng| (0..rng.u8(1..3)).map(|_| random_term(rng, depth - 1)).collect::<Vec<_>>().join(", ");
    match rng.u8(..if depth == 0 { 2 } else { 8 }) {
        0 => format!("({})", pick(rng, NAMES)),
        1 => pick(rng, OTHER_LEAVES).replace("0''", "0'''"),
        2 => format!("[{}]", some(rng)),
        3 => format!("[{} | {}]", some(rng), random_term(rng, 0)),
        4 => format!("{{{}}}", some(rng)),
        _ => format!("{}({})", pick(rng, NAMES), some(rng)),
    }
}

const CLEAN: &str = "% Cafés\ncafe('Zoë', 1).\ncafe(Name, 2) :-\n    Name = 'René'. % last\n";

#[test]
fn a_file_as_editors_save_it_reads_as_the_clean_one() {
    let windows = CLEAN.replace('\n', "\r\n");
    for saved in
        [format!("\u{feff}{CLEAN}"), format!("\u{feff}{}", windows.trim_end()), CLEAN.trim_end().into(), windows]
    {
        let rig = Rig::stopped();
        rig.write("agents/main.pl", &saved);
        rig.start();
        rig.grpc().assert("cafe(new, 3). cafe(gone, 4).");
        rig.grpc().retract("cafe(gone, _)");
        assert!(rig.read("agents/main.pl").starts_with(&saved), "{:?}", rig.read("agents/main.pl"));
        rig.restart();
        let answer = rig.grpc().query("cafe(Name, N)");
        assert_eq!(answer.rows, ["Zoë 1", "René 2", "new 3"], "{saved:?}");
        assert_eq!(answer.end.warnings, [""; 0], "{saved:?}");
    }
}

#[test]
fn a_file_in_another_encoding_reads_the_same_or_is_named_and_never_damaged() {
    let marked = || "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16());
    let forms: [Vec<u8>; 5] = [
        marked().flat_map(u16::to_le_bytes).collect(),
        marked().flat_map(u16::to_be_bytes).collect(),
        marked().skip(1).flat_map(u16::to_le_bytes).collect(),
        CLEAN.chars().map(|letter| letter as u8).collect(),
        CLEAN.replace('\n', "\r").into(),
    ];
    for saved in forms {
        let rig = Rig::stopped();
        rig.write("agents/main.pl", &saved);
        rig.start();
        let first = rig.grpc().query("cafe(Name, N)");
        let warnings = first.end.warnings.concat();
        let names_cause =
            warnings.contains("agents/main.pl") && (warnings.contains("UTF-8") || warnings.contains("CR"));
        assert!(first.rows == ["Zoë 1", "René 2"] || (first.rows.is_empty() && names_cause), "{saved:?}: {first:?}");

        let stored = rig.grpc().try_assert("", "cafe(new, 3)").unwrap().error.is_none();
        rig.restart();
        let expected = [first.rows.clone(), if stored { vec!["new 3".into()] } else { vec![] }].concat();
        assert_eq!(rig.grpc().rows("cafe(Name, N)"), expected, "{saved:?}");
        let now = fs::read(rig.kb().join("agents/main.pl")).unwrap();
        let is_kept = now.windows(saved.len()).any(|part| part == saved);
        assert!(is_kept || !first.rows.is_empty(), "{saved:?} became {now:?}");
    }
}
