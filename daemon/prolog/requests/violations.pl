:- module(kb_violations, []).
:- use_module(library(apply), [include/3]).
:- use_module('../base/hooks', []).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../eval/integrity_rules', [checks/3, current_violations/4]).

/** <module> The `violations` request: what the integrity rules find now */

kb_hooks:request(violations, [only, skip, is_gate], kb_violations:violations).

violations(Ns, Request, _{violations: Violations}) :-
    argument(Request, skip, [], Skip),
    checks(Ns, Skip, All),
    argument(Request, only, any, Only),
    include(selected(Only), All, Checks),
    (   argument(Request, is_gate, false, true)
    ->  Options = [gate]
    ;   Options = []
    ),
    current_violations(Ns, Options, Checks, Violations).

selected(Only, Check) :-
    (   Only == any
    ->  true
    ;   arg(1, Check, Id),
        memberchk(Id, Only)
    ).
