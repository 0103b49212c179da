:- module(kb_static_checks,
          [ check_goal/1,               % +Goal
            check_site/1                % +Site
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module('../base/refusal', [refuse_syntax/2]).
:- use_module('../text/printing', [brief/2]).
:- use_module(builtins, [pure_predicate/5, reserved/3]).
:- use_module(safety_walk, [body_sites/3, site_node/3]).
:- use_module(unsafe_goals, [refuse_unsafe/1]).

/** <module> Refusing calls that are wrong in every knowledge base */

%!  check_goal(+Goal) is det.

check_goal(Goal) :-
    body_sites(Goal, _, Sites),
    maplist(check_site, Sites).

%!  check_site(+Site) is det.

check_site(site(unsafe(Goal), _, _, _)) :-
    !,
    refuse_unsafe(qualified(Goal)).
check_site(site(invalid(Goal), _, _, _)) :-
    !,
    brief(Goal, Text),
    refuse_syntax("~w stands where a goal should"-[Text],
                  "A goal starts with a lower-case name, as in likes(ann, X), or is a test such \c
                   as X > 3.").
check_site(Site) :-
    site_node(Site, Name/Arity, _),
    reserved(Name, Arity, _),
    \+ pure_predicate(Name, Arity, _, _, _),
    !,
    (   not_a_goal(Name/Arity, Detail, Hint)
    ->  refuse_syntax(Detail, Hint)
    ;   refuse_unsafe(predicate(Name/Arity))
    ).
check_site(_).

not_a_goal((=>)/2, "=> is not a comparison or an implication",
           "Write >= for at least, and forall(A, B) for `A implies B`.").
not_a_goal((:-)/1, "a goal does not start with :-",
           "Leave out the :-. Store a directive, such as :- dynamic p/1, with <<prolog_assert>>.").
not_a_goal((-->)/2, "this is a grammar rule, and a goal was expected",
           "Store the rule with <<prolog_assert>>, and call it with phrase/2.").
