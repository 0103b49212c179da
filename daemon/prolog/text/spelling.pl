:- module(kb_spelling,
          [ closest/4,                  % +Predicate, ?Other, :Candidates, -Near
            did_you_mean/2              % +Near, -Text
          ]).
:- use_module(library(apply), [exclude/3, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(solution_sequences), [limit/2]).

/** <module> How close two predicates' names are */

:- meta_predicate
    closest(+, ?, 0, -).

%!  closest(+Predicate, ?Other, :Candidates, -Near:list) is det.
%
%   The few values of Other, among the solutions of Candidates, that Name/Arity
%   is most likely a typo for.

closest(Name/Arity, Other, Candidates, Near) :-
    letters(Name, Letters),
    findall(Cost-Other,
            ( call(Candidates),
              Other \== Name/Arity,
              cost(Letters, Arity, Other, Cost)
            ),
            Found),
    sort(Found, Sorted),
    findall(Predicate, limit(3, member(_-Predicate, Sorted)), Near).

cost(Letters, Arity, OtherName/OtherArity, Cost) :-
    letters(OtherName, Others),
    length(Letters, Length),
    length(Others, OtherLength),
    allowed_edits(min(Length, OtherLength), Allowed),
    abs(Length - OtherLength) =< Allowed,
    between(0, Allowed, Edits),
    within(Letters, Others, Edits),
    !,
    (   Arity == OtherArity
    ->  Cost = Edits
    ;   Edits < 2,
        Cost is Edits + 1
    ).

allowed_edits(Length, Edits) :-
    (   Length < 3
    ->  Edits = 0
    ;   Length < 7
    ->  Edits = 1
    ;   Edits = 2
    ).

% worksAt and works_at are the same name.
letters(Name, Letters) :-
    downcase_atom(Name, Lower),
    atom_chars(Lower, Chars),
    exclude(==('_'), Chars, Letters).

within([], [], _) :-
    !.
within([Same|As], [Same|Bs], Edits) :-
    !,
    within(As, Bs, Edits).
within(As, Bs, Edits) :-
    succ(Left, Edits),
    edit(As, Bs, RestA, RestB),
    within(RestA, RestB, Left).

edit([_|As], Bs, As, Bs).
edit(As, [_|Bs], As, Bs).
edit([_|As], [_|Bs], As, Bs).
edit([A, B|As], [B, A|Bs], As, Bs).

%!  did_you_mean(+Near:list, -Text:string) is det.
%
%   A sentence with a space before it, or nothing.

did_you_mean([], "") :-
    !.
did_you_mean(Near, Text) :-
    maplist(term_string, Near, Names),
    atomic_list_concat(Names, ' or ', Choices),
    format(string(Text), " Did you mean ~w?", [Choices]).
