:- module(optimize_nodes,
          [ with_nodes/2,               % :Goal, -Nodes
            node/2,                     % +Node, -Id
            keep/2,                     % +Key, +Value
            kept/2,                     % +Key, -Value
            exact/1                     % +Integer
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(slips, [slip/1]).
:- use_module('../../api', [trie_put/3, with_trie/2]).

/** <module> The nodes of a ground model

A node is an unknown, a comparison, a conjunction or a maximum, as in
plans/src/model.rs. Equal nodes have one id, and a node names only earlier ones.
The table outlasts backtracking, so a findall/3 can add to it.
*/

:- meta_predicate
    with_nodes(0, -).

%!  with_nodes(:Goal, -Nodes:list(dict)) is semidet.
%
%   Nodes are those that Goal made, in the order of their ids.

with_nodes(Goal, Nodes) :-
    with_trie(Table,
              ( nb_setval(optimize_nodes, table(Table, 0)),
                once(Goal),
                findall(Id-Node, trie_gen(Table, node(Node), Id), Pairs)
              )),
    keysort(Pairs, Sorted),
    pairs_values(Sorted, Terms),
    maplist(node_dict, Terms, Nodes).

node_dict(unknown(Name, range(Low, High)), _{range: [Name, Low, High]}).
node_dict(unknown(Name, integers(Values)), _{integers: [Name, Values]}).
node_dict(unknown(Name, atoms(Codes)), _{atoms: [Name, Codes]}).
node_dict(at_most(Terms, Limit), _{at_most: [Terms, Limit]}).
node_dict(equal(Terms, Value), _{equal: [Terms, Value]}).
node_dict(all(Literals), _{all: Literals}).
node_dict(max(Linears), _{max: Linears}).

%!  node(+Node, -Id:integer) is det.

node(Node, Id) :-
    nb_getval(optimize_nodes, State),
    State = table(Table, Next),
    (   trie_lookup(Table, node(Node), Known)
    ->  Id = Known
    ;   Id = Next,
        trie_insert(Table, node(Node), Id),
        Count is Next + 1,
        nb_setarg(2, State, Count)
    ).

%!  keep(+Key, +Value) is det.
%!  kept(+Key, -Value) is semidet.
%
%   What else is known of this model.

keep(Key, Value) :-
    nb_getval(optimize_nodes, table(Table, _)),
    trie_put(Table, Key, Value).

kept(Key, Value) :-
    nb_getval(optimize_nodes, table(Table, _)),
    trie_lookup(Table, Key, Value).

%!  exact(+Integer) is det.
%
%   Refuses an integer that a float cannot hold. The planner has a lower limit for what it gives the solver.

exact(Integer) :-
    (   abs(Integer) < 1 << 53
    ->  true
    ;   slip(too_large(Integer))
    ).
