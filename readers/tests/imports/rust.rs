use crate::Project;

#[test]
fn every_form_of_path_reaches_the_file_that_defines_the_item() {
    let project = Project::new(&[
        ("lib.rs", "mod low; mod high; pub use high::{Thing, Other as Renamed};"),
        (
            "high.rs",
            "pub struct Thing; pub enum Other {} pub fn name() {} #[macro_export] macro_rules! shout { () => {} }",
        ),
        ("low/mod.rs", "mod part; pub struct A;"),
    ]);
    for (code, expected) in [
        ("use crate::high::Thing;", "high.rs"),
        ("use crate::{low::A, high::{self, Thing}};", "low/mod.rs high.rs"),
        ("use super::super::high as up;", "high.rs"),
        ("use crate::Thing;", "high.rs"),
        ("use crate::{Renamed};", "high.rs"),
        ("use crate::*;", "lib.rs high.rs low/mod.rs"),
        ("fn f() { println!(\"{}\", crate::high::name()) }", "high.rs"),
        ("fn f() { crate::shout!() }", "high.rs"),
        ("macro_rules! m { ($a:ident) => { use $a::b; $crate::Thing } }", "high.rs"),
        ("mod inner { use super::super::super::high::Thing; }", "high.rs"),
        (
            "// crate::high\nconst A: &str = \"crate::high\"; pub(in crate::low) fn f() -> impl Sized + use<> { Vec::new() }",
            "",
        ),
        ("use crate::gone::A; use unknown::B;", "?crate::gone::A ?unknown::B"),
    ] {
        assert_eq!(project.imports("low/part.rs", code), expected, "{code}");
    }
    assert_eq!(project.imports("low/mod.rs", "mod part;"), "");
    assert_eq!(project.imports("stray.rs", "use crate::Thing;"), "?crate::Thing");
}

#[test]
fn modules_are_found_where_rustc_finds_them() {
    let project = Project::new(&[
        ("a.rs", "pub mod b; pub use self::b::*; pub use super::a::*;"),
        ("a/b.rs", "pub fn f() {} pub use super::*;"),
    ])
    .with_empty("other/place.rs inline/c.rs unix.rs os.rs");
    for (code, expected) in [
        ("mod a; fn g() { a::f() }", "a/b.rs a.rs"),
        ("#[path = \"other/place.rs\"] mod m; use m as n;", "other/place.rs"),
        ("mod inline { pub mod c; } use inline::c;", "inline/c.rs"),
        ("#[cfg_attr(unix, path = \"unix.rs\")] mod os; use os as o;", "os.rs unix.rs"),
        ("cfg_if! { if #[cfg(unix)] { mod unix; } } use unix as u;", "unix.rs"),
        ("#[path = \"lib.rs\"] mod again; use x as y; use y as x;", "?x ?y"),
    ] {
        assert_eq!(project.imports("lib.rs", code), expected, "{code}");
    }
}

#[test]
fn crates_are_found_through_the_manifests() {
    let app = "[package]\nname = 'my-app'\nedition = '2024'\n[[bin]]\npath = 'cli/run.rs'\n\
        [dependencies]\nbase.workspace = true\njson = { package = 'serde-json', version = '1' }";
    let project = Project::new(&[
        ("Cargo.toml", "[workspace.dependencies]\nbase = { path = 'core', package = 'my-core' }"),
        ("core/Cargo.toml", "[package]\nname = 'my-core'\nedition = '2024'"),
        ("core/src/lib.rs", "pub mod rows; pub mod made { include!(\"made.rs\"); }"),
        ("core/src/rows.rs", "pub struct Row;"),
        ("app/Cargo.toml", app),
        ("app/src/lib.rs", "pub fn run() {}"),
    ]);
    let code =
        "use base::rows::Row; use base::made::a::B; #[derive(json::A)] struct S; fn f() { my_app::run(); crate::f() }";
    for root in ["app/src/main.rs", "app/tests/a.rs", "app/examples/b/main.rs", "app/cli/run.rs"] {
        assert_eq!(project.imports(root, code), "core/src/rows.rs core/src/lib.rs <serde_json> app/src/lib.rs");
    }
}

#[test]
fn errors_that_may_hide_an_import_are_faults() {
    let project = Project::new(&[]);
    for code in ["\nuse a::b c;", "\nconst A: &str = \"open;", "\nfn f() {", "\nuse a::b\nfn f() {}"] {
        assert_eq!(project.fault("lib.rs", code).line, 2, "{code}");
    }
    project.write("lib.rs", "mod a; {");
    assert!(project.fault("a.rs", "use crate::B;").detail.contains("lib.rs:1"));
}
