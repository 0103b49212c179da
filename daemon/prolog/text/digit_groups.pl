:- module(kb_digit_groups,
          [ has_spaced_digits/1,        % +Text
            odd_groups_at/3,            % +Text, +Layout, -From
            check_digit_groups/2        % +Text, +Layout
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [last/2, member/2]).
:- use_module(library(occurs), [sub_term/2]).

/** <module> Numbers that run together for want of a comma

SWI-Prolog reads `1 000` as one number, and so also `[1 2 3]` as `[123]`. That
would be a wrong answer, so groups that are not thousands are refused.
*/

%!  has_spaced_digits(+Text) is semidet.
%
%   A quick test that clears most texts.

has_spaced_digits(Text) :-
    split_string(Text, " ", "", [Word|Words]),
    digits_meet(Words, Word).

digits_meet([Next|Words], Word) :-
    (   digit_at(Next, 1),
        string_length(Word, Last),
        digit_at(Word, Last)
    ->  true
    ;   digits_meet(Words, Next)
    ).

digit_at(Text, Index) :-
    string_code(Index, Text, Code),
    Code >= 0'0,
    Code =< 0'9.

%!  odd_groups_at(+Text, +Layout, -From) is semidet.
%
%   Layout has the subterm positions of a term that was read from Text, and
%   its first such number starts at the character From.

odd_groups_at(Text, Layout, From) :-
    sub_term(Span, Layout),
    subsumes_term(_-_, Span),
    Span = From-To,
    Length is To-From,
    sub_string(Text, From, Length, _, Token),
    odd_groups(Token),
    !.

%!  check_digit_groups(+Text, +Layout) is det.
%
%   @error syntax_error(missing_comma_between_numbers), placed as by a stream.

check_digit_groups(Text, Layout) :-
    (   odd_groups_at(Text, Layout, From)
    ->  sub_string(Text, 0, From, _, Before),
        split_string(Before, "\n", "", Lines),
        length(Lines, Line),
        last(Lines, Start),
        string_length(Start, Offset),
        throw(error(syntax_error(missing_comma_between_numbers), stream(_, Line, Offset, From)))
    ;   true
    ).

odd_groups(Token) :-
    split_string(Token, "", "-0123456789 ", [""]),
    split_string(Token, " ", "-", [First, Second|Others]),
    (   string_length(First, Length),
        Length > 3
    ;   member(Group, [Second|Others]),
        \+ string_length(Group, 3)
    ),
    !.
