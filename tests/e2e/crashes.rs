//! The daemon dies, or the disk fails, at each step of the write path.

use std::collections::BTreeSet;
use std::fs;

use nix::sys::signal::Signal;
use plkb_proto::{TransactRequest, WriteReply};
use plkb_tests::grpc::accepted;
use plkb_tests::{Grpc, Rig, eventually, for_seeds};
use tonic::Status;

/// One kind of write, to a knowledge base that holds [`BEFORE`].
struct Write {
    send: fn(&Grpc) -> Result<WriteReply, Status>,
    /// The file that it changes, and in it a fact that the write does not name.
    file: (&'static str, &'static str),
    adds: &'static [&'static str],
    removes: &'static [&'static str],
    /// The fail points that it passes, in order.
    points: &'static [&'static str],
}

const BEFORE: [&str; 7] = ["old1", "old2", "old3", "a1", "a2", "b1", "b2"];
const REPLACING: &[&str] = &["stage", "staged", "commit", "committed", "replace", "replaced", "applied"];

const ASSERT: Write = Write {
    send: |kb| kb.try_assert("", "f(new1). f(new2). f(new3)."),
    file: ("agents/main.pl", "old1"),
    adds: &["new1", "new2", "new3"],
    removes: &[],
    points: &["commit", "committed", "append", "appended", "applied", "sync", "synced"],
};
const RETRACT: Write = Write {
    send: |kb| kb.try_retract("", "f(old2)"),
    file: ("agents/main.pl", "old1"),
    adds: &[],
    removes: &["old2"],
    points: REPLACING,
};
const TRANSACT: Write = Write {
    send: |kb| {
        let (retract, assert) = (vec!["f(old2)".into(), "f(old3)".into()], vec!["f(new1)".into()]);
        kb.try_transact(TransactRequest { retract, assert, ..Default::default() })
    },
    file: ("agents/main.pl", "old1"),
    adds: &["new1"],
    removes: &["old2", "old3"],
    points: REPLACING,
};
const WRITE_FILE: Write = Write {
    send: |kb| kb.try_write_file("scratch/a.pl", "f(a1).\nf(new1).\nf(new2).\n"),
    file: ("scratch/a.pl", "a1"),
    adds: &["new1", "new2"],
    removes: &["a2"],
    points: REPLACING,
};
const RESET: Write = Write {
    send: |kb| kb.try_reset("scratch"),
    file: ("scratch/b.pl", "b1"),
    adds: &[],
    removes: &["a1", "a2", "b1", "b2"],
    points: &["commit", "committed", "delete", "deleted", "delete:2", "deleted:2", "applied"],
};

#[test]
fn a_kill_during_an_assert() {
    kill_at_each_point(&ASSERT);
}

#[test]
fn a_kill_during_a_retract() {
    kill_at_each_point(&RETRACT);
}

#[test]
fn a_kill_during_a_transaction() {
    kill_at_each_point(&TRANSACT);
}

#[test]
fn a_kill_during_a_file_write() {
    kill_at_each_point(&WRITE_FILE);
}

#[test]
fn a_kill_during_a_reset() {
    kill_at_each_point(&RESET);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    None,
    /// A new last line.
    Append,
    /// A new first line, and an acknowledged fact taken out.
    Rewrite,
}

fn kill_at_each_point(write: &Write) {
    let committed = write.points.iter().position(|point| *point == "committed").unwrap();
    for (place, point) in write.points.iter().enumerate() {
        for edit in [Edit::None, Edit::Append, Edit::Rewrite] {
            let rig = prepared(point, "kill");
            let acknowledged = (write.send)(&rig.grpc()).is_ok();
            assert_eq!(rig.await_exit().code(), None, "the daemon is killed at {point}");
            assert!(place >= committed || !acknowledged, "acknowledged before {point}");

            let mut expected = write.outcome(place >= committed);
            let (file, bystander) = write.file;
            match edit {
                Edit::None => {}
                Edit::Append => rig.append(file, "\nf(edited).\n"),
                Edit::Rewrite => {
                    let old = fs::read_to_string(rig.kb().join(file)).unwrap_or_default();
                    rig.write(file, format!("f(edited).\n{}", old.replace(&format!("f({bystander})."), "")));
                    expected.remove(bystander);
                }
            }
            if edit != Edit::None {
                expected.insert("edited".into());
            }
            rig.start();
            assert_holds(&rig, &expected, &format!("killed at {point}, with the edit {edit:?}"));
        }
    }
}

