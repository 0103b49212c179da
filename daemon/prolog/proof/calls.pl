:- module(proof_calls,
          [ body_goal/2,                % +Body, -Goal
            recursive_group/3           % :Program, +Predicate, -Group
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(ugraphs), [reachable/3, transpose_ugraph/2, vertices_edges_to_ugraph/3]).

/** <module> Which predicates call which

Program is as in recorder.pl.
*/

:- meta_predicate
    recursive_group(1, +, -).

%!  body_goal(+Body, -Goal) is nondet.
%
%   Goal is written in Body, perhaps inside a control construct.

body_goal(Body, Goal) :-
    callable(Body),
    (   inner_goals(Body, Inner)
    ->  member(Part, Inner),
        body_goal(Part, Goal)
    ;   Goal = Body
    ).

inner_goals((A,B), [A,B]).
inner_goals((A;B), [A,B]).
inner_goals((A->B), [A,B]).
inner_goals((A*->B), [A,B]).
inner_goals(\+ A, [A]).
inner_goals(not(A), [A]).
inner_goals(_^A, [A]).
inner_goals(call(A), [A]).
inner_goals(once(A), [A]).
inner_goals(ignore(A), [A]).
inner_goals(forall(A,B), [A,B]).
inner_goals(catch(A,_,B), [A,B]).
inner_goals(findall(_,A,_), [A]).
inner_goals(bagof(_,A,_), [A]).
inner_goals(setof(_,A,_), [A]).
inner_goals(aggregate_all(_,A,_), [A]).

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

calls(Program, Name/Arity, CalleeName/CalleeArity) :-
    functor(Head, Name, Arity),
    call(Program, rule(Head, Body)),
    body_goal(Body, Goal),
    call(Program, kind(Goal, Kind)),
    memberchk(Kind, [defined, tabled]),
    functor(Goal, CalleeName, CalleeArity).
