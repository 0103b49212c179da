:- module(proof_calls,
          [ recursive_group/3,          % :Program, +Predicate, -Group
            calls_unknown/2             % :Program, +Predicate
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(ugraphs), [reachable/3, transpose_ugraph/2, vertices_edges_to_ugraph/3]).
:- use_module('../policy/meta_goals', [body_goal/2, has_unknown_goal/1]).

/** <module> Which predicates call which

Program is as in recorder.pl.
*/

:- meta_predicate
    recursive_group(1, +, -),
    calls_unknown(1, +).

%!  recursive_group(:Program, +Predicate, -Group:list) is det.
%
%   Group has the predicates that Predicate reaches and that reach it, as
%   Name/Arity. It is empty if Predicate is not recursive.

recursive_group(Program, Predicate, Group) :-
    edges([Predicate], Program, [], Edges),
    (   memberchk(_-Predicate, Edges)
    ->  vertices_edges_to_ugraph([], Edges, Calls),
        transpose_ugraph(Calls, CalledBy),
        reachable(Predicate, CalledBy, Group)
    ;   Group = []
    ).

%!  calls_unknown(:Program, +Predicate) is semidet.
%
%   Predicate reaches a goal that is only known at run time, such as call(G, X).

calls_unknown(Program, Predicate) :-
    edges([Predicate], Program, [], Edges),
    memberchk(_-unknown, Edges).

edges([], _, _, []).
edges([Caller|Queue], Program, Seen, Edges) :-
    (   memberchk(Caller, Seen)
    ->  edges(Queue, Program, Seen, Edges)
    ;   findall(Callee, calls(Program, Caller, Callee), Found),
        sort(Found, Callees),
        findall(Caller-Callee, member(Callee, Callees), Edges, Rest),
        append(Callees, Queue, Next),
        edges(Next, Program, [Caller|Seen], Rest)
    ).

calls(Program, Name/Arity, Callee) :-
    functor(Head, Name, Arity),
    call(Program, rule(Head, Body)),
    (   has_unknown_goal(Body),
        Callee = unknown
    ;   body_goal(Body, Goal),
        call(Program, kind(Goal, Kind)),
        memberchk(Kind, [defined, tabled]),
        functor(Goal, CalleeName, CalleeArity, _),
        Callee = CalleeName/CalleeArity
    ).
