:- module(audit_audit, []).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [list_to_set/2, member/2]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module('../../api',
              [argument/4, check_goal/1, noting_constraints/1, parse_goal/5, part/4, refuse/2,
               run_query/3, solve/3, source_clause/4, take_warnings/1, violation_text/2, warn/1]).
:- use_module('../../proof/justify', [justifier/3, justify/4]).
:- use_module('../explain/explanation', [proof_deadline/3, top_steps/5]).
:- use_module('../explain/lines', [clause_key/2]).
:- use_module('../explain/program', [stored_program/2]).

/** <module> The `audit` request: each answer of a goal, with the clauses of its proof */

% A proof is followed this far in search of facts.
proof_levels(500).
proof_steps(1000).

kb_hooks:request(audit, [goal, limit, seconds], audit_audit:audit).

audit(Ns, Request, _{violations: Violations, total: Total, warnings: Warnings}) :-
    subjects(Ns, Request, Subjects),
    get_time(Start),
    run_query(Ns, [strict_negation([]), gate, all_defined],
              findall(Found, violation(Ns, Subjects, Found), All)),
    length(All, Total),
    (   argument(Request, limit, 0, Limit),
        Limit > 0
    ->  findall(Found, limit(Limit, member(Found, All)), Shown)
    ;   Shown = All
    ),
    proof_deadline(Request, Start, Deadline),
    with_output_to(string(_), run_query(Ns, [quiet], with_clauses(Ns, Deadline, Shown, Violations))),
    (   member(Violation, Violations),
        _{facts: [], rules: []} :< Violation,
        get_time(Now),
        Now > Deadline
    ->  run_query(Ns, [], warn("Every violation is listed, but time ran out before all were placed. Raise <<timeout_ms>>."))
    ;   true
    ),
    take_warnings(Warnings).

%   subjects(+Ns, +Request, -Subjects): each is What-Goal.
subjects(Ns, Request, [What-Goal]) :-
    argument(Request, goal, none, Text),
    string(Text),
    !,
    parse_goal(Ns, Request, Text, Goal, _),
    check_goal(Goal),
    (   nonvar(Goal),
        says_what(Goal, What)
    ->  require_rules(Ns, [What-Goal])
    ;   What = Goal
    ).
subjects(Ns, _, Subjects) :-
    findall(What-Goal, ( says_what(Goal, What), has_clause(Ns, Goal) ), Subjects),
    require_rules(Ns, Subjects).

says_what(violation(What), What).
says_what(never(What), What).

has_clause(Ns, Goal) :-
    functor(Goal, Name, Arity),
    \+ \+ ( part(Name, Arity, Ns, _),
            source_clause(Ns, Goal, _, _)
          ).

require_rules(Ns, Subjects) :-
    (   member(_-Goal, Subjects),
        has_clause(Ns, Goal)
    ->  true
    ;   refuse(not_found,
               [ detail("there is no rule to run: no clause of violation/1 or never/1 fits"),
                 hint("Store a rule that says what is wrong, such as: \c
                       violation(no_owner(S)) :- service(S), \\+ owner(S, _).")
               ])
    ).

violation(Ns, Subjects, found(Text, Call, Answer)) :-
    distinct(Text,
             ( member(What-Goal, Subjects),
               copy_term(Goal, Call),
               noting_constraints(solve(Ns, set, Goal)),
               copy_term_nat(What-Goal, Shown-Answer),
               violation_text(Shown, Text)
             )).

with_clauses(Ns, Deadline, Found, Violations) :-
    proof_steps(Steps),
    justifier(stored_program(Ns), [deadline(Deadline), steps(Steps)], Justifier),
    maplist(described(Ns, Justifier, Deadline), Found, Violations).

% The goal is tried with its answer filled in first, since the goal as it was asked passes all earlier answers.
described(Ns, Justifier, Deadline, found(Text, Call, Answer), _{what: Text, facts: Facts, rules: Rules}) :-
    (   get_time(Now),
        Now < Deadline,
        member(Asked, [Answer, Call]),
        catch(proof_clauses(Ns, Justifier, Asked, Answer, Clauses), error(_, _), fail),
        Clauses \== []
    ->  true
    ;   Clauses = []
    ),
    clause_ids(fact(_, _), Clauses, Facts),
    clause_ids(rule(_), Clauses, Rules).

proof_clauses(Ns, Justifier, Asked, Answer, Clauses) :-
    copy_term(Asked, Call),
    copy_term(Answer, Goal),
    top_steps(stored_program(Ns), Call, Goal, set, Top),
    proof_levels(Levels),
    justify(Justifier, Levels, Top, Steps),
    foldl(step_clauses, Steps, Found, []),
    list_to_set(Found, Clauses).

step_clauses(by(_, Source, Below)) -->
    !,
    [Source],
    foldl(step_clauses, Below).
step_clauses(over(_, Below, _)) -->
    !,
    foldl(step_clauses, Below).
step_clauses(elided(_, rule(Id))) -->
    !,
    [rule(Id)].
step_clauses(_) -->
    [].

clause_ids(Source, Clauses, Ids) :-
    findall(Id, ( member(Source, Clauses), clause_key(Source, Id) ), Ids).
