//! What is kept between reads never outlives the files that it came from.

use plkb_readers::imports::Imports;
use plkb_readers::tree::Stale;

use crate::{Project, targets};

#[test]
fn an_edit_to_python_makes_only_that_file_stale() {
    let project = Project::new(&[("a.py", "import b"), ("b.py", "import c")]);
    let (tree, mut imports) = (project.tree(), Imports::default());
    assert_eq!(["a.py", "b.py"].map(|file| targets(&mut imports, &tree, file)), ["b.py", "<c>"]);
    project.write("b.py", "import a, c");
    assert_eq!(tree.update(Some(&["b.py".into()])), Stale::Files(vec!["b.py".into()]));
    assert_eq!(targets(&mut imports, &tree, "b.py"), "a.py <c>");

    project.write("c.py", "");
    assert_eq!(tree.update(Some(&["c.py".into()])), Stale::Layout);
    imports.forget_layout();
    assert_eq!(targets(&mut imports, &tree, "b.py"), "a.py c.py");
}

#[test]
fn a_changed_re_export_moves_the_edges_of_other_files() {
    let project = Project::new(&[
        ("lib.rs", "mod a; mod b; mod user; use a::T;"),
        ("a.rs", "pub struct T;"),
        ("b.rs", "pub struct T;"),
        ("user.rs", "use crate::T;"),
    ]);
    let (tree, mut imports) = (project.tree(), Imports::default());
    assert_eq!(["lib.rs", "user.rs"].map(|file| targets(&mut imports, &tree, file)), ["a.rs", "a.rs"]);
    project.write("lib.rs", "mod a; mod b; mod user; use b::T;");
    assert_eq!(tree.update(Some(&["lib.rs".into()])), Stale::Layout);
    imports.forget_layout();
    assert_eq!(targets(&mut imports, &tree, "user.rs"), "b.rs");
}
