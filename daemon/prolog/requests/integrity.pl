:- module(kb_integrity, []).
:- use_module(library(apply), [exclude/3, maplist/3, partition/4]).
:- use_module(library(lists), [append/2, member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/refusal', [catch_refusal/3, refuse/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/printing', [brief/2]).
:- use_module('../store/store', [with_steps/3]).
:- use_module('../eval/delta', [may_change/3, rule_seeds/5, steps_changes/3]).
:- use_module('../eval/integrity_rules',
              [check_answers/4, checking/3, checks/3, current_violations/4, distinct_instances/4,
               violation_texts/2]).
:- use_module('../eval/query_state', [take_warnings/1]).

/** <module> The `integrity` request: refuse a change that breaks an integrity rule */

kb_hooks:request(integrity, [change, skip], kb_integrity:integrity).

integrity(Ns, Request, _{violations: Violations, warnings: Warnings}) :-
    argument(Request, change, [], Steps),
    argument(Request, skip, [], Skip),
    checks(Ns, Skip, Old),
    steps_changes(Ns, Steps, Changes),
    with_steps(Ns, Steps, after_change(Ns, Skip, Old, Changes, Candidates, Violations)),
    new_answers(Ns, Old, Candidates, Broken),
    (   Broken == []
    ->  take_warnings(Warnings)
    ;   with_steps(Ns, Steps, refuse_broken(Ns, Broken))
    ).

after_change(Ns, Skip, Old, Changes, Candidates, Violations) :-
    checks(Ns, Skip, Current),
    partition(has_id_in(Old), Current, Kept, Added),
    maplist(candidates(Ns, Changes), Kept, Lists),
    append(Lists, Candidates),
    current_violations(Ns, [], Added, Violations).

has_id_in(Checks, check(Id, _, _, _, _, _)) :-
    memberchk(check(Id, _, _, _, _, _), Checks).

candidates(Ns, Changes, Check, Candidates) :-
    Check = check(_, Text, _, Steady, Body, _),
    checking(Ns, Check,
             ( seeds(Ns, Changes, Steady, Body, Seeds),
               check_answers(Check, Seeds, inf, Answers)
             )),
    findall(Answer-Text, member(Answer, Answers), Candidates).

seeds(Ns, Changes, Steady, Body, Seeds) :-
    (   Steady \== whole
    ->  rule_seeds(Ns, Changes, Steady, Body, Seeds)
    ;   may_change(Ns, Changes, Body)
    ->  Seeds = [whole]
    ;   Seeds = []
    ).

% A violation that any rule already gave before the change is not blamed on the change.
new_answers(_, _, [], []) :-
    !.
new_answers(_, [], Broken, Broken).
new_answers(Ns, [Check|Checks], Candidates, Broken) :-
    Check = check(_, _, Why, Steady, _, _),
    distinct_instances(Steady, member(Why-_, Candidates), inf, Seeds),
    checking(Ns, Check, check_answers(Check, Seeds, inf, Answers)),
    trie_new(Old),
    forall(member(Answer, Answers),
           trie_insert(Old, Answer)),
    exclude(known_in(Old), Candidates, Left),
    trie_destroy(Old),
    new_answers(Ns, Checks, Left, Broken).

known_in(Old, Answer-_) :-
    trie_lookup(Old, Answer, _).

refuse_broken(Ns, Broken) :-
    Broken = [First-Rule|_],
    tuning(violations, Max),
    findall(Answer, limit(Max, member(Answer-_, Broken)), Answers),
    violation_texts(Answers, Violations),
    brief(never(First), Goal),
    (   catch_refusal(kb_hooks:proof_text(Ns, never(First), Proof), _, fail)
    ->  true
    ;   Proof = Rule
    ),
    refuse(constraint_violation,
           [ detail("the write would make ~w true:~n~w"-[Goal, Proof]),
             hint("Nothing was changed. Fix the write, or retract what it conflicts with in \c
                   the same <<prolog_transact>>."),
             violations(Violations)
           ]).
