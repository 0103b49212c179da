:- module(kb_pending_constraints,
          [ pending_constraints/2,      % +Variables, -Goals
            pending_advice/2            % +Goals, -Advice
          ]).
:- use_module(library(apply), [exclude/3, foldl/5, include/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/internal_names', [source_term/2]).
:- use_module(printing, [brief/3]).

/** <module> Solutions that hold only if their pending constraints can be met

A goal succeeds as soon as its constraints are posted, even if no values meet
them: four different numbers from 1..3, for example. The variables need not
appear in the goal, so run it inside call_residue_vars/2 to find them all.
*/

%!  pending_constraints(+Variables:list, -Goals:list) is semidet.
%
%   Goals are copies of the constraints on Variables that may have no solution.
%   Fails if there are none. A range by itself, dif/2 on variables with no range,
%   CLP(B) and linear CLP(Q, R) can always be met once they are posted.

pending_constraints(Variables, Goals) :-
    include(may_be_unmet, Variables, Doubtful),
    copy_term(Doubtful, _, Posted),
    exclude(subsumes_term(clpfd:in(_, _)), Posted, Goals),
    Goals \== [].

may_be_unmet(Variable) :-
    member(Solver, [clpfd, freeze, when]),
    get_attr(Variable, Solver, _).
% CLP(Q, R) keeps a nonlinear constraint as run(Done, Goal), and binds Done once it is linear.
may_be_unmet(Variable) :-
    get_attr(Variable, clpqr_geler, Delayed),
    sub_term(Run, Delayed),
    compound(Run),
    Run = run(Done, _),
    var(Done).

%!  pending_advice(+Goals:list, -Advice:string) is det.

pending_advice([Qualified|_], Advice) :-
    strip_module(Qualified, Solver, Goal),
    source_term(Goal, Source),
    term_variables(Source, Variables),
    foldl(letter, Variables, Names, 0, _),
    brief(Source, Names, Shown),
    (   Solver == clpfd
    ->  Fix = "Give each variable a range, and end with label(Variables)."
    ;   Fix = "Bind the variables that they wait for."
    ),
    format(string(Advice),
           "A solution rests on constraints that are still pending, such as ~w, and there may be \c
            no values that meet them. ~w", [Shown, Fix]).

letter(Variable, Name=Variable, Number, Next) :-
    format(atom(Name), "~W", ['$VAR'(Number), [numbervars(true)]]),
    Next is Number + 1.
