:- module(kb_similar_names,
          [ near_names/4,               % +Ns, +Predicate, +Scope, -Near
            undefined_advice/3          % +Ns, +Predicate, -Advice
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/hooks', []).
:- use_module('../text/foreign_names', [job_advice/2]).
:- use_module('../text/spelling', [closest/4, did_you_mean/2]).
:- use_module('../policy/builtins', [pure_predicate/5]).
:- use_module('../store/store', [defined/2, part/4, segment_goal/3, shape_memo/4]).

/** <module> Predicates that a misspelt name may have meant */

%!  undefined_advice(+Ns, +Predicate, -Advice:string) is det.
%
%   Why Predicate may be undefined: a sentence with a space before it, or nothing.

undefined_advice(Ns, Name/_, Advice) :-
    member(Fact, [source(Name, _), source(Name, _, _)]),
    functor(Fact, _, Arity),
    part(source, Arity, Ns, facts(Segment)),
    segment_goal(Segment, Fact, Stored),
    call(Stored),
    !,
    format(string(Advice), " source(~q, ...) is stored as a fact. To declare a source, put :- before it.", [Name]).
undefined_advice(Ns, Name/Arity, Advice) :-
    job_advice(Name, Job),
    near_names(Ns, Name/Arity, own, []),
    !,
    string_concat(" ", Job, Advice).
undefined_advice(Ns, Predicate, Advice) :-
    near_names(Ns, Predicate, library, Near),
    did_you_mean(Near, Advice).

%!  near_names(+Ns, +Predicate, +Scope, -Near:list) is det.
%
%   The closest few of the namespace's predicates. If there are none and Scope
%   is `library`, those of the libraries.

near_names(Ns, Predicate, Scope, Near) :-
    shape_memo(Ns, near(Predicate, Scope), Near, find_near(Ns, Predicate, Scope, Near)).

find_near(Ns, Predicate, Scope, Near) :-
    closest(Predicate, Other, defined(Ns, Other), Own),
    (   Own == [],
        Scope == library
    ->  closest(Predicate, Given, given(Given), Near)
    ;   Near = Own
    ).

given(Name/Arity) :-
    pure_predicate(Name, Arity, _, autoloaded, _).
% One that reads a stored predicate, as path/5 does, is seldom what a missing path/2 meant.
given(Predicate) :-
    kb_hooks:fallback(Predicate, _, Dependencies),
    \+ memberchk(_/_, Dependencies).
