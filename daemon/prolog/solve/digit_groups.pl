:- module(solve_digit_groups,
          [ has_spaced_digits/1,        % +Text
            joined_numbers/4            % +Text, +Layout, -Offset, -Written
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).

/** <module> Numbers that run together for want of a comma

SWI-Prolog reads `1 000` as one number, and so also `[1 2 3]` as `[123]`.
*/

%!  has_spaced_digits(+Text) is semidet.
%
%   A quick test that clears most texts.

has_spaced_digits(Text) :-
    sub_string(Text, Before, 1, _, " "),
    digit_at(Text, Before-1),
    digit_at(Text, Before+1),
    !.

digit_at(Text, Place) :-
    Offset is Place,
    Offset >= 0,
    sub_atom(Text, Offset, 1, _, Char),
    char_type(Char, digit(_)).

%!  joined_numbers(+Text, +Layout, -Offset, -Written:string) is nondet.
%
%   The term that was read from Text with the subterm positions Layout has a
%   number at Offset whose groups are not thousands.

joined_numbers(Text, Layout, From, Written) :-
    sub_term(Span, Layout),
    subsumes_term(_-_, Span),
    Span = From-To,
    Length is To-From,
    sub_string(Text, From, Length, _, Written),
    split_string(Written, " ", "", [First|Groups]),
    forall(member(Digits, [First|Groups]), number_string(_, Digits)),
    once(( member(Group, Groups),
           \+ string_length(Group, 3)
         )).
