:- module(audit_idle_rules,
          [ says_what/2,                % ?Goal, ?What
            has_clause/2,               % +Ns, +Goal
            require_rules/2,            % +Ns, +Subjects
            warn_of_idle_rules/5        % +Ns, +Request, +Start, +Subjects, +Found
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../../api',
              [lint_outcome/4, near_names/4, part/4, refuse/2, source_clause/4, stored_edges/4,
               stored_rule/5, tuning/2, warn/1]).

/** <module> Rules that find nothing, perhaps by mistake

A subject is What-Goal: a goal that an audit runs, and the part of it that is shown.
*/

says_what(violation(What), What).
says_what(never(What), What).

has_clause(Ns, Goal) :-
    functor(Goal, Name, Arity),
    \+ \+ ( part(Name, Arity, Ns, _),
            source_clause(Ns, Goal, _, _)
          ).

require_rules(Ns, Subjects) :-
    (   member(_-Goal, Subjects),
        has_clause(Ns, Goal)
    ->  true
    ;   refuse(not_found,
               [ detail("there is no rule to run: no clause of violation/1 or never/1 fits"),
                 hint("Store a rule that says what is wrong, such as: \c
                       violation(no_owner(S)) :- service(S), \\+ owner(S, _).")
               ])
    ).

%!  warn_of_idle_rules(+Ns, +Request:dict, +Start, +Subjects, +Found) is det.
%
%   Found has found(Text, Call, Answer) for each violation of an audit that began at Start.

warn_of_idle_rules(Ns, Request, Start, Subjects, Found) :-
    forall(misnamed(Ns, Predicate),
           warn("No audit runs ~q, and no rule calls it. Did you mean violation/1?"-[Predicate])),
    get_time(Now),
    tuning(mismatch_seconds, Quick),
    forall(( Now - Start < Quick,
             idle_goal(Ns, Subjects, Found, Goal)
           ),
           lint_outcome(Ns, Request, Goal, passed)).

idle_goal(Ns, Subjects, Found, Idle) :-
    member(_-Goal, Subjects),
    (   says_what(Goal, _)
    ->  source_clause(Ns, Goal, _, rule(Id)),
        stored_rule(Id, Ns, Goal, _, source(_, _, Idle))
    ;   Idle = Goal
    ),
    \+ memberchk(found(_, _, Goal), Found).

misnamed(Ns, Name/Arity) :-
    setof(Predicate, Id^Edges^stored_edges(Id, Ns, Predicate, Edges), WithRules),
    member(Name/Arity, WithRules),
    Name/Arity \== violation/1,
    sub_atom(Name, 0, _, _, v),
    (   Name == violation
    ->  true
    ;   near_names(Ns, Name/Arity, own, Near),
        memberchk(violation/1, Near)
    ),
    \+ ( stored_edges(_, Ns, _, Edges),
         memberchk(calls(Name/Arity, _, _), Edges)
       ).
