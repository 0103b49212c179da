:- module(kb_projections,
          [ projected_rules/4,          % +Rules, +Columns, :Accepts, -Projected
            used_column/3,              % +Slots, +Rule, -Column
            slots_at/3                  % +Slots, +Columns, -Picked
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [nth0/3, select/3]).
:- use_module(library(occurs), [free_of_var/2, occurrences_of_var/3]).

/** <module> Leaving out the columns that a caller does not look at

`\+ above(X, _)` asks only whether X has anything above it. Without its second
column the closure has one answer for each node, and not one for each pair.
*/

:- meta_predicate
    projected_rules(+, +, 1, -).

%!  projected_rules(+Rules, +Columns:list, :Accepts, -Projected) is det.
%
%   Projected is the flat Rules with only Columns. Each call has only the columns that
%   are then still used, where Accepts takes such a some/2 key.

projected_rules(Rules, Columns, Accepts, Projected) :-
    maplist(projected_rule(Columns, Accepts), Rules, Projected).

projected_rule(Columns, Accepts, rule(Head, Goals), rule(Kept, Projected)) :-
    slots_at(Head, Columns, Kept),
    without_unused_sums(Kept, Goals, Needed),
    maplist(projected_goal(Kept-Needed, Accepts), Needed, Projected).

without_unused_sums(Head, Goals, Needed) :-
    (   select(is(v(Result), Formula), Goals, Others),
        free_of_var(Result, Head-Others-Formula)
    ->  without_unused_sums(Head, Others, Needed)
    ;   Needed = Goals
    ).

projected_goal(Rule, Accepts, Goal, Projected) :-
    (   Goal = call(key(Key), Slots),
        findall(Column, used_column(Slots, Rule, Column), Columns),
        call(Accepts, some(Key, Columns))
    ->  slots_at(Slots, Columns, Kept),
        Projected = call(key(some(Key, Columns)), Kept)
    ;   Projected = Goal
    ).

%!  used_column(+Slots:list, +Rule, -Column) is nondet.
%
%   That slot is a constant, or a variable that occurs again in Rule.

used_column(Slots, Rule, Column) :-
    nth0(Column, Slots, Slot),
    \+ ( Slot = v(Variable),
         occurrences_of_var(Variable, Rule, 1)
       ).

%!  slots_at(+Slots:list, +Columns:list, -Picked:list) is det.

slots_at(Slots, Columns, Picked) :-
    maplist(slot_at(Slots), Columns, Picked).

slot_at(Slots, Column, Slot) :-
    nth0(Column, Slots, Slot).
