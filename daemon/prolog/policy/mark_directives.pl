:- module(kb_mark_directives,
          [ mark_directive/3            % +Goal, -Clause, -Says
          ]).
:- use_module(library(date), [parse_time/3]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../text/printing', [brief/2]).

/** <module> The directives that speak of another clause: dispute/2 and lapse/2

The daemon acts on them. It gives the engine no lapse, and no clause that a dispute hides.
*/

%!  mark_directive(+Goal, -Clause, -Says) is semidet.
%
%   Says is dispute(Reason) with a string, or lapse(Due) in milliseconds since 1970.
%   Fails for any other directive, and refuses one of these that is malformed.

mark_directive(Goal, Clause, Says) :-
    compound(Goal),
    compound_name_arguments(Goal, Name, [Clause, Given]),
    memberchk(Name, [dispute, lapse]),
    (   is_target(Name, Clause),
        ( atom(Given) ; string(Given) ),
        says(Name, Given, Said)
    ->  Says = Said
    ;   brief(Goal, Text),
        example(Name, Hint),
        refuse(invalid_argument, [detail("the directive ~w is malformed"-[Text]), hint(Hint)])
    ).

is_target(dispute, Clause) :-
    callable(Clause),
    Clause \= (:- _),
    Clause \= (?- _).
is_target(lapse, Clause) :-
    callable(Clause),
    Clause \= (:- lapse(_, _)).

says(dispute, Given, dispute(Reason)) :-
    atom_string(Given, Reason).
% A time with no zone would mean another moment on another machine.
says(lapse, Given, lapse(Due)) :-
    atom_string(Given, Text),
    sub_string(Text, 10, 1, _, "T"),
    (   sub_string(Text, _, 1, 0, "Z")
    ;   sub_string(Text, _, 1, 5, Sign),
        memberchk(Sign, ["+", "-"])
    ),
    catch(parse_time(Text, iso_8601, Seconds), error(_, _), fail),
    Due is round(Seconds * 1000).

example(dispute, "Give a fact or a rule, and a reason: :- dispute(port(api, 8080), 'it moved in June').").
example(lapse, "Give a clause of this file, and a time with its zone: \c
                :- lapse(claimed(t1, ann), '2026-03-01T09:00:00Z').").
