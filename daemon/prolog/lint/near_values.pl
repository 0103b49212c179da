:- module(kb_near_values,
          [ same_but_for/3,             % +Asked, +Stored, -Difference
            other_spelling/2,           % +Asked, -Other
            is_word/1,                  % +Term
            one_typo_apart/2,           % +A, +B
            one_edit/2,                 % +Asked, -Other
            is_text/1                   % +Term
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../library/c_libraries', []).

/** <module> Constants that look the same to a person, and differ to Prolog */

%!  same_but_for(+Asked, +Stored, -Difference) is semidet.
%
%   Difference is `quotes` ("a" and a), `case`, `unicode` (two encodings of an accent),
%   `number` (2 and 2.0) or `digits` (22 and '22').

same_but_for(Asked, Stored, Difference) :-
    (   is_text(Asked),
        is_text(Stored)
    ->  text_difference(Asked, Stored, Difference)
    ;   number_of(Asked, AskedNumber),
        number_of(Stored, StoredNumber),
        AskedNumber =:= StoredNumber,
        (   number(Asked),
            number(Stored)
        ->  Difference = number
        ;   Difference = digits
        )
    ).

text_difference(Asked, Stored, Difference) :-
    string_lower(Asked, AskedLower),
    string_lower(Stored, StoredLower),
    (   AskedLower == StoredLower
    ->  (   atom_string(Asked, Text),
            atom_string(Stored, Text)
        ->  Difference = quotes
        ;   Difference = case
        )
    ;   \+ ( is_ascii(Asked), is_ascii(Stored) ),
        normal_form(unicode:unicode_nfkc, AskedLower, Form),
        normal_form(unicode:unicode_nfkc, StoredLower, Form),
        Difference = unicode
    ).

is_ascii(Text) :-
    string_bytes(Text, Bytes, utf8),
    length(Bytes, Length),
    string_length(Text, Length).

% The library may not be installed.
normal_form(Normalise, Text, Form) :-
    catch(call(Normalise, Text, Found), error(_, _), fail),
    Form = Found.

number_of(Value, Number) :-
    (   number(Value)
    ->  Number = Value
    ;   is_text(Value),
        catch(atom_number(Value, Number), error(_, _), fail)
    ).

%!  other_spelling(+Asked, -Other) is nondet.
%
%   The likeliest constants for which same_but_for/3 holds, to look up through an index.

other_spelling(Asked, Other) :-
    atomic(Asked),
    findall(Spelling, spelling(Asked, Spelling), Found),
    sort(Found, Spellings),
    member(Other, Spellings),
    Other \== Asked.

spelling(Asked, Other) :-
    (   is_text(Asked)
    ->  text_form(Asked, Form)
    ;   number(Asked),
        Form = Asked
    ),
    atom_string(Form, Text),
    (   Other = Text
    ;   atom_string(Other, Text)
    ).
spelling(Asked, Other) :-
    number_of(Asked, Number),
    (   Other = Number
    ;   abs(Number) < 10**15,
        ( Other is float(Number) ; Other is integer(Number) ),
        Other =:= Number
    ).

text_form(Text, Text).
text_form(Text, Form) :-
    string_lower(Text, Lower),
    string_upper(Text, Upper),
    (   Form = Lower
    ;   Form = Upper
    ;   sub_string(Upper, 0, 1, _, Initial),
        sub_string(Lower, 1, _, 0, Rest),
        string_concat(Initial, Rest, Form)
    ).
text_form(Text, Form) :-
    \+ is_ascii(Text),
    (   normal_form(unicode:unicode_nfc, Text, Form)
    ;   normal_form(unicode:unicode_nfd, Text, Form)
    ).

%!  is_word(+Term) is semidet.
%
%   Term is text in which a typo can be told from another name: not as short as bob,
%   and not a sentence.

is_word(Term) :-
    is_text(Term),
    string_length(Term, Length),
    between(4, 40, Length).

%!  one_typo_apart(+A, +B) is semidet.
%
%   One character is missing, added or wrong, or two are swapped. Names that differ on
%   purpose do not count: user_17 and user_18, plan_a and plan_b, mary and mark.

one_typo_apart(A, B) :-
    is_text(A),
    is_text(B),
    string_length(A, LengthA),
    string_length(B, LengthB),
    abs(LengthA - LengthB) =< 1,
    min(LengthA, LengthB) >= 4,
    string_chars(A, CharsA),
    string_chars(B, CharsB),
    after_common_start(CharsA, CharsB, 0, Before, RestA, RestB),
    once(edit(RestA, RestB, Changed, After, Least)),
    \+ ( member(Char, Changed),
         char_type(Char, digit)
       ),
    leading_letters(After, Before, Letters),
    Letters >= Least.

% Letters counts those of the current word so far.
after_common_start([Char|As], [Char|Bs], Letters0, Letters, RestA, RestB) :-
    !,
    (   is_letter(Char)
    ->  Letters1 is Letters0 + 1
    ;   Letters1 = 0
    ),
    after_common_start(As, Bs, Letters1, Letters, RestA, RestB).
after_common_start(As, Bs, Letters, Letters, As, Bs).

% The edited word must keep at least so many letters in place.
edit([A, B|Rest], [B, A|Rest], [A, B], Rest, 2).
edit([A|Rest], Rest, [A], Rest, 3).
edit(Rest, [B|Rest], [B], Rest, 3).
edit([A|Rest], [B|Rest], [A, B], Rest, 4).

leading_letters(Chars, Count0, Count) :-
    (   Chars = [Char|Rest],
        is_letter(Char)
    ->  Count1 is Count0 + 1,
        leading_letters(Rest, Count1, Count)
    ;   Count = Count0
    ).

is_letter(Char) :-
    char_type(Char, alnum),
    \+ char_type(Char, digit).

%!  one_edit(+Asked, -Other) is nondet.
%
%   Other is text of the same type, one edit away. What is put in is a small ASCII letter or
%   a separator. These are hundreds, so a name with a digit, which is often missed, has none.

one_edit(Asked, Other) :-
    split_string(Asked, "0123456789", "", [_]),
    string_concat(Before, Rest, Asked),
    edited(Rest, Middle, After),
    (   atom(Asked)
    ->  atomic_list_concat([Before, Middle, After], Other)
    ;   atomics_to_string([Before, Middle, After], Other)
    ).

edited(Text, '', After) :-
    sub_string(Text, 1, _, 0, After).
edited(Text, Swapped, After) :-
    string_chars(Text, [A, B|_]),
    string_chars(Swapped, [B, A]),
    sub_string(Text, 2, _, 0, After).
edited(Text, New, After) :-
    ( After = Text ; sub_string(Text, 1, _, 0, After) ),
    sub_atom('abcdefghijklmnopqrstuvwxyz_- ', _, 1, _, New).

%!  is_text(+Term) is semidet.

is_text(Term) :-
    (   atom(Term)
    ->  true
    ;   string(Term)
    ).
