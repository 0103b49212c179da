:- module(kb_digit_groups,
          [ has_spaced_digits/1,        % +Text
            check_digit_groups/2        % +Text, +Layout
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(excerpt, [line_and_column/4]).

/** <module> Numbers that run together because a comma is missing

SWI-Prolog reads `1 000` as one number, and so also `[1 2 3]` as `[123]`. That
would be a wrong answer, so groups that are not thousands are refused.
*/

%!  has_spaced_digits(+Text) is semidet.
%
%   A quick test. If it fails, check_digit_groups/2 has nothing to find.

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

%!  check_digit_groups(+Text, +Layout) is det.
%
%   Layout has the subterm positions of a term that was read from Text.
%
%   @error syntax_error(missing_comma_between_numbers), placed as read_term/3 would.

check_digit_groups(Text, Layout) :-
    (   sub_term(Span, Layout),
        compound(Span),
        Span = From-To,
        Length is To-From,
        sub_string(Text, From, Length, _, Token),
        odd_groups(Token)
    ->  line_and_column(Text, From, Line, Column),
        Offset is Column-1,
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
