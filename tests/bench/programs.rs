//! One-off programs, beside prolog-reasoner. Both are called through MCP.

use std::process::Stdio;

use plkb_tests::project::python_peers;
use plkb_tests::{Mcp, Rig};
use serde_json::json;

use crate::Benchmark;
use crate::measure::medians;
use crate::report::Report;

pub const BENCHMARKS: &[Benchmark] = &[("programs: beside prolog-reasoner", programs)];

const FAMILY: &str = "
parent(ada, ben). parent(ben, cleo). parent(cleo, dev).
ancestor(X, Y) :- parent(X, Y).
ancestor(X, Z) :- parent(X, Y), ancestor(Y, Z).";

const MONEY: &str = "
:- use_module(library(clpfd)).
money(Digits) :-
    Digits = [S, E, N, D, M, O, R, Y],
    Digits ins 0..9, all_different(Digits), S #> 0, M #> 0,
    1000*S + 100*E + 10*N + D + 1000*M + 100*O + 10*R + E #= 10000*M + 1000*O + 100*N + 10*E + Y,
    label(Digits).";

fn programs(report: &mut Report) {
    let rig = Rig::started();
    let peer = python_peers().join("prolog-reasoner");
    let (mut ours, mut theirs) = (rig.mcp(&[]), Mcp::connect(rig.command(peer).stderr(Stdio::null())));
    let cases = [
        ("a small program", FAMILY, "ancestor(X, cleo)", "ancestor(ben,cleo)\nancestor(ada,cleo)\n", 200, 8.0),
        ("SEND+MORE=MONEY in CLP(FD)", MONEY, "money(Ds)", "money([9,5,6,7,1,0,8,2])\n", 60, 30.0),
    ];
    for (what, code, query, output, rounds, target) in cases {
        let run = |host: &mut Mcp| {
            assert_eq!(host.call("execute_prolog", json!({"prolog_code": code, "query": query}))["output"], output);
        };
        let [ours, theirs] = medians(report.size(rounds), [&mut |_| run(&mut ours), &mut |_| run(&mut theirs)]);
        report.times_faster(&format!("{what}: prolog-reasoner / plkb"), ours, theirs, target);
    }
}
