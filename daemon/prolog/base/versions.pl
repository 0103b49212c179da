:- module(kb_versions,
          [ exception_hook/3,           % ?Ball, ?Frame, -Head
            keep_constraints_as_written/0,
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

%!  dropped(?Library, ?Predicate) is nondet.
%
%   Library had Predicate in 9.0 and has no longer. This module defines it.

dropped(ugraphs, top_sort/3) :-
    \+ current_predicate(ugraphs:top_sort/3).

%!  top_sort(+Graph, ?Tail, -Sorted) is semidet.

top_sort(Graph, Tail, Sorted) :-
    top_sort(Graph, Vertices),
    append(Vertices, Tail, Sorted).
