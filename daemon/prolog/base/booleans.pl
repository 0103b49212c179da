:- module(kb_booleans,
          [ truth/2                     % :Goal, -Boolean
          ]).

/** <module> Whether a goal holds, as a value for a reply or a cache */

:- meta_predicate
    truth(0, -).

%!  truth(:Goal, -Boolean) is det.

truth(Goal, Boolean) :-
    (   \+ Goal
    ->  Boolean = false
    ;   Boolean = true
    ).
