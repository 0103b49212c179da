:- module(kb_goal_checks,
          [ check_reach/2,              % +Context, +Sites
            refuse_undefined/3          % +Ns, +Predicate, +Consequence
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../policy/builtins', [has_trait/3]).
:- use_module('../policy/safety_walk', [site_node/3]).
:- use_module('../store/store', [more_facts_than/3, part/4]).
:- use_module('../analyse/call_graph', [trait_in/3]).
:- use_module('../analyse/goal_reach', [call_summary/3, undefined/2, undefined_text/4]).
:- use_module('../analyse/similar_names', [undefined_advice/3]).
:- use_module(query_state,
              [abort_refusing/1, abort_unsafe/1, first_time/1, note/2, rethrow_abort/0,
               room_for_warning/0, run_option/1, warn/1]).

/** <module> The checks on a goal before it runs

A goal that can reach an unsafe predicate is refused. One that can reach an undefined predicate,
or one that hides a library predicate, gets a warning.
*/

%!  check_reach(+Context, +Sites:list) is det.

check_reach(Context, Sites) :-
    maplist(check_call(Context), Sites).

check_call(context(Ns, _, Outer), Site) :-
    (   site_node(Site, Node, Via)
    ->  (   memberchk(negated, [Outer, Via])
        ->  Sign = negated
        ;   Sign = plain
        ),
        (   first_time(checked(Node, Sign))
        ->  check_node(Ns, Node, Sign)
        ;   rethrow_abort
        )
    ;   Site = site(unsafe(Goal), _, _, _)
    ->  abort_unsafe(qualified(Goal))
    ;   Site = site(invalid(Goal), _, _, _)
    ->  throw(error(type_error(callable, Goal), _))
    ;   Site = site(library(_, Goal, _), _, _, _)
    ->  functor(Goal, Name, Arity),
        findall(Trait, has_trait(Name, Arity, Trait), Traits),
        check_traits(Traits)
    ;   Site = trait(Written),
        trait_in(Ns, Written, Trait)
    ->  check_traits([Trait])
    ;   true
    ).

check_node(Ns, Node, Sign) :-
    call_summary(Ns, Node, summary(Findings, Traits)),
    check_traits(Traits),
    maplist(report(Ns, Sign), Findings).

check_traits([]) :-
    !.
check_traits(Traits) :-
    (   member(Effect, [prints, chance, mutates, unknown]),
        memberchk(Effect, Traits)
    ->  note(effects, true)
    ;   true
    ),
    forall(memberchk(recurs(walks, Predicate), Traits), note(walking_recursion, Predicate)),
    (   memberchk(chance, Traits),
        run_option(repeatable)
    ->  abort_refusing(refuse(unsafe_goal, [detail("never/1 reaches the clock or randomness")]))
    ;   true
    ).

report(_, _, unsafe(Predicate)) :-
    abort_unsafe(predicate(Predicate)).
report(Ns, Outer, undefined(Predicate, Caller, Sign)) :-
    (   \+ undefined(Ns, Predicate)
    ->  true
    ;   run_option(all_defined)
    ->  refuse_undefined(Ns, Predicate, "nothing would be found in it")
    ;   run_option(strict_negation(Except)),
        (   memberchk(Predicate, Except)
        ->  true
        ;   memberchk(negated, [Outer, Sign]),
            refuse_undefined(Ns, Predicate, "its negation would hold")
        )
    ->  true
    ;   room_for_warning,
        first_time(reported(Predicate))
    ->  undefined_text(Ns, Predicate, Caller, Text),
        warn(Text)
    ;   true
    ).
report(Ns, _, hiding(Predicate)) :-
    (   has_clauses(Ns, Predicate)
    ->  warn("~q is the knowledge base's own here, and hides the library predicate of that name."-
             [Predicate])
    ;   warn("~q has no clauses, but its declaration hides the library predicate of that name. To \c
              get that back, retract :- dynamic ~q."-[Predicate, Predicate])
    ).

has_clauses(Ns, Name/Arity) :-
    part(Name, Arity, Ns, Part),
    (   Part = facts(Segment)
    ->  more_facts_than(Segment, Arity, 0)
    ;   true
    ).

%!  refuse_undefined(+Ns, +Predicate, +Consequence:string)

refuse_undefined(Ns, Predicate, Consequence) :-
    undefined_advice(Ns, Predicate, Suggestion),
    abort_refusing(
        refuse(undefined_predicate,
               [ detail("~q is not defined, so ~w whatever the facts are"-[Predicate, Consequence]),
                 hint("If it just has no facts yet, assert :- dynamic ~q.~w"-[Predicate, Suggestion])
               ])).
