//! plkb audits this project's own imports, by the policy in `tests/layout/`.

use std::fs;

use plkb_tests::{Rig, project};

/// A knowledge base with the policy, over a copy of the source that a test may change.
fn audited_copy() -> Rig {
    let rig = Rig::started().with_env("PROJECT", project::root());
    rig.sh("cd \"$PROJECT\"; cp -r --parents Cargo.toml */Cargo.toml */src \"$HOME\"").ok();
    rig.sh("plkb load \"$PROJECT/tests/layout/policy.pl\"").ok();
    rig
}

#[test]
fn the_modules_import_only_from_earlier_layers_and_form_no_circle() {
    let rig = audited_copy();
    assert_eq!(rig.sh("plkb audit --strict || echo refused").ok(), "");
    let crossings = "aggregate_all(count, distinct(A-B, uses('daemon/src', A, B)), _N), _N > 20";
    assert_eq!(rig.grpc().rows(crossings).len(), 1, "the policy sees too few imports");
}

#[test]
fn every_form_of_a_bad_import_is_found() {
    let rig = audited_copy();
    let findings_with = |kind: &str, file: &str, source: &str| {
        let original = fs::read_to_string(rig.home().join(file)).unwrap_or_default();
        rig.write_home(file, format!("\n{source}\n{original}"));
        let found = rig.sh(&format!("plkb audit 'violation({kind}(_, _))' | grep -v '^ ' || true")).ok();
        rig.write_home(file, original);
        found
    };
    for bad in [
        "use crate::kb::Kb;",
        "use crate::{os::files, kb::{self, Kb}};",
        "use super::super::kb as up;",
        "fn f() { println!(\"{}\", crate::kb::read::check()) }",
        "mod inner { use super::super::super::kb::Kb; }",
    ] {
        let found = findings_with("imports_upward", "daemon/src/os/heap.rs", bad);
        assert!(found.starts_with("daemon/src/os/heap.rs:2: imports_upward("), "{bad}: {found}");
    }
    assert_eq!(
        findings_with("imports_upward", "daemon/src/os/heap.rs", "// crate::kb\nconst A: &str = \"crate::kb\";"),
        ""
    );
    assert!(
        findings_with("in_a_circle", "client/src/values.rs", "use crate::tools::Tool;")
            .contains("in_a_circle('client/src/values.rs'")
    );
    assert!(
        findings_with("in_no_layer", "daemon/src/extra.rs", "use std::fs;").contains("in_no_layer('daemon/src',extra)")
    );
}
