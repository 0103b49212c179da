:- module(explain_lines,
          [ proof_lines/3,              % +Goal, +Steps, -Lines
            failure_lines/3,            % +Ns, +Failure, -Lines
            shown_goal/2,               % +Goal, -Text
            shown_rule/3,               % +Ns, +Source, -Text
            clause_key/2                % +Source, -Id
          ]).
:- use_module(library(apply), [exclude/3, foldl/4]).
:- use_module(library(terms), [mapsubterms/3]).
:- use_module('../../api', [excerpt/3, goal_text/3, rule_text/3, source_id/2, truth/2]).

/** <module> A proof or a failure as a list of lines, each with its depth

The daemon adds where each clause is stored.
*/

longest_goal(400).

%!  proof_lines(+Goal, +Steps, -Lines:list(dict)) is det.

proof_lines(Goal, Steps, Lines) :-
    exclude(==(cut), Steps, Shown),
    phrase(root(Shown, Goal), Lines).

root([], Goal) -->
    !,
    line(0, Goal, builtin, _{}).
root([Step], _) -->
    !,
    step(0, Step).
root(Steps, Goal) -->
    line(0, Goal, and, _{}),
    steps(Steps, 0).

steps(Steps, Above) -->
    { Depth is Above+1 },
    foldl(step(Depth), Steps).

step(_, cut) -->
    !.
step(Depth, by(Goal, Source, Steps)) -->
    !,
    { source_kind(Source, By),
      clause_key(Source, Id)
    },
    line(Depth, Goal, By, _{id:Id}),
    steps(Steps, Depth).
step(Depth, elided(Goal, Source)) -->
    !,
    { clause_key(Source, Id) },
    line(Depth, Goal, rule, _{id:Id, elided:true}).
step(Depth, over(Goal, Steps, More)) -->
    !,
    line(Depth, Goal, builtin, _{elided:More}),
    steps(Steps, Depth).
step(Depth, negation(Goal)) -->
    !,
    line(Depth, \+ Goal, negation, _{}).
step(Depth, builtin(Goal)) -->
    line(Depth, Goal, builtin, _{}).

source_kind(rule(_), rule).
source_kind(fact(_, _), fact).
source_kind(told, answer).

%!  clause_key(+Source, -Id) is det.
%
%   Id is the clause's id, or `null` if Source is no stored clause.

clause_key(Source, Id) :-
    (   compound(Source)
    ->  source_id(Source, Id)
    ;   Id = null
    ).

%!  failure_lines(+Ns, +Failure, -Lines:list(dict)) is det.

failure_lines(Ns, Failure, Lines) :-
    phrase(failure(Ns, -1, Failure), Lines).

failure(Ns, Above, failed(Held, Goal, Cause)) -->
    steps(Held, Above),
    { Depth is Above+1,
      once(remark(Cause, Remark)),
      truth(Cause == elided, Elided)
    },
    line(Depth, Goal, failed, _{remark:Remark, elided:Elided}),
    cause(Cause, Ns, Depth).

remark(false, "false").
remark(tried([]), "nothing matches").
remark(denied(Answer, _), Remark) :-
    format(string(Whole), "the user said ~w", [Answer]),
    shortened(Whole, Remark).
remark(holds(_), "fails, as this holds").
remark(counterexample(_), "fails in this case").
remark(circular, "fails, as above").
remark(_, "fails").

cause(tried(Attempts), Ns, Depth) -->
    !,
    foldl(attempt(Ns, Depth), Attempts).
cause(denied(_, Cause), Ns, Depth) -->
    !,
    cause(Cause, Ns, Depth).
cause(holds(Steps), _, Depth) -->
    !,
    steps(Steps, Depth).
cause(Cause, Ns, Depth) -->
    { memberchk(Cause, [counterexample(Failure), part(Failure)]) },
    !,
    failure(Ns, Depth, Failure).
cause(_, _, _) -->
    [].

attempt(Ns, Above, attempt(Source, Failure)) -->
    { Depth is Above+1,
      shown_rule(Ns, Source, Text),
      clause_key(Source, Id)
    },
    [_{depth:Depth, goal:Text, by:attempt, id:Id}],
    failure(Ns, Depth, Failure).

line(Depth, Goal, By, Extra) -->
    { shown_goal(Goal, Text),
      put_dict(_{depth:Depth, goal:Text, by:By}, Extra, Line)
    },
    [Line].

%!  shown_goal(+Goal, -Text:string) is det.

shown_goal(Goal, Text) :-
    longest_goal(Max),
    copy_term_nat(Goal, Plain),
    (   acyclic_term(Plain)
    ->  size_abstract_term(Max, Plain, Small),
        mapsubterms(unmarked, Small, Written)
    ;   Written = Plain
    ),
    goal_text(Written, [], Whole),
    shortened(Whole, Text).

unmarked('$non_default'(Goal), Goal).

%!  shown_rule(+Ns, +Source, -Text:string) is det.

shown_rule(Ns, rule(Id), Text) :-
    rule_text(Ns, Id, Whole),
    shortened(Whole, Text).

shortened(Whole, Text) :-
    longest_goal(Max),
    excerpt(Whole, Max, Text).
