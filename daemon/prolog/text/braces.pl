:- module(kb_braces,
          [ without_braces/2            % +Pattern, -Patterns
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/memo', [memo/3]).

/** <module> Writing out the {a,b} of a wildcard pattern

SWI-Prolog's wildcard_match/2 reads past the end of a text that stops where a brace starts, and
so can match what an earlier call left there. It is given each alternative by itself instead.
*/

%!  without_braces(+Pattern, -Patterns:list) is det.
%
%   A text matches Pattern if it matches one of Patterns. A malformed Pattern is left as it is,
%   for wildcard_match/2 to refuse.

without_braces(Pattern, Patterns) :-
    (   ( atom(Pattern) ; string(Pattern) ),
        sub_atom(Pattern, _, _, _, '{'),
        memo(braces(Pattern), Found, findall(Plain, alternative(Pattern, Plain), Found)),
        Found \== []
    ->  Patterns = Found
    ;   Patterns = [Pattern]
    ).

alternative(Pattern, Plain) :-
    string_codes(Pattern, Codes),
    once(phrase(parts([], Parts), Codes)),
    written_out(Parts, Written, []),
    string_codes(Plain, Written).

% A part is codes(Codes), or choice(Alternatives) with a list of parts for each.
parts(Ends, [Part|Parts]) -->
    part(Ends, Part),
    !,
    parts(Ends, Parts).
parts(_, []) -->
    [].

part(_, codes([0'\\, Code])) -->
    "\\",
    [Code].
part(_, codes([0'[|Codes])) -->
    "[",
    rest_of_set(Codes).
part(_, choice(Alternatives)) -->
    "{",
    alternatives(Alternatives).
part(Ends, codes([Code])) -->
    [Code],
    { \+ memberchk(Code, [0'{|Ends]) }.

rest_of_set([0'\\, Code|Codes]) --> "\\", [Code], !, rest_of_set(Codes).
rest_of_set(`]`) --> "]", !.
rest_of_set([Code|Codes]) --> [Code], rest_of_set(Codes).

alternatives([Parts|Others]) -->
    parts(`,}`, Parts),
    (   ","
    ->  alternatives(Others)
    ;   "}",
        { Others = [] }
    ).

written_out([], Rest, Rest).
written_out([codes(Codes)|Parts], Written, Rest) :-
    append(Codes, Later, Written),
    written_out(Parts, Later, Rest).
written_out([choice(Alternatives)|Parts], Written, Rest) :-
    member(Alternative, Alternatives),
    written_out(Alternative, Written, Later),
    written_out(Parts, Later, Rest).
