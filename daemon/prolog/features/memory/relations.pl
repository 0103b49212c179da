:- module(memory_relations,
          [ reachable/5,                % +Ns, ?From, ?To, ?Relation, ?MaxDepth
            path/6,                     % +Ns, ?From, ?To, ?Relation, ?MaxDepth, ?Nodes
            neighbors/5,                % +Ns, ?Node, ?Relation, ?Direction, ?Nodes
            graph_pattern/4             % +Ns, +Pattern, ?MaxDepth, -Answer
          ]).
:- use_module(library(apply), [include/3]).
:- use_module(library(assoc), [get_assoc/3, list_to_assoc/2, put_assoc/4]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../../api', [prepare/4, with_trie/2]).

/** <module> The graph of relation/3

An unbound Relation means any, at each step, and stays unbound. An unbound
MaxDepth means no bound. The edges are the solutions of relation/3, so those
of its rules count too.
*/

%!  reachable(+Ns, ?From, ?To, ?Relation, ?MaxDepth) is nondet.
%
%   One to MaxDepth steps lead from From to To. The nearest come first.

reachable(Ns, From, To, Relation, MaxDepth) :-
    graph(Ns, Relation, Graph),
    bound(MaxDepth, Max),
    (   \+ ground(From),
        ground(To)
    ->  reached(Graph, in, To, Max, From, _)
    ;   node(Graph, out, From),
        (   ground(To)
        ->  once(reached(Graph, out, From, Max, To, _))
        ;   reached(Graph, out, From, Max, To, _)
        )
    ).

%!  path(+Ns, ?From, ?To, ?Relation, ?MaxDepth, ?Nodes:list) is nondet.
%
%   Nodes leads from From to To in one to MaxDepth steps, and has no node
%   twice. The shortest come first.

path(Ns, From, To, Relation, MaxDepth, Nodes) :-
    graph(Ns, Relation, Graph),
    bound(MaxDepth, Max),
    findall(From, node(Graph, out, From), Starts),
    guide(Graph, To, Max, Guide),
    paths_from_length(1, Max, Starts, Graph-Guide, From, Last, Found),
    To = Last,
    Nodes = Found.

%!  neighbors(+Ns, ?Node, ?Relation, ?Direction, ?Nodes:list) is nondet.
%
%   Nodes is the ordered set of those one step `out` of Node, `in` to it, or
%   `both`.

neighbors(Ns, Node, Relation, Direction, Nodes) :-
    direction(Direction),
    graph(Ns, Relation, Graph),
    node(Graph, Direction, Node),
    adjacent(Graph, Direction, Node, Nodes).

%!  graph_pattern(+Ns, +Pattern, ?MaxDepth, -Answer) is nondet.
%
%   For the patterns of `logic_query`, which keep their meaning where a
%   namespace defines the predicates above. Pattern is reachable(From),
%   path(From, To) or neighbors(Node, Direction), with the relation as one more
%   argument if it is given.

graph_pattern(Ns, Pattern, MaxDepth, Answer) :-
    Pattern =.. [Name|Arguments],
    pattern_answer(Name, Arguments, Ns, MaxDepth, Answer).

pattern_answer(reachable, [From|Rest], Ns, MaxDepth, [Node, Depth]) :-
    optional(Rest, Relation),
    graph(Ns, Relation, Graph),
    bound(MaxDepth, Max),
    reached(Graph, out, From, Max, Node, Depth).
pattern_answer(path, [From, To|Rest], Ns, MaxDepth, Nodes) :-
    optional(Rest, Relation),
    path(Ns, From, To, Relation, MaxDepth, Nodes).
pattern_answer(neighbors, [Node, Direction|Rest], Ns, _, Neighbor) :-
    optional(Rest, Relation),
    neighbors(Ns, Node, Relation, Direction, Nodes),
    member(Neighbor, Nodes).

optional([], _).
optional([Value], Value).

direction(Direction) :-
    (   var(Direction)
    ->  member(Direction, [out, in, both])
    ;   memberchk(Direction, [out, in, both])
    ->  true
    ;   domain_error('out, in or both', Direction)
    ).

bound(MaxDepth, Max) :-
    (   (   var(MaxDepth)
        ;   MaxDepth == inf
        )
    ->  Max = inf
    ;   must_be(nonneg, MaxDepth),
        Max = MaxDepth
    ).

graph(Ns, Relation, graph(Subject, Object, Code)) :-
    copy_term(Relation, Own),
    prepare(context(Ns, set, direct), relation(Subject, Own, Object), Code, _).

% This binds the graph's own variables, so it is only called below findall/3.
edge(graph(Node, Next, Code), out, Node, Next) :-
    call(Code).
edge(graph(Next, Node, Code), in, Node, Next) :-
    call(Code).
edge(Graph, both, Node, Next) :-
    (   edge(Graph, out, Node, Next)
    ;   edge(Graph, in, Node, Next)
    ).

adjacent(Graph, Direction, Node, Nodes) :-
    findall(Next, edge(Graph, Direction, Node, Next), All),
    sort(All, Nodes).

% A node that is given need not be in the graph.
node(Graph, Direction, Node) :-
    (   ground(Node)
    ->  true
    ;   findall(Node, edge(Graph, Direction, Node, _), All),
        sort(All, Nodes),
        member(Node, Nodes)
    ).

%!  reached(+Graph, +Direction, +Start, +Max, ?Node, -Depth:integer) is nondet.
%
%   Breadth first, a level at a time. Start is reached only through a cycle.

reached(Graph, Direction, Start, Max, Node, Depth) :-
    with_trie(Seen, levels([Start], 1, search(Graph, Direction, Max, Seen), Node, Depth)).

levels(Frontier, Level, Search, Node, Depth) :-
    Search = search(Graph, Direction, Max, Seen),
    Level =< Max,
    findall(Next,
            ( member(Known, Frontier),
              edge(Graph, Direction, Known, Next)
            ),
            All),
    sort(All, Sorted),
    include(trie_insert(Seen), Sorted, New),
    New \== [],
    (   member(Node, New),
        Depth = Level
    ;   Deeper is Level + 1,
        levels(New, Deeper, Search, Node, Depth)
    ).

%!  guide(+Graph, ?To, +Max, -Guide) is det.
%
%   For a known end, each node's distance from it, so that no walk enters a
%   part of the graph from which it cannot arrive in time.

guide(Graph, To, Max, Guide) :-
    (   ground(To)
    ->  findall(Node-Depth,
                ( reached(Graph, in, To, Max, Node, Depth),
                  Node \== To
                ),
                Pairs),
        list_to_assoc([To-0|Pairs], Distances),
        Guide = towards(To, Distances)
    ;   Guide = anywhere
    ).

distance(anywhere, _, 0).
distance(towards(_, Distances), Node, Distance) :-
    get_assoc(Node, Distances, Distance).

% Each round walks every path of one length, and notes the least length at
% which a walk that it cut short could succeed.
paths_from_length(Length, Max, Starts, Graph-Guide, From, To, Nodes) :-
    Length =< Max,
    Round = round(Length, none),
    (   member(From, Starts),
        list_to_assoc([], None),
        walk(From, Length, None, walk(Graph, Guide, Round), To, Nodes)
    ;   arg(2, Round, Longer),
        Longer \== none,
        paths_from_length(Longer, Max, Starts, Graph-Guide, From, To, Nodes)
    ).

walk(Node, Left, Visited0, Walk, To, [Node|Nodes]) :-
    Walk = walk(Graph, Guide, Round),
    \+ get_assoc(Node, Visited0, _),
    distance(Guide, Node, Distance),
    (   Distance > Left
    ->  Shortfall is Distance - Left,
        note_cut(Round, Shortfall),
        fail
    ;   Left =:= 0
    ->  (   Guide == anywhere
        ->  note_cut(Round, 1)
        ;   true
        ),
        To = Node,
        Nodes = []
    ;   Guide \= towards(Node, _),
        put_assoc(Node, Visited0, true, Visited),
        adjacent(Graph, out, Node, Nexts),
        Fewer is Left - 1,
        member(Next, Nexts),
        walk(Next, Fewer, Visited, Walk, To, Nodes)
    ).

note_cut(Round, Shortfall) :-
    Round = round(Length, Least),
    Needed is Length + Shortfall,
    (   Least \== none,
        Least =< Needed
    ->  true
    ;   nb_setarg(2, Round, Needed)
    ).
