:- module(kb_indexes,
          [ new_indexes/3,              % +Ns, +Predicates, -Indexes
            needs_new_index/2,          % +Segment, +Head
            build_indexes/2,            % +Ns, +Indexes
            index_large_predicates/1    % +Ns
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2, subset/2]).
:- use_module('../base/evaluator', [evaluator_change/1, evaluator_has_facts/1]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [recall/2, remember/2]).
:- use_module('../text/printing', [predicate_text/2]).
:- use_module(path_index, [hash_paths/0]).
:- use_module(store, [more_facts_than/3, part/4]).

/** <module> Indexes that the keeper builds for its forks

SWI-Prolog builds an index at the first call that needs it. On a million facts
that takes half a second, and each worker would do it again.
*/

%!  new_indexes(+Ns, +Predicates, -Indexes:list(dict)) is det.
%
%   The large indexes on Predicates (a list, or `any`) that this process has
%   neither inherited nor reported.

new_indexes(Ns, Predicates, Indexes) :-
    findall(_{predicate: Text, arguments: Positions},
            ( (   Predicates == any
              ->  true
              ;   member(Name/Arity, Predicates)
              ),
              part(Name, Arity, Ns, facts(Segment)),
              large_index(Segment, Arity, Positions),
              \+ recall(index(Segment, Positions), _),
              remember(index(Segment, Positions), true),
              predicate_text(Name/Arity, Text)
            ),
            Indexes).

large_index(Segment, Arity, Positions) :-
    functor(Stored, Segment, Arity),
    predicate_property(kb_data:Stored, indexed(Indexes)),
    large(Segment, Arity),
    member(Where-_, Indexes),
    (   Where = single(Position)
    ->  Positions = [Position]
    ;   Where = multi(Positions)
    ).

large(Segment, Arity) :-
    tuning(indexed_facts, Many),
    more_facts_than(Segment, Arity, Many).

%!  needs_new_index(+Segment, +Head) is semidet.
%
%   A call of Head would have SWI-Prolog build a large index first.

needs_new_index(Segment, Head) :-
    compound(Head),
    findall(Position, ( arg(Position, Head, Argument), nonvar(Argument) ), Bound),
    Bound = [First|_],
    First > 1,
    functor(Head, _, Arity),
    large(Segment, Arity),
    \+ ( large_index(Segment, Arity, Positions),
         subset(Positions, Bound)
       ).

%!  build_indexes(+Ns, +Indexes:list(dict)) is det.

build_indexes(Ns, Indexes) :-
    forall(( member(Index, Indexes),
             get_dict(predicate, Index, Text),
             get_dict(arguments, Index, Positions),
             predicate_text(Name/Arity, Text),
             part(Name, Arity, Ns, facts(Segment))
           ),
           build_index(Segment, Arity, Positions)).

%!  index_large_predicates(+Ns) is det.

index_large_predicates(Ns) :-
    hash_paths,
    forall(( part(_, Arity, Ns, facts(Segment)),
             Arity > 0,
             large(Segment, Arity)
           ),
           ( build_index(Segment, Arity, [1]),
             functor(Template, Segment, Arity),
             (   evaluator_has_facts(Template)
             ->  true
             ;   ignore(evaluator_change(copy(Template)))
             )
           )).

build_index(Segment, Arity, Positions) :-
    functor(Sample, Segment, Arity),
    functor(Probe, Segment, Arity),
    ignore(( once(kb_data:Sample),
             maplist(same_argument(Sample, Probe), Positions),
             kb_data:Probe
           )),
    remember(index(Segment, Positions), true).

same_argument(Sample, Probe, Position) :-
    arg(Position, Sample, Value),
    arg(Position, Probe, Value).
