:- module(kb_lossy_numbers,
          [ lint_numbers/2              % +Texts, +Syntax
          ]).
:- use_module(library(lists), [member/2, nth1/3]).
:- use_module(library(solution_sequences), [distinct/2]).
:- use_module('../text/reading', [read_positions/4]).
:- use_module('../eval/query_state', [warn/1]).

/** <module> Warnings for decimals that do not keep their digits

The version 3.10 reads as the number 3.1, and equals the version 3.1.
*/

%!  lint_numbers(+Texts:list, +Syntax) is det.
%
%   Each text is a clause. Only the first such number under each name is reported.

lint_numbers(Texts, Syntax) :-
    forall(distinct(Owner,
                    ( member(Text, Texts),
                      may_lose_digits(Text),
                      catch(read_positions(Text, Syntax, Term, Positions), error(_, _), fail),
                      lossy(Term, Positions, Text, none, Owner-Source)
                    )),
           ( number_string(Number, Source),
             warn("~w is the number ~w, and its digits are not kept as written. For a version or \c
                   a code, write '~w'."-[Source, Number, Source])
           )).

% A quick test, since reading positions is slow.
may_lose_digits(Text) :-
    split_string(Text, "()[]{},;:=<>-+*/| \t\n", ".", Words),
    member(Word, Words),
    loses_digits(Word),
    !.

loses_digits(Word) :-
    split_string(Word, ".", "", [_, Fraction]),
    split_string(Word, "", "-.0123456789", [""]),
    string_length(Fraction, Places),
    Places > 1,
    (   sub_string(Fraction, _, 1, 0, "0")
    ->  true
    ;   number_string(Number, Word),
        format(string(Kept), "~*f", [Places, Number]),
        Kept \== Word,
        format(string(Shortest), "~w", [Number]),
        Shortest \== Word
    ).

lossy(Term, From-To, Text, Owner, Owner-Source) :-
    float(Term),
    Length is To - From,
    sub_string(Text, From, Length, _, Source),
    loses_digits(Source).
lossy(Term, term_position(_, _, _, _, Positions), Text, _, Found) :-
    compound_name_arity(Term, Name, _),
    \+ is_about_amounts(Term, Name),
    nth1(Index, Positions, Position),
    arg(Index, Term, Argument),
    lossy(Argument, Position, Text, Name, Found).
lossy([Item|Items], list_position(From, To, [Position|Positions], Tail), Text, Owner, Found) :-
    (   lossy(Item, Position, Text, Owner, Found)
    ;   lossy(Items, list_position(From, To, Positions, Tail), Text, Owner, Found)
    ).
lossy(Term, parentheses_term_position(_, _, Position), Text, Owner, Found) :-
    lossy(Term, Position, Text, Owner, Found).

% In arithmetic and in price(tea, 2.50), only the value is meant.
is_about_amounts(_, Name) :-
    memberchk(Name, [is, <, >, =<, >=, =:=, =\=, +, *, /]).
is_about_amounts(Term, Name) :-
    (   Named = Name
    ;   arg(_, Term, Named),
        atom(Named)
    ),
    split_string(Named, "_", "", Words),
    member(Word, Words),
    member(Amount, [ "price", "cost", "amount", "rate", "fee", "total", "balance", "salary",
                     "tax", "discount", "prob", "probability", "weight", "score", "temp",
                     "temperature" ]),
    (   Word == Amount
    ;   string_concat(Amount, "s", Word)
    ).
