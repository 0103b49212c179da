:- module(kb_answers, []).
:- use_module(library(lists), [member/2]).
:- use_module('../base/hooks', []).
:- use_module('../eval/goal_checks', [refuse_undefined/3]).
:- use_module('../analyse/goal_reach', [undefined/2]).
:- use_module('../eval/query_state', [run_query/3, take_warnings/1]).
:- use_module('../eval/solutions', [distinct_solution/3]).
:- use_module(arguments, [parse_predicate/4]).

/** <module> The `answers` request: a predicate's answers, as the text of a program */

kb_hooks:request(answers, [predicate], kb_answers:answers).

answers(Ns, Request, _{text: Text, goal: GoalText, warnings: Warnings}) :-
    get_dict(predicate, Request, Given),
    parse_predicate(Ns, Request, Given, Name/Arity),
    functor(Goal, Name, Arity),
    format(string(GoalText), "~k", [Goal]),
    run_query(Ns, [certain, strict_negation([])], all_answers(Ns, Name/Arity, Goal, Answers)),
    take_warnings(Warnings),
    with_output_to(string(Text),
                   forall(member(Clause, [(:- dynamic(Name/Arity))|Answers]), format("~k .~n", [Clause]))).

all_answers(Ns, Predicate, Goal, Answers) :-
    (   undefined(Ns, Predicate)
    ->  refuse_undefined(Ns, Predicate, "the program would get nothing of it")
    ;   findall(Goal, distinct_solution(Ns, Goal, true), Answers)
    ).
