:- module(explain_explain, []).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../../api',
              [check_goal/1, excerpt/3, gate_options/4, lint_outcome/4, noting_constraints/1,
               parse_goal/5, run_query/3, send/1, solve/3, take_warnings/1]).
:- use_module(explanation, [bare_explanation/2, explanation/5, proof_deadline/3]).
:- use_module(program, [stored_program/2]).

/** <module> The `explain` request, and the proof of a broken integrity rule
*/

% The check of a write has little time, and its error little room.
violation_options([depth(200), steps(400)], 0.2).
shown_depth(6).
shown_lines(40).

kb_hooks:request(explain,
                 [goal, bind, strict_negation, depth, max_steps, seconds],
                 explain_explain:explain).

explain(Ns, Request, Reply) :-
    _{goal:Text, depth:Depth, max_steps:Size} :< Request,
    parse_goal(Ns, Request, Text, Goal, Names),
    check_goal(Goal),
    gate_options(Request, Goal, Names, Options),
    get_time(Start),
    outcome(Ns, Options, Goal, Outcome),
    forall(Outcome = fails(_, _), lint_outcome(Ns, Request, Goal, empty)),
    take_warnings(Warnings),
    bare_explanation(Outcome, Bare),
    put_dict(warnings, Bare, Warnings, Settled),
    send(_{settled:Settled}),
    proof_deadline(Request, Start, Deadline),
    explanation(Ns, stored_program(Ns), Outcome,
                [depth(Depth), steps(Size), deadline(Deadline)], Explanation),
    put_dict(warnings, Explanation, Warnings, Reply).

outcome(Ns, Options, Goal, Outcome) :-
    copy_term(Goal, Answer),
    (   run_query(Ns, Options, noting_constraints(solve(Ns, set, Answer)))
    ->  Outcome = holds(Goal, Answer, set)
    ;   Outcome = fails(Goal, set)
    ).

kb_hooks:proof_text(Ns, Goal, Text) :-
    violation_options(Options, Seconds),
    get_time(Now),
    Deadline is Now+Seconds,
    explanation(Ns, stored_program(Ns), holds(Goal, Goal, set),
                [deadline(Deadline)|Options], Explanation),
    get_dict(steps, Explanation, [_Goal|Lines]),
    shown_lines(Max),
    shown_depth(Depth),
    findall(Line, limit(Max, ( member(Line, Lines), is_within(Depth, Line) )), Shown),
    maplist(indented, Shown, Texts),
    deeper_facts(Lines, Shown, More),
    append(Texts, More, All),
    atomics_to_string(All, Text).

is_within(Max, Line) :-
    get_dict(depth, Line, Depth),
    Depth =< Max.

% So that a long cycle is still named.
deeper_facts(Lines, Shown, Texts) :-
    findall(Fact,
            ( member(Line, Lines),
              _{by:fact, goal:Fact} :< Line,
              \+ memberchk(Line, Shown)
            ),
            Facts),
    (   Facts == []
    ->  Texts = []
    ;   atomic_list_concat(Facts, ', ', Listed),
        excerpt(Listed, 1500, Short),
        format(string(Text), "~nand further down: ~w", [Short]),
        Texts = [Text]
    ).

indented(Line, Text) :-
    _{depth:Depth, goal:Goal} :< Line,
    Width is 2*Depth,
    format(string(Text), "~n~*c~w", [Width, 0'\s, Goal]).
