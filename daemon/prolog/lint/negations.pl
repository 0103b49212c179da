:- module(kb_negations,
          [ lint_negations/3,           % +Head, +Body, +Names
            lint_mutual_negation/3      % +Ns, +Head, +Body
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../text/printing', [brief/3]).
:- use_module('../policy/builtins', [pure_predicate/5, reserved/3]).
:- use_module('../policy/meta_goals', [conjuncts/2, negation/2, subgoal/4]).
:- use_module('../store/store', [part/4, stored_rule/5]).
:- use_module('../analyse/binding_modes', [among/2]).
:- use_module('../eval/query_state', [warn/1]).

/** <module> Warnings for negations that cannot mean what they seem to */

%!  lint_negations(+Head, +Body, +Names:list) is det.
%
%   Warns of each variable that is first met under a negation, and bound later.

lint_negations(Head, Body, Names) :-
    forall(( too_early(Body, Head, [], Negation, Variable, Binder),
             member(Name=Named, Names),
             Named == Variable
           ),
           ( brief(Negation, Names, Negated),
             brief(Binder, Names, Binding),
             warn("~w is still unbound in ~w, so this means `there is no such ~w at all`. Move the \c
                   negation after ~w, or write _ there if that is meant."-
                  [Name, Negated, Name, Binding])
           )).

% The variables of Earlier may be bound when Body starts. The goals Later run after it.
too_early(Body, Earlier, Later, Negation, Variable, Binder) :-
    conjuncts(Body, Goals),
    append(Before, [Goal|Rest], Goals),
    append(Rest, Later, After),
    (   negation(Goal, Negated),
        \+ negation(Negated, _),
        Negation = Goal,
        term_variables(Earlier-Before, Seen),
        term_variables(Negated, Variables),
        member(Variable, Variables),
        \+ among(Seen, Variable),
        once(( member(Next, After),
               binds(Next, Variable, Binder)
             ))
    ;   subgoal(Goal, Role, Inner, Given),
        following(Role, Goal, After, Following),
        too_early(Inner, Earlier-Before-Given, Following, Negation, Variable, Binder)
    ).

following(Role, Goal, After, Following) :-
    (   Role == condition
    ->  once(subgoal(Goal, branch, Then, _)),
        Following = [Then|After]
    ;   runs_in_place(Role)
    ->  Following = After
    ;   Following = []
    ).

% Such a goal runs at once, and what it binds stays bound afterwards.
runs_in_place(Role) :-
    memberchk(Role, [conjunct, alternative, condition, branch, called, picked]).

binds(Goal, Variable, Binder) :-
    subgoal(Goal, Role, Inner, _),
    runs_in_place(Role),
    binds(Inner, Variable, Binder).
binds(Goal, Variable, Goal) :-
    callable(Goal),
    functor(Goal, Name, Arity, _),
    (   ( pure_predicate(Name, Arity, _, _, _) ; reserved(Name, Arity, _) )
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
