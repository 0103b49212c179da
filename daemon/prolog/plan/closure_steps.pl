:- module(kb_closure_steps,
          [ closure_steps/3             % +Ns, +Node, -Steps
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [intersection/3, member/2, select/3]).
:- use_module(library(occurs), [free_of_var/2]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module('../policy/meta_goals', [conjuncts/2]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../store/store', [stored_edges/4, stored_rule/5]).
:- use_module('../analyse/binding_modes', [among/2, steady_variables/3]).
:- use_module('../analyse/call_graph', [group/3, node_parts/3, reach_traits/3]).

/** <module> Recognising a transitive closure */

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
    intersection([chance, mutates, unknown], Traits, []),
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
