:- module(kb_integrity, []).
:- use_module(library(apply), [exclude/3, foldl/4, include/3, maplist/2, maplist/3, maplist/4, partition/4]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- use_module(library(occurs), [contains_var/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/refusal', [catch_refusal/3, refuse/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../base/tries', [distinct_instances/4, with_trie/2]).
:- use_module('../text/printing', [brief/2]).
:- use_module('../store/store', [with_steps/3]).
:- use_module('../eval/delta', [may_change/3, rule_seeds/5, steps_changes/3]).
:- use_module('../eval/integrity_rules',
              [check_answers/4, checking/3, checks/3, current_violations/4, violation_texts/2]).
:- use_module('../eval/query_state', [take_warnings/1]).

/** <module> The `integrity` request: refuse a change that breaks an integrity rule

A rule is checked only from the _seeds_ of the change (eval/delta.pl). A rule that throws on the
clauses that are already stored is _suspended_: it is still checked from each seed on which it does
not throw, which is called _sound_.
*/

kb_hooks:request(integrity, [change, skip, throwing, peers], kb_integrity:integrity).

integrity(Ns, Request, _{violations: Violations, warnings: Warnings}) :-
    argument(Request, change, [], Steps),
    argument(Request, skip, [], Skip),
    argument(Request, throwing, [], Reports),
    findall(Id, member([Id, _], Reports), Throwing),
    argument(Request, peers, [], Peers),
    checks(Ns, Skip, Old),
    steps_changes(Ns, Steps, Changes),
    include(is_among(Throwing), Old, Suspended),
    maplist(sound_seeds(Ns, Steps, Changes), Suspended, Sound),
    with_steps(Ns, Steps, after_change(Ns, Skip, Old, seeding(Changes, Sound, Reports), Found, Violations)),
    maplist(new_answers(Ns, Old, Peers, Throwing), Found, Lists),
    append(Lists, Broken),
    (   Broken == []
    ->  take_warnings(Warnings)
    ;   with_steps(Ns, Steps, refuse_broken(Ns, Broken))
    ).

after_change(Ns, Skip, Old, Seeding, Found, Violations) :-
    checks(Ns, Skip, Current),
    partition(has_id_in(Old), Current, Kept, Added),
    maplist(candidates(Ns, Seeding), Kept, Found),
    current_violations(Ns, [], Added, Violations).

is_among(Ids, check(Id, _, _, _, _, _)) :-
    memberchk(Id, Ids).

has_id_in(Checks, check(Id, _, _, _, _, _)) :-
    memberchk(check(Id, _, _, _, _, _), Checks).

candidates(Ns, seeding(Changes, Sound, Reports), Check, Id-Candidates) :-
    Check = check(Id, Text, _, Steady, Body, _),
    (   memberchk(Id-Seeds, Sound)
    ->  memberchk([Id, Report], Reports),
        sound_answers(Ns, Check, stored_error(Report, Changes), Seeds, _, Answers)
    ;   checking(Ns, Check,
                 ( seeds(Ns, Changes, Steady, Body, Seeds),
                   check_answers(Check, Seeds, inf, Answers)
                 ))
    ),
    findall(Answer-Text, member(Answer, Answers), Candidates).

seeds(Ns, Changes, Steady, Body, Seeds) :-
    (   Steady \== whole
    ->  rule_seeds(Ns, Changes, Steady, Body, Seeds)
    ;   may_change(Ns, Changes, Body)
    ->  Seeds = [whole]
    ;   Seeds = []
    ).

sound_seeds(Ns, Steps, Changes, Check, Id-Sound) :-
    arg(1, Check, Id),
    with_steps(Ns, Steps, narrow_seeds(Ns, Changes, Check, Seeds)),
    sound_answers(Ns, Check, any_error, Seeds, Sound, _).

% If one fact leaves the whole change with only the seed that binds nothing, each fact is also
% asked for its seeds by itself.
narrow_seeds(Ns, Changes, Check, Seeds) :-
    seeds_or_all(Ns, Changes, Check, Together),
    (   Together = [Free],
        is_list(Free),
        maplist(var, Free),
        Changes = changes(Heads, Owned)
    ->  tuning(facts_seeded_singly, Max),
        findall(Seed,
                ( limit(Max, ( member(Predicate-Facts, Heads),
                               member(Fact, Facts)
                             )),
                  seeds_or_all(Ns, changes([Predicate-[Fact]], Owned), Check, Own),
                  member(Seed, Own)
                ),
                Singly),
        distinct_instances(Seed, member(Seed, [Free|Singly]), inf, Seeds)
    ;   Seeds = Together
    ).

seeds_or_all(Ns, Changes, Check, Seeds) :-
    Check = check(_, _, _, Steady, Body, _),
    catch_refusal(checking(Ns, Check, seeds(Ns, Changes, Steady, Body, Seeds)), _,
                  copy_term([Steady], Seeds)).

% Sound is the Seeds on which the rule does not throw, and Answers is what it gives for them.
% An error is passed on, unless call(Excuse, Seed, Error) holds.
sound_answers(Ns, Check, Excuse, Seeds, Sound, Answers) :-
    catch_refusal(checking(Ns, Check, check_answers(Check, Seeds, inf, Answers)), Error, true),
    (   var(Error)
    ->  Sound = Seeds
    ;   Seeds = [_, _|_]
    ->  length(Seeds, Count),
        Half is Count // 2,
        length(Front, Half),
        append(Front, Back, Seeds),
        maplist(sound_answers(Ns, Check, Excuse), [Front, Back], Sounds, Lists),
        append(Sounds, Sound),
        append(Lists, Answers)
    ;   Seeds = [Seed],
        call(Excuse, Seed, Error)
    ->  Sound = [],
        Answers = []
    ;   _{code: Code, detail: Detail} :< Error,
        refuse(Code, [detail(Detail)])
    ).

any_error(_, _).

% The change is not to blame for an error that the stored clauses cause: it is the one in Report,
% and some value of the seed is not from the change.
stored_error(Report, Changes, Seed, Error) :-
    get_dict(detail, Error, Detail),
    sub_string(Report, _, _, _, Detail),
    \+ forall(member(Value, Seed), contains_var(Value, Changes)).

% A violation is not blamed on the change if the rule or one of its peers gave it before.
new_answers(_, _, _, _, _-[], []) :-
    !.
new_answers(Ns, Old, Peers, Throwing, Id-Candidates, Broken) :-
    (   member(Ids, Peers),
        memberchk(Id, Ids)
    ->  true
    ;   Ids = [Id]
    ),
    include(is_among(Ids), Old, Checks),
    foldl(not_given_by(Ns, Throwing), Checks, Candidates, Broken).

not_given_by(_, _, _, [], []) :-
    !.
not_given_by(Ns, Throwing, Check, Candidates, Left) :-
    Check = check(_, _, Why, Steady, _, _),
    distinct_instances(Steady, member(Why-_, Candidates), inf, Seeds),
    (   is_among(Throwing, Check)
    ->  sound_answers(Ns, Check, any_error, Seeds, _, Answers)
    ;   checking(Ns, Check, check_answers(Check, Seeds, inf, Answers))
    ),
    with_trie(Old,
              ( forall(member(Answer, Answers), ignore(trie_insert(Old, Answer))),
                exclude(known_in(Old), Candidates, Left)
              )).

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
    ;   string_concat("\n", Rule, Proof)
    ),
    (   Proof == ""
    ->  Colon = ""
    ;   Colon = ":"
    ),
    refuse(constraint_violation,
           [ detail("the write would make ~w true~w~w"-[Goal, Colon, Proof]),
             hint("Nothing was changed. Fix the write, or retract what it conflicts with in \c
                   the same <<prolog_transact>>."),
             violations(Violations)
           ]).
