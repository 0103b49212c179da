:- module(kb_graphs, []).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/evaluator', [evaluator_graph/2, evaluator_graph_answer/3]).
:- use_module('../base/hooks', []).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../text/printing', [brief/2, chain_text/2]).
:- use_module('../policy/pure_list', [graph_predicate/1]).
:- use_module(query_state, [abort_refusing/1, note/2, noted/2]).
:- use_module(runtime, [solve/3]).

/** <module> The graph predicates that queries are offered

The first argument names the edges: Name/2, or Name/3 with a cost last. A graph is
read once in a query. docs/graphs.md says what each predicate answers.
*/

kb_hooks:fallback(Name/Arity, kb_graphs:Name, []) :-
    graph_predicate(Name/Arity).

:- public
    shortest_path/6,
    shortest_cycle/4,
    strong_component/3,
    cycle_breakers/3,
    topological_stage/4.

shortest_path(Ns, Edge, From, To, Cost, Nodes) :-
    must_be(ground, From),
    graph(Ns, Edge, Graph),
    (   ground(To)
    ->  true
    ;   evaluator_graph_answer(Graph, ends(From), Ends),
        member(To, Ends)
    ),
    answer(Graph, route(From, To), no_cheapest(Edge), Cost-Nodes).

shortest_cycle(Ns, Edge, Node, Nodes) :-
    graph(Ns, Edge, Graph),
    (   ground(Node)
    ->  true
    ;   evaluator_graph_answer(Graph, nodes_on_cycles, OnCycles),
        member(Node, OnCycles)
    ),
    answer(Graph, shortest_cycle(Node), no_cheapest(Edge), Nodes).

strong_component(Ns, Edge, Nodes) :-
    graph(Ns, Edge, Graph),
    evaluator_graph_answer(Graph, components, Components),
    member(Nodes, Components).

cycle_breakers(Ns, Edge, Pairs) :-
    graph(Ns, Edge, Graph),
    evaluator_graph_answer(Graph, cycle_breakers, Pairs).

topological_stage(Ns, Edge, Node, Stage) :-
    graph(Ns, Edge, Graph),
    (   ground(Node)
    ->  answer(Graph, stage(Node), no_stages(Edge), Stage)
    ;   answer(Graph, stages, no_stages(Edge), Stages),
        member(Node-Stage, Stages)
    ).

answer(Graph, Question, Trouble, Answer) :-
    evaluator_graph_answer(Graph, Question, Found),
    (   Found = cycle(Nodes)
    ->  chain_text(Nodes, Cycle),
        abort_refusing(refuse_cycle(Trouble, Cycle))
    ;   Answer = Found
    ).

refuse_cycle(no_cheapest(Edge), Cycle) :-
    refuse(query_error,
           [ detail("~q has no cheapest route here: the cycle ~w costs less than nothing"-[Edge, Cycle]),
             hint("Correct the cost of one of those edges, or leave it out with a rule of your own.")
           ]).
refuse_cycle(no_stages(Edge), Cycle) :-
    refuse(query_error,
           [ detail("~q has no stages, because it has the cycle ~w"-[Edge, Cycle]),
             hint("cycle_breakers(~q, Pairs) lists edges whose removal leaves no cycle."-[Edge])
           ]).

graph(Ns, Edge, Graph) :-
    (   ground(Edge),
        noted(graph(Edge), Known)
    ->  Graph = Known
    ;   edge_goal(Edge, Goal, Arguments),
        findall(Arguments, solve(Ns, set, Goal), Edges),
        (   evaluator_graph(Edges, Graph)
        ->  note(graph(Edge), Graph)
        ;   abort_refusing(refuse_edges(Edge, Edges))
        )
    ).

edge_goal(Edge, Goal, Arguments) :-
    (   ground(Edge),
        Edge = Name/Arity,
        atom(Name),
        memberchk(Arity, [2, 3])
    ->  length(Arguments, Arity),
        Goal =.. [Name|Arguments]
    ;   brief(Edge, Text),
        abort_refusing(refuse(query_error,
                              [ detail("~w does not name the edges of a graph"-[Text]),
                                hint("Give a predicate as depends/2, or as road/3 with a cost last. For other \c
                                      columns write a rule, as in edge(A, B) :- call_site(A, _, B).")
                              ]))
    ).

refuse_edges(Name/_, Edges) :-
    (   member(Arguments, Edges),
        (   \+ ground(Arguments)
        ->  Fault = "has an unbound variable"
        ;   Arguments = [_, _, Cost],
            \+ catch(( number(Cost), abs(Cost) < 2 ** 63, \+ ( rational(Cost), \+ integer(Cost) ) ), _, fail),
            Fault = "has a cost that is neither a 64-bit integer nor a finite float"
        )
    ->  Culprit =.. [Name|Arguments],
        brief(Culprit, Text),
        Detail = "the edge ~w ~w"-[Text, Fault]
    ;   Detail = "a node of ~q is a dict, or is nested too deeply"-[Name]
    ),
    refuse(query_error, [detail(Detail), hint("Define the edges by a rule that leaves such answers out.")]).
