:- module(kb_call_graph,
          [ meaning/3,                  % +Ns, +Predicate, -Meaning
            node_predicate/2,           % +Node, -Predicate
            goal_node/3,                % +Goal, -Head, -Node
            node_parts/3,               % +Ns, +Node, -Parts
            trait_in/3,                 % +Ns, +Written, -Trait
            node_edges/3,               % +Ns, +Node, -Edges
            blocked_rule/3,             % +Ns, ?Id, -Culprit
            reach/3,                    % +Ns, +Node, -Reach
            reach_traits/3,             % +Ns, +Node, -Traits
            group/3,                    % +Ns, +Node, -Group
            group_members/3,            % +Ns, +Group, -Nodes
            group_class/3,              % +Ns, +Group, -Class
            explicit_table/3,           % +Ns, +Node, -Modes
            blocked_table/3,            % +Ns, ?Id, -Predicate
            chance_rule/2               % +Ns, ?Id
          ]).
:- use_module(library(apply), [include/3, maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(ordsets), [ord_memberchk/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/memo', [memo/3, recall/2, remember/2]).
:- use_module('../policy/builtins', [has_trait/3, pure_predicate/5, reserved/3, swi_defines/3]).
:- use_module('../store/clause_forms', [is_default/1]).
:- use_module('../store/store',
              [all_or_nothing/1, claimed/2, declared/5, defined/2, part/4, setting/3, shape/2,
               shape_memo/4, stored_edges/4, stored_rule/5]).
:- use_module(infinite_answers, [generates/2]).
:- use_module(recursion_shapes, [descends/2, follows_data/2, recurs_in_branches/2]).

/** <module> The call graph, and its groups of mutually recursive predicates

A node is Name/Arity, or non_default(Name/Arity) for that predicate without
its default rules. Everything here is worked out on demand, once for each
shape of a namespace.
*/

%!  meaning(+Ns, +Predicate, -Meaning) is det.
%
%   What a call of Name/Arity runs: `own` clauses, library(Module),
%   fallback(Closure, Dependencies), or nothing, being `unsafe` or `undefined`.

meaning(Ns, Predicate, Meaning) :-
    (   defined(Ns, Predicate)
    ->  Meaning = own
    ;   given_meaning(Ns, Predicate, Given),
        \+ claimed(Ns, Predicate)
    ->  Meaning = Given
    ;   Meaning = undefined
    ).

given_meaning(_, Predicate, fallback(Closure, Dependencies)) :-
    kb_hooks:fallback(Predicate, Closure, Dependencies).
given_meaning(Ns, Name/Arity, library(Module)) :-
    pure_predicate(Name, Arity, Library, imported, Module),
    setting(Ns, import(Library), _).
given_meaning(_, Name/Arity, library(Module)) :-
    pure_predicate(Name, Arity, _, Visibility, Module),
    Visibility \== imported.
given_meaning(_, Name/Arity, unsafe) :-
    (   swi_defines(Name, Arity, _)
    ;   reserved(Name, Arity, _)
    ).

%!  node_predicate(+Node, -Predicate) is det.

node_predicate(non_default(Predicate), Predicate).
node_predicate(Name/Arity, Name/Arity).

%!  goal_node(+Goal:callable, -Head, -Node) is det.
%
%   Goal is Head, or Head inside '$non_default'/1.

goal_node(Goal, Head, Node) :-
    (   Goal = '$non_default'(Head)
    ->  Node = non_default(Name/Arity)
    ;   Head = Goal,
        Node = Name/Arity
    ),
    functor(Head, Name, Arity, _).

%!  node_parts(+Ns, +Node, -Parts:list) is det.
%
%   The parts that are in force.

node_parts(Ns, Node, Parts) :-
    node_predicate(Node, Name/Arity),
    findall(Part,
            ( part(Name, Arity, Ns, Part),
              \+ left_out(Part, Node, Ns)
            ),
            Parts).

left_out(rule(Id), _, Ns) :-
    blocked_rule(Ns, Id, _).
left_out(rule(Id), non_default(_), Ns) :-
    stored_rule(Id, Ns, _, Body, _),
    is_default(Body).

%!  blocked_rule(+Ns, ?Id, -Culprit) is nondet.
%
%   The rule calls Culprit, an unsafe predicate that Ns does not hide.

blocked_rule(Ns, Id, Name/Arity) :-
    stored_edges(Id, Ns, _, Edges),
    once(( member(calls(Name/Arity, _, _), Edges),
           swi_defines(Name, Arity, _),
           meaning(Ns, Name/Arity, unsafe)
         )).

%!  trait_in(+Ns, +Written, -Trait) is semidet.
%
%   A graph predicate with no known edges can reach anything, unless Ns has its own.

trait_in(Ns, Written, Trait) :-
    (   Written = unknown_edges(Predicate)
    ->  \+ defined(Ns, Predicate),
        Trait = unknown
    ;   Trait = Written
    ).

%!  node_edges(+Ns, +Node, -Edges:list) is det.
%
%   As from rule_edges/3, for all of a node's rules.

node_edges(Ns, Node, Edges) :-
    shape_memo(Ns, edges(Node), Edges,
               ( findall(Edge, node_edge(Ns, Node, Edge), Found),
                 sort(Found, Edges)
               )).

node_edge(Ns, Node, Edge) :-
    node_predicate(Node, Predicate),
    meaning(Ns, Predicate, Meaning),
    meaning_edge(Meaning, Ns, Node, Edge).

meaning_edge(own, Ns, Node, Edge) :-
    node_parts(Ns, Node, Parts),
    member(rule(Id), Parts),
    stored_edges(Id, Ns, _, Edges),
    member(Stored, Edges),
    (   Stored = trait(Written)
    ->  trait_in(Ns, Written, Trait),
        Edge = trait(Trait)
    ;   Edge = Stored
    ).
meaning_edge(own, Ns, Name/Arity, calls(Combiner, nested, flat)) :-
    declared(Name, Arity, Ns, table(Modes), _),
    compound(Modes),
    arg(_, Modes, Mode),
    compound(Mode),
    arg(1, Mode, Combiner).
meaning_edge(library(_), _, Name/Arity, trait(Trait)) :-
    has_trait(Name, Arity, Trait).
meaning_edge(fallback(_, Dependencies), _, _, Edge) :-
    member(Dependency, Dependencies),
    (   Dependency = trait(_)
    ->  Edge = Dependency
    ;   Edge = calls(Dependency, nested, compound)
    ).

%!  reach(+Ns, +Node, -Reach) is det.
%
%   Reach is reach(Calls, Traits), for all that a call of Node can lead to.
%   Calls has call(Node, Caller, Sign) for each node, with the Sign `negated`
%   if a negation lies on the way and else `plain`, so at most twice.

reach(Ns, Node, Reach) :-
    shape_memo(Ns, reach(Node), Reach, find_reach(Ns, Node, Reach)).

%!  reach_traits(+Ns, +Node, -Traits:list) is det.
%
%   The traits of reach/3, without the cost of copying its calls.

reach_traits(Ns, Node, Traits) :-
    shape_memo(Ns, traits(Node), Traits, reach(Ns, Node, reach(_, Traits))).

find_reach(Ns, Node, reach(Calls, Traits)) :-
    trie_new(Seen),
    visit([call(Node, goal, plain)], Ns, Seen, Calls, Found),
    sort(Found, Traits).

visit([], _, _, [], []).
visit([Call|Waiting], Ns, Seen, Calls, Traits) :-
    Call = call(Node, _, Sign),
    (   trie_insert(Seen, Node-Sign)
    ->  Calls = [Call|MoreCalls],
        node_edges(Ns, Node, Edges),
        follow(Edges, Node, Sign, Next, Waiting, Traits, MoreTraits),
        visit(Next, Ns, Seen, MoreCalls, MoreTraits)
    ;   visit(Waiting, Ns, Seen, Calls, Traits)
    ).

follow([], _, _, Waiting, Waiting, Traits, Traits).
follow([Edge|Edges], Caller, Sign, Next, Waiting, Traits, Rest) :-
    (   Edge = calls(Node, Via, _)
    ->  (   Via == negated
        ->  Next = [call(Node, Caller, negated)|Later]
        ;   Next = [call(Node, Caller, Sign)|Later]
        ),
        Traits = More
    ;   Edge = trait(Trait),
        Traits = [Trait|More],
        Next = Later
    ),
    follow(Edges, Caller, Sign, Later, Waiting, More, Rest).

%!  group(+Ns, +Node, -Group) is det.
%
%   Group is `none`, or group(Root) if Node is recursive. Nodes that call each
%   other have the same group.

group(Ns, Node, Group) :-
    shape(Ns, Shape),
    (   recall(group(Shape, Node), Known)
    ->  Group = Known
    ;   trie_new(Numbers),
        all_or_nothing(connect(Node, search(Ns, Shape, Numbers), _, 0-[], _)),
        recall(group(Shape, Node), Group)
    ).

% Tarjan's algorithm. A node with a number and no group yet is on the stack.
connect(Node, Search, Low, Number-Stack0, State) :-
    Search = search(Ns, Shape, Numbers),
    trie_insert(Numbers, Node, Number),
    Next is Number + 1,
    node_edges(Ns, Node, Edges),
    connect_edges(Edges, Search, Number, Low, Next-[Node|Stack0], Last-Stack),
    (   Low == Number
    ->  pop_group(Stack, Node, Members),
        record_group(Members, Node, Edges, Shape),
        State = Last-Stack0
    ;   State = Last-Stack
    ).

connect_edges([], _, Low, Low, State, State).
connect_edges([Edge|Edges], Search, Low0, Low, State0, State) :-
    Search = search(_, Shape, Numbers),
    (   Edge = calls(Node, _, _),
        \+ recall(group(Shape, Node), _)
    ->  (   trie_lookup(Numbers, Node, Reached)
        ->  State1 = State0
        ;   connect(Node, Search, Reached, State0, State1)
        ),
        Low1 is min(Low0, Reached)
    ;   Low1 = Low0,
        State1 = State0
    ),
    connect_edges(Edges, Search, Low1, Low, State1, State).

pop_group([Node|Stack], Root, [Node|Members]) :-
    (   Node == Root
    ->  Members = []
    ;   pop_group(Stack, Root, Members)
    ).

record_group([Node], Node, Edges, Shape) :-
    \+ memberchk(calls(Node, _, _), Edges),
    !,
    remember(group(Shape, Node), none).
record_group(Members, Root, _, Shape) :-
    sort(Members, Sorted),
    remember(members(Shape, Root), Sorted),
    forall(member(Node, Members),
           remember(group(Shape, Node), group(Root))).

%!  group_members(+Ns, +Group, -Nodes:list) is semidet.

group_members(Ns, group(Root), Nodes) :-
    shape(Ns, Shape),
    recall(members(Shape, Root), Nodes).

%!  group_class(+Ns, +Group, -Class) is det.
%
%   Class says whether a table can end the recursion:
%
%     - `data`: it only passes values on, so it is always tabled
%     - `computed`: it also builds or computes values, so its answers may be endless.
%       It is tabled once it is seen to run in a circle
%     - `negating`: the same, and it negates itself
%     - `other`: no

group_class(_, none, other).
group_class(Ns, group(Root), Class) :-
    shape(Ns, Shape),
    memo(class(Shape, Root), Class, find_class(Ns, Shape, Root, Class)).

find_class(Ns, Shape, Root, Class) :-
    recall(members(Shape, Root), Members),
    findall(Edge,
            ( member(Node, Members),
              node_edges(Ns, Node, Edges),
              member(Edge, Edges)
            ),
            All),
    include(stays_in(Members), All, Recursive),
    reach_traits(Ns, Root, Traits),
    (   (   memberchk(calls(_, nested, _), Recursive),
            \+ recurs_in_branches(Ns, Members)
        ;   memberchk(trait(cuts), All)
        ;   memberchk(prints, Traits)
        ;   memberchk(chance, Traits)
        )
    ->  Class = other
    ;   maplist(subsumes_term(calls(_, direct, flat)), Recursive),
        \+ memberchk(trait(compound_head), All),
        \+ memberchk(trait(computes), All),
        \+ ( memberchk(calls('#='/2, _, _), All),
             \+ defined(Ns, '#='/2)
           )
    ->  (   ( generates(Ns, Members) ; descends(Ns, Members) )
        ->  Class = other
        ;   Class = data
        )
    ;   \+ follows_data(Ns, Members)
    ->  Class = other
    ;   memberchk(calls(_, negated, _), Recursive)
    ->  Class = negating
    ;   Class = computed
    ).

stays_in(Members, calls(Node, _, _)) :-
    ord_memberchk(Node, Members).

%!  explicit_table(+Ns, +Node, -Modes) is semidet.
%
%   A `table` directive is in force for Node.

explicit_table(Ns, Node, Modes) :-
    node_predicate(Node, Name/Arity),
    declared(Name, Arity, Ns, table(Modes), _),
    !,
    \+ negates_itself(Ns, Name/Arity).

%!  blocked_table(+Ns, ?Id, -Predicate) is nondet.
%
%   The directive tables Predicate, whose group negates itself.

blocked_table(Ns, Id, Name/Arity) :-
    declared(Name, Arity, Ns, table(_), Id),
    negates_itself(Ns, Name/Arity).

negates_itself(Ns, Node) :-
    group(Ns, Node, Group),
    group_members(Ns, Group, Members),
    once(( member(Member, Members),
           node_edges(Ns, Member, Edges),
           member(calls(Callee, negated, _), Edges),
           ord_memberchk(Callee, Members)
         )).

%!  chance_rule(+Ns, ?Id) is nondet.
%
%   Id is an integrity rule that can reach the clock, randomness or history.

chance_rule(Ns, Id) :-
    part(never, 1, Ns, rule(Id)),
    stored_edges(Id, Ns, _, Edges),
    once(( member(Edge, Edges),
           (   Edge = calls(Node, _, _)
           ->  reach_traits(Ns, Node, Traits),
               ( memberchk(chance, Traits) ; memberchk(history, Traits) )
           ;   Edge == trait(chance)
           )
         )).
