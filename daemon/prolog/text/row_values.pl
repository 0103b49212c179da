:- module(kb_row_values,
          [ shown_names/2,              % +Names, -Shown
            columns/2,                  % +Shown, -Columns
            value_style/2,              % +Request, -Style
            row/4,                      % +Shown, +Style, -Values, -Constraints
            term_value/2                % +Term, -Value
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, maplist/3]).
:- use_module(library(lists), [member/2, reverse/2]).
:- use_module('../base/internal_names', [source_term/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module(printing,
              [goal_text/3, label_variables/1, name_variables/3, variable_label/2,
               write_labelled/2]).

/** <module> From a solution to the values of a row */

%!  shown_names(+Names:list, -Shown:list) is det.

shown_names(Names, Shown) :-
    exclude(hidden, Names, Shown).

hidden(Name=_) :-
    sub_atom(Name, 0, _, _, '_').

%!  columns(+Shown:list, -Columns:list(string)) is det.

columns(Shown, Columns) :-
    maplist(column, Shown, Columns).

column(Name=_, Column) :-
    atom_string(Name, Column).

%!  value_style(+Request:dict, -Style) is det.

value_style(Request, Style) :-
    (   get_dict(values_as_text, Request, true)
    ->  Style = text
    ;   Style = json
    ).

%!  row(+Shown:list, +Style, -Values:list, -Constraints:list(string)) is det.
%
%   Style is `json`, or `text` for quoted Prolog text.

row(Shown, json, Values, []) :-
    simple_values(Shown, Values),
    !.
row(Shown, Style, Values, []) :-
    ground(Shown),
    !,
    maplist(binding_value(Style, []), Shown, Values).
row(Shown, Style, Values, Constraints) :-
    copy_term(Shown, Plain, Delayed),
    maplist(source_constraint, Delayed, Goals),
    foldl(first_name, Plain, [], Reversed),
    reverse(Reversed, Given),
    name_variables(Plain-Goals, Given, Names),
    maplist(binding_value(Style, Names), Plain, Values),
    maplist(constraint_text(Names), Goals, Constraints).

% The fast path for a row of atoms and numbers, which nearly every row is.
simple_values([], []).
simple_values([_=Term|Shown], [Value|Values]) :-
    (   atom(Term)
    ->  atom_string(Term, Value)
    ;   number(Term),
        number_value(Term, Value)
    ),
    simple_values(Shown, Values).

first_name(Name=Value, Given, Named) :-
    (   var(Value),
        \+ variable_name(Given, Value, _)
    ->  Named = [Name=Value|Given]
    ;   Named = Given
    ).

variable_name(Names, Variable, Name) :-
    member(Name=Other, Names),
    Other == Variable,
    !.

source_constraint(Delayed, Goal) :-
    strip_module(Delayed, _, Plain),
    source_term(Plain, Goal).

constraint_text(Names, Goal, Text) :-
    goal_text(Goal, Names, Text).

binding_value(Style, Names, Name=Term, Value) :-
    (   var(Term)
    ->  variable_name(Names, Term, First),
        (   First == Name
        ->  Value = _{v: "_"}
        ;   variable_value(First, Value)
        )
    ;   Style == text
    ->  term_text(Term, Names, Value)
    ;   named_value(Term, Names, Value)
    ).

%!  term_value(+Term, -Value) is det.

term_value(Term, Value) :-
    copy_term_nat(Term, Plain),
    name_variables(Plain, [], Names),
    named_value(Plain, Names, Value).

named_value(Term, Names, Value) :-
    (   acyclic_term(Term)
    ->  tuning(list_depth, Depth),
        findall(Found,
                ( label_variables(Names),
                  value(Depth, Term, Found)
                ),
                [Value])
    ;   term_text(Term, Names, Text),
        Value = _{t: Text}
    ).

value(Depth, Term, Value) :-
    (   atom(Term)
    ->  atom_string(Term, Value)
    ;   number(Term)
    ->  number_value(Term, Value)
    ;   string(Term)
    ->  Value = _{s: Term}
    ;   var(Term)
    ->  variable_label(Term, Name),
        variable_value(Name, Value)
    ;   Depth > 0,
        is_list(Term)
    ->  Deeper is Depth - 1,
        maplist(value(Deeper), Term, Value)
    ;   with_output_to(string(Text), write_labelled(Term, [quoted(true), numbervars(true)])),
        Value = _{t: Text}
    ).

variable_value(Name, _{v: Text}) :-
    atom_string(Name, Text).

number_value(Number, Value) :-
    (   (   integer(Number)
        ->  abs(Number) =< 1 << 53
        ;   float(Number),
            float_class(Number, Class),
            Class \== nan,
            Class \== infinite
        )
    ->  Value = Number
    ;   format(string(Text), "~q", [Number]),
        Value = _{n: Text}
    ).

term_text(Term, Names, Text) :-
    (   acyclic_term(Term)
    ->  Cycles = false
    ;   Cycles = true
    ),
    format(string(Text), "~W",
           [Term, [quoted(true), numbervars(true), cycles(Cycles), variable_names(Names)]]).
