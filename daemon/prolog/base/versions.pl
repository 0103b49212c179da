:- module(kb_versions,
          [ exception_hook/3,           % ?Ball, ?Frame, -Head
            keep_constraints_as_written/0,
            answers_unconstrained/2,    % +Worker, -Checked
            calls_unconstrained/3,      % +Head, +Body, -Checked
            dropped/2,                  % ?Library, ?Predicate
            top_sort/3                  % +Graph, ?Tail, -Sorted
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [append/3]).
:- use_module(library(ugraphs), [top_sort/2]).

/** <module> What differs between SWI-Prolog 9.0, 9.2 and 10

No other module asks for the version. policy/known_names.pl keeps the names that
later versions add from changing what a knowledge base means.
*/

%!  exception_hook(?Ball, ?Frame, -Head) is det.
%
%   SWI-Prolog calls the clauses of Head when Frame raises Ball.

exception_hook(Ball, Frame, Head) :-
    (   current_prolog_flag(version, Version),
        Version < 90107
    ->  Head = user:prolog_exception_hook(Ball, _, Frame, _)
    ;   Head = prolog:prolog_exception_hook(Ball, _, Frame, _, _)
    ).

%!  keep_constraints_as_written is det.
%
%   Stops CLP(FD) from expanding the constraints of clauses that are loaded
%   from now on. Each version reads one of the two flags.

keep_constraints_as_written :-
    create_prolog_flag(clpfd_goal_expansion, false, []),
    create_prolog_flag(optimise_clpfd, false, []).

%!  answers_unconstrained(+Worker, -Checked) is det.
%!  calls_unconstrained(+Head, +Body, -Checked) is det.
%
%   Up to 9.2, a table refuses a call or an answer with a pending constraint.
%   Later ones take it, and can lose answers. Checked raises the same error.

answers_unconstrained(Worker, Checked) :-
    (   tables_take_constraints
    ->  Checked = kb_versions:unconstrained_answer(Worker)
    ;   Checked = Worker
    ).

calls_unconstrained(Head, Body, Checked) :-
    (   tables_take_constraints
    ->  Checked = (kb_versions:unconstrained(Head), Body)
    ;   Checked = Body
    ).

tables_take_constraints :-
    current_prolog_flag(version, Version),
    Version >= 90300.

:- public unconstrained_answer/1.

unconstrained_answer(Worker) :-
    call(Worker),
    unconstrained(Worker).

unconstrained(Goal) :-
    (   term_attvars(Goal, [])
    ->  true
    ;   throw(error(type_error(free_of_attvar, Goal), _))
    ).

%!  dropped(?Library, ?Predicate) is nondet.
%
%   Library had Predicate in 9.0 and has no longer. This module defines it.

dropped(ugraphs, top_sort/3) :-
    \+ current_predicate(ugraphs:top_sort/3).

%!  top_sort(+Graph, ?Tail, -Sorted) is semidet.

top_sort(Graph, Tail, Sorted) :-
    top_sort(Graph, Vertices),
    append(Vertices, Tail, Sorted).
