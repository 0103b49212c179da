:- module(explain_blame,
          [ attempts/3,                 % +Ns, +Failure, -Attempts
            near_facts/3                % +Ns, +Failure, -Texts
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2, nth1/4]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module('../../api', [goal_class/4, source_clause/4]).
:- use_module(lines, [clause_key/2, shown_goal/2, shown_rule/3]).

/** <module> The goals to blame for a failure, and the facts that nearly answer them

A failure is as in proof/why_not.pl, or has the cause part(Failure) if it is of
a goal made of several.
*/

most_near(10).
most_near_per_argument(3).
facts_compared(2000).

%!  attempts(+Ns, +Failure, -Attempts:list(dict)) is det.

attempts(Ns, Failure, Attempts) :-
    Failure = failed(_, Goal, Cause),
    (   Cause = tried(Tried)
    ->  maplist(rule_attempt(Ns), Tried, Attempts)
    ;   shown_goal(Goal, Rule),
        failed_at(Failure, At),
        Attempts = [_{rule:Rule, id:null, failed_at:At}]
    ).

rule_attempt(Ns, attempt(Source, Failure), _{rule:Rule, id:Id, failed_at:At}) :-
    shown_rule(Ns, Source, Rule),
    clause_key(Source, Id),
    failed_at(Failure, At).

failed_at(Failure, Text) :-
    dead_ends(Failure, [Goal|_]),
    shown_goal(Goal, Text).

% The goals with no failure below them, the furthest from the root first.
dead_ends(Failure, Goals) :-
    findall(Rank-Goal, dead_end(Failure, 0, 0, Rank, Goal), Ranked),
    sort(1, @>=, Ranked, Sorted),
    findall(Goal, member(_-Goal, Sorted), Goals).

dead_end(failed(Held, Goal, Cause), Depth, Progress0, Rank, End) :-
    length(Held, Count),
    Progress is Progress0+Count,
    (   below(Cause, Failure)
    *-> Deeper is Depth+1,
        dead_end(Failure, Deeper, Progress, Rank, End)
    ;   End = Goal,
        (   Cause == circular
        ->  Rank = 0-0
        ;   Rank = Depth-Progress
        )
    ).

below(tried(Attempts), Failure) :-
    member(attempt(_, Failure), Attempts).
below(denied(_, Cause), Failure) :-
    below(Cause, Failure).
below(counterexample(Failure), Failure).
below(part(Failure), Failure).

%!  near_facts(+Ns, +Failure, -Texts:list(string)) is det.

near_facts(Ns, Failure, Texts) :-
    most_near(Max),
    dead_ends(Failure, Ends),
    arg(2, Failure, Root),
    findall(Text,
            limit(Max,
                  distinct(Text,
                           ( ( member(Goal, Ends) ; Goal = Root ),
                             near_fact(Ns, Goal, Fact),
                             shown_goal(Fact, Text)
                           ))),
            Texts).

near_fact(Ns, Failed, Fact) :-
    compound(Failed),
    goal_class(Ns, Failed, set, own(_, _)),
    copy_term_nat(Failed, Goal),
    Goal =.. [Name|Arguments],
    nth1(Place, Arguments, Wanted, Others),
    nonvar(Wanted),
    nth1(Place, Loose, Found, Others),
    Fact =.. [Name|Loose],
    facts_compared(Compared),
    findall(Distance-Fact,
            ( limit(Compared, source_clause(Ns, Fact, true, _)),
              Found \= Wanted,
              distance(Wanted, Found, Distance)
            ),
            Candidates),
    keysort(Candidates, Sorted),
    most_near_per_argument(Max),
    limit(Max, member(_-Fact, Sorted)).

% A value that differs only in case, as 'Ann' from ann, is most likely the one meant.
distance(Wanted, Found, Distance) :-
    (   atomic(Wanted),
        atomic(Found),
        string_lower(Wanted, Lower),
        string_lower(Found, Lower)
    ->  Distance = 0
    ;   Distance = 1
    ).
