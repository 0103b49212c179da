:- module(kb_closure,
          [ closure/4,                  % +Key, +Steps, ?From, ?To
            forget_closures/0
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [at_any_depth/1]).

/** <module> Transitive closures as graph searches

Tabled, the right-recursive closure that people write keeps a table for every
node it meets, which is quadratic. A search from the bound end
gives the same answers in linear time, however the two clauses are written.
*/

%!  closure(+Key, +Steps, ?From, ?To) is nondet.
%
%   The answers in the standard order. Each of Steps is now `none` or a closure
%   for call/3, and Key names the predicate.

closure(Key, Steps, From, To) :-
    (   ground(From),
        ground(To)
    ->  connected(Key, Steps, From, To)
    ;   ground(From)
    ->  reached(Key, forward, Steps, From, Nodes),
        in_order(Nodes, To)
    ;   ground(To)
    ->  reached(Key, backward, Steps, To, Nodes),
        in_order(Nodes, From)
    ;   Steps = steps(Before, Base, _),
        findall(Start,
                ( member(Step, [Before, Base]),
                  Step \== none,
                  call(Step, Start, _)
                ),
                Found),
        sort(Found, Starts),
        member(From, Starts),
        closure(Key, Steps, From, To)
    ).

in_order(Nodes, Node) :-
    findall(Each, trie_gen(Nodes, Each), Found),
    sort(Found, Sorted),
    member(Node, Sorted).

% Tests in a loop mostly share one end, and then one search serves them all.
connected(Key, Steps, From, To) :-
    cache(Cache),
    arg(1, Cache, Searches),
    (   \+ trie_lookup(Searches, Key-forward-From, _),
        \+ trie_insert(Searches, Key-asked-To, true)
    ->  reached(Key, backward, Steps, To, Nodes),
        trie_lookup(Nodes, From, _)
    ;   reached(Key, forward, Steps, From, Nodes),
        trie_lookup(Nodes, To, _)
    ).

reached(Key, Direction, Steps, Start, Nodes) :-
    (   nb_current(kb_closures, cache(Earlier, _)),
        trie_lookup(Earlier, Key-Direction-Start, Known)
    ->  Nodes = Known
    ;   at_any_depth(search(Direction, Steps, Start, Nodes)),
        cache(Cache),
        Cache = cache(Searches, Size0),
        trie_property(Nodes, value_count(Count)),
        Size is Size0 + Count + 1,
        tuning(cached_nodes, Max),
        (   Size =< Max
        ->  trie_update(Searches, Key-Direction-Start, Nodes),
            nb_setarg(2, Cache, Size)
        ;   forget_closures
        )
    ).

%!  forget_closures is det.
%
%   Frees the searches of this query. A trie would otherwise wait for atom
%   garbage collection, which takes no account of its size.

forget_closures :-
    (   nb_current(kb_closures, cache(Searches, _))
    ->  nb_setval(kb_closures, none),
        forall(trie_gen(Searches, _-Direction-_, Nodes),
               (   Direction == asked
               ->  true
               ;   trie_destroy(Nodes)
               )),
        trie_destroy(Searches)
    ;   true
    ).

cache(Cache) :-
    (   nb_current(kb_closures, Cache),
        Cache \== none
    ->  true
    ;   trie_new(Searches),
        nb_setval(kb_closures, cache(Searches, 0)),
        nb_getval(kb_closures, Cache)
    ).

search(Direction, steps(Before, Base, After), Start, Nodes) :-
    (   Direction == forward
    ->  First-Last = Before-After
    ;   First-Last = After-Before
    ),
    trie_new(Passed),
    trie_insert(Passed, Start, true),
    flood([Start], First, Direction, Passed),
    findall(Source, trie_gen(Passed, Source), Sources),
    trie_destroy(Passed),
    trie_new(Nodes),
    findall(Target, new_neighbour(Direction, Base, Sources, Nodes, Target), Targets),
    flood(Targets, Last, Direction, Nodes).

% Adds to Seen all that Step leads to from Frontier, a level at a time.
flood(Frontier, Step, Direction, Seen) :-
    (   ( Frontier == [] ; Step == none )
    ->  true
    ;   findall(Node, new_neighbour(Direction, Step, Frontier, Seen, Node), Next),
        flood(Next, Step, Direction, Seen)
    ).

new_neighbour(forward, Step, Nodes, Seen, To) :-
    member(From, Nodes),
    call(Step, From, To),
    trie_insert(Seen, To, true).
new_neighbour(backward, Step, Nodes, Seen, From) :-
    member(To, Nodes),
    call(Step, From, To),
    trie_insert(Seen, From, true).
