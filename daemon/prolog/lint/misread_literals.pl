:- module(kb_misread_literals,
          [ lint_literals/3,            % +Term, +Text, +Syntax
            may_misread_compound/2,     % +Term, +Text
            misread_compounds/3,        % +Text, +Syntax, -Found
            hyphenated/2,               % +Term, -Parts
            warn_literal/2              % +Kind, +Source
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2, nth1/3]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/refusal', [catch_refusal/3]).
:- use_module('../text/reading', [read_positions/4, read_text/5]).
:- use_module('../policy/builtins', [pure_predicate/5]).
:- use_module('../eval/query_state', [warn/1]).

/** <module> Dates, names and codes that lack their quotes, such as 2026-03-01, web-1 and 007 */

%!  lint_literals(+Term, +Text, +Syntax) is det.
%
%   Warns of dates, names and numbers that Prolog reads as something else.

lint_literals(Term, Text, Syntax) :-
    (   may_misread(Term, Text)
    ->  read_positions(Text, Syntax, Read, Positions),
        forall(misread(Read, Positions, clause, Text, Kind, Source),
               warn_literal(Kind, Source))
    ;   true
    ).

may_misread(Term, Text) :-
    (   may_misread_compound(Term, Text)
    ->  true
    ;   has_padded(Text)
    ).

%!  may_misread_compound(+Term, +Text) is semidet.
%
%   A quick test, without which misread_compounds/3 finds nothing.

may_misread_compound(Term, Text) :-
    (   sub_string(Text, _, _, _, "-")
    ;   sub_string(Text, _, _, _, "/")
    ),
    !,
    sub_term(Chain, Term),
    (   hyphenated(Chain, _)
    ;   slashed_date(Chain)
    ),
    !.

%!  misread_compounds(+Text, +Syntax, -Found:list) is det.
%
%   misread(Kind, Source, Term) for the first few dates and names that read as a compound.

misread_compounds(Text, Syntax, Found) :-
    read_positions(Text, Syntax, Read, Positions),
    findall(misread(Kind, Source, Term),
            limit(10, ( misread(Read, Positions, clause, Text, Kind, Source),
                        catch_refusal(read_text(Source, Syntax, Term, _, _), _, fail),
                        compound(Term)
                      )),
            Found).

has_padded(Text) :-
    once(sub_string(Text, _, _, _, "0")),
    split_string(Text, "()[], ", "", Words),
    member(Word, Words),
    padded(Word).

% Two digits, as in date(2026, 03, 01), and a time such as 0915 are padded on purpose.
padded(Word) :-
    string_code(1, Word, 0'0),
    string_code(3, Word, _),
    split_string(Word, "", "0123456789", [""]),
    \+ wildcard_match("0?[0-5]?", Word).

slashed_date(Term) :-
    compound(Term),
    Term = Left/C,
    compound(Left),
    Left = A/B,
    maplist(integer, [A, B, C]),
    msort([A, B, C], [_, Middle, Year]),
    Middle =< 31,
    between(1000, 9999, Year).

%!  warn_literal(+Kind, +Source) is det.

warn_literal(division, Source) :-
    warn("~w without quotes is a division, and not a date. Write '~w', or better, in the form \c
          '2026-03-01', which sorts."-[Source, Source]).
warn_literal(thousands, Source) :-
    warn("The comma before ~w starts a new argument. Write a number without commas: 1000, or \c
          1_000."-[Source]).
warn_literal(padded, Source) :-
    number_string(Number, Source),
    warn("~w is the number ~d, and loses its zeros. For a code, write '~w'."-
         [Source, Number, Source]).
warn_literal(date, Source) :-
    warn("~w without quotes is a subtraction, and not a date. Write '~w'."-[Source, Source]).
warn_literal(name, Source) :-
    warn("~w without quotes is a term with a minus sign, and not one name. Write '~w'."-
         [Source, Source]).

%!  hyphenated(+Term, -Parts:list) is semidet.
%
%   Term is words or integers with minus signs between them.

hyphenated(Term, Parts) :-
    compound(Term),
    chain(Term, [], Parts),
    Parts = [_, _|_].

chain(Term, Later, Parts) :-
    (   compound(Term)
    ->  Term = Left-Right,
        word(Right),
        chain(Left, [Right|Later], Parts)
    ;   word(Term),
        Parts = [Term|Later]
    ).

word(Term) :-
    (   atom(Term)
    ->  true
    ;   integer(Term)
    ).

%   misread(+Term, +Position, +Place, +Text, -Kind, -Source) is nondet.
%
%   In a list, or given to a library predicate, Key-Value is a usual pair.

misread(Term, From-To, _, Text, Kind, Source) :-
    integer(Term),
    source(Text, From, To, Source),
    padded(Source),
    (   To - From =:= 3,
        Start is From - 2,
        Start >= 0,
        sub_string(Text, Start, 2, _, Before),
        string_chars(Before, [Digit, ',']),
        char_type(Digit, digit)
    ->  Kind = thousands
    ;   Kind = padded
    ).
misread(Term, term_position(From, To, _, _, _), _, Text, division, Source) :-
    slashed_date(Term),
    source(Text, From, To, Source),
    split_string(Source, " (", "", [_]),
    !.
misread(Term, term_position(From, To, _, _, _), Place, Text, Kind, Source) :-
    hyphenated(Term, Parts),
    !,
    source(Text, From, To, Source),
    split_string(Source, " '(", "", [_]),
    (   Parts = [A, _, C],
        maplist(integer, Parts),
        max(A, C) >= 1000
    ->  Kind = date
    ;   Place == argument,
        Parts = [First|_],
        atom(First),
        Kind = name
    ).
misread(Term, term_position(_, _, _, _, Positions), _, Text, Kind, Source) :-
    compound_name_arity(Term, Name, Arity),
    (   pure_predicate(Name, Arity, _, _, _)
    ->  Place = library
    ;   Place = argument
    ),
    nth1(Index, Positions, Position),
    arg(Index, Term, Argument),
    misread(Argument, Position, Place, Text, Kind, Source).
misread(Term, list_position(_, _, Positions, _), _, Text, Kind, Source) :-
    element(Term, Positions, Element, Position),
    misread(Element, Position, list, Text, Kind, Source).
misread(Term, parentheses_term_position(_, _, Position), Place, Text, Kind, Source) :-
    misread(Term, Position, Place, Text, Kind, Source).

source(Text, From, To, Source) :-
    Length is To - From,
    sub_string(Text, From, Length, _, Source).

element([Element|_], [Position|_], Element, Position).
element([_|Elements], [_|Positions], Element, Position) :-
    element(Elements, Positions, Element, Position).
