use crate::Project;

#[test]
fn imports_reach_the_deepest_module_that_they_name() {
    let project =
        Project::new(&[]).with_empty("src/p/__init__.py src/p/q/__init__.py src/p/q/r.py src/p/s.pyi src/p/json.py");
    for (code, expected) in [
        ("import p.q.r as r, os.path", "src/p/q/r.py <os>"),
        ("from p.q import (r,  # why\n thing,\n)", "src/p/q/r.py src/p/q/__init__.py"),
        ("from . import s, thing", "src/p/s.pyi src/p/__init__.py"),
        ("from .q.r \\\n import *", "src/p/q/r.py"),
        ("from __future__ import annotations\nimport json", "<__future__> <json>"),
        ("def f():\n  if TYPE_CHECKING: from p import s; import yaml", "src/p/s.pyi <yaml>"),
        ("lazy from p import s", "src/p/s.pyi"),
        ("import p.gone\nfrom .gone import x\nfrom ..... import y", "?p.gone ?.gone ?.....y"),
    ] {
        assert_eq!(project.imports("src/p/a.py", code), expected, "{code}");
    }
    assert_eq!(project.imports("tests/test_a.py", "from p import s"), "src/p/s.pyi");
}

#[test]
fn strings_and_comments_hold_no_imports() {
    let code = "# import a\n'''\nimport b\n'''\nx = f\"{y[\"import c\"]:'>{w}} {{\" + r'\\'' + rf'\\{z}'\r\nimport d";
    assert_eq!(Project::new(&[]).imports("m.py", code), "<d>");
}

#[test]
fn the_declared_encoding_is_used() {
    let project = Project::new(&[]).with_empty("café.py");
    assert_eq!(project.imports("a.py", b"# coding: latin-1\nimport caf\xe9"), "café.py");
    // The second byte of this character is a backslash in ASCII.
    assert_eq!(project.imports("a.py", b"# coding=cp932\nx = '\x95\x5c'\nimport os"), "<os>");
}

#[test]
fn projects_in_one_repository_share_a_namespace_package() {
    let project = Project::new(&[
        ("apps/web/pyproject.toml", "[project]\nname = 'web'\ndependencies = ['acme-db', 'acme-cloud>=2', 'alembic']"),
        ("libs/db/pyproject.toml", "[project]\nname = 'acme-db'\n[tool.setuptools]\npackage-dir = {'' = 'lib'}"),
    ])
    .with_empty(
        "libs/db/lib/acme/db/rows.py apps/web/alembic/env.py apps/web/redis/redis.conf .venv/lib/redis/__init__.py",
    );
    let code = "from acme.db import rows\nimport acme.cloud, acme.gone, redis\nfrom alembic import op";
    assert_eq!(
        project.imports("apps/web/src/acme/web/page.py", code),
        "libs/db/lib/acme/db/rows.py <acme> ?acme.gone <redis> <alembic>"
    );
}

#[test]
fn scripts_import_their_neighbours() {
    let project = Project::new(&[]).with_empty("tools/common.py other/lone.py");
    assert_eq!(project.imports("tools/redis.py", "import common, lone, redis"), "tools/common.py <lone> <redis>");
}

#[test]
fn a_neighbour_within_a_package_may_or_may_not_be_meant() {
    let project = Project::new(&[]).with_empty("p/__init__.py p/setup.py p/redis.py p/plain/redis.py");
    assert_eq!(project.imports("p/a.py", "import redis"), "?redis");
    assert_eq!(project.imports("p/plain/a.py", "import redis"), "?redis");
}

#[test]
fn only_errors_that_may_hide_an_import_are_faults() {
    let project = Project::new(&[]);
    for code in
        ["\nfrom a import", "\nx = '''\nimport a", "\nx = (1\nimport a", "\nimport a b", "'''a\nimport b; '''c'''"]
    {
        assert_eq!(project.fault("m.py", code).line, 2, "{code}");
    }
    assert_eq!(project.imports("m.py", "x = = 1\nimport os\ny = 'open"), "<os>");
}
