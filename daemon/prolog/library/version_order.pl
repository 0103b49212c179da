:- module(kb_version_order,
          [ version_compare/3           % ?Order, +A, +B
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(dcg/basics), [digits//1, eos//0, remainder//1]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3]).

/** <module> The order of version numbers

A version is turned into a key, and keys are compared in the standard order of
terms. So the order is total. docs/text.md gives the rules.
*/

%!  version_compare(?Order, +A, +B) is semidet.

version_compare(Order, A, B) :-
    (   nonvar(Order),
        \+ memberchk(Order, [<, =, >])
    ->  throw(error(domain_error(order, Order), context(version_compare/3, _)))
    ;   true
    ),
    version_key(A, KeyA),
    version_key(B, KeyB),
    compare(Order, KeyA, KeyB).

version_key(Version, Key) :-
    must_be(nonvar, Version),
    (   ( atom(Version) ; string(Version) ; integer(Version) )
    ->  true
    ;   throw(error(type_error(text, Version),
                    context(version_compare/3,
                            "write a version in quotes, since 1.10 as a number is 1.1")))
    ),
    string_lower(Version, Lower),
    split_string(Lower, "", " \t\r\n", [Trimmed]),
    string_codes(Trimmed, Codes),
    (   phrase(version(Found), Codes)
    ->  Key = Found
    ;   throw(error(domain_error(version, Version),
                    context(version_compare/3,
                            "a version looks like '1.2', 'v1.2.3' or '2.0.0-rc1', and is no range")))
    ).

version(key(Epoch, Release, Stage, Ranks)) -->
    ( "v" -> [] ; [] ),
    (   whole(Epoch), ( ":" ; "!" )
    ->  []
    ;   { Epoch = 0 }
    ),
    release(Numbers),
    { without_last_zeros(Numbers, Release) },
    suffix(Stage, Parts),
    ( "+" -> remainder(_) ; eos ),
    { maplist(rank, Parts, Ranked),
      append(Ranked, [1-end], Ranks)
    }.

release([Number|Numbers]) -->
    whole(Number),
    (   ( "." ; "_" ), release(Numbers)
    ->  []
    ;   { Numbers = [] }
    ).

without_last_zeros([], []).
without_last_zeros([Number|Numbers], Kept) :-
    without_last_zeros(Numbers, Later),
    (   Number-Later == 0-[]
    ->  Kept = []
    ;   Kept = [Number|Later]
    ).

% Stage is -1 before the release, 0 for the release itself, and 1 after it.
suffix(-1, Parts) -->
    [Mark],
    { memberchk(Mark, `-~`) },
    !,
    parts(Parts),
    { Mark-Parts \== 0'- - [] }.
suffix(1, [Letter]) -->
    word(Letter),
    { atom_length(Letter, 1) },
    parts([]),
    !.
suffix(Stage, Parts) -->
    parts(Written),
    { maplist(usual_name, Written, Named),
      stage(Named, Stage, Parts)
    }.

stage([], 0, []).
stage([First|Others], Stage, Parts) :-
    (   memberchk(First, [final, ga, release]),
        Others == []
    ->  Stage-Parts = 0-[]
    ;   memberchk(First, [post, p, patch, pl, r, rev, sp, u])
    ->  Stage-Parts = 1-[First|Others]
    ;   First \== x,
        Stage-Parts = (-1)-[First|Others]
    ).

usual_name(Written, Name) :-
    (   memberchk(Written-Usual, [a-alpha, b-beta, c-rc, dev-early(dev)])
    ->  Name = Usual
    ;   Name = Written
    ).

% The end of a suffix ranks 1: 1.0a1.dev1 is before 1.0a1, and any other addition after it.
rank(Part, Rank-Part) :-
    (   Part = early(_)
    ->  Rank = 0
    ;   integer(Part)
    ->  Rank = 2
    ;   Rank = 3
    ).

parts(Parts) -->
    (   [Code], { memberchk(Code, `.-_~`) }
    ->  parts(Parts)
    ;   ( whole(Part) ; word(Part) )
    ->  parts(Later),
        { Parts = [Part|Later] }
    ;   { Parts = [] }
    ).

whole(Number) -->
    digits([First|Others]),
    { catch(number_codes(Number, [First|Others]), error(syntax_error(_), _), fail) }.

word(Word) -->
    letters(Codes),
    { Codes \== [],
      atom_codes(Word, Codes)
    }.

letters(Codes) -->
    (   [Code], { between(0'a, 0'z, Code) }
    ->  letters(Later),
        { Codes = [Code|Later] }
    ;   { Codes = [] }
    ).
