:- module(solve_lambdas,
          [ note_lambdas/1,             % +Term
            lambda_warning/4            % +Query, +Names, -Line, -Advice
          ]).
:- set_module(base(system)).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../policy/lambdas', [copied_variable/6, has_lambda/1, lambda_advice/4]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module(source, [program_clause/2, program_module/1, source_id/1]).

/** <module> Which of a program's lambdas lose a variable by copying it
*/

:- dynamic
    lambda_clause/4.                    % Line, Head, Body, Names

%!  note_lambdas(+Term) is semidet.
%
%   Term is being loaded.

note_lambdas(Term) :-
    source_id(Id),
    source_location(Id, Line),
    has_lambda(Term),
    (   Term = (_ --> _)
    ->  catch(dcg_translate_rule(Term, (Head :- Body)), _, fail)
    ;   Term = ((Head, Guard) => Rest)
    ->  Body = (Guard, Rest)
    ;   memberchk(Term, [(Head :- Body), (Head => Body)])
    ),
    prolog_load_context(variable_names, Names),
    assertz(lambda_clause(Line, Head, Body, Names)).

%!  lambda_warning(+Query, +Names:list, -Line, -Advice:string) is nondet.
%
%   Line is in the program's source, or `none` for a lambda of the query.

lambda_warning(Query, Names, none, Advice) :-
    copied_variable([], Query, Names, Lambda, Name, unbound),
    lambda_advice(Lambda, Name, Names, Advice).
lambda_warning(Query, _, Line, Advice) :-
    lambda_clause(Line, Head, Body, Names),
    copied_variable(Head, Body, Names, Lambda, Name, State),
    once((   State == unbound
         ;   State == argument,
             memberchk(Name=Variable, Names),
             asks_for(Query, Head, Variable)
         ;   was_compiled(Lambda, Head, Line)
         )),
    lambda_advice(Lambda, Name, Names, Advice).

% The query's first goal leaves that argument of Head unbound.
asks_for(Query, Head, Variable) :-
    once(body_goal(Query, Call)),
    compound(Head),
    compound_name_arity(Head, Name, Arity),
    functor(Call, Name, Arity, _),
    arg(Place, Head, Argument),
    Argument == Variable,
    arg(Place, Call, Given),
    var(Given).

% With library(yall), which clpfd may load too, a lambda can become a predicate of
% its own. That does not see even the bound variables of its clause.
was_compiled(Lambda, Head, Line) :-
    program_module(Module),
    functor(Head, Name, Arity),
    functor(Any, Name, Arity),
    \+ ( rule(Module:Any, Loaded, Ref),
         program_clause(Ref, Line),
         sub_term(Part, Loaded),
         Part =@= Lambda
       ).
