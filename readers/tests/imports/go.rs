use crate::Project;

fn importing(paths: &str) -> String {
    let lines = String::from_iter(paths.split(' ').map(|path| format!("\t_ \"{path}\"\n")));
    format!("package a\n\n/*\nfunc f()\n*/\nimport (\n{lines})\n\nfunc g() {{ not Go }}\n")
}

#[test]
fn paths_resolve_through_the_module_and_its_requirements() {
    let manifest = "module x.io/m // why\nrequire (\n\tx.io/dep/v2 v2.0.0\n\tx.io/m/api v1.0.0\n\tx.io/near v1.0.0\n)\n\
        replace x.io/near => ./near\n";
    let project =
        Project::new(&[("go.mod", manifest), ("api/go.mod", "module x.io/m/api"), ("near/go.mod", "module x.io/near")])
            .with_empty("m.go db/db.go api/api.go near/p/p.go vendor/x.io/dep/v2/p/p.go");
    let code = importing("net/http x.io/m x.io/m/db x.io/m/gone x.io/dep/v2/p x.io/m/api x.io/near/p y.io/unknown");
    assert_eq!(
        project.imports("cmd/a.go", &code),
        "<net/http> . db ?x.io/m/gone <x.io/dep/v2> <x.io/m/api> near/p ?y.io/unknown"
    );
    project.write("go.work", "use (\n.\n./api\n)");
    assert_eq!(project.imports("cmd/a.go", importing("x.io/m/api")), "api");
}

#[test]
fn files_outside_every_build_import_nothing() {
    let project = Project::new(&[("go.mod", "module m")]);
    assert_eq!(project.imports("a.go", format!("//go:build ignore\n\n{}", importing("os"))), "");
    assert_eq!(project.imports("a.go", format!("//go:build windows\n\n{}", importing("os"))), "<os>");
    for file in ["vendor/x.io/a/a.go", "p/testdata/a.go", "_old/a.go"] {
        assert_eq!(project.imports(file, importing("os")), "");
    }
}

#[test]
fn a_broken_import_is_a_fault() {
    for code in ["package a\nimport (\n\"os\"\n\nfunc f() {}", "package a\nimport \"os\n"] {
        assert_eq!(Project::new(&[]).fault("a.go", code).line, 2, "{code}");
    }
}
