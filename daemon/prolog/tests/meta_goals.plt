:- use_module(library(plunit)).
:- use_module('../policy/builtins', [calls_goals/3, reserved/3]).
:- use_module('../policy/meta_goals', [body_goal/2, has_unknown_goal/1, map_body/3, subgoal/4, takes_goals/2]).

names(Body, Names) :-
    findall(Name/Arity, (body_goal(Body, Goal), functor(Goal, Name, Arity)), Names).

marked(Goal, marked(Goal)).

agrees(data, data).
agrees(quantified(_), ^(_)).
agrees(grammar(_), grammar).
agrees(closure(Extra, _), Role) :-
    (   memberchk(Role, [closure(Listed), mapped(Listed)])
    ->  Extra == Listed
    ;   Extra == 0,
        Role \== data
    ).

:- begin_tests(meta_goals).

test(rows_agree_with_swi_prolog, Others == []) :-
    findall(Goal,
            ( calls_goals(Goal, _, Kinds),
              \+ ( takes_goals(Goal, Roles),
                   maplist(agrees, Kinds, Roles)
                 )
            ),
            Others).
test(every_row_is_reserved, Free == []) :-
    findall(Name/Arity,
            ( kb_meta_goals:row(Row),
              functor(Row, Name, Arity),
              \+ reserved(Name, Arity, _)
            ),
            Free).
test(a_bar_is_a_semicolon, Parts == [condition-a, branch-b, alternative-c]) :-
    findall(Role-Part, subgoal((a -> b | c), Role, Part, _), Parts).
test(closures_get_their_arguments, Names == [a/2, call/2, b/3, foldl/4, c/1, (>>)/4, maplist/3]) :-
    names((call(a(1), 2), foldl(b, [], 0, _), maplist([_]>>c, _, _)), Names).
test(grammars_and_quantifiers, Names == [a/2, phrase/2, b/1, setof/3]) :-
    names((phrase(a, _), setof(_, X^b(X), _)), Names).
test(a_variable_is_left_alone, Names-Goal =@= [a/0, findall/3]-_) :-
    names((Goal ; findall(_, (a, Goal), _)), Names).
test(unknown_goals, forall(member(Body, [_, (a, \+ _), call(_, 1), maplist(_, []), apply(a, _), phrase(m:_, _)]))) :-
    has_unknown_goal(Body).
test(known_goals, fail) :-
    has_unknown_goal((a(_), call(b, _), findall(_, c, _))).
test(mapping, Body == (marked(a) *-> marked(b) ; marked(c), marked(\+ d))) :-
    map_body(marked, (a *-> b | c, \+ d), Body).

:- end_tests(meta_goals).
