:- module(kb_error_advice,
          [ error_advice/2              % +Formal, -Advice
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).

/** <module> How to mend the usual errors with dates, units, versions and regular expressions

Queries and one-off programs both try this before their own, more general advice.
*/

%!  error_advice(+Formal, -Advice:string) is semidet.
%
%   A goal has raised error(Formal, _).

error_advice(Formal, Advice) :-
    advice(Pattern, Test, Format-Arguments),
    subsumes_term(Pattern, Formal),
    Pattern = Formal,
    call(Test),
    !,
    format(string(Advice), Format, Arguments).

advice(type_error(Type, Value), date_for_number(Type, Value, Date),
       "A time is a number of seconds since 1970. Put parse_time(~q, Time) before this goal, and use \c
        Time in place of the date. Two dates in quotes can be compared as they are, with @<."-[Date]).
advice(type_error(Type, Value), amount_with_unit(Type, Value, Unit),
       "Take the unit off first: atom_concat(Digits, ~q, Text), atom_number(Digits, Number). That \c
        fails for any other unit, so write a rule for each that the data has."-[Unit]).
advice(type_error(Type, Value), several_numbers(Type, Value, Mark),
       "It has several parts, so atom_number/2 would just fail. Split it first, with \c
        atomic_list_concat(Parts, ~q, Text), and convert the part that you need."-[Mark]).
advice(domain_error(order, _), true,
       "The order is the first argument, and is <, = or >: version_compare(<, '1.9', '1.10')."-[]).
advice(existence_error(re_type_flag, Letter), true,
       "The name of a group ends in _~w, and an underscore with one letter sets the group's type. Write \c
        _A for an atom, _I for an integer or _N for any number, or give the name another ending."-[Letter]).

% In arithmetic, SWI-Prolog takes an atom for a function and a string for a list.
in_place_of_number(Type, Value, Given) :-
    ground(Type-Value),
    (   Type == evaluable
    ->  Value = Given/0
    ;   memberchk(Type, [number, integer, float, time, []]),
        Given = Value
    ).

date_for_number(Type, Value, Date) :-
    in_place_of_number(Type, Value, Given),
    date_text(Given, Date).

amount_with_unit(Type, Value, Unit) :-
    in_place_of_number(Type, Value, Given),
    atomic(Given),
    split_string(Given, "", "0123456789.", [Letters]),
    member(Form, ['[a-zA-Z%]', '[a-zA-Z][a-zA-Z]', '[a-zA-Z][a-zA-Z][a-zA-Z]']),
    wildcard_match(Form, Letters),
    atom_concat(Digits, Letters, Given),
    Digits \== '',
    atom_string(Unit, Letters).

several_numbers(Type, Value, Mark) :-
    in_place_of_number(Type, Value, Given),
    atomic(Given),
    wildcard_match('[0-9]*[0-9]*', Given),
    \+ catch(atom_number(Given, _), error(_, _), fail),
    member(Mark, [:, /, -]),
    sub_atom(Given, _, _, _, Mark).

date_text(Given, Date) :-
    (   memberchk(Given, [Year-Month-Day, date(Year, Month, Day)])
    ->  maplist(integer, [Year, Month, Day]),
        format(atom(Date), "~d-~|~`0t~d~2+-~|~`0t~d~2+", [Year, Month, Day])
    ;   atomic(Given),
        atom_string(Given, Text),
        atom_string(Date, Text)
    ),
    atom_length(Date, Length),
    Length =< 40,
    wildcard_match('[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*', Date).
