:- module(kb_closure,
          [ closure_steps/3,            % +Ns, +Node, -Steps
            closure/4,                  % +Key, +Steps, ?From, ?To
            forget_closures/0
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2, select/3]).
:- use_module(library(occurs), [free_of_var/2]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [at_any_depth/1]).
:- use_module('../policy/meta_goals', [conjuncts/2]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../store/store', [stored_edges/4, stored_rule/5]).
:- use_module('../analyse/binding_modes', [among/2, steady_variables/3]).
:- use_module('../analyse/call_graph', [group/3, node_parts/3, reach_traits/3]).

/** <module> Transitive closures as graph searches

Tabled, the right-recursive closure that people write keeps a table for every
node it meets, which is quadratic. A search from the bound end
gives the same answers in linear time, however the two clauses are written.
*/

%!  closure_steps(+Ns, +Node, -Steps) is semidet.
%
%   Node's answers are the paths of any number of Before, one Base, and any
%   number of After, for Steps = steps(Before, Base, After). Each is `none` or
%   step(From, To, Body), and can be run in both directions.

closure_steps(Ns, Name/2, Steps) :-
    node_parts(Ns, Name/2, Parts),
    select(rule(BaseId), Parts, [rule(StepId)]),
    group(Ns, Name/2, Group),
    stored_rule(BaseId, Ns, BaseHead, BaseBody, _),
    BaseHead =.. [_, From, To],
    reversible(Ns, From, To, BaseBody),
    \+ ( stored_edges(BaseId, Ns, _, Edges),
         member(calls(Node, _, _), Edges),
         group(Ns, Node, Group)
       ),
    stored_edges(StepId, Ns, _, StepEdges),
    \+ ( member(calls(Other, _, _), StepEdges),
         Other \== Name/2,
         group(Ns, Other, Group)
       ),
    reach_traits(Ns, Name/2, Traits),
    \+ ( member(Trait, [chance, mutates, unknown]),
         memberchk(Trait, Traits)
       ),
    stored_rule(StepId, Ns, Head, Body, _),
    conjuncts(Body, Goals),
    maplist(nonvar, Goals),
    recursion(Ns, Head, Goals, step(From, To, BaseBody), Steps),
    !.

recursion(_, Head, Goals, Base, steps(none, Base, Base)) :-
    Head =.. [Name, _, _],
    Whole =.. [Name, X, Y],
    First =.. [Name, X, Z],
    Second =.. [Name, Z, Y],
    (   Head-Goals =@= Whole-[First, Second]
    ;   Head-Goals =@= Whole-[Second, First]
    ).
recursion(Ns, Head, Goals, Base, Steps) :-
    Head =.. [Name, X, Y],
    distinct_variables([X, Y]),
    select(Call, Goals, Others),
    compound(Call),
    compound_name_arguments(Call, Name, [A, B]),
    Others \== [],
    comma_list(Body, Others),
    \+ calls_itself(Body, Name),
    (   B == Y,
        distinct_variables([X, Y, A]),
        free_of_var(Y, Body),
        reversible(Ns, X, A, Body)
    ->  (   step(X, A, Body) =@= Base
        ->  Steps = steps(none, Base, Base)
        ;   Steps = steps(step(X, A, Body), Base, none)
        )
    ;   A == X,
        distinct_variables([X, Y, B]),
        free_of_var(X, Body),
        reversible(Ns, B, Y, Body),
        Steps = steps(none, Base, step(B, Y, Body))
    ).

calls_itself(Body, Name) :-
    body_sites(Body, _, Sites),
    member(site(goal(Goal, _), _, _, _), Sites),
    functor(Goal, Name, 2).

distinct_variables(Terms) :-
    term_variables(Terms, Variables),
    Variables == Terms.

reversible(Ns, From, To, Body) :-
    steady_variables(Ns, Body, Steady),
    term_variables(From-To, Variables),
    maplist(among(Steady), Variables).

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
