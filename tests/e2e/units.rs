//! The systemd user units. No test reaches a real user manager: each has a runtime directory of its own.

use std::fs;

use plkb_tests::{Rig, assert_matches, eventually, project};
use serde_json::json;

fn rig() -> Rig {
    let rig = Rig::stopped();
    let (runtime, kb) = (rig.home().join("run"), rig.home().join("my 100% kb"));
    fs::create_dir(&runtime).unwrap();
    rig.with_env("XDG_RUNTIME_DIR", runtime).with_env("KB_DIR", kb)
}

#[track_caller]
fn assert_verified(rig: &Rig, folder: &str) {
    let run = rig.sh(&format!("cd {folder}; systemd-analyze --user verify ./plkb.socket ./plkb.service"));
    assert!(run.code == 0 && !run.stderr.contains("plkb."), "{run:?}");
}

#[test]
fn installed_units_pass_verification() {
    let rig = rig();
    let reply = rig.plkb(&["setup", "systemd", "--json"]).json();
    assert_matches(&reply, json!({"files": ["~plkb.socket", "~plkb.service"], "warnings": "~systemctl --user enable"}));
    assert_verified(&rig, ".config/systemd/user");
}

#[test]
fn packaged_units_pass_verification() {
    let rig = rig();
    for name in ["plkb.socket", "plkb.service"] {
        let unit = fs::read_to_string(project::root().join("systemd").join(name)).unwrap();
        // Verification needs the program to exist.
        rig.write_home(name, unit.replace("/usr/bin", project::binaries().to_str().unwrap()));
    }
    assert_verified(&rig, ".");
}

#[test]
fn the_first_call_on_systemds_socket_starts_the_daemon() {
    let rig = rig();
    fs::create_dir_all(rig.socket().parent().unwrap()).unwrap();
    let mut activator = rig.command("systemd-socket-activate");
    activator.args(["-E", "HOME", "-l"]).arg(rig.socket()).args(["plkbd", "--kb"]).arg(rig.kb());
    let mut daemon = activator.stderr(std::process::Stdio::null()).spawn().unwrap();
    eventually("it listens", || rig.socket().exists());
    rig.plkb(&["assert", "woken(1)"]).ok();
    assert_eq!(rig.plkb(&["status", "--json"]).json()["pid"], daemon.id());
    rig.plkb(&["stop"]).ok();
    assert!(daemon.wait().unwrap().success());
    assert!(rig.socket().exists(), "the socket is systemd's, and stays for the next start");
}

#[test]
fn a_client_starts_the_daemon_itself_if_systemd_does_not() {
    let rig = rig().with_autostart();
    rig.plkb(&["setup", "systemd"]).ok();
    assert_eq!(rig.plkb(&["query", "true"]).ok(), "true\n");
}

#[test]
fn a_client_asks_systemd_only_for_the_units_own_directory() {
    let rig = rig().with_autostart();
    rig.plkb(&["setup", "systemd"]).ok();
    let heard = rig.sh(
        r#"mkdir bin; printf '#!/bin/sh\necho "$@" >> ~/heard; exit 1\n' > bin/systemctl; chmod +x bin/systemctl
           export PATH="$HOME/bin:$PATH"
           plkb --kb other assert a; plkb --kb other stop; test ! -e heard
           plkb assert a; cat heard"#,
    );
    assert_eq!(heard.ok(), "--user start plkb.socket\n");
}
