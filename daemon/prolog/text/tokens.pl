:- module(kb_tokens,
          [ text_tokens/2               % +Text, -Tokens
          ]).
:- use_module(library(dcg/basics), [remainder//1, string//1, string_without//2]).

/** <module> The tokens of text that Prolog may be unable to read

This is for advice. SWI-Prolog's own reader decides what text means.
*/

%!  text_tokens(+Text, -Tokens:list) is det.
%
%   A token is one of:
%
%     - word(Name): a name, a variable or digits
%     - functor(Name): the same, with the `(` that touches it
%     - symbol(Name): a run of symbol characters. These include `!` and `|`,
%       so that `!=` and `||` are one token each
%     - comment(Codes): the rest of a line after `%`
%     - `quoted`, `newline`, or other(Char)

text_tokens(Text, Tokens) :-
    atom_codes(Text, Codes),
    phrase(tokens(Tokens), Codes).

tokens(Tokens) -->
    (   blank
    ->  tokens(Tokens)
    ;   token(Token)
    ->  { Tokens = [Token|Rest] },
        tokens(Rest)
    ;   { Tokens = [] }
    ).

blank --> "/*", ( string(_), "*/" -> [] ; remainder(_) ).
blank --> [Code], { code_type(Code, space), Code \== 0'\n }.

token(newline) --> "\n".
token(comment(Codes)) --> "%", string_without(`\n`, Codes).
token(quoted) --> "0'", character.
token(quoted) --> [Quote], { memberchk(Quote, `'"\``) }, quoted(Quote).
token(Token) --> run(word, Name), ( "(" -> { Token = functor(Name) } ; { Token = word(Name) } ).
token(symbol(Name)) --> run(symbol, Name).
token(other(Char)) --> [Code], { char_code(Char, Code) }.

quoted(Quote) -->
    (   [Quote]
    ->  []
    ;   character
    ->  quoted(Quote)
    ;   []
    ).

character --> "\\", [_].
character --> [_].

run(Class, Name) -->
    codes(Class, [First|Rest]),
    { atom_codes(Name, [First|Rest]) }.

codes(Class, Codes) -->
    (   [Code],
        { of_class(Class, Code) }
    ->  { Codes = [Code|Rest] },
        codes(Class, Rest)
    ;   { Codes = [] }
    ).

of_class(word, Code) :-
    code_type(Code, csym).
of_class(symbol, Code) :-
    memberchk(Code, `+-*/\\^<>=~:.?@#&$!|`).
