:- module(kb_recursion_shapes,
          [ descends/2,                 % +Ns, +Members
            follows_data/2,             % +Ns, +Members
            recurs_in_branches/2,       % +Ns, +Members
            walks_facts/2               % +Ns, +Members
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [contains_var/2, sub_term/2]).
:- use_module('../policy/meta_goals', [body_goal/2, conjuncts/2, subgoal/4]).
:- use_module('../store/store', [defined/2, part/4, stored_rule/5]).

/** <module> What drives a recursion: its own arguments, or the facts

A recursion down a list or a number ends by itself, and a table would only slow
it. One that goes from fact to fact can meet a cycle.
*/

%!  descends(+Ns, +Members:list) is semidet.
%
%   Every recursive call of the group gets a part of its head's argument, or a
%   smaller number, and nothing that was looked up in the knowledge base.

descends(Ns, Members) :-
    forall(recursive_call(Ns, Members, Head, Before, Call),
           ( shrinks(Head, Before, Call),
             \+ ( looked_up(Ns, Members, Before, Variable),
                  contains_var(Variable, Call),
                  \+ is_part(Variable, Head, Before)
                )
           )).

shrinks(Head, Before, Call) :-
    compound(Call),
    compound(Head),
    arg(Place, Call, Argument),
    (   compound_name_arity(Call, Name, Arity),
        compound_name_arity(Head, Name, Arity)
    ->  arg(Place, Head, Whole)
    ;   arg(_, Head, Whole)
    ),
    var(Argument),
    is_proper_part(Argument, Whole, Before),
    !.

is_part(Variable, Head, Before) :-
    arg(_, Head, Whole),
    (   Whole == Variable
    ;   is_proper_part(Variable, Whole, Before)
    ),
    !.

is_proper_part(Variable, Whole, Before) :-
    (   compound(Whole)
    ->  contains_var(Variable, Whole)
    ;   append(_, [Goal|Later], Before),
        takes_apart(Goal, Given, Parts),
        Given == Whole,
        term_variables(Parts, Variables),
        member(Part, Variables),
        (   Part == Variable
        ;   is_proper_part(Variable, Part, Later)
        )
    ).

takes_apart(Whole = Parts, Whole, Parts) :-
    compound(Parts).
takes_apart(Parts = Whole, Whole, Parts) :-
    compound(Parts).
takes_apart(succ(Smaller, Number), Number, Smaller).

looked_up(Ns, Members, Before, Variable) :-
    member(Goal, Before),
    own_call(Ns, Goal, Predicate),
    \+ memberchk(Predicate, Members),
    term_variables(Goal, Variables),
    member(Variable, Variables).

%!  recurs_in_branches(+Ns, +Members:list) is semidet.
%
%   No recursive call is in a condition, or in a goal that another one takes, other than a negation.

recurs_in_branches(Ns, Members) :-
    \+ ( rule(Ns, Members, _, Body),
         hidden_goal(Body, Goal),
         (   var(Goal)
         ;   is_member_call(Members, Goal)
         )
       ).

hidden_goal(Body, Goal) :-
    subgoal(Body, Role, Part, _),
    (   memberchk(Role, [conjunct, alternative, branch, negated])
    ->  hidden_goal(Part, Goal)
    ;   body_goal(Part, Goal)
    ).

%!  walks_facts(+Ns, +Members:list) is semidet.
%
%   A rule that computes links its recursive call to a fact, by a value that is not from its head.

walks_facts(Ns, Members) :-
    once(( rule(Ns, Members, Head, Body),
           body_goal(Body, Step),
           subsumes_term(_ is _, Step),
           call_after(Body, Members, [], Before, Call),
           body_goal(Body, Goal),
           looked_up(Ns, Members, [Goal], Variable),
           contains_var(Variable, Call),
           \+ is_part(Variable, Head, Before)
         )).

%!  follows_data(+Ns, +Members:list) is semidet.
%
%   No recursive call gets a value that its rule has computed, taken apart or
%   added to, so the calls are finitely many. And each such rule looks something
%   up, tests something or builds nothing, so the answers may be.

follows_data(Ns, Members) :-
    \+ ( recursive_call(Ns, Members, Head, Before, Call),
         makes_argument(Ns, Head, Before, Call)
       ),
    forall(( rule(Ns, Members, Head, Body),
             \+ \+ ( body_goal(Body, Goal),
                     is_member_call(Members, Goal)
                   )
           ),
           ( is_limited(Ns, Members, Body)
           ; builds_nothing(Members, Head, Body)
           )).

makes_argument(_, Head, Before, Call) :-
    shrinks(Head, Before, Call).
makes_argument(_, Head, _, Call) :-
    compound(Call),
    arg(Place, Call, Argument),
    compound(Argument),
    (   sub_term(Part, Argument),
        subsumes_term([_|_], Part),
        \+ ground(Part)
    ;   functor(Call, Name, Arity),
        functor(Head, Name, Arity),
        arg(Place, Head, Own),
        var(Own),
        contains_var(Own, Argument)
    ).
makes_argument(Ns, Head, Before, Call) :-
    append(Earlier, [Goal|_], Before),
    \+ own_call(Ns, Goal, _),
    \+ subgoal(Goal, _, _, _),
    term_variables(Goal, Variables),
    member(Variable, Variables),
    contains_var(Variable, Call),
    \+ contains_var(Variable, Head-Earlier).

is_limited(Ns, Members, Body) :-
    body_goal(Body, Goal),
    (   own_call(Ns, Goal, Predicate),
        \+ memberchk(Predicate, Members)
    ;   functor(Goal, Name, _, _),
        memberchk(Name, [<, >, =<, >=, =\=, \==, \=, \+, between, member, memberchk])
    ;   subgoal(Body, conjunct, First, _),
        First \== Goal,
        is_member_call(Members, First),
        is_member_call(Members, Goal)
    ),
    !.

builds_nothing(Members, Head, Body) :-
    is_member_call(Members, Body),
    \+ ( compound(Head),
         arg(_, Head, Argument),
         compound(Argument)
       ).

own_call(Ns, Goal, Name/Arity) :-
    callable(Goal),
    functor(Goal, Name, Arity, _),
    defined(Ns, Name/Arity).

is_member_call(Members, Goal) :-
    callable(Goal),
    functor(Goal, Name, Arity, _),
    memberchk(Name/Arity, Members).

rule(Ns, Members, Head, Body) :-
    member(Name/Arity, Members),
    part(Name, Arity, Ns, rule(Id)),
    stored_rule(Id, Ns, Head, Body, _).

% Before has the goals that run before Call, in order.
recursive_call(Ns, Members, Head, Before, Call) :-
    rule(Ns, Members, Head, Body),
    call_after(Body, Members, [], Before, Call).

call_after(Goal, Members, Earlier, Before, Call) :-
    (   is_member_call(Members, Goal)
    ->  Before-Call = Earlier-Goal
    ;   subgoal(Goal, _, Inner, Given),
        (   callable(Given)
        ->  conjuncts(Given, Goals),
            append(Earlier, Goals, Passed)
        ;   Passed = Earlier
        ),
        call_after(Inner, Members, Passed, Before, Call)
    ).
