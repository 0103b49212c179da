:- module(explain_explain, []).
:- use_module(library(apply), [maplist/3]).
:- use_module('../../api',
              [check_goal/1, gate_options/3, noting_constraints/1, parse_goal/5, run_query/3,
               send/1, solve/3, take_warnings/1]).
:- use_module(explanation, [bare_explanation/2, explanation/5, proof_deadline/3]).
:- use_module(program, [stored_program/2]).

/** <module> The `explain` request, and the proof of a broken integrity rule
*/

% The check of a write has little time, and its error little room.
violation_options([depth(6), steps(40)], 0.2).

kb_hooks:request(explain,
                 [goal, bind, strict_negation, depth, max_steps, seconds],
                 explain_explain:explain).

explain(Ns, Request, Reply) :-
    _{goal:Text, depth:Depth, max_steps:Size} :< Request,
    parse_goal(Ns, Request, Text, Goal, Names),
    check_goal(Goal),
    gate_options(Request, Names, Options),
    get_time(Start),
    outcome(Ns, Options, Goal, Outcome),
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
    get_dict(steps, Explanation, Lines),
    maplist(indented, Lines, Texts),
    atomic_list_concat(Texts, '\n', Joined),
    atom_string(Joined, Text).

indented(Line, Text) :-
    _{depth:Depth, goal:Goal} :< Line,
    Width is 2*Depth,
    format(string(Text), "~*c~w", [Width, 0'\s, Goal]).
