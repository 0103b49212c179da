:- module(kb_digit_strings,
          [ refusing_digits/3,          % +Goal, +Plain, -Code
            refuse_digits/1             % +Values
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2]).

/** <module> A digit in a string is no number

SWI-Prolog's arithmetic takes a string of one character for its code, so "2" > 5 holds, while
"12" > 5 is an error. Such strings come from split_string/4. Here both are the same error.
*/

%!  refusing_digits(+Goal, +Plain, -Code) is semidet.
%
%   Goal is arithmetic, which Plain runs. Code first checks the values of its variables.

refusing_digits(Goal, Plain, Code) :-
    Goal =.. [Name, First, Second],
    (   memberchk(Name, [sum_list, sumlist, max_list, min_list])
    ->  Code = (kb_digit_strings:refuse_digits(First), Plain)
    ;   (   Name == is
        ->  term_variables(Second, Variables)
        ;   memberchk(Name, [<, >, =<, >=, =:=, =\=]),
            term_variables(Goal, Variables)
        ),
        foldl(checked_first, Variables, Plain, Code)
    ).

checked_first(Variable, Code, (( string(Variable) -> kb_digit_strings:refuse_digits([Variable]) ; true ), Code)).

%!  refuse_digits(+Values) is det.

refuse_digits(Values) :-
    (   is_list(Values),
        member(Value, Values),
        string(Value),
        string_codes(Value, [Code]),
        code_type(Code, digit)
    ->  throw(error(type_error([], Value), _))
    ;   true
    ).
