:- module(kb_wrapping,
          [ with_wrapped/3,             % +Predicates, :Wrapper, :Goal
            current_wrapping/1          % -Wrapping
          ]).

/** <module> Putting a wrapper around the calls of some predicates

The wrapping lasts as long as a goal, since that goal may compile more code as it runs.
*/

:- meta_predicate
    with_wrapped(+, 1, 0).

%!  with_wrapped(+Predicates:list, :Wrapper, :Goal) is semidet.
%
%   While Goal runs, a call of one of Predicates, also from a rule, becomes
%   call(Wrapper, around(Call, Stored)), where Stored is a goal that runs
%   Call's own clauses. Wrapper is ground, and the code is kept for its next use.
%
%   Inside a tabled recursion nobody can tell yet whether Stored has an answer.
%   There call(Wrapper, known(Call)) is one more clause, and once the table is
%   complete, call(Wrapper, missing(Call)) is run for each call that has none.

with_wrapped(Predicates, Wrapper, Goal) :-
    sort(Predicates, Sorted),
    current_wrapping(Outer),
    setup_call_cleanup(nb_setval(kb_wrapping, Sorted-Wrapper),
                       once(Goal),
                       nb_setval(kb_wrapping, Outer)).

%!  current_wrapping(-Wrapping:pair) is det.
%
%   Wrapping is Predicates-Wrapper. Predicates is empty outside with_wrapped/3.

current_wrapping(Wrapping) :-
    (   nb_current(kb_wrapping, Current)
    ->  Wrapping = Current
    ;   Wrapping = []-none
    ).
