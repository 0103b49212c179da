:- module(explain_program,
          [ stored_program/2            % +Ns, +Question
          ]).
:- use_module('../../api', [goal_class/4, part/4, solve/3, source_clause/4, stored_rule/5]).

/** <module> A namespace, as the proof recorder sees it

The recorder reads the clauses as they were written, and leaves every call to
the engine. So a proof has a query's meaning, and a query's policy.
*/

%!  stored_program(+Ns, +Question) is nondet.
%
%   Answers the questions of proof/recorder.pl, inside run_query/3.

stored_program(Ns, Question) :-
    answer(Question, Ns).

answer(kind(Goal, Kind), Ns) :-
    goal_class(Ns, Goal, set, Class),
    class_kind(Class, Kind).
answer(clause(Goal, Body, Source), Ns) :-
    source_clause(Ns, Goal, Body, Source).
answer(rule(Goal, Body), Ns) :-
    (   Goal = '$non_default'(Head)
    ->  nonvar(Head)
    ;   Head = Goal
    ),
    functor(Head, Name, Arity),
    part(Name, Arity, Ns, rule(Id)),
    stored_rule(Id, Ns, Head, Body, _).
answer(run(Goal, Use), Ns) :-
    use_mode(Use, Mode),
    solve(Ns, Mode, Goal).

class_kind(library, builtin).
class_kind(undefined, defined).
class_kind(own(Plan, _), Kind) :-
    (   memberchk(Plan, [plain, checked, facts(_)])
    ->  Kind = defined
    ;   Kind = tabled
    ).

use_mode(set, set).
use_mode(sequence, bag).
