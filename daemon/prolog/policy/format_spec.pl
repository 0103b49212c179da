:- module(kb_format_spec,
          [ format_arguments/3          % +Format, +Arguments, -Uses
          ]).
:- use_module(library(dcg/basics), [digits//1]).
:- use_module(library(pairs), [pairs_keys_values/3]).

/** <module> Which arguments of format/2 are goals or options

library(prolog_format) would do, but it does not know every directive.
*/

%!  format_arguments(+Format, +Arguments, -Uses:list(pair)) is semidet.
%
%   Uses pairs each argument with `goal`, `options` or `data`. Fails unless
%   Format is well formed and takes just that many.

format_arguments(Format, Arguments, Uses) :-
    catch(text_to_string(Format, Text), error(_, _), fail),
    string_codes(Text, Codes),
    phrase(directives(Kinds), Codes),
    (   is_list(Arguments)
    ->  pairs_keys_values(Uses, Kinds, Arguments)
    ;   nonvar(Arguments),
        Arguments \= [_|_],
        pairs_keys_values(Uses, Kinds, [Arguments])
    ).

directives(Kinds) -->
    "~",
    !,
    column_argument(Kinds, Rest),
    (   ":"
    ->  []
    ;   []
    ),
    [Action],
    { action(Action, Rest, Later) },
    directives(Later).
directives(Kinds) -->
    [_],
    !,
    directives(Kinds).
directives([]) -->
    [].

column_argument([data|Kinds], Kinds) -->
    "*",
    !.
column_argument(Kinds, Kinds) -->
    "`",
    !,
    [_].
column_argument(Kinds, Kinds) -->
    digits(_).

action(0'@, [goal|Kinds], Kinds) :-
    !.
action(0'W, [data, options|Kinds], Kinds) :-
    !.
action(Action, Kinds, Kinds) :-
    memberchk(Action, `nNt|+~`),
    !.
action(Action, [data|Kinds], Kinds) :-
    memberchk(Action, `acdDefgiIkpqrRsw`).
