//! A disk that is really full or read-only, and a journal that is lost or damaged.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use plkb_proto::WriteReply;
use plkb_tests::grpc::accepted;
use plkb_tests::processes::is_root;
use plkb_tests::{Rig, for_seeds};
use tonic::Status;

#[test]
fn a_full_disk_refuses_writes_and_reads_go_on() {
    let rig = Rig::stopped();
    let socket = rig.home().join("socket");
    let rig = rig.with_env("PLKB_SOCKET", socket);
    let mount =
        "mkdir -p kb; unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=4m,mode=700 small kb && exec $0'";
    let trial = rig.sh(&format!("{mount} true"));
    assert_eq!(trial.code, 0, "this test needs user namespaces, to mount a small file system: {}", trial.stderr);
    rig.start_as(rig.command("sh").args(["-c", &format!("{} plkbd", mount.replace("unshare", "exec unshare"))]));
    let kb = rig.grpc();
    kb.assert("n(0)");
    let seen_by_daemon = PathBuf::from(format!("/proc/{}/root{}", rig.daemon().0, rig.kb().display()));
    fs::write(seen_by_daemon.join("filler"), vec![1; 4 << 20]).unwrap_err();

    // The journal may still have room in pages that it owns already.
    let padding = "x".repeat(3000);
    let refused =
        (1..5000).find_map(|n| Some((n, kb.try_assert("", &format!("n({n}). pad({n}, {padding}).")).unwrap().error?)));
    let (stored, error) = refused.expect("a refusal");
    assert_eq!(error.code, "storage_error");
    assert!(error.detail.contains("space") || error.detail.contains("full"), "{error:?}");
    assert_eq!(kb.try_retract("", "n(0)").unwrap().error.expect("a refusal").code, "storage_error");
    assert_eq!(kb.rows("n(N)").len(), stored);
    let file = fs::read_to_string(seen_by_daemon.join("agents/main.pl")).unwrap();
    assert_eq!(file.lines().filter(|line| line.ends_with(").")).count(), 2 * stored - 1);
    assert!(file.ends_with(").\n"));

    fs::remove_file(seen_by_daemon.join("filler")).unwrap();
    kb.assert("n(again)");
    kb.retract("n(0)");
    assert_eq!(kb.rows("n(N)").len(), stored);
}

#[test]
fn a_read_only_directory_refuses_writes_and_reads_go_on() {
    let rig = Rig::stopped();
    if is_root() {
        // Without the capability by which root ignores modes.
        rig.start_as(rig.command("setpriv").args(["--bounding-set=-dac_override", "--inh-caps=-all", "plkbd"]));
    }
    rig.start();
    let kb = rig.grpc();
    kb.assert("n(1). n(2).");
    let set_mode = |path: &str, mode| fs::set_permissions(rig.kb().join(path), Permissions::from_mode(mode)).unwrap();
    set_mode("agents/main.pl", 0o400);
    set_mode("agents", 0o500);
    for outcome in [kb.try_assert("", "n(3)"), kb.try_retract("", "n(1)"), kb.try_assert("agent:new", "n(4)")] {
        let error = outcome.unwrap().error.expect("a refusal");
        assert!(error.code == "storage_error" && error.detail.contains("ermission denied"), "{error:?}");
    }
    assert_eq!(kb.rows("n(N)"), ["1", "2"]);

    set_mode("agents", 0o700);
    set_mode("agents/main.pl", 0o600);
    kb.assert("n(5)");
    rig.kill();
    rig.start();
    assert_eq!(rig.grpc().rows("n(N)"), ["1", "2", "5"]);
}

#[test]
fn a_missing_journal_loses_no_clause_and_uses_no_number_twice() {
    after_damage(|state| {
        for file in ["journal.db", "journal.db-wal", "journal.db-shm"] {
            let _ = fs::remove_file(state.join(file));
        }
    });
}

#[test]
fn a_journal_that_is_not_one_is_set_aside_with_a_warning() {
    let rig = after_damage(|state| fs::write(state.join("journal.db"), "not a database. ".repeat(1000)).unwrap());
    assert!(rig.log().contains("journal"), "{}", rig.log());
    rig.sh("grep -rq 'not a database. not a' kb/.plkb").ok();
}

#[test]
fn a_journal_damaged_anywhere_loses_no_clause() {
    for_seeds(12, |rng| {
        after_damage(|state| {
            let mut bytes = fs::read(state.join("journal.db")).unwrap();
            let start = rng.usize(..bytes.len() / 4096) * 4096;
            match rng.u8(..3) {
                0 => bytes.truncate(start),
                1 => bytes[start..start + 4096].fill(0),
                _ => rng.fill(&mut bytes[start..start + 4096]),
            }
            fs::write(state.join("journal.db"), bytes).unwrap();
        });
    });
}

/// Damages the state folder of a stopped daemon, and checks that the next one carries on.
fn after_damage(damage: impl FnOnce(&Path)) -> Rig {
    let rig = Rig::started();
    let kb = rig.grpc();
    (0..20).for_each(|n| drop(kb.assert(&format!("n({n})"))));
    kb.write_file("core.pl", "even(N) :- n(N), 0 is N mod 2.");
    let last = kb.retract("n(4)").revision;
    drop(kb);
    rig.stop();
    damage(&rig.kb().join(".plkb"));

    rig.start();
    let kb = rig.grpc();
    assert_eq!(kb.rows("even(N), N < 9"), ["0", "2", "6", "8"]);
    // The write that first meets a damaged page may be refused. The next one starts a new journal.
    let persist = |write: &dyn Fn() -> Result<WriteReply, Status>| {
        write().ok().filter(|reply| reply.error.is_none()).unwrap_or_else(|| accepted("a second try", write()))
    };
    assert!(persist(&|| kb.try_assert("", "n(20)")).revision > last, "a revision's number was used again");
    persist(&|| kb.try_retract("", "n(0)"));
    rig.kill();
    rig.start();
    assert_eq!(rig.grpc().rows("n(N)").len(), 19);
    rig
}
