:- module(solve_slips,
          [ slip/3,                     % +Kind, +Text, -Fix
            has_token/2                 % +Text, +Token
          ]).
:- set_module(base(system)).
:- use_module(library(dcg/basics), [string_without//2, whites//0]).
:- use_module(library(lists), [append/3, member/2]).

/** <module> Other languages' syntax in a clause that does not parse
*/

%!  slip(+Kind, +Text, -Fix) is nondet.
%
%   Text has a syntax error of this Kind, which Fix, as Format-Arguments, may mend.

slip(_, Text, 'Prolog writes ``` as nothing: leave out the code fence.'-[]) :-
    has_token(Text, '```').
slip(Kind, Text, Fix) :-
    atom_codes(Text, Codes),
    phrase(code(Bare), Codes),
    !,
    atom_codes(Code, Bare),
    code_slip(Kind, Code, Fix).

% Without what is in quotes, and with only the start of each comment.
code([0'0|Code]) -->
    "0'", [_],
    !,
    code(Code).
code([Quote, Quote|Code]) -->
    [Quote],
    { memberchk(Quote, `'"`) },
    string_without([Quote, 0'\n], _),
    [Quote],
    !,
    code(Code).
code([0'%|Kept]) -->
    "%",
    !,
    string_without(`\n`, Comment),
    {   phrase(operand, Comment, _)
    ->  Kept = [0'1|Code]
    ;   Kept = Code
    },
    code(Code).
code([Char|Code]) -->
    [Char],
    !,
    code(Code).
code([]) -->
    [].

% As in `% 2` and `% N,`, and not `% Note`.
operand -->
    whites,
    [First],
    (   { code_type(First, digit) }
    ->  []
    ;   { code_type(First, upper) },
        \+ ( [Next], { code_type(Next, lower) } )
    ).

code_slip(_, Code, 'A comment starts with `%`, or stands in /* */, and not after `~w`.'-[Mark]) :-
    split_string(Code, "\n", " \t\r", Lines),
    member(Line, Lines),
    member(Mark-Before, ["//"-["", ".", ",", ":-"], "# "-["", "."]]),
    sub_string(Line, Length, _, _, Mark),
    sub_string(Line, 0, Length, _, Start),
    normalize_space(string(Trimmed), Start),
    member(End, Before),
    (   End == ""
    ->  Trimmed == ""
    ;   string_concat(_, End, Trimmed)
    ).
code_slip(_, Code, 'Write straight quotes, \' or ", in place of the curly ~w.'-[Quote]) :-
    member(Quote, ['\u201C', '\u201D', '\u2018', '\u2019']),
    sub_atom(Code, _, _, _, Quote).
code_slip(_, Code, 'The code has a backslash and an n where a line break was meant: it was escaped once too often.'-[]) :-
    sub_atom(Code, _, _, _, '\\n').
code_slip(_, Code, 'Prolog writes `~w` as ~w.'-[Sign, Native]) :-
    foreign_sign(Sign, Native),
    sub_atom(Code, _, _, _, Sign).
code_slip(_, Code, 'Prolog writes `~w` as ~w.'-[Foreign, Native]) :-
    foreign_syntax(Foreign, Native),
    has_token(Code, Foreign).
code_slip(operator_clash, Code, 'Prolog writes "at least" as `>=`, and "then" as `->`. `=>` is neither.'-[]) :-
    has_token(Code, =>).
code_slip(_, Code, '`%` starts a comment, which hides the rest of its line. For a remainder, write `mod`.'-[]) :-
    atom_codes(Code, Codes),
    append(_, [Last|Rest], Codes),
    (   code_type(Last, csym)
    ;   Last == 0')
    ),
    phrase((whites, "%1"), Rest, _).

foreign_syntax(<=, '`=<`').
foreign_syntax('#<=', '`#=<`').
foreign_syntax('#!=', '`#\\=`').
foreign_syntax('!=', '`\\=`, or `=\\=` between numbers').
foreign_syntax(=/=, '`\\=`, or `=\\=` between numbers').
foreign_syntax(/=, '`\\=`, or `=\\=` between numbers').
foreign_syntax(<>, '`\\=`, or `=\\=` between numbers').
foreign_syntax(===, '`==`').
foreign_syntax(#=>, '`#>=`, or `#==>` for an implication').
foreign_syntax(&&, 'a comma').
foreign_syntax('||', '`;`').
foreign_syntax(not, '`\\+`').

foreign_sign('\u2264', '`=<`').
foreign_sign('\u2265', '`>=`').
foreign_sign('\u2260', '`\\=`, or `=\\=` between numbers').
foreign_sign('\u00D7', '`*`').
foreign_sign('\u00F7', '`/`').
foreign_sign('\u2212', '`-`').
foreign_sign('\u00AC', '`\\+`').
foreign_sign('\u2227', 'a comma').
foreign_sign('\u2228', '`;`').
foreign_sign('\u2190', '`:-`').
foreign_sign('\u2192', '`->`').

%!  has_token(+Text, +Token) is nondet.
%
%   Token is in Text, and is not part of a longer one, nor a functor.

has_token(Text, Token) :-
    sub_atom(Token, 0, 1, _, First),
    (   char_type(First, csym)
    ->  Class = csym
    ;   Class = prolog_symbol
    ),
    sub_atom(Text, Before, Length, _, Token),
    \+ ( Previous is Before-1,
         Previous >= 0,
         sub_atom(Text, Previous, 1, _, Char),
         char_type(Char, Class)
       ),
    \+ ( Next is Before+Length,
         sub_atom(Text, Next, 1, _, Char),
         (   char_type(Char, Class)
         ;   Class == csym,
             Char == '('
         )
       ).
