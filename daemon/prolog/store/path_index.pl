:- module(kb_path_index,
          [ source_name/3,              % ?Name, ?Ns, ?Id
            start_index/3,              % +Ns, +Predicate, +Segment
            drop_index/1,               % +Segment
            has_index/1,                % +Segment
            index_fact/2,               % +Stored, +Reference
            unindex_fact/2,             % +Stored, +Reference
            path_key/2,                 % +Stored, -Key
            keyed_fact/3,               % +Key, ?Stored, -Reference
            hash_paths/0
          ]).

/** <module> Finding a document's leaves by their path

SWI-Prolog indexes a list by its first item at best, so each lookup of
`doc(_, [a, b], V)` would pass all the leaves. A segment of a source therefore
has an index on the whole path, for as long as all its facts look like leaves.
*/

%!  source_name(?Name, ?Ns, ?Id) is nondet.
%
%   The directive Id declares a source of this Name.

:- dynamic
    source_name/3,
    has_index/1,
    leaf/2.                             % Key, Reference; in the order of each segment

start_index(Ns, Name/Arity, Segment) :-
    (   Arity =:= 3,
        source_name(Name, Ns, _)
    ->  assertz(has_index(Segment))
    ;   true
    ).

%!  drop_index(+Segment) is det.
%
%   The segment must still have its facts.

drop_index(Segment) :-
    functor(Stored, Segment, 3),
    forall(( has_index(Segment), clause(kb_data:Stored, true, Reference) ),
           unindex_fact(Stored, Reference)),
    retractall(has_index(Segment)).

index_fact(Stored, Reference) :-
    (   path_key(Stored, Key)
    ->  assertz(leaf(Key, Reference))
    ;   functor(Stored, Segment, _),
        drop_index(Segment)
    ).

unindex_fact(Stored, Reference) :-
    ignore(( path_key(Stored, Key),
             retract(leaf(Key, Reference))
           )).

%!  path_key(+Stored, -Key) is semidet.
%
%   The index can find the facts that unify with Stored.

path_key(Stored, Key) :-
    functor(Stored, Segment, 3),
    has_index(Segment),
    arg(2, Stored, Path),
    is_list(Path),
    term_hash(Segment-Path, Key),
    nonvar(Key).

%!  keyed_fact(+Key, ?Stored, -Reference) is nondet.

keyed_fact(Key, Stored, Reference) :-
    leaf(Key, Reference),
    clause(kb_data:Stored, true, Reference).

:- public by_path/4.

% What a call of a segment with an index is compiled to.
by_path(Segment, Document, Path, Value) :-
    Stored =.. [Segment, Document, Path, Value],
    (   path_key(Stored, Key)
    ->  keyed_fact(Key, Stored, _)
    ;   call(kb_data:Stored)
    ).

%!  hash_paths is det.
%
%   Has SWI-Prolog build its own index on the keys now, so that forks inherit it.

hash_paths :-
    ignore(leaf(0, _)).
