:- module(solve_program,
          [ program/2,                  % +Module, +Question
            note_optimised/1            % +Term
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).

/** <module> A loaded program, as the proof recorder sees it
*/

:- dynamic
    optimised/2.                        % Name, Arity

%!  note_optimised(+Term) is semidet.
%
%   Term is being loaded. SWI-Prolog moves a rule's first unifications into its
%   head, and clause/2 may then give a rule that means something else.

note_optimised(Term) :-
    member(Rule-Extra, [(Head :- Body)-0, (Head --> Body)-2]),
    subsumes_term(Rule, Term),
    Rule = Term,
    callable(Head),
    starts_unifying(Body),
    functor(Head, Name, Written),
    Arity is Written+Extra,
    assertz(optimised(Name, Arity)).

starts_unifying(Body) :-
    nonvar(Body),
    (   memberchk(Body, [(First, _), {First}])
    ->  starts_unifying(First)
    ;   Body = (_ = _)
    ).

%!  program(+Module, +Question) is nondet.
%
%   Answers the questions of proof/recorder.pl about the program in Module.

program(Module, Question) :-
    answer(Question, Module).

answer(kind(Goal, Kind), Module) :-
    kind(Module, Goal, Kind).
answer(clause(Goal, Body, Ref), Module) :-
    clause(Module:Goal, Body, Ref).
answer(rule(Goal, Body), Module) :-
    kind(Module, Goal, Kind),
    memberchk(Kind, [defined, tabled]),
    \+ predicate_property(Module:Goal, number_of_rules(0)),
    clause(Module:Goal, Body),
    Body \== true.
answer(run(Goal, _), Module) :-
    call(Module:Goal).

kind(Module, Goal, Kind) :-
    (   Goal = _:_
    ->  Kind = library
    ;   \+ current_predicate(_, Module:Goal)
    ->  (   current_predicate(_, system:Goal)
        ->  Kind = builtin
        ;   Kind = library
        )
    ;   predicate_property(Module:Goal, implementation_module(Home)),
        Home \== Module
    ->  foreign_kind(Home, Module:Goal, Kind)
    ;   functor(Goal, Name, Arity),
        optimised(Name, Arity),
        \+ predicate_property(Module:Goal, dynamic)
    ->  Kind = library
    ;   predicate_property(Module:Goal, tabled)
    ->  Kind = tabled
    ;   member(Property, [ssu, transparent, det, wrapped(_)]),
        predicate_property(Module:Goal, Property)
    ->  Kind = library                  % its clauses alone do not say what it does
    ;   Kind = defined
    ).

foreign_kind(clpfd, _, constraint) :-
    !.
foreign_kind(_, Goal, builtin) :-
    predicate_property(Goal, built_in),
    !.
foreign_kind(_, _, library).
