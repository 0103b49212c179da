:- module(kb_foreign_syntax,
          [ foreign_syntax/3            % +Text, -Problem, -Hint
          ]).
:- use_module(library(lists), [append/3]).

/** <module> Other languages' syntax, in text that Prolog cannot read */

%!  foreign_syntax(+Text, -Problem:string, -Hint:string) is semidet.
%
%   Text has a likely cause for its syntax error, outside quotes and comments.

foreign_syntax(Text, Problem, Hint) :-
    string_codes(Text, Codes),
    phrase(tokens(Tokens), Codes),
    append(_, [Before|From], [start|Tokens]),
    slip(From, Before, Problem, Hint),
    !.

slip([symbol(Token)|_], Before, "// does not start a comment", "Start a comment with %.") :-
    sub_atom(Token, 0, _, _, //),
    memberchk(Before, [start, other(','), symbol(:-)]).
slip([symbol(Token)|_], _, Problem, Hint) :-
    symbol(Token, Hint),
    not_prolog(Token, Problem).
slip([symbol(#), other(!), symbol(=)|_], _, Problem, "Write #\\= for not equal.") :-
    not_prolog('#!=', Problem).
slip([word(Word), symbol('.'), other(Next)|_], _, "a period stands inside the term", Hint) :-
    memberchk(Next, [')', ']', ',']),
    format(string(Hint), "Quote text that has a period: '~w.'. Otherwise remove it: a period ends \c
                          only the whole clause.", [Word]).
slip([other(!), symbol(Equals)|_], _, Problem,
     "Write X \\== Y, or X =\\= Y to compare numbers.") :-
    memberchk(Equals, [=, ==]),
    atom_concat(!, Equals, Token),
    not_prolog(Token, Problem).
slip([other('|'), other('|')|_], _, Problem, "Write ; for or: (a ; b).") :-
    not_prolog('||', Problem).
slip([word(Word), Next|_], Before, Problem, Hint) :-
    (   Next = other(Char)
    ->  Char == '('
    ;   true
    ),
    downcase_atom(Word, Lower),
    word(Lower, Hint),
    (   Lower == not
    ->  Next \= symbol(_)
    ;   memberchk(Before, [word(_), other(')'), other(']'), quoted])
    ),
    not_prolog(Word, Problem).
slip([functor(Name)|_], _, Problem, Hint) :-
    sub_atom(Name, 0, 1, After, First),
    downcase_atom(First, Lower),
    Lower \== First,
    sub_atom(Name, 1, After, 0, Rest),
    format(string(Problem), "~w starts with a capital, so it is a variable and takes no arguments",
           [Name]),
    format(string(Hint), "Start a predicate's name in lower case: ~w~w(...).", [Lower, Rest]).
slip([other(Char)|_], _, "curly quotes do not quote",
     "Use straight quotes: 'New York' for a name, \"text\" for a string.") :-
    memberchk(Char, ['\u2018', '\u2019', '\u201C', '\u201D']).

not_prolog(Token, Problem) :-
    format(string(Problem), "`~w` is not Prolog here", [Token]).

symbol(<=, "Write =< for at most, and :- between a rule's head and body.").
symbol(#<=, "Write #=< for at most.").
symbol(=>, "Write >= for at least, and a rule as Conclusion :- Condition.").
symbol(<>, "Write X \\== Y, or X =\\= Y to compare numbers.").
symbol(<-, "Write a rule as Head :- Body.").
symbol(&&, "Join goals with a comma: a, b.").
symbol(&, "Join goals with a comma: a, b.").

word(not, "Write \\+ for not: \\+ p(X).").
word(and, "Join goals with a comma: a, b.").
word(or, "Write ; for or: (a ; b).").
word(if, "Write a rule as Head :- Body.").

tokens(Tokens) -->
    [Code],
    !,
    token(Code, Tokens, Rest),
    tokens(Rest).
tokens([]) -->
    [].

token(0'%, Rest, Rest) -->
    !,
    skip_past(`\n`).
token(0'/, Rest, Rest) -->
    "*",
    !,
    skip_past(`*/`).
token(0'0, [quoted|Rest], Rest) -->
    "'",
    [_],
    !.
token(Quote, [quoted|Rest], Rest) -->
    { memberchk(Quote, `'"\``) },
    !,
    quoted(Quote).
token(Code, Rest, Rest) -->
    { code_type(Code, space) },
    !.
token(Code, [Token|Rest], Rest) -->
    { code_type(Code, csym) },
    !,
    run(csym, Codes),
    { atom_codes(Name, [Code|Codes]) },
    (   "("
    ->  { Token = functor(Name) }
    ;   { Token = word(Name) }
    ).
token(Code, [symbol(Name)|Rest], Rest) -->
    { of_class(symbol, Code) },
    !,
    run(symbol, Codes),
    { atom_codes(Name, [Code|Codes]) }.
token(Code, [other(Char)|Rest], Rest) -->
    { char_code(Char, Code) }.

run(Class, [Code|Codes]) -->
    [Code],
    { of_class(Class, Code) },
    !,
    run(Class, Codes).
run(_, []) -->
    [].

of_class(csym, Code) :-
    code_type(Code, csym).
of_class(symbol, Code) :-
    memberchk(Code, `+-*/\\^<>=~:.?@#&$`).

quoted(Quote) -->
    (   [Quote]
    ->  []
    ;   ( "\\", [_] ; [_] )
    ->  quoted(Quote)
    ;   []
    ).

skip_past(End, Codes, Rest) :-
    (   append(End, After, Codes)
    ->  Rest = After
    ;   Codes = [_|Later]
    ->  skip_past(End, Later, Rest)
    ;   Rest = []
    ).
