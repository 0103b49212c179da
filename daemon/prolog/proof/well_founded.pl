:- module(proof_well_founded,
          [ tabled_recursion/4,         % :Program, +Cache, +Predicate, -Recursion
            well_founded_derivation/5   % +Recursion, +Proved, +Deadline, +Goal, -Step
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [foldl/4, partition/4]).
:- use_module(library(lists), [append/3, member/2, reverse/2]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module(calls, [calls_unknown/3, recursive_group/4]).
:- use_module(recorder, [resolve/5, walker/3]).
:- use_module('../base/tries', [trie_put/3]).

/** <module> Well-founded proofs of tabled answers

A table says that an answer holds, but the first clause that yields it may
rest on the answer itself. So this searches breadth first from the answer,
one clause at a time, and accepts a derivation only once all its recursive
premises have one. The proof is thus finite, and as shallow as any where each
clause recurses once.
*/

:- meta_predicate
    tabled_recursion(1, +, +, -).

%!  tabled_recursion(:Program, +Cache:trie, +Predicate, -Recursion) is semidet.
%
%   Predicate may call itself through a tabled predicate.

tabled_recursion(Program, Cache, Predicate, recursion(Program, Cache, Group)) :-
    recursive_group(Program, Cache, Predicate, Group),
    (   Group == []
    ->  is_tabled(Program, Predicate),
        calls_unknown(Program, Cache, Predicate)
    ;   once(( member(Member, Group),
               is_tabled(Program, Member)
             ))
    ).

is_tabled(Program, Name/Arity) :-
    functor(Head, Name, Arity),
    call(Program, kind(Head, Kind)),
    Kind == tabled.

% A goal that is only known at run time could be any, so it may lead back too.
may_lead_back(recursion(Program, Cache, Group), Goal) :-
    functor(Goal, Name, Arity, _),
    (   memberchk(Name/Arity, Group)
    ->  true
    ;   calls_unknown(Program, Cache, Name/Arity)
    ).

%!  well_founded_derivation(+Recursion, +Proved, +Deadline, +Goal, -Step) is semidet.
%
%   Step is by(Goal, Ref, Steps) for an answer Goal of Recursion. Proved is a
%   trie of the derivations accepted so far, which all calls for one proof must
%   share. Fails if none is found by the time Deadline.

well_founded_derivation(Recursion, Proved, Deadline, Goal, Step) :-
    Recursion = recursion(Program, _, Group),
    walker(Program, [assume(Group)], Walker),
    trie_new(Waiting),
    trie_insert(Waiting, Goal, []),
    explore([Goal], [], search(Walker, Recursion, Proved, Waiting), Deadline, Goal),
    trie_lookup(Proved, Goal, Step).

explore(_, _, search(_, _, Proved, _), _, Root) :-
    trie_lookup(Proved, Root, _),
    !.
explore([], Found, Search, Deadline, Root) :-
    Found \== [],
    reverse(Found, Level),
    explore(Level, [], Search, Deadline, Root).
explore([Goal|Level], Found0, Search, Deadline, Root) :-
    get_time(Now),
    Now < Deadline,
    findall(Step, derivation(Search, Goal, Step), All),
    partition(hides_recursion(Search), All, Unclear, Clear),
    append(Clear, Unclear, Steps),
    foldl(discover(Search), Steps, Found0, Found),
    settle(Steps, Search),
    explore(Level, Found, Search, Deadline, Root).

% Premises are assumed, so a body can raise what the real run never met.
derivation(search(Walker, _, _, _), Goal, Step) :-
    copy_term(Goal, Head),
    catch(resolve(Walker, Head, set, Ref, Steps), _, fail),
    copy_term_nat(by(Head, Ref, Steps), Step),
    arg(1, Step, Answer),
    Answer =@= Goal.

% A proof does not look inside maplist/2 and the like, so it cannot tell what they rest on.
hides_recursion(search(_, recursion(_, _, Group), _, _), by(_, _, Steps)) :-
    member(Step, Steps),
    memberchk(Step, [builtin(Call), library(Call)]),
    body_goal(Call, Goal),
    functor(Goal, Name, Arity, _),
    memberchk(Name/Arity, Group).

discover(Search, Step, Found0, Found) :-
    Search = search(_, _, _, Waiting),
    findall(Premise,
            ( unproved_premise(Search, Step, Premise),
              \+ trie_lookup(Waiting, Premise, _),
              trie_insert(Waiting, Premise, [])
            ),
            Found, Found0).

unproved_premise(search(_, Recursion, Proved, _), by(_, _, Steps), Premise) :-
    member(open(_, _, Premise, _), Steps),
    may_lead_back(Recursion, Premise),
    \+ trie_lookup(Proved, Premise, _).

% Accepts each derivation, or leaves it waiting for one premise. Derivations that were waiting
% for an accepted one are considered last, so that shallower ones win.
settle([], _) :-
    !.
settle(Steps, Search) :-
    foldl(consider(Search), Steps, [], Woken),
    settle(Woken, Search).

consider(Search, Step, Woken0, Woken) :-
    Search = search(_, _, Proved, Waiting),
    arg(1, Step, Goal),
    (   trie_lookup(Proved, Goal, _)
    ->  Woken = Woken0
    ;   unproved_premise(Search, Step, Premise)
    ->  wait(Waiting, Premise, Step),
        Woken = Woken0
    ;   trie_insert(Proved, Goal, Step),
        waiting(Waiting, Goal, Waiters),
        append(Waiters, Woken0, Woken)
    ).

% Each premise has a trie of its waiters, since updating a list would copy it.
wait(Waiting, Premise, Step) :-
    trie_lookup(Waiting, Premise, Known),
    (   Known == []
    ->  trie_new(Waiters),
        trie_put(Waiting, Premise, Waiters)
    ;   Waiters = Known
    ),
    trie_property(Waiters, value_count(Count)),
    trie_insert(Waiters, Count, Step).

waiting(Waiting, Goal, Steps) :-
    trie_lookup(Waiting, Goal, Waiters),
    (   Waiters == []
    ->  Steps = []
    ;   trie_property(Waiters, value_count(Count)),
        Last is Count-1,
        findall(Step,
                ( between(0, Last, Index),
                  trie_lookup(Waiters, Index, Step)
                ),
                Steps)
    ).
