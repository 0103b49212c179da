:- module(explain_explanation,
          [ explanation/5,              % +Ns, :Program, +Outcome, +Options, -Explanation
            bare_explanation/2,         % +Outcome, -Explanation
            top_steps/5,                % :Program, +Call, +Answer, +Use, -Steps
            proof_deadline/3            % +Request, +Start, -Deadline
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/2]).
:- use_module('../../api', [run_query/3]).
:- use_module('../../proof/justify', [justifier/3, justify/4]).
:- use_module('../../proof/recorder', [prove/4, walker/3]).
:- use_module('../../proof/why_not', [why_not/5]).
:- use_module(blame, [attempts/3, near_facts/3]).
:- use_module(lines, [failure_lines/3, proof_lines/3]).

/** <module> The explanation of a goal that has been settled

The goal is run first, as a query runs it, and explained afterwards. Whatever
goes wrong then can only leave a part unexplained.

An outcome is holds(Call, Answer, Use) or fails(Call, Use).
*/

:- meta_predicate
    explanation(+, 1, +, +, -),
    top_steps(1, +, +, +, -).

%!  explanation(+Ns, :Program, +Outcome, +Options, -Explanation:dict) is det.
%
%   Explanation is the reply to `explain` in docs/engine.md. Options are
%   depth(Levels) and those of justifier/3.

explanation(Ns, Program, Outcome, Options, Explanation) :-
    (   catch(with_output_to(string(_),
                             run_query(Ns, [quiet], explained(Outcome, Ns, Program, Options, Found))),
              _,
              fail)
    ->  Explanation = Found
    ;   bare_explanation(Outcome, Explanation)
    ).

%!  bare_explanation(+Outcome, -Explanation:dict) is det.
%
%   Says only whether the goal holds.

bare_explanation(holds(_, Answer, _), _{holds:true, steps:Lines, attempts:[], near:[]}) :-
    proof_lines(Answer, [elided(Answer, none)], Lines).
bare_explanation(fails(Call, _), _{holds:false, steps:Lines, attempts:[], near:[]}) :-
    failure_lines(none, failed([], Call, elided), Lines).

explained(holds(Call, Answer, Use), _, Program, Options, Explanation) :-
    copy_term_nat(Answer, Goal),
    top_steps(Program, Call, Goal, Use, Top),
    option(depth(Depth), Options),
    (   Top = [_]
    ->  Below = Depth
    ;   Below is Depth-1
    ),
    justifier(Program, Options, Justifier),
    justify(Justifier, Below, Top, Steps),
    proof_lines(Goal, Steps, Lines),
    Explanation = _{holds:true, steps:Lines, attempts:[], near:[]}.
explained(fails(Call, Use), Ns, Program, Options, Explanation) :-
    copy_term(Call, Goal),
    why_not(Program, Options, Use, Goal, Failure0),
    whole_failure(Call, Failure0, Failure),
    failure_lines(Ns, Failure, Lines),
    attempts(Ns, Failure, Attempts),
    near_facts(Ns, Failure, Near),
    Explanation = _{holds:false, steps:Lines, attempts:Attempts, near:Near}.

%!  top_steps(:Program, +Call, +Answer, +Use, -Steps) is semidet.
%
%   The steps from which justify/4 makes the proof of Answer.

top_steps(Program, Call, Goal, Use, Steps) :-
    call(Program, kind(Call, Kind)),
    (   Kind \== builtin
    ->  copy_term(Goal, Exit),
        Steps = [open(Goal, Call, Exit, Use)]
    ;   walker(Program, [], Walker),
        member(Start, [Call, Goal]),
        copy_term(Start, Again),
        prove(Walker, Again, Use, Steps),
        copy_term_nat(Again, Found),
        Found =@= Goal
    ->  true
    ).

% The root is the goal as it was asked, even where only a part of it failed.
whole_failure(Call, Failure, Whole) :-
    (   Failure = failed([], Goal, _),
        subsumes_term(Call, Goal)
    ->  Whole = Failure
    ;   Whole = failed([], Call, part(Failure))
    ).

%!  proof_deadline(+Request:dict, +Start, -Deadline) is det.
%
%   When to stop explaining a goal that was started at Start and has just been
%   settled. The last step may take as long as the goal did.

proof_deadline(Request, Start, Deadline) :-
    get_dict(seconds, Request, Seconds),
    get_time(Now),
    Deadline is Start+0.8*Seconds-(Now-Start).
