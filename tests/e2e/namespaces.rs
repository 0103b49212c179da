//! More namespaces than the daemon keeps loaded.

use std::collections::BTreeSet;

use plkb_tests::{Rig, eventually};

const KEPT_LOADED: usize = 64;

#[test]
fn past_64_namespaces_the_unused_are_unloaded_and_lose_nothing() {
    let rig = Rig::started();
    let watched = rig.grpc().in_namespace("watched");
    watched.assert("n(0)");
    let mut changes = watched.watch("n(N)");

    let names: Vec<_> = (0..KEPT_LOADED + 16).map(|number| format!("w{number}")).collect();
    for name in &names {
        rig.grpc().in_namespace(name).assert(&format!("own({name}). twice(X, X) :- own(X)."));
    }
    // A namespace stays until its files are synced, and is unloaded only when another is opened.
    let mut fresh = (0..).map(|number| format!("empty{number}"));
    eventually("the first namespace is unloaded", || {
        rig.grpc().in_namespace(&fresh.next().unwrap()).rows("true");
        let open = with_open_journal(&rig);
        open.len() <= KEPT_LOADED && !open.contains("w0")
    });
    assert!(with_open_journal(&rig).contains("watched"), "the oldest namespace is in use, and stays");
    watched.assert("n(1)");
    assert_eq!(watched.next_change(&mut changes).added.len(), 1);

    rig.write("worlds/w0/core.pl", "edited(while_unloaded).\n");
    let first = rig.grpc().in_namespace("w0");
    assert_eq!(first.rows("edited(When)"), ["while_unloaded"]);
    assert_eq!(first.assert("again(1)").revision, 3, "the write, the edit and this write");
    for name in &names {
        assert_eq!(rig.grpc().in_namespace(name).rows("twice(_, X)"), [name.as_str()]);
    }
}

/// A loaded namespace keeps its journal open.
fn with_open_journal(rig: &Rig) -> BTreeSet<String> {
    let namespace = |file: &String| Some(file.strip_suffix("/.plkb/journal.db")?.rsplit_once("/worlds/")?.1.to_owned());
    rig.daemon().open_files().iter().filter_map(namespace).collect()
}