#[test]
fn a_failed_step_refuses_the_write_or_does_not_lose_it() {
    for write in [ASSERT, RETRACT, WRITE_FILE, RESET] {
        let steps = ["stage", "commit", "append", "replace", "delete", "delete:2", "sync"];
        for point in write.points.iter().filter(|point| steps.contains(point)) {
            for (action, cause) in [("enospc", "space"), ("eio", "Input/output")] {
                let story = format!("{action} at {point} in {}", write.file.0);
                let rig = prepared(point, action);
                let refusal = (write.send)(&rig.grpc()).unwrap().error;
                match &refusal {
                    Some(error) => assert!(error.detail.contains(cause), "{story}: {error:?}"),
                    None => assert!(!["stage", "commit"].contains(point), "{story} was acknowledged"),
                }
                let mut expected = write.outcome(refusal.is_none());
                assert_holds(&rig, &expected, &story);

                rig.grpc().assert("f(later)");
                expected.insert("later".into());
                if action == "eio" {
                    rig.kill()
                } else {
                    rig.stop()
                }
                rig.start();
                assert_holds(&rig, &expected, &format!("{story}, after a restart"));
            }
        }
    }
}

#[test]
fn an_edit_that_races_a_write_is_kept() {
    for point in ["staged", "committed", "replace"] {
        let rig = prepared(point, "stop");
        let kb = rig.grpc();
        std::thread::scope(|scope| {
            scope.spawn(|| accepted(point, (RETRACT.send)(&kb)));
            eventually("the daemon stops within the write", || rig.daemon().is_stopped());
            rig.append("agents/main.pl", "f(edited).\n");
            rig.daemon().signal(Signal::SIGCONT);
        });
        let mut expected = RETRACT.outcome(true);
        expected.insert("edited".into());
        eventually("the edit is seen", || kb.rows("f(edited)").len() == 1);
        assert_holds(&rig, &expected, &format!("an edit during {point}"));
    }
}

#[test]
fn a_write_sent_again_after_a_kill_is_applied_once() {
    for point in REPLACING {
        let rig = Rig::started();
        rig.grpc().assert("count(0)");
        rig.stop();
        rig.start_with(&[("PLKB_FAILPOINT", &format!("{point}:kill"))]);
        let step = || {
            let mut kb = rig.grpc();
            kb.caller.request_id = "the-one-step".into();
            let (retract, assert) = (vec!["count(N)".into()], vec!["count(M)".into()]);
            kb.try_transact(TransactRequest {
                require: "count(N), succ(N, M)".into(),
                retract,
                assert,
                ..Default::default()
            })
        };
        assert_eq!(rig.grpc().rows("count(N)"), ["0"]);
        step().unwrap_err();
        rig.await_exit();
        rig.start();
        let (second, third) = (accepted(point, step()), accepted(point, step()));
        assert_eq!((second.added, second.removed, second.bindings.len()), (1, 1, 2), "{point}");
        assert_eq!(second, third);
        assert_eq!(rig.grpc().rows("count(N)"), ["1"], "{point}");
    }
}

#[test]
fn a_torn_rule_is_removed_without_the_edit_after_it_or_the_rule_before_it() {
    let (older, newer) = ("may(X) :-\nadmin(X).\n", "may(X) :- owner(X), X \\== eve.");
    for kept in [1, 3, 6, 9, 10, 18, 19, 30] {
        let rig = Rig::started();
        rig.grpc().write_file("agents/main.pl", older);
        rig.stop();
        rig.start_with(&[("PLKB_FAILPOINT", "committed:kill")]);
        rig.grpc().try_assert("", newer).unwrap_err();
        rig.await_exit();
        rig.append("agents/main.pl", format!("{}\nowner(ann).\nadmin(bob).\n", &newer[..kept]));
        rig.start();
        let answer = rig.grpc().query("may(Who)");
        let file = rig.read("agents/main.pl");
        assert_eq!((answer.rows.join(" "), answer.end.warnings.len()), ("bob ann".into(), 0), "{file}");
    }
}

