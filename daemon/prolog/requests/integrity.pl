:- module(kb_integrity,
          [ integrity/3,                % +Ns, +Request, -Reply
            violations/3                % +Ns, +Request, -Reply
          ]).
:- use_module(library(apply), [exclude/3, include/3, maplist/3, partition/4]).
:- use_module(library(lists), [append/2, list_to_set/2, member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/host', [send/1]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [memo/3]).
:- use_module('../base/refusal', [catch_refusal/3, refuse/2]).
:- use_module('../text/printing', [brief/2, goal_text/3, name_variables/3]).
:- use_module('../store/store', [shape/2, with_steps/3]).
:- use_module('../analyse/binding_modes', [steady_variables/3]).
:- use_module('../analyse/call_graph', [chance_rule/2]).
:- use_module('../analyse/source_clauses', [rule_text/3, source_clause/4, source_id/2]).
:- use_module('../eval/compile', [compile_rule/5]).
:- use_module('../eval/delta', [may_change/3, rule_seeds/5, seedable/2, steps_changes/3]).
:- use_module('../eval/query_state', [run_query/3, take_warnings/1]).
:- use_module('../eval/runtime', [prepare/4]).
:- use_module(arguments, [argument/4]).

/** <module> Integrity rules: the clauses of never/1

Each is run by itself, as check(Id, Text, Why, Steady, Body, Code), where
call(Code, Steady, Why) gives its answers. Steady is the variables that may be
bound beforehand (delta.pl), or `whole` if the rule must be run as it is.
*/

%!  violations(+Ns, +Request:dict, -Reply:dict) is det.

violations(Ns, Request, _{violations: Violations}) :-
    checks(Ns, Request, All),
    argument(Request, only, any, Only),
    include(selected(Only), All, Checks),
    standing(Ns, Checks, Violations).

selected(Only, Check) :-
    (   Only == any
    ->  true
    ;   arg(1, Check, Only)
    ).

standing(Ns, Checks, Violations) :-
    maplist(first_answers(Ns), Checks, Lists),
    append(Lists, Answers),
    violation_texts(Answers, Violations).

first_answers(Ns, Check, Answers) :-
    Check = check(_, _, _, Steady, Body, _),
    tuning(violations, Max),
    checking(Ns, Check,
             ( prepare(context(Ns, set, direct), Body, _, _),
               answers(Check, [Steady], Max, Answers)
             )).

%!  integrity(+Ns, +Request:dict, -Reply:dict) is det.

integrity(Ns, Request, _{violations: Violations, warnings: Warnings}) :-
    argument(Request, change, [], Steps),
    checks(Ns, Request, Old),
    steps_changes(Ns, Steps, Changes),
    with_steps(Ns, Steps, after_change(Ns, Request, Old, Changes, Candidates, Violations)),
    new_answers(Ns, Old, Candidates, Broken),
    (   Broken == []
    ->  take_warnings(Warnings)
    ;   with_steps(Ns, Steps, refuse_broken(Ns, Broken))
    ).

after_change(Ns, Request, Old, Changes, Candidates, Violations) :-
    checks(Ns, Request, Current),
    partition(has_id_in(Old), Current, Kept, Added),
    maplist(candidates(Ns, Changes), Kept, Lists),
    append(Lists, Candidates),
    standing(Ns, Added, Violations).

has_id_in(Checks, check(Id, _, _, _, _, _)) :-
    memberchk(check(Id, _, _, _, _, _), Checks).

candidates(Ns, Changes, Check, Candidates) :-
    Check = check(_, Text, _, Steady, Body, _),
    checking(Ns, Check,
             ( seeds(Ns, Changes, Steady, Body, Seeds),
               answers(Check, Seeds, inf, Answers)
             )),
    findall(Answer-Text, member(Answer, Answers), Candidates).

seeds(Ns, Changes, Steady, Body, Seeds) :-
    (   Steady \== whole
    ->  rule_seeds(Ns, Changes, Steady, Body, Seeds)
    ;   may_change(Ns, Changes, Body)
    ->  Seeds = [whole]
    ;   Seeds = []
    ).

% What any rule gave before the change is an old violation.
new_answers(_, _, [], []) :-
    !.
new_answers(_, [], Broken, Broken).
new_answers(Ns, [Check|Checks], Candidates, Broken) :-
    Check = check(_, _, Why, Steady, _, _),
    distinct_instances(Steady, member(Why-_, Candidates), inf, Seeds),
    checking(Ns, Check, answers(Check, Seeds, inf, Answers)),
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
             hint("Nothing was changed. Mend the write, or retract what it conflicts with in \c
                   the same prolog_transact."),
             violations(Violations)
           ]).

violation_texts(Answers, Texts) :-
    maplist(violation_text, Answers, All),
    list_to_set(All, Texts).

violation_text(Why, Text) :-
    (   (   atom(Why)
        ;   string(Why)
        )
    ->  atom_string(Why, Text)
    ;   name_variables(Why, [], Names),
        format(string(Text), "~W", [Why, [quoted(true), variable_names(Names)]])
    ).

checks(Ns, Request, Checks) :-
    argument(Request, skip, [], Skip),
    shape(Ns, Shape),
    findall(Check,
            ( source_clause(Ns, never(Why), Body, Source),
              source_id(Source, Id),
              \+ memberchk(Id, Skip),
              memo(check(Shape, Id), Check, new_check(Ns, Source, Id, Why, Body, Check)),
              Check \== blocked
            ),
            Checks).

new_check(Ns, rule(Id), _, _, _, blocked) :-
    chance_rule(Ns, Id),
    !.
new_check(Ns, _, Id, Why, Body, check(Id, Text, Why, Steady, Body, Code)) :-
    (   rule_text(Ns, Id, Text)
    ->  true
    ;   goal_text(never(Why), [], Text)
    ),
    (   seedable(Ns, Body)
    ->  steady_variables(Ns, Body, Steady)
    ;   Steady = whole
    ),
    compile_rule(Ns, never/1, [Steady, Why], Body, Code).

answers(Check, Seeds, Max, Answers) :-
    arg(6, Check, Code),
    distinct_instances(Answer,
                       ( member(Seed, Seeds),
                         call(Code, Seed, Why),
                         copy_term_nat(Why, Answer)
                       ),
                       Max,
                       Answers).

:- meta_predicate
    distinct_instances(?, 0, +, -),
    checking(+, +, 0).

distinct_instances(Template, Goal, Max, Instances) :-
    setup_call_cleanup(trie_new(Seen),
                       findall(Template,
                               limit(Max, ( Goal,
                                            trie_insert(Seen, Template)
                                          )),
                               Instances),
                       trie_destroy(Seen)).

checking(Ns, check(Id, Text, _, _, _, _), Goal) :-
    send(_{checking: _{id: Id, text: Text}}),
    catch_refusal(run_query(Ns, [repeatable], Goal), Error, refuse_throwing(Text, Error)).

refuse_throwing(Rule, Error) :-
    get_dict(code, Error, Code),
    get_dict(detail, Error, Detail),
    refuse(Code,
           [ detail("the integrity rule `~w` cannot be checked: ~w"-[Rule, Detail]),
             hint("Mend the data that it stumbles on, or make the rule test its values first, \c
                   for example with number/1.")
           ]).
