//! The daemon's start and end, and who may reach it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use plkb_proto::QueryRequest;
use plkb_tests::processes::{Process, is_root};
use plkb_tests::{Rig, Run, eventually};
use serde_json::json;

#[test]
fn sigterm_leaves_exactly_the_acknowledged_writes() {
    let rig = Rig::started();
    let acknowledged = AtomicUsize::new(0);
    thread::scope(|scope| {
        for writer in 0..4 {
            let (kb, acknowledged) = (rig.grpc(), &acknowledged);
            scope.spawn(move || {
                let stores =
                    |n: &u32| kb.try_assert("", &format!("n({writer}, {n})")).is_ok_and(|reply| reply.error.is_none());
                for _ in (0..).take_while(stores) {
                    acknowledged.fetch_add(1, SeqCst);
                }
            });
        }
        eventually("writes flow", || acknowledged.load(SeqCst) > 40);
        rig.stop();
    });
    assert_eq!(rig.read("agents/main.pl").lines().count(), acknowledged.into_inner());
}

#[test]
fn a_time_limit_starts_once_the_files_are_loaded() {
    let rig = Rig::stopped();
    rig.write("core.pl", (0..200_000).map(|n| format!("n({n}, item{n}).\n")).collect::<String>());
    rig.start();
    let kb = rig.grpc();
    let answer = kb.try_query(QueryRequest { timeout_ms: 1_000, ..kb.query_request("once(n(_, Item))") }).unwrap();
    assert_eq!((answer.rows, answer.end.error), (vec!["item0".to_owned()], None));
}

#[test]
fn a_second_daemon_names_the_first_by_whatever_path() {
    let rig = Rig::started();
    let second = rig.sh("ln -s kb alias; plkbd --kb alias --socket other.socket");
    assert!(second.code != 0 && second.stderr.contains(&rig.daemon().0.to_string()), "{second:?}");
    assert_eq!(rig.grpc().rows("X = 1"), ["1"]);
}

#[test]
fn the_daemon_and_its_children_have_no_network_socket() {
    let rig = Rig::started();
    rig.grpc().rows("true");
    let files = rig.daemon().family().into_iter().flat_map(Process::open_files);
    let inode = |file: String| Some(file.strip_prefix("socket:[")?.strip_suffix(']')?.to_owned());
    let sockets: Vec<_> = files.filter_map(inode).collect();
    assert!(!sockets.is_empty());
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        let listed = fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default();
        let mut inodes = listed.lines().filter_map(|line| line.split_whitespace().nth(9));
        assert!(!inodes.any(|inode| sockets.iter().any(|ours| ours == inode)), "a {table} socket");
    }
}

#[test]
fn another_user_is_refused_even_if_the_socket_is_open_to_all() {
    let rig = Rig::stopped();
    let socket = rig.home().join("socket");
    let rig = rig.with_env("PLKB_SOCKET", &socket);
    rig.start();
    fs::set_permissions(rig.home(), Permissions::from_mode(0o755)).unwrap();
    fs::set_permissions(&socket, Permissions::from_mode(0o666)).unwrap();

    // Not our CLI, which might turn back by itself. A server that accepts us speaks first, with its settings.
    let knock = "unix_domain_socket(S), tcp_connect(S, socket), tcp_open_socket(S, Pair), \
        catch(get_byte(Pair, Byte), _, Byte = -1), (Byte == -1 -> write(refused) ; write(greeted))";
    let knock_as = |user: &[&str]| {
        let arguments = ["-q", "-f", "none", "-g", "use_module(library(socket))", "-g", knock, "-t", "halt"];
        Run::of(rig.command("env").args(user).arg("swipl").args(arguments)).ok()
    };
    // An ordinary user can act only as one of its subordinate ids, from /etc/subuid.
    let another: &[&str] = if is_root() {
        &["setpriv", "--reuid=65534"]
    } else {
        &["unshare", "--map-auto", "--map-root-user", "--setuid=1"]
    };
    assert_eq!([knock_as(&[]), knock_as(another)], ["greeted", "refused"]);
}

#[test]
fn a_daemon_whose_directory_moves_ends_and_leaves_the_old_path_alone() {
    let rig = Rig::started();
    rig.grpc().assert("a(1)");
    let moved =
        "mv kb moved; export KB_DIR=$PWD/moved PLKB_AUTOSTART=1; plkb assert 'a(2)'; plkb query 'a(X)'; plkb stop";
    assert_eq!(rig.sh(moved).ok(), "1\n2\n");
    assert!(!rig.await_exit().success() && !rig.kb().exists());
}

#[test]
fn a_daemon_whose_state_folder_is_deleted_makes_way_for_another() {
    let rig = Rig::started();
    rig.grpc().assert("a(1)");
    fs::remove_dir_all(rig.kb().join(".plkb")).unwrap();
    rig.await_exit();
    rig.start();
    assert_eq!(rig.grpc().rows("a(X)"), ["1"]);
}

#[test]
fn a_daemon_that_a_client_started_ends_when_no_client_is_left() {
    let rig = Rig::stopped().with_autostart();
    rig.write_config(json!({"daemonIdleMs": 1000}).to_string());
    let mut host = rig.mcp(&[]);
    host.call("prolog_assert", json!({"term": "kept(1)"}));
    let is_listed = || rig.plkb(&["status", "--all"]).ok().contains(rig.kb().to_str().unwrap());
    assert!(is_listed());
    drop(host);
    eventually("the daemon has ended", || !is_listed());
    assert_eq!(rig.plkb(&["query", "kept(X)"]).ok(), "1\n");
    rig.plkb(&["stop"]).ok();
}