#[test]
fn power_loss_takes_no_acknowledged_write() {
    for_seeds(20, |rng| {
        let rig = prepared("sync", "kill");
        let kb = rig.grpc();
        let file = rig.kb().join("agents/main.pl");
        let length = || fs::metadata(&file).unwrap().len() as usize;
        let (mut expected, mut synced) = (ASSERT.outcome(false), length());
        let mut unsure = None;
        for step in 0..rng.usize(1..8) {
            let batch = [format!("é{step}"), format!("second{step}")];
            let mut after = expected.clone();
            let removes = step > 0 && rng.u8(..5) == 0 && after.remove("old2");
            let outcome = if removes {
                kb.try_retract("", "f(old2)")
            } else {
                after.extend(batch.clone());
                kb.try_assert("", &format!("f({}). f({}).", batch[0], batch[1]))
            };
            // A replaced file is synced before it gets its name.
            if removes && !rig.read("agents/main.pl").contains("old2") {
                synced = length();
            }
            if outcome.is_err() {
                unsure = Some(after);
                break;
            }
            accepted("a write", outcome);
            expected = after;
        }
        rig.kill();

        let mut bytes = fs::read(&file).unwrap();
        let cut = rng.usize(synced..=bytes.len());
        match rng.u8(..3) {
            0 => bytes.truncate(cut),
            1 => bytes[cut..].fill(0),
            _ => bytes[synced..cut].fill(0),
        }
        fs::write(&file, &bytes).unwrap();
        let _ = fs::remove_file(rig.kb().join(".plkb/applied"));
        rig.start();
        let held = BTreeSet::from_iter(rig.grpc().rows("f(X)"));
        let expected = unsure.filter(|with_last| *with_last == held).unwrap_or(expected);
        assert_holds(&rig, &expected, &format!("the file was left as {:?}", String::from_utf8_lossy(&bytes)));
    });
}

impl Write {
    fn outcome(&self, happened: bool) -> BTreeSet<String> {
        let kept = BEFORE.iter().filter(|fact| !happened || !self.removes.contains(fact));
        kept.chain(self.adds.iter().filter(|_| happened)).map(|fact| (*fact).to_owned()).collect()
    }
}

/// A daemon that will fail at a point (`name`, or `name:N`), over the acknowledged facts of [`BEFORE`].
fn prepared(point: &str, action: &str) -> Rig {
    let rig = Rig::started();
    let kb = rig.grpc();
    kb.assert("f(old1). f(old2). f(old3).");
    kb.write_file("scratch/a.pl", "f(a1).\nf(a2).\n");
    kb.write_file("scratch/b.pl", "f(b1).\nf(b2).\n");
    drop(kb);
    rig.stop();
    let (name, time) = point.split_once(':').unwrap_or((point, "1"));
    rig.start_with(&[("PLKB_FAILPOINT", &format!("{name}:{action}:{time}"))]);
    assert_eq!(rig.grpc().rows("f(X)").len(), BEFORE.len(), "starting does not pass {point}");
    rig
}

/// Memory and the files hold these facts, once each, and nothing torn.
#[track_caller]
fn assert_holds(rig: &Rig, expected: &BTreeSet<String>, story: &str) {
    let answer = rig.grpc().query("f(X)");
    let files = || rig.sh("find kb/agents kb/scratch -name '*.pl' -exec awk 1 {} +").ok();
    assert_eq!(&BTreeSet::from_iter(answer.rows), expected, "{story}; the files hold\n{}", files());
    assert_eq!(answer.end.warnings, [""; 0], "{story}");
    let clauses: Vec<_> = expected.iter().map(|fact| format!("f({fact}).")).collect();
    let on_disk = || {
        let mut found: Vec<_> = files().split_whitespace().map(str::to_owned).collect();
        found.sort();
        found
    };
    assert_eq!(on_disk(), clauses, "{story}");
}
