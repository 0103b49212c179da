//! The imports of small projects, each written to a temporary folder.
#![cfg(feature = "sources")]

mod edits;
mod go;
mod javascript;
mod kinds;
mod python;
mod rust;

use std::fs;

use plkb_readers::imports::{Imports, Target};
use plkb_readers::tree::Tree;
use plkb_readers::{Fault, FaultKind};
use tempfile::TempDir;

struct Project {
    folder: TempDir,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap() };
        files.iter().for_each(|(file, text)| project.write(file, text));
        project
    }

    /// Adds empty files, whose paths are separated by spaces.
    fn with_empty(self, files: &str) -> Self {
        files.split_whitespace().for_each(|file| self.write(file, ""));
        self
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn tree(&self) -> Tree {
        Tree::new(&self.folder.path().canonicalize().unwrap(), 1 << 24)
    }

    /// Writes a file and gives its targets: paths, `<external>` and `?unresolved`.
    fn imports(&self, file: &str, content: impl AsRef<[u8]>) -> String {
        self.write(file, content);
        targets(&mut Imports::default(), &self.tree(), file)
    }

    fn fault(&self, file: &str, content: &str) -> Fault {
        self.write(file, content);
        let fault = Imports::default().read(&self.tree(), file).expect_err(content);
        assert_eq!(fault.kind, FaultKind::Malformed);
        fault
    }
}

fn targets(imports: &mut Imports, tree: &Tree, file: &str) -> String {
    let found = tree.for_file(file, || imports.read(tree, file)).0.unwrap();
    let shown = found.into_iter().map(|import| match import.to {
        Target::Path(path) => path,
        Target::External(name) => format!("<{name}>"),
        Target::Unresolved(text) => format!("?{text}"),
    });
    Vec::from_iter(shown).join(" ")
}

#[test]
fn each_target_comes_once_with_its_first_line() {
    let project = Project::new(&[
        ("a.py", "'''\n'''\nimport b\n\nimport c, b\n"),
        ("a.ts", "/*\n*/\nimport 'b';\n\nimport 'c'; import 'b';"),
        ("lib.rs", "/*\n*/\nuse std::fs;\nuse {\ncore::mem, std::io};"),
        ("a.go", "package a\nimport (\n\"os\"\n\n\"io\"\n)"),
    ]);
    for (file, from) in [("a.py", "a.py"), ("a.ts", "a.ts"), ("lib.rs", "lib.rs"), ("a.go", ".")] {
        let found = Imports::default().read(&project.tree(), file).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|it| (it.from.as_str(), it.line))), [(from, 3), (from, 5)]);
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested = |open: &str, close: &str| open.repeat(20_000) + "1" + &close.repeat(20_000);
    let project = Project::new(&[]);
    assert_eq!(project.imports("a.py", format!("x = {}\nimport os", nested("f'{", "}'"))), "<os>");
    assert_eq!(project.imports("a.ts", format!("x = {};\nimport 'b'", nested("[", "]"))), "<b>");
    assert_eq!(project.imports("lib.rs", format!("fn f() {} use std::fs;", nested("{", "}"))), "<std>");
    assert_eq!(project.imports("a.go", format!("package a\nimport \"os\"; var x = {}", nested("(", ")"))), "<os>");
    project.write("tsconfig.json", nested("{\"a\":", "}"));
    assert!(project.fault("a.ts", "import 'b'").detail.contains("tsconfig.json"));
}

#[test]
fn a_broken_manifest_is_a_fault_that_names_it() {
    for (manifest, broken, file, code) in [
        ("pyproject.toml", "\n[project", "a.py", "import b"),
        ("tsconfig.json", "{\n\"a\": ]", "a.ts", "import './b'"),
        ("package.json", "{\n\"a\": ]", "a.js", "import 'b'"),
        ("pnpm-workspace.yaml", "packages:\n  - ]", "a.js", "import 'b'"),
        ("Cargo.toml", "\n[package", "src/lib.rs", "use b::c;"),
        ("go.mod", "module m\nrequire (\n", "a.go", "package a\nimport \"os\""),
    ] {
        let detail = Project::new(&[(manifest, broken)]).fault(file, code).detail;
        assert!(detail.contains(&format!("{manifest}:2")), "{detail}");
    }
}
