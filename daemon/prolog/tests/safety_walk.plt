:- use_module(library(plunit)).
:- use_module('../store/clause_forms', [is_default/1, mark_defaults/3]).
:- use_module('../policy/format_spec', [format_arguments/3]).
:- use_module('../policy/safety_walk', [body_sites/3]).

%   Calls has Name-Mode-Via for each call in Body.
calls(Body, Calls) :-
    body_sites(Body, _, Sites),
    findall(Name-Mode-Via,
            ( member(site(goal(Goal, _), Mode, Via, _), Sites),
              functor(Goal, Name, _)
            ),
            Calls).

:- begin_tests(walk).

test(goals_before_a_cut_count, Calls == [a-bag-direct, b-bag-direct, c-same-direct]) :-
    calls((a, (b, ! ; c)), Calls).
test(a_local_cut_does_not, Calls == [a-same-direct, b-bag-nested]) :-
    calls((a, call((b, !))), Calls).
test(if_then_else, Calls == [a-bag-nested, b-same-nested, c-same-nested]) :-
    calls((a -> b ; c), Calls).
test(negation_resets_the_mode, Calls == [a-set-negated]) :-
    calls(findall(x, \+ a, _), Calls).
test(aggregates, Calls == [a-set-nested, b-bag-nested]) :-
    calls((aggregate_all(max(X), a(X), _), aggregate_all(sum(X), b(X), _)), Calls).
test(lambda_passes_on_arguments, Extra == 1) :-
    body_sites(maplist([_]>>a, _, _), _, Sites),
    memberchk(site(goal(_, Extra), _, _, _), Sites).
test(unknown_goal) :-
    body_sites(maplist(_, _), _, Sites),
    memberchk(trait(unknown), Sites).

test(default) :-
    mark_defaults(p(X, a), (q(X), \+ p(X, _)), Marked),
    is_default(Marked).
test(no_default_with_a_shared_variable, fail) :-
    mark_defaults(p(X, a), (q(Y), \+ p(X, Y)), Marked),
    is_default(Marked).
test(no_default_without_a_free_variable, fail) :-
    mark_defaults(p(X), \+ p(X), Marked),
    is_default(Marked).

test(format_arguments, Uses == [data-1, data-2, goal-3, data-4, options-5]) :-
    format_arguments("~`@t~*c~~@~@~n~W", [1, 2, 3, 4, 5], Uses).
test(unknown_format_directive, fail) :-
    format_arguments("~z~@", [1, 2], _).

:- end_tests(walk).
