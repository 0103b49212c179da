//! Type-only and deferred imports. Each package is named after its kind: `run`, `types`, `later` or `both`.

use plkb_readers::imports::{Imports, Kinds, Target};

use crate::{Project, targets};

/// `count` is the number of packages that the code imports.
fn check(file: &str, count: usize, code: &str) {
    let project = Project::new(&[(file, code)]);
    let all = targets(&mut Imports::default(), &project.tree(), file);
    assert_eq!(all.split(' ').count(), count, "{all}");
    for (type_only, deferred, kept) in
        [(true, false, &["<run", "<later"][..]), (false, true, &["<run", "<types"]), (true, true, &["<run"])]
    {
        let wanted = Vec::from_iter(all.split(' ').filter(|name| kept.iter().any(|start| name.starts_with(start))));
        let found = targets(&mut Imports::skipping(Kinds { type_only, deferred }), &project.tree(), file);
        assert_eq!(found, wanted.join(" "), "skip_type_only: {type_only}, skip_deferred: {deferred}");
    }
}

const PYTHON_BRANCHES: &str = "\
if TYPE_CHECKING:  # note: a comment
    import types1

# A comment, a string and a bracket do not end the block.
    x = '''
''' + (
1)
    try:
        import types2
    except ImportError:
        if a:
            pass
        else:
            from types3 import b
elif a:
    import run1
else:
    import run2
import run3
if typing.TYPE_CHECKING: import types4; import types5
import run4
if a:
    import run5
elif(t.TYPE_CHECKING):
    import types6
if not TYPE_CHECKING:
    import run6
    if a:
        pass
    else:
        import run7
elif a:
    import types7
else:
    import types8
for a in b:
    pass
else:
    import run8
";

#[test]
fn python_branches_that_never_run_are_type_only() {
    for code in [PYTHON_BRANCHES.into(), PYTHON_BRANCHES.replace("    ", "\t"), PYTHON_BRANCHES.replace('\n', "\r\n")] {
        check("m.py", 16, &code);
    }
}

#[test]
fn a_python_condition_counts_unless_type_checking_settles_it() {
    for (condition, then, otherwise) in [
        ("TYPE_CHECKING and a", "types", "run"),
        ("a and \\\n  TYPE_CHECKING", "types", "run"),
        ("(\n  TYPE_CHECKING  # why\n)", "types", "run"),
        ("a or not t.TYPE_CHECKING", "run", "types"),
        ("not (TYPE_CHECKING and a)", "run", "types"),
        ("TYPE_CHECKING or a", "run", "run"),
        ("a or b and TYPE_CHECKING", "run", "run"),
        ("not TYPE_CHECKING and a", "run", "run"),
        ("TYPE_CHECKING is False", "run", "run"),
        ("NO_TYPE_CHECKING", "run", "run"),
        ("f(TYPE_CHECKING)", "run", "run"),
        ("'TYPE_CHECKING'", "run", "run"),
    ] {
        check("m.py", 2, &format!("if {condition}:\n  import {then}1\nelse:\n  import {otherwise}2\n"));
    }
}

#[test]
fn python_functions_and_lazy_imports_are_deferred() {
    let code = "\
class A:
    import run1
    @decorated
    async def f(
        a: int = 1,
    ) -> dict[str, int]:
        import later1
        class B:
            import later2
        if TYPE_CHECKING:
            import both1
    import run2
def g(): import later3
default: int = 1; import run3
lazy import later4
";
    check("m.py", 8, code);
}

#[test]
fn typescript_imports_that_are_certainly_erased_are_type_only() {
    let code = "\
/// <reference types='node' />
import type A from 'types1';
import type { B } from 'types2';
import type * as c from 'types3';
import type from from 'types4';
import type D = require('types5');
export type { E } from 'types6';
export type * from 'types7';
export type * as f from 'types8';
declare module 'm' { import g from 'types9'; }
type H = import('both1').H;
let i: typeof import('both2') = require('run1');
interface J { k: import('both3').K }
function l<T extends import('both4').L>() { require('run2'); }
import type from 'run3';
import type, { m } from 'run4';
import type = require('run5');
import { type N, o } from 'run6';
import { type P } from 'run7';
export { type Q } from 'run8';
import 'run9';
";
    check("m.ts", 22, code);
    check("m.js", 2, "import typeof A from 'types1';\nimport b from 'run1';");
}

#[test]
fn javascript_imports_that_do_not_hold_up_loading_are_deferred() {
    let code = "\
import('later1').then(f);
const a = lazy(async () => await import('later2'));
class B { async c() { await import('later3'); } }
async function d() { await import('later4'); }
import defer * as e from 'later5';
import defer from 'run1';
const f = await import('run2');
(function () { require('run3'); })();
";
    check("m.mjs", 8, code);
}

#[test]
fn declarations_and_references_are_type_only() {
    check("m.pyi", 1, "import types1");
    check("m.d.ts", 1, "import { A } from 'types1';");
    check("m.d.mts", 1, "import { A } from 'types1';");
    let project = Project::new(&[("a.ts", "/// <reference path='b.ts' />"), ("b.ts", "")]);
    assert_eq!(
        targets(&mut Imports::skipping(Kinds { type_only: true, deferred: false }), &project.tree(), "a.ts"),
        ""
    );
}

#[test]
fn a_target_imported_both_ways_is_at_the_line_that_counts() {
    let project = Project::new(&[
        ("a.py", "if TYPE_CHECKING:\n  import b\nimport b\n"),
        ("a.ts", "import type { B } from 'b';\nimport('b');\nimport { c } from 'b';"),
    ]);
    for file in ["a.py", "a.ts"] {
        let found = Imports::skipping(Kinds { type_only: true, deferred: true }).read(&project.tree(), file).unwrap();
        assert_eq!(Vec::from_iter(found.into_iter().map(|it| (it.to, it.line))), [(Target::External("b".into()), 3)]);
    }
}
