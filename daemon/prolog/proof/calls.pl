:- module(proof_calls,
          [ recursive_group/4,          % :Program, +Cache, +Predicate, -Group
            calls_unknown/3             % :Program, +Cache, +Predicate
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../policy/meta_goals', [body_goal/2, has_unknown_goal/1]).
:- use_module('../base/tries', [trie_put/3]).

/** <module> Which predicates call which

Program is as in recorder.pl. Cache is a trie that calls about one program share,
so that each predicate is visited once.
*/

:- meta_predicate
    recursive_group(1, +, +, -),
    calls_unknown(1, +, +).

%!  recursive_group(:Program, +Cache, +Predicate, -Group:list) is det.
%
%   Group has the predicates that Predicate reaches and that reach it, as
%   Name/Arity. It is empty if Predicate is not recursive.

recursive_group(Program, Cache, Predicate, Group) :-
    component(Program, Cache, Predicate, Root, _),
    trie_lookup(Cache, group(Root), Group).

%!  calls_unknown(:Program, +Cache, +Predicate) is semidet.
%
%   Predicate reaches a goal that is only known at run time, such as call(G, X).

calls_unknown(Program, Cache, Predicate) :-
    component(Program, Cache, Predicate, _, true).

component(Program, Cache, Predicate, Root, Unknown) :-
    visit(Program, Cache, Predicate, search(0, [], 0, false), _),
    trie_lookup(Cache, Predicate, done(Root, Unknown)).

% Tarjan's algorithm. In Cache a predicate has its number while it is on the stack,
% and then done(Root, Unknown). In the state, search(Count, Stack, Low, Unknown), the
% last two gather what the callees of one predicate reach.
visit(_, _, unknown, search(Count, Stack, Low, _), search(Count, Stack, Low, true)) :-
    !.
visit(Program, Cache, Predicate,
      search(Count0, Stack0, Low0, Unknown0), search(Count, Stack, Low, Unknown)) :-
    (   trie_lookup(Cache, Predicate, Mark)
    ->  Count-Stack = Count0-Stack0,
        (   Mark = done(_, Reaches)
        ->  Reached = Low0
        ;   Reached-Reaches = Mark-false
        )
    ;   trie_insert(Cache, Predicate, Count0),
        findall(Callee, calls(Program, Predicate, Callee), Callees),
        Next is Count0+1,
        foldl(visit(Program, Cache), Callees,
              search(Next, [Predicate|Stack0], Next, false), search(Count, Grown, Reached, Reaches)),
        (   Reached < Count0
        ->  Stack = Grown
        ;   once(append(Others, [Predicate|Stack], Grown)),
            forall(member(Member, [Predicate|Others]),
                   trie_put(Cache, Member, done(Predicate, Reaches))),
            (   Reached =:= Count0
            ->  sort([Predicate|Others], Group)
            ;   Group = []
            ),
            trie_insert(Cache, group(Predicate), Group)
        )
    ),
    Low is min(Low0, Reached),
    (   Reaches == true
    ->  Unknown = true
    ;   Unknown = Unknown0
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
