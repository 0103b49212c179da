//! Sources and audits.

use std::fmt::Write;
use std::fs;

use plkb_tests::project::python_peers;
use plkb_tests::{Rig, Run};

use crate::Benchmark;
use crate::measure::{medians, middle, timed};
use crate::report::{Figure, Report};

pub const BENCHMARKS: &[Benchmark] =
    &[("sources: audit", audit), ("sources: unchanged", unchanged), ("sources: lookup by path", lookup)];

/// One rule for both tools: nothing in `django.utils` may reach `django.contrib`, even through other modules.
const POLICY: &str = "\
:- source(imports, 'django/**', [format(imports)]).
reaches(A, B) :- imports(A, B).
reaches(A, C) :- imports(A, B), reaches(B, C).
violation(reaches_contrib(A)) :- reaches(A, 'django/contrib/admin/sites.py'), wildcard_match('django/utils/*', A).
";
const CONTRACT: &str = "\
[importlinter]
root_package = django
[importlinter:contract:1]
name = utils
type = forbidden
source_modules = django.utils
forbidden_modules = django.contrib.admin.sites
";

fn audit(report: &mut Report) {
    let peers = python_peers();
    let rig = Rig::stopped().with_autostart().with_env("PEERS", &peers);
    rig.sh("cp -r \"$PEERS\"/../lib/python*/site-packages/django .; find django -name __pycache__ | xargs rm -rf").ok();
    rig.write("core.pl", POLICY.replace("imports)]", &format!("imports), root('{}')]", rig.home().display())));
    rig.write_home(".importlinter", CONTRACT);
    let plkb = || timed(|| rig.plkb(&["audit"]).ok());
    let linter = |flags: &[&str]| timed(|| Run::of(rig.command(peers.join("lint-imports")).args(flags)).ok());
    let from_cold = |_| {
        rig.sh("plkb stop; rm -rf kb/.plkb").ok();
        (plkb(), linter(&["--no-cache"]))
    };
    let (ours, theirs) = (0..report.size(5)).map(from_cold).unzip();
    report.figure("Python files", Figure::Count(rig.sh("find django -name '*.py'").ok().lines().count() as u64));
    report.at_most("from cold: plkb audit / import-linter", middle(ours), middle(theirs), 3.0);

    let file = rig.home().join("django/db/models/query.py");
    let original = fs::read_to_string(&file).expect("Django has this file");
    linter(&[]);
    let after_edit = |round| {
        let target = ["utils.text", "utils.html", "core.signing"][round % 3];
        fs::write(&file, format!("{original}import django.{target}\n")).expect("an edit");
        (plkb(), linter(&[]))
    };
    let (ours, theirs) = (0..report.size(15)).map(after_edit).unzip();
    report.times_faster("after one edit: import-linter / plkb audit", middle(ours), middle(theirs), 10.0);
    rig.plkb(&["stop"]).ok();
}

fn unchanged(report: &mut Report) {
    let (plain, with_source) = (Rig::started(), Rig::started());
    let files = report.size(10_000);
    (0..files).for_each(|n| with_source.write_home(&format!("work/d{}/f{n}.json", n / 20), format!("{{\"n\": {n}}}")));
    report.figure(
        &format!("declaring {files} files"),
        timed(|| with_source.plkb(&["source", "add", "doc", "work"]).ok()),
    );
    let [plain, with_source] = [&plain, &with_source].map(Rig::grpc);
    for kb in [&plain, &with_source] {
        kb.assert("item(k1, 1)");
    }
    let [without, with] = medians(
        report.size(5_000),
        [&mut |_| drop(plain.rows("item(k1, V)")), &mut |_| drop(with_source.rows("item(k1, V)"))],
    );
    report.at_most("a point query: with that source / with none", with, without, 1.1);
}

fn lookup(report: &mut Report) {
    let (rig, packages) = (Rig::started(), report.size(100_000));
    let document = |changed: usize| {
        let mut text = String::from("{\"packages\": {\n");
        for n in 0..packages {
            let fields = String::from_iter((1..10).map(|field| format!(", \"f{field}\": {field}")));
            let _ = writeln!(text, "\"p{n}\": {{\"version\": {}{fields}}},", if n == changed { 0 } else { n });
        }
        text + "}}"
    };
    rig.write_home("lock.json", document(0));
    let kb = rig.grpc();
    kb.assert("item(k1, 1)");
    let load = || (rig.plkb(&["source", "add", "lock", "lock.json"]).ok(), kb.rows("item(k1, V)"));
    report.figure(&format!("declaring {} leaves, until they can be queried", packages * 10), timed(load));
    let mut by_path = |round: usize| {
        let n = round * 7919 % packages;
        assert_eq!(kb.rows(&format!("lock(_, [packages, p{n}, version], V)")), [n.to_string()]);
    };
    let [point, by_path] = medians(report.size(2_000), [&mut |_| drop(kb.rows("item(k1, V)")), &mut by_path]);
    report.at_most("a lookup by path / a point query", by_path, point, 3.0);
    rig.write_home("lock.json", document(packages / 2));
    let edited = || assert_eq!(kb.rows(&format!("lock(_, [packages, p{}, version], V)", packages / 2)), ["0"]);
    report.figure("the first answer after one leaf changes", timed(edited));
}
