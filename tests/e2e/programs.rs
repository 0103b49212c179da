//! What a one-off program cannot reach, tried on files and sockets of the test's own.

use std::io::ErrorKind;
use std::net::TcpListener;

use plkb_tests::{Mcp, Rig};
use serde_json::{Value, json};

/// Takes our own checks off the built-ins, so that only the kernel's confinement is left.
const UNGUARDED: &str = ":- forall(( member(P, [open/3, open/4, shell/2, delete_file/1, getenv/2]), P = N/A,
                                     functor(H, N, A), current_predicate(N, system:H) ),
                                   unwrap_predicate(system:P, _)).
                         :- retractall(user:prolog_load_file(_, _)).\n";

fn run(host: &mut Mcp, code: &str, query: &str) -> Result<Value, Value> {
    host.try_call("execute_prolog", json!({"prolog_code": code, "query": query}))
}

#[test]
fn a_program_reaches_nothing_outside() {
    let rig = Rig::stopped().with_env("TEST_TOKEN", "hunter2");
    rig.start();
    rig.write_home("private.pl", "private(hunter2).\n");
    let mut host = rig.mcp(&[]);
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port");
    listener.set_nonblocking(true).expect("a listener that does not wait");
    let port = listener.local_addr().expect("its address").port();
    let (home, daemon) = (rig.home().display(), rig.daemon());
    let queries = [
        format!("open('{home}/private.pl', read, S), read(S, X)"),
        format!("read_file_to_string('{home}/private.pl', X, [])"),
        format!("consult('{home}/private.pl'), private(X)"),
        format!("open('{home}/made', write, S), close(S)"),
        format!("delete_file('{home}/private.pl')"),
        format!("shell('touch {home}/made', _), exists_file('{home}/made')"),
        format!("process_create('/usr/bin/touch', ['{home}/made'], [])"),
        format!("tcp_connect(ip(127, 0, 0, 1):{port}, _, [])"),
        format!("use_module(library(socket)), unix_domain_socket(S), tcp_connect(S, '{}')", rig.socket().display()),
        format!("process_kill({}, kill)", daemon.0),
        "getenv('TEST_TOKEN', X)".into(),
    ];
    for query in &queries {
        let refusal = run(&mut host, "", query).expect_err(query);
        assert_eq!(refusal["metadata"]["error_category"], "permission_error", "{refusal}");

        let reply = run(&mut host, UNGUARDED, query).unwrap_or_else(|failure| failure);
        assert_ne!(reply["metadata"]["error_code"], "EXEC_001", "{reply}");
        assert!(!reply.to_string().contains("hunter2"), "{reply}");
        assert_eq!(reply["solutions"], json!([]), "{reply}");
    }
    assert!(rig.home().join("private.pl").exists() && !rig.home().join("made").exists());
    assert_eq!(listener.accept().map(drop).map_err(|cause| cause.kind()), Err(ErrorKind::WouldBlock));
    assert!(daemon.is_alive());
}

#[test]
fn a_program_leaves_nothing_for_the_next() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let code =
        ":- use_module(library(clpfd)). :- op(700, xfx, likes). :- set_prolog_flag(double_quotes, atom). fact(1).";
    let leave = "assertz(system:left(1)), nb_setval(k, 1), flag(f, _, 7), recorda(r, 1), gensym(g, _)";
    let find = "current_predicate(fact/1) ; current_predicate(system:left/1) ; nb_current(k, _) ; flag(f, 7, 7) ; \
                recorded(r, _) ; gensym(g, g2) ; current_op(_, _, likes) ; current_op(_, _, #=) ; atom(\"a\")";
    for _ in 0..3 {
        assert_eq!(run(&mut host, code, leave).expect("it runs")["metadata"]["result_count"], 1);
        assert_eq!(run(&mut host, "", find).expect("it runs")["output"], "false\n");
    }
    let mut draw = || run(&mut host, "", "X is random(1 << 50)").expect("it runs")["solutions"].take();
    assert_ne!(draw(), draw());
}

#[test]
fn bundled_rule_bases_are_copied_once_and_never_over_the_users() {
    let rig = Rig::stopped();
    let [own, bundle] = ["own", "bundle"].map(|name| rig.home().join(name));
    let rig = rig.with_env("PROLOG_REASONER_RULES_DIR", own).with_env("PROLOG_REASONER_BUNDLED_RULES_DIR", bundle);
    for (path, text) in
        [("own/a.pl", "a(own)."), ("bundle/a.pl", "a(x)."), ("bundle/b.pl", "b."), ("bundle/c.pl", "c.")]
    {
        rig.write_home(path, text);
    }
    rig.start();
    assert_eq!(rig.plkb(&["rules", "get", "a"]).ok(), "a(own).");
    rig.plkb(&["rules", "delete", "b"]).ok();
    rig.restart();
    assert_eq!(rig.plkb(&["rules", "list"]).ok(), "a\t\t\nc\t\t\n");
}

#[test]
fn no_built_in_tools_name_can_be_published() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    for tool in plkb::tools::built_in() {
        let content = format!("mcp_tool('{}', \"Mine.\", true, []).", tool.name);
        let refusal = host.try_call("prolog_write_file", json!({"path": "core.pl", "content": content}));
        assert!(refusal.is_err_and(|error| error.to_string().contains("built-in tool")), "{}", tool.name);
    }
}
