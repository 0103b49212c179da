:- module(kb_body_lint,
          [ lint_body/3                 % +Head, +Body, +Names
          ]).
:- use_module(library(occurs), [contains_var/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../policy/builtins', [is_built_in/1]).
:- use_module('../policy/lambdas', [copied_variable/6, lambda_advice/4]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module('../eval/query_state', [warn/1]).
:- use_module(foreign_habits, [lint_habits/3]).
:- use_module(negations, [lint_negations/3]).
:- use_module(text_patterns, [lint_patterns/1]).

/** <module> The warnings that the body of a rule and the goal of a query share */

%!  lint_body(+Head, +Body, +Names:list) is det.
%
%   Head is `[]` for a query.

lint_body(Head, Body, Names) :-
    lint_negations(Head, Body, Names),
    lint_patterns(Body),
    lint_habits(Head, Body, Names),
    forall(limit(3, ( copied_variable(Head, Body, Names, Lambda, Name, State),
                      once(loses_binding(State, Lambda, Name, Names))
                    )),
           ( lambda_advice(Lambda, Name, Names, Advice),
             warn(Advice)
           )).

loses_binding(unbound, _, _, _).
% A stored rule may be asked for any argument that one of its goals can bind.
loses_binding(argument, Lambda, Name, Names) :-
    memberchk(Name=Variable, Names),
    arg(2, Lambda, Body),
    body_goal(Body, Goal),
    \+ is_built_in(Goal),
    contains_var(Variable, Goal).
