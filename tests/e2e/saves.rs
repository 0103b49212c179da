//! A call sees every save that ended before it was sent.

use std::fs;
use std::os::unix::fs::symlink;

use plkb_tests::Rig;

#[test]
fn the_next_call_sees_a_save_however_it_was_made() {
    let rig = Rig::started();
    let (kb, path) = (rig.grpc(), rig.kb().join("agents/main.pl"));
    for level in 100..160 {
        let text = format!("level({level}).\n");
        match level % 5 {
            0 => {
                rig.write_home("next", text);
                rig.write("agents/main.pl", "");
                fs::rename(rig.home().join("next"), &path).unwrap();
            }
            1 => {
                fs::remove_dir_all(rig.kb().join("agents")).unwrap();
                rig.write("agents/main.pl", text);
            }
            // Straight after plkb's own write, and with the size that it left.
            2 => {
                kb.assert("level(0)");
                let size = rig.read("agents/main.pl").len();
                rig.write("agents/main.pl", format!("{text:size$}"));
            }
            _ => rig.write("agents/main.pl", text),
        }
        assert_eq!(kb.rows("level(N)"), [level.to_string()]);
    }
    fs::remove_file(path).unwrap();
    assert_eq!(kb.list(""), [""; 0]);
}

#[test]
fn the_next_call_sees_a_save_through_a_link() {
    let rig = Rig::started();
    let kb = rig.grpc();
    rig.write_home("elsewhere/policy.pl", "level(0).");
    symlink(rig.home().join("elsewhere/policy.pl"), rig.kb().join("core.pl")).unwrap();
    for level in 0..10 {
        assert_eq!(kb.rows("level(N)"), [level.to_string()]);
        rig.write_home("elsewhere/policy.pl", format!("level({}).", level + 1));
    }
}

#[test]
fn the_next_write_obeys_a_rule_that_was_just_saved() {
    let rig = Rig::started();
    let kb = rig.grpc();
    kb.assert("item(first)");
    for round in 0..10 {
        rig.write("core.pl", format!("never(banned) :- item({round})."));
        let error = kb.try_assert("", &format!("item({round})")).unwrap().error;
        assert_eq!(error.unwrap().code, "constraint_violation");
    }
}

#[test]
fn the_next_call_sees_where_a_link_leads_now() {
    // Each is a way to link, and then a way to publish `level($n)`.
    let switch = "mkdir $n; echo \"level($n).\" > $n/p.pl; ln -sfn $n cur";
    let ways = [
        ("ln -s ~/cur/p.pl \"$KB_DIR/core.pl\"", switch),
        ("ln -s cur/p.pl hop; ln -s ~/hop \"$KB_DIR/core.pl\"", switch),
        ("rm -rf \"$KB_DIR/core\"; ln -s ~/cur \"$KB_DIR/core\"", switch),
        (
            "ln -s ~/out/p.pl \"$KB_DIR/core.pl\"",
            "rm -rf out; plkb query 'X = 1'; mkdir out; echo \"level($n).\" > out/p.pl",
        ),
        ("touch p.pl; ln p.pl \"$KB_DIR/core.pl\"", "echo \"level($n).\" > p.pl"),
    ];
    for (link, publish) in ways {
        let rig = Rig::started();
        let kb = rig.grpc();
        rig.sh(link).ok();
        for level in 1..5 {
            rig.sh(&format!("n={level}; {publish}")).ok();
            assert_eq!(kb.rows("level(N)"), [level.to_string()], "{link}");
        }
    }
}

#[test]
fn the_next_call_sees_a_large_file_saved_with_its_old_size_and_time() {
    let rig = Rig::started();
    let (kb, path) = (rig.grpc(), rig.kb().join("core.pl"));
    let padding = "% padding\n".repeat(120_000);
    for level in 0..4 {
        rig.write("core.pl", format!("level({level}).\n{padding}"));
        fs::File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(kb.rows("level(N)"), [level.to_string()]);
    }
}
