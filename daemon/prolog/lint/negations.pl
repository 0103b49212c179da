:- module(kb_negations,
          [ lint_negations/3,           % +Head, +Body, +Names
            lint_mutual_negation/3      % +Ns, +Head, +Body
          ]).
:- use_module(library(apply), [include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, reverse/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../text/printing', [brief/3]).
:- use_module('../policy/builtins', [is_built_in/1]).
:- use_module('../policy/meta_goals', [conjuncts/2, negation/2, subgoal/4]).
:- use_module('../store/store', [part/4, stored_rule/5]).
:- use_module('../analyse/binding_modes', [among/2]).
:- use_module('../eval/query_state', [warn/1]).

/** <module> Warnings for negations that cannot mean what they seem to */

%!  lint_negations(+Head, +Body, +Names:list) is det.
%
%   Warns of each variable that is first met under a negation, and bound later.

lint_negations(Head, Body, Names) :-
    forall(( mark_seen(Head, _),
             limit(3, too_early(Body, Negation, Variable, Binder)),
             member(Name=Named, Names),
             Named == Variable
           ),
           ( brief(Negation, Names, Negated),
             brief(Binder, Names, Binding),
             warn("~w is still unbound in ~w, so this means `there is no such ~w at all`. Move the \c
                   negation after ~w, or write _ there if that is meant."-
                  [Name, Negated, Name, Binding])
           )).

% To stay linear in a long body, a variable has what is known of it as attributes:
% `kb_seen` if an earlier goal mentions it, and `kb_later` for the later goals that do.
too_early(Body, Negation, Variable, Binder) :-
    conjuncts(Body, Goals),
    maplist(mark_seen, Goals, Firsts),
    pairs_keys_values(Pairs, Goals, Firsts),
    reverse(Pairs, Backwards),
    from_the_end(Backwards, Negation, Variable, Binder).

% Firsts are the variables that Goal is the first to mention.
from_the_end([Goal-Firsts|Earlier], Negation, Variable, Binder) :-
    maplist(forget(kb_seen), Firsts),
    (   negation(Goal, Negated),
        \+ negation(Negated, _),
        Negation = Goal,
        member(Variable, Firsts),
        get_attr(Variable, kb_later, After),
        once(( member(Next, After),
               binds(Next, Variable, Binder)
             ))
    ;   Firsts \== [],
        subgoal(Goal, Role, Inner, Given),
        mark_seen(Given, _),
        enter(Role, Goal, Firsts),
        too_early(Inner, Negation, Variable, Binder)
    ;   mark_later(Goal),
        from_the_end(Earlier, Negation, Variable, Binder)
    ).

% Sets what runs after a part of Goal.
enter(Role, Goal, Firsts) :-
    (   Role == condition
    ->  once(subgoal(Goal, branch, Then, _)),
        mark_later(Then)
    ;   runs_in_place(Role)
    ->  true
    ;   maplist(forget(kb_later), Firsts)
    ).

mark_seen(Term, Firsts) :-
    term_variables(Term, Variables),
    include(first_seen, Variables, Firsts).

first_seen(Variable) :-
    \+ get_attr(Variable, kb_seen, _),
    put_attr(Variable, kb_seen, true).

mark_later(Goal) :-
    term_variables(Goal, Variables),
    maplist(add_later(Goal), Variables).

add_later(Goal, Variable) :-
    (   get_attr(Variable, kb_later, After)
    ->  put_attr(Variable, kb_later, [Goal|After])
    ;   put_attr(Variable, kb_later, [Goal])
    ).

forget(Attribute, Variable) :-
    del_attr(Variable, Attribute).

% The helpers that take a goal apart may unify a marked variable with a new one.
kb_seen:attr_unify_hook(_, _).
kb_later:attr_unify_hook(_, _).

% Such a goal runs at once, and what it binds stays bound afterwards.
runs_in_place(Role) :-
    memberchk(Role, [conjunct, alternative, condition, branch, called, picked]).

binds(Goal, Variable, Binder) :-
    subgoal(Goal, Role, Inner, _),
    runs_in_place(Role),
    binds(Inner, Variable, Binder).
binds(Goal, Variable, Goal) :-
    callable(Goal),
    (   is_built_in(Goal)
    ->  output(Goal, Output)
    ;   Output = Goal
    ),
    term_variables(Output, Variables),
    among(Variables, Variable).

output(member(Element, _), Element).
output(between(_, _, Number), Number).
output(Number is _, Number).
output(Left = _, Left).

%!  lint_mutual_negation(+Ns, +Head, +Body) is det.
%
%   Warns of two rules that negate each other, such as `a(X) :- \+ b(X)` and `b(X) :- \+ a(X)`.
%   Both must have the same goals before the negation, since different ones might prevent the
%   loop.

lint_mutual_negation(Ns, Head, Body) :-
    forall(mutual_negation(Ns, Head, Body, Both),
           warn("~q and ~q each hold only if the other does not, for the same arguments, so a \c
                 query of either may never end. Let one of them depend on facts instead."-Both)).

mutual_negation(Ns, Head, Body, Both) :-
    negates(Body, Before, Other),
    functor(Head, Name, Arity, _),
    functor(Other, OtherName, OtherArity, _),
    Name/Arity \== OtherName/OtherArity,
    part(OtherName, OtherArity, Ns, rule(Id)),
    stored_rule(Id, Ns, OtherHead, OtherBody, _),
    subsumes_term(OtherHead, Other),
    OtherHead = Other,
    negates(OtherBody, OtherBefore, Back),
    Back == Head,
    Head-Before =@= Head-OtherBefore,
    msort([Name/Arity, OtherName/OtherArity], Both).

negates(Body, Before, Negated) :-
    conjuncts(Body, Goals),
    append(Before, [Goal|_], Goals),
    negation(Goal, Negated),
    callable(Negated).
