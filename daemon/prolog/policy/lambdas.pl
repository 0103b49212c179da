:- module(kb_lambdas,
          [ copied_variable/6,          % +Head, +Body, +Names, -Lambda, -Name, -State
            has_lambda/1,               % +Term
            lambda_advice/4             % +Lambda, +Name, +Names, -Advice
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, include/3, maplist/2]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module('../text/printing', [brief/3]).
:- use_module(meta_goals, [body_goal/2, takes_goals/2]).

/** <module> Variables that a lambda copies, though its clause uses them too

`[X]>>Goal` runs a fresh copy of Goal each time. So what it binds or constrains
is lost, unless the variable is declared as in `{V}/[X]>>Goal`.

The body is read from left to right, and each variable has its state as an
attribute: none before it is first met, then `argument`, `unbound` or `bound`.
*/

%!  has_lambda(+Term) is semidet.

has_lambda(Term) :-
    sub_term(Part, Term),
    lambda(Part, _, _, _),
    !.

lambda(Term, Free, Parameters, Body) :-
    compound(Term),
    compound_name_arguments(Term, >>, [Head, Body|_]),
    nonvar(Head),
    (   Head = Free/Parameters
    ->  true
    ;   Free-Parameters = []-Head
    ),
    is_list(Parameters).

%!  copied_variable(+Head, +Body, +Names:list, -Lambda, -Name, -State) is nondet.
%
%   Lambda copies the variable Name, which also occurs outside it. State says
%   what the variable is likely to be when Lambda runs: `unbound`, which includes
%   a list of unknowns; `bound`; or an `argument` of Head that nothing has bound.

copied_variable(Head, Body, Names, Lambda, Name, State) :-
    has_lambda(Body),
    copied(Head, argument, Body, Lambda, Variable, State),
    once(( member(Name=Named, Names),
           Named == Variable
         )).

copied(Head, Given, Body, Lambda, Variable, State) :-
    mark(Given, Head),
    phrase(lambdas(Body), Found),
    term_attvars(Head-Body, Outside),
    foldl(outside_uses, Found, Uses, []),
    maplist(del_attrs, Outside),
    (   member(use(Lambda, Variable, State), Uses)
    ;   member(Outer-_, Found),
        lambda(Outer, Free, Parameters, Inner),
        copied(Free-Parameters, bound, Inner, Lambda, Variable, State)
    ).

outside_uses(Lambda-Copied) -->
    foldl(outside_use(Lambda), Copied).

outside_use(Lambda, Variable-Before) -->
    (   { \+ attvar(Variable) }
    ->  []
    ;   { Before == new
        ; Before == argument,
          arg(2, Lambda, Body),
          body_goal(Body, Goal),
          Goal = (Result is _),
          Result == Variable
        }
    ->  [use(Lambda, Variable, unbound)]
    ;   [use(Lambda, Variable, Before)]
    ).

%   lambdas(+Term)// is det.
%
%   Lambda-Copied for each outermost lambda, where Copied has Variable-State.

lambdas(Term) -->
    (   { \+ compound(Term) }
    ->  { mark(bound, Term) }
    ;   { lambda(Term, Free, Parameters, Body) }
    ->  { term_variables(Free-Parameters, Declared),
          term_variables(Declared-Body, All),
          append(Declared, Variables, All),
          foldl(with_state, Variables, Copied, []),
          mark(bound, Free)
        },
        [Term-Copied]
    ;   { makes_unknowns(Term, Unknowns) }
    ->  { mark(unbound, Unknowns),
          mark_new(Term)
        }
    ;   { constrains(Term) }
    ->  { mark_new(Term) }
    ;   { compound_name_arguments(Term, _, Arguments) },
        (   { takes_goals(Term, Roles) }
        ->  foldl(goal_argument, Roles, Arguments),
            foldl(data_argument, Roles, Arguments)
        ;   foldl(lambdas, Arguments)
        )
    ).

% The goal of findall/3 runs before its template is read.
goal_argument(Role, Argument) -->
    (   { Role == data }
    ->  []
    ;   lambdas(Argument)
    ).

data_argument(Role, Argument) -->
    (   { Role == data }
    ->  lambdas(Argument)
    ;   []
    ).

with_state(Variable) -->
    { state(Variable, State) },
    [Variable-State].

state(Variable, State) :-
    (   get_attr(Variable, kb_lambdas, Marked)
    ->  State = Marked
    ;   State = new
    ).

mark(State, Term) :-
    term_variables(Term, Variables),
    maplist(set_state(State), Variables).

% Taking a goal apart may unify a marked variable for a moment.
attr_unify_hook(_, _).

set_state(State, Variable) :-
    put_attr(Variable, kb_lambdas, State).

mark_new(Term) :-
    new_variables(Term, New),
    mark(bound, New).

new_variables(Term, New) :-
    term_variables(Term, Variables),
    include(has_state(new), Variables, New).

has_state(State, Variable) :-
    state(Variable, State).

makes_unknowns(length(List, Length), List) :-
    (   integer(Length)
    ;   var(List),
        state(List, new)
    ).
makes_unknowns(in(Variable, _), Variable).
makes_unknowns(ins(Variables, _), Variables).
makes_unknowns(List = Items, List-New) :-
    is_list(Items),
    new_variables(Items, New),
    New \== [],
    var(List),
    state(List, new).

% Such a goal leaves an unknown as it is.
constrains(Goal) :-
    compound_name_arity(Goal, Name, Arity),
    (   sub_atom(Name, 0, _, _, #)
    ;   memberchk(Name/Arity, [ all_different/1, all_distinct/1, sum/3, scalar_product/4, dif/2,
                                global_cardinality/2, element/3, length/2 ])
    ).

%!  lambda_advice(+Lambda, +Name, +Names:list, -Advice:string) is det.

lambda_advice(Lambda, Name, Names, Advice) :-
    brief(Lambda, Names, Shown),
    lambda(Lambda, Free, Parameters, _),
    memberchk(Name=Variable, Names),
    term_variables(Free-Variable, Shared),
    comma_list(Declared, Shared),
    brief({Declared}/Parameters, Names, Start),
    format(string(Advice),
           "The lambda ~w works on a copy of ~w, so it does not share that variable with the \c
            rest of the clause. To share it, start the lambda with ~w>>", [Shown, Name, Start]).
