:- module(optimize_linear,
          [ gathered/2,                 % +Parts, -Linear
            scaled//2,                  % +Linear, +Factor
            whole/3,                    % +Linear, -Unit, -Terms
            comparison/3,               % +Kind, +Linear, -Literal
            greatest/2,                 % +Linears, -Linear
            conjunction/2,              % +Literals, -Literal
            negation/2,                 % +Literal, -Negated
            truth//2                    % +Literal, +Factor
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, maplist/3]).
:- use_module(library(lists), [max_list/2]).
:- use_module(nodes, [exact/1, node/2]).

/** <module> Exact sums, and the nodes that are made of them

A _linear_ is linear(Pairs, Constant), where Pairs are Id-Coefficient in the order of
their ids. Its numbers are rational; those in a node are whole. It is gathered from
_parts_: such pairs in any order, and constant-Number.

A _literal_ is `true`, `false`, or [Id, Holds] for a formula's node or its negation.
*/

:- set_prolog_flag(optimise, true).

%!  gathered(+Parts:list, -Linear) is det.

gathered(Parts, linear(Pairs, Constant)) :-
    keysort(Parts, Sorted),
    merged(Sorted, Pairs, Constant).

merged([], [], 0).
merged([Key-First|Parts], Pairs, Constant) :-
    same_key(Parts, Key, First, Sum, Rest),
    (   Key == constant
    ->  Pairs-Constant = []-Sum
    ;   Sum =:= 0
    ->  merged(Rest, Pairs, Constant)
    ;   Pairs = [Key-Sum|More],
        merged(Rest, More, Constant)
    ).

same_key([Key-Number|Parts], Key, Sum0, Sum, Rest) :-
    !,
    Sum1 is Sum0 + Number,
    same_key(Parts, Key, Sum1, Sum, Rest).
same_key(Rest, _, Sum, Sum, Rest).

%!  scaled(+Linear, +Factor)// is det.

scaled(linear(Pairs, Constant), Factor) -->
    scaled_pairs([constant-Constant|Pairs], Factor).

scaled_pairs([], _) -->
    [].
scaled_pairs([Key-Number|Pairs], Factor) -->
    { Product is Number * Factor },
    [Key-Product],
    scaled_pairs(Pairs, Factor).

%!  whole(+Linear, -Unit, -Terms:list) is det.
%
%   Terms are [Id, Integer] with no common divisor. Times Unit, which is positive, they are Linear's pairs.

whole(linear(Pairs, _), Unit, Terms) :-
    foldl(common_unit, Pairs, 0, Common),
    (   Common =:= 0
    ->  Unit = 1
    ;   Unit = Common
    ),
    maplist(in_units(Unit), Pairs, Terms).

common_unit(_-Number, Unit0, Unit) :-
    rational(Number, Top, Bottom),
    rational(Unit0, Top0, Bottom0),
    Unit is gcd(Top, Top0) rdiv (Bottom * Bottom0 // gcd(Bottom, Bottom0)).

in_units(Unit, Id-Number, [Id, Integer]) :-
    Integer is Number rdiv Unit,
    exact(Integer).

%!  comparison(+Kind, +Linear, -Literal) is det.
%
%   Literal says that Linear is `at_most` 0, or `equal` to 0.

comparison(Kind, linear([], Constant), Literal) :-
    !,
    (   (   Constant =:= 0
        ;   Kind == at_most,
            Constant < 0
        )
    ->  Literal = true
    ;   Literal = false
    ).
comparison(at_most, Linear, [Id, true]) :-
    whole(Linear, Unit, Terms),
    arg(2, Linear, Constant),
    Limit is floor(-Constant rdiv Unit),
    exact(Limit),
    node(at_most(Terms, Limit), Id).
comparison(equal, Linear, Literal) :-
    whole(Linear, Unit, Terms),
    arg(2, Linear, Constant),
    Value is -Constant rdiv Unit,
    (   integer(Value)
    ->  exact(Value),
        node(equal(Terms, Value), Id),
        Literal = [Id, true]
    ;   Literal = false
    ).

%!  greatest(+Linears:list, -Linear) is det.

greatest(Linears, Linear) :-
    sort(Linears, Distinct),
    (   Distinct = [Only]
    ->  Linear = Only
    ;   maplist(constant, Distinct, Constants)
    ->  max_list(Constants, Greatest),
        Linear = linear([], Greatest)
    ;   foldl(unit_with_constant, Distinct, 0, Unit),
        maplist(whole_linear(Unit), Distinct, Whole),
        node(max(Whole), Id),
        Linear = linear([Id-Unit], 0)
    ).

constant(linear([], Constant), Constant).

unit_with_constant(linear(Pairs, Constant), Unit0, Unit) :-
    foldl(common_unit, [constant-Constant|Pairs], Unit0, Unit).

whole_linear(Unit, linear(Pairs, Constant), [Terms, Integer]) :-
    maplist(in_units(Unit), [constant-Constant|Pairs], [[_, Integer]|Terms]).

%!  conjunction(+Literals:list, -Literal) is det.

conjunction(Literals, Literal) :-
    exclude(==(true), Literals, Open),
    (   memberchk(false, Open)
    ->  Literal = false
    ;   Open == []
    ->  Literal = true
    ;   Open = [Only]
    ->  Literal = Only
    ;   node(all(Open), Id),
        Literal = [Id, true]
    ).

%!  negation(+Literal, -Negated) is det.

negation(true, false).
negation(false, true).
negation([Id, Holds], [Id, Opposite]) :-
    negation(Holds, Opposite).

%!  truth(+Literal, +Factor)// is det.
%
%   Factor if Literal holds, and else 0.

truth(true, Factor) -->
    [constant-Factor].
truth(false, _) -->
    [].
truth([Id, Holds], Factor) -->
    (   { Holds == true }
    ->  [Id-Factor]
    ;   { Less is -Factor },
        [constant-Factor, Id-Less]
    ).
