:- module(kb_describe, []).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../base/hooks', []).
:- use_module('../text/printing', [predicate_text/2]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module('../policy/mark_directives', [mark_directive/3]).
:- use_module('../store/clause_forms', [text_form/2]).

/** <module> The `describe` request: what directives are about, for a listing */

kb_hooks:request(describe, [texts], kb_describe:describe).

describe(_, Request, _{directives: Descriptions}) :-
    get_dict(texts, Request, Texts),
    maplist(description, Texts, Descriptions).

description(Text, _{predicates: Predicates, changes_meaning: Changes}) :-
    text_form(Text, directive(Goal)),
    directive_effects(Goal, Effects),
    findall(Named, named(Goal, Effects, Named), Found),
    sort(Found, Sorted),
    maplist(predicate_text, Sorted, Predicates),
    truth(changes_meaning(Goal, Effects), Changes).

changes_meaning(Goal, Effects) :-
    (   mark_directive(Goal, _, _)
    ;   member(Effect, [table(_, _), op(_, _, _)]),
        memberchk(Effect, Effects)
    ).

named(Goal, Effects, Name/Arity) :-
    (   mark_directive(Goal, _, _)
    ->  member(dynamic(Name/Arity), Effects)
    ;   sub_term(Indicator, Goal-Effects),
        ground(Indicator),
        Indicator = Name/Arity,
        atom(Name),
        integer(Arity)
    ).
