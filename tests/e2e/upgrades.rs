//! The daemon on another SWI-Prolog than that of its build: here, a copy of it in another folder.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;

use plkb_tests::{Rig, Run};

const COPY: &str = r#"
    eval "$(swipl --dump-runtime-variables)"
    mkdir -p 'new swipl/lib'
    tar -chC "$PLBASE" --exclude=library/http/web boot.prc boot library | tar -x --no-same-owner -C 'new swipl'
    cp -RL "$PLBASE/lib/$PLARCH" 'new swipl/lib'
    [[ ! -e $PLBASE/ABI ]] || cp "$PLBASE/ABI" 'new swipl'
    cp -L "$PLLIBSWIPL" "new swipl/lib/$PLARCH/libswipl.so.$((PLVERSION / 10000))"
    ln -s "new swipl/lib/$PLARCH" linked
"#;

/// A rig that holds the copy and the cache, for other rigs to use.
fn copy_of_swipl() -> Rig {
    let rig = Rig::stopped();
    rig.sh(COPY).ok();
    rig
}

fn using(copy: &Rig) -> Rig {
    Rig::stopped()
        .with_env("LD_LIBRARY_PATH", copy.home().join("linked"))
        .with_env("XDG_CACHE_HOME", copy.home().join("cache"))
}

fn cached_states(copy: &Rig) -> Vec<PathBuf> {
    let folders = fs::read_dir(copy.home().join("cache/plkb/states")).unwrap();
    folders.map(|folder| folder.unwrap().path().join("state")).collect()
}

/// The keeper answers, and a confined program loads a library from the copy.
fn assert_works(rig: &Rig, copy: &Rig) {
    rig.start();
    rig.grpc().assert("a(1)");
    assert_eq!(rig.grpc().rows("a(X)"), ["1"]);
    rig.write_home("where.pl", ":- use_module(library(lists)). :- use_module(library(wfs)).");
    let file = rig.plkb(&["run", "where.pl", "module_property(wfs, file(F))"]).ok();
    assert!(file.contains(copy.home().join("new swipl/library").to_str().unwrap()), "{file}");
}

#[test]
fn daemons_compile_their_states_once_and_again_if_they_are_damaged() {
    let copy = copy_of_swipl();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_works(&using(&copy), &copy));
        }
    });
    let [damaged, whole] = &cached_states(&copy)[..] else { panic!("one state for each program") };
    let inode = |file: &Path| fs::metadata(file).unwrap().ino();
    let (before, content) = (inode(whole), fs::read(damaged).unwrap());
    fs::write(damaged, &content[..content.len() / 2]).unwrap();

    assert_works(&using(&copy), &copy);
    assert!(fs::read(damaged).unwrap().len() > content.len() / 2);
    assert_eq!(inode(whole), before);
}

#[test]
fn a_cache_that_cannot_be_written_is_named() {
    let copy = copy_of_swipl();
    copy.write_home("cache", "a file");
    let run = Run::of(&mut using(&copy).command("plkbd"));
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("cache/plkb/states") && run.stderr.contains("XDG_CACHE_HOME"), "{run:?}");
}

#[test]
fn the_swipl_of_the_build_needs_no_cache() {
    let rig = Rig::started();
    assert_eq!(rig.grpc().rows("X = 1"), ["1"]);
    assert!(!rig.home().join(".cache").exists());
}
