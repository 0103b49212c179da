:- module(kb_digit_strings,
          [ refusing_digits/2           % +Goal, -Code
          ]).
:- use_module(library(apply), [foldl/4]).

/** <module> A digit in a string is no number

SWI-Prolog's arithmetic takes a string of one character for its code, so "2" > 5 holds, while
"12" > 5 is an error. Such strings come from split_string/4. Here both are the same error.
*/

:- public refuse_digit/1.

%!  refusing_digits(+Goal, -Code) is semidet.
%
%   Code runs the arithmetic Goal, unless one of its variables is such a string.

refusing_digits(Goal, Code) :-
    (   Goal = (_ is Formula)
    ->  true
    ;   Goal =.. [Name, _, _],
        memberchk(Name, [<, >, =<, >=, =:=, =\=]),
        Formula = Goal
    ),
    term_variables(Formula, Variables),
    foldl(checked_first, Variables, Goal, Code).

checked_first(Variable, Code, (( string(Variable) -> kb_digit_strings:refuse_digit(Variable) ; true ), Code)).

refuse_digit(String) :-
    (   string_code(1, String, Code),
        code_type(Code, digit)
    ->  throw(error(type_error([], String), _))
    ;   true
    ).
