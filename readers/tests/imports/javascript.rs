use crate::Project;

#[test]
fn every_form_of_import_is_found() {
    let project = Project::new(&[]).with_empty("b.ts");
    for code in [
        "import a, { type B, c as d } from './b'",
        "import type * as a from './b.js'",
        "import defer * as a from './b'",
        "import a = require('./b')",
        "export * as a from './b'",
        "export type * from './b'",
        "export { default } from './b' with { type: 'x' }",
        "const a = `${await import(/* why */ `./b`)}`",
        "type A = import('./b').B<string>[]",
        "const a = <T,>(x: T) => require('./b')",
        "/// <reference path=\"b.ts\" />",
    ] {
        assert_eq!(project.imports("a.ts", code), "b.ts", "{code}");
    }
    let none = "// import 'a'\nconst s = \"require('b')\", r = /import('c')/, j = <p>import 'd'</p>;\n\
        x.require('e'); class A { import(f) {} }; import.meta.url; export { s };";
    assert_eq!(project.imports("a.jsx", none), "");
}

#[test]
fn names_are_files_packages_or_unresolved() {
    let project = Project::new(&[]).with_empty("lib/index.tsx both.js both.ts logo.svg types.d.ts");
    let code = "import './lib'; import './both.js'; import './logo.svg?raw'; import './types'; import './gone';\n\
        import 'fs/promises'; import 'node:fs'; import '@a/b/c'; import '~/d'; import(name); import '../up'";
    assert_eq!(
        project.imports("a.ts", code),
        "lib/index.tsx both.ts logo.svg types.d.ts ?./gone <node:fs> <@a/b> ?~/d ?name ?../up"
    );
    assert_eq!(project.imports("a.js", "require('./both')"), "both.js");
    std::os::unix::fs::symlink("both.js", project.folder.path().join("link.js")).unwrap();
    assert_eq!(project.imports("a.js", "require('./link')"), "both.js");
}

#[test]
fn aliases_come_from_the_config_that_includes_the_file() {
    let project = Project::new(&[
        ("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#),
        ("tsconfig.app.json", r#"{"extends": ["@not/installed", "./config/base"], "include": ["src"], /* why */}"#),
        ("config/base.json", r#"{"compilerOptions": {"baseUrl": "../src", "paths": {"@app/*": ["no/*", "app/*"]}}}"#),
    ])
    .with_empty("src/app/b.ts src/ui/c.ts");
    let code = "import '@app/b'; import 'ui/c'; import '@app/gone'; import 'ui/gone'; import 'react'";
    assert_eq!(project.imports("src/a.ts", code), "src/app/b.ts src/ui/c.ts ?@app/gone ?ui/gone <react>");
    project.write("config/base.json", r#"{"extends": "../tsconfig.app.json"}"#);
    assert!(project.fault("src/a.ts", code).detail.contains("circle"));
}

#[test]
fn workspaces_resolve_alike_whether_or_not_they_are_installed_and_built() {
    for workspace in [("package.json", r#"{"workspaces": ["p/*"]}"#), ("pnpm-workspace.yaml", "packages:\n  - 'p/**'")]
    {
        let project = Project::new(&[
            workspace,
            (
                "p/ui/package.json",
                r#"{"name": "@w/ui", "exports": {"./*": {"require": "./c/*.js", "import": "./src/*.ts"}}}"#,
            ),
            ("p/db/package.json", r#"{"name": "db", "main": "dist/index.js"}"#),
            ("p/db/tsconfig.json", r#"{"compilerOptions": {"outDir": "dist", "rootDir": "lib"}}"#),
            ("p/old/package.json", r#"{"name": "old", "version": "2.0.0"}"#),
            (
                "p/app/package.json",
                r##"{"dependencies": {"db": "workspace:*", "old": "^1"}, "imports": {"#x": "./x.js"}}"##,
            ),
        ])
        .with_empty("p/ui/src/button.ts p/db/lib/index.ts p/old/index.js p/app/x.ts");
        let code = "import '@w/ui/button'; import '@w/ui/gone'; import 'db'; import 'old'; import '#x'";
        let expected = "p/ui/src/button.ts ?@w/ui/gone p/db/lib/index.ts <old> p/app/x.ts";
        assert_eq!(project.imports("p/app/a.ts", code), expected);
        let project = project.with_empty("node_modules/old/index.js node_modules/db/index.js p/db/dist/index.js");
        assert_eq!(project.imports("p/app/a.ts", code), expected);
    }
}

#[test]
fn only_errors_that_may_hide_an_import_are_faults() {
    let project = Project::new(&[]);
    for code in [
        "\nimport { a from 'b'",
        "\nimport a from 'b",
        "\nlet s = `a;\nimport 'b';\nlet t = `c`;",
        "\nconst s = `\nimport 'b'",
        "\nexport { a from 'b'",
        "\nrequire('b'",
    ] {
        assert_eq!(project.fault("a.ts", code).line, 2, "{code}");
    }
    assert_eq!(project.imports("a.ts", "import 'b';\nfunction f() { let x = = 1 }\nimport 'c';"), "<b> <c>");
}
