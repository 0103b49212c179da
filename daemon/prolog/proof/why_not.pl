:- module(proof_why_not,
          [ why_not/5                   % :Program, +Options, +Use, +Goal, -Failure
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2, reverse/2]).
:- use_module(library(option), [option/2]).
:- use_module('../policy/meta_goals', [negation/2]).
:- use_module(justify, [justifier/3, justify/4]).
:- use_module(recorder, [cut_barrier/1, prove/4, prove_body/5, walker/3]).

/** <module> Why a goal has no solution

A body is blamed on the goal at which it got furthest, and that goal on its
own clauses in turn. A failure is failed(Held, Goal, Cause), where Held are
the steps that led to Goal, and Cause is one of:

  - false: Goal is a test that does not hold.
  - tried(Attempts): attempt(Ref, Failure) for each clause that was entered.
  - holds(Steps): Goal negates what Steps prove.
  - counterexample(Failure): Goal is a forall/2 with a case that fails so.
  - denied(Answer, Cause): the user was asked, and gave Answer.
  - circular: Goal is being explained further up.
  - elided: the depth, the size or the time ran out.

Besides the questions of recorder.pl, a program may answer denial(+Goal, -Answer).
*/

:- meta_predicate
    why_not(1, +, +, +, -).

most_goals(60).

%!  why_not(:Program, +Options, +Use, +Goal, -Failure) is det.
%
%   Goal is known to fail. Options are depth(Levels) and those of justifier/3.

why_not(Program, Options, Use, Goal, Failure) :-
    option(depth(Depth), Options),
    justifier(Program, Options, Justifier),
    option(deadline(Deadline), Options),
    most_goals(Goals),
    Inquiry = inquiry(Program, Justifier, Deadline, left(Goals)),
    goal_failure(Inquiry, Depth, [], Use, Goal, Failure).

goal_failure(Inquiry, Depth, Above, Use, Goal, Failure) :-
    arg(1, Inquiry, Program),
    Furthest = furthest(-1, none),
    walker(Program, [on_failure(proof_why_not:note(Furthest, Steps))], Walker),
    \+ \+ ignore(prove(Walker, Goal, Use, Steps)),
    arg(2, Furthest, Stop),
    (   Stop == none
    ->  Failure = failed([], Goal, elided)
    ;   stop_failure(Inquiry, Depth, Above, Stop, Failure)
    ).

:- public note/4.

note(Furthest, Steps, Goal, Use) :-
    known_steps(Steps, Held),
    length(Held, Progress),
    (   arg(1, Furthest, Best),
        Progress > Best
    ->  nb_setarg(1, Furthest, Progress),
        nb_setarg(2, Furthest, stop(Held, Goal, Use))
    ;   true
    ).

known_steps(Steps, []) :-
    var(Steps),
    !.
known_steps([], []).
known_steps([Step|Steps], [Step|Known]) :-
    known_steps(Steps, Known).

stop_failure(Inquiry, Depth, Above, stop(Steps, Goal, Use), failed(Held, Goal, Cause)) :-
    arg(2, Inquiry, Justifier),
    justify(Justifier, 0, Steps, Held),
    (   catch(cause(Inquiry, Depth, Above, Use, Goal, Found), _, fail)
    ->  arg(1, Inquiry, Program),
        (   Found = tried(_),
            call(Program, denial(Goal, Answer))
        ->  Cause = denied(Answer, Found)
        ;   Cause = Found
        )
    ;   Cause = elided
    ).

cause(Inquiry, Depth, Above, Use, Goal, Cause) :-
    arg(1, Inquiry, Program),
    call(Program, kind(Goal, Kind)),
    memberchk(Kind, [defined, tabled]),
    !,
    copy_term_nat(Goal, Plain),
    (   member(Ancestor, Above),
        Ancestor =@= Plain
    ->  Cause = circular
    ;   \+ call(Program, rule(Goal, _))
    ->  Cause = tried([])
    ;   may_descend(Inquiry, Depth, Less),
        stops(Program, Goal, Use, Stops),
        maplist(attempt(Inquiry, Less, [Plain|Above]), Stops, Attempts),
        Cause = tried(Attempts)
    ).
cause(Inquiry, Depth, _, _, Goal, holds(Proof)) :-
    negation(Goal, Inner),
    !,
    Inquiry = inquiry(Program, Justifier, _, _),
    walker(Program, [], Walker),
    copy_term(Inner, Denied),           % a negation binds nothing
    once(prove(Walker, Denied, set, Steps)),
    Less is Depth-1,
    justify(Justifier, Less, Steps, Proof).
cause(Inquiry, Depth, Above, _, forall(Each0, Test0), counterexample(Failure)) :-
    !,
    Inquiry = inquiry(Program, Justifier, _, _),
    copy_term(Each0-Test0, Each-Test),
    walker(Program, [], Walker),
    once(( prove(Walker, Each, set, Steps),
           \+ call(Program, run(Test, set))
         )),
    justify(Justifier, 0, Steps, Case),
    goal_failure(Inquiry, Depth, Above, set, Test, failed(Held, Goal, Cause)),
    append(Case, Held, Before),
    Failure = failed(Before, Goal, Cause).
cause(_, _, _, _, _, false).

may_descend(inquiry(_, _, Deadline, Left), Depth, Less) :-
    Depth > 0,
    Less is Depth-1,
    get_time(Now),
    Now < Deadline,
    arg(1, Left, Count),
    Count > 0,
    Fewer is Count-1,
    nb_setarg(1, Left, Fewer).

% Ref-Stop for each clause that a call of Goal enters: a cut ends the list.
stops(Program, Goal, Use, Stops) :-
    Entered = entered([]),
    \+ ( cut_barrier(Choice),
         call(Program, clause(Goal, Body, Ref)),
         arg(1, Entered, Earlier),
         nb_setarg(1, Entered, [Ref-furthest(-1, none)|Earlier]),
         arg(1, Entered, [_-Furthest|_]),
         walker(Program, [on_failure(proof_why_not:note(Furthest, Steps))], Walker),
         prove_body(Walker, Body, Use, Choice, Steps),
         fail
       ),
    arg(1, Entered, Latest),
    reverse(Latest, All),
    findall(Ref-Stop, (member(Ref-furthest(_, Stop), All), Stop \== none), Stops).

attempt(Inquiry, Depth, Above, Ref-Stop, attempt(Ref, Failure)) :-
    stop_failure(Inquiry, Depth, Above, Stop, Failure).
