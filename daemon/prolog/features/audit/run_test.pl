:- module(audit_run_test, []).
:- use_module(library(apply), [include/3, maplist/3]).
:- use_module(library(lists), [append/2, member/2]).
:- use_module(library(occurs), [occurrences_of_var/3]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../../api',
              [brief/2, check_goal/1, defined/2, goal_depends/3, noting_constraints/1, parse_term/5,
               refuse/2, run_query/3, solve/3, stored_edges/4, take_warnings/1]).
:- use_module('../explain/explanation', [explanation/5, proof_deadline/3]).
:- use_module('../explain/program', [stored_program/2]).
:- use_module(idle_rules, [require_rules/2, says_what/2]).
:- use_module(test_clauses, [comparison/1, expectation/2, option_term/3, test_parts/4]).

/** <module> The `run_test` request

A verdict is passed(Outcomes) or failed(Template, Outcome). Outcomes are those of
explain/explanation.pl, or `none`.
*/

shown_proof([depth(8), steps(200)]).
covering_proof([depth(200), steps(5000)]).
covering_answers(100).

kb_hooks:request(run_test, [text, coverage, seconds], audit_run_test:run_test).

run_test(Ns, Request, _{failure: Failure, explanation: Explanation, rules: Rules, warnings: Warnings}) :-
    get_dict(text, Request, Text),
    parse_term(Ns, Request, Text, Clause, _),
    test_parts(Clause, _, Options, Body),
    check_goal(Body),
    expectation(Options, Expectation),
    check_slips(Ns, Options, Expectation, Body),
    get_time(Start),
    instances(Ns, Options, Expectation-Body, Instances),
    with_output_to(string(_), maplist(verdict(Ns), Instances, Verdicts)),
    take_warnings(Warnings),
    proof_deadline(Request, Start, Deadline),
    (   memberchk(failed(Format-Terms, Outcome), Verdicts)
    ->  maplist(brief, Terms, Texts),
        format(string(Failure), Format, Texts),
        shown_proof(Bounds),
        explained(Ns, [deadline(Deadline)|Bounds], Outcome, Explanation)
    ;   Failure-Explanation = null-null
    ),
    findall(Id, ( get_dict(coverage, Request, true), used_rule(Ns, Deadline, Verdicts, Id) ), Ids),
    sort(Ids, Rules).

% Each of these would let a test pass whatever the rules are.
check_slips(Ns, Options, Expectation, Body) :-
    forall(( Expectation == fail, nonvar(Body), says_what(Body, What) ),
           require_rules(Ns, [What-Body])),
    forall(unread(Ns, Options, Body, Option, Predicate),
           refuse(invalid_argument,
                  [ detail("~w names ~q, which the test's goal never reads"-[Option, Predicate]),
                    hint("Check its name and its number of arguments, or leave it out.")
                  ])),
    forall(( member(Option, Options),
             memberchk(Option, [true(Test), all(Test), set(Test)]),
             comparison(Test),
             arg(1, Test, Compared),
             var(Compared),
             occurrences_of_var(Compared, Options-Body, 1)
           ),
           refuse(invalid_argument,
                  [ detail("the variable that is compared does not occur in the test's goal"),
                    hint("Check its spelling.")
                  ])).

% A predicate that another rule reads may be part of a set-up that several tests share.
unread(Ns, Options, Body, Name, Predicate) :-
    member(Name, [without, assume]),
    option_term(Options, Name, Clause),
    (   Clause = (Head :- _)
    ->  true
    ;   Head = Clause
    ),
    callable(Head),
    Head \= (:- _),
    functor(Head, Functor, Arity),
    Predicate = Functor/Arity,
    \+ ( Name == without, defined(Ns, Predicate) ),
    \+ ( stored_edges(_, Ns, _, Edges),
         memberchk(calls(Predicate, _, _), Edges)
       ),
    \+ ( member(Goal, [Body|Options]),
         (   Goal = forall(Called)
         ;   Goal = true(Called)
         ;   Goal == Body,
             Called = Body
         ),
         goal_depends(Ns, Called, Read),
         (   Read == any
         ;   memberchk(Predicate, Read)
         )
       ).

instances(Ns, Options, Test, Instances) :-
    (   memberchk(forall(Each), Options)
    ->  run_query(Ns, [strict_negation([]), gate, all_defined], findall(Test, solve(Ns, set, Each), Instances)),
        (   Instances == []
        ->  refuse(invalid_argument, [detail("the goal of forall/1 has no answer, so nothing is tested")])
        ;   true
        )
    ;   Instances = [Test]
    ).

% Unless the test only wants a solution, an undefined predicate could make it pass.
verdict(Ns, Expectation-Body, Verdict) :-
    (   Expectation = true(_)
    ->  Options = []
    ;   Options = [all_defined]
    ),
    copy_term(Body, Call),
    run_query(Ns, [strict_negation([]), gate|Options],
              catch(judge(Expectation, Ns, Call, Body, Verdict), error(Formal, Context),
                    thrown(error(Formal, Context), Verdict))).

thrown(Error, Verdict) :-
    (   Error = error(resource_error(_), _)
    ->  throw(Error)
    ;   arg(1, Error, Formal),
        Verdict = failed("it throws the error ~w"-[Formal], none)
    ).

judge(true(Test), Ns, Call, Body, Verdict) :-
    (   holds(Ns, Body)
    ->  copy_term_nat(Body, Answer),
        (   holds(Ns, Test)
        ->  Verdict = passed([holds(Call, Answer, set)])
        ;   Test = (true, Own),
            Verdict = failed("its first solution does not pass ~w"-[Own], holds(Call, Answer, set))
        )
    ;   Verdict = failed("the goal fails"-[], fails(Call, set))
    ).
judge(fail, Ns, Call, Body, Verdict) :-
    (   holds(Ns, Body)
    ->  copy_term_nat(Body, Answer),
        Verdict = failed("the goal should fail, but holds"-[], holds(Call, Answer, set))
    ;   Verdict = passed([fails(Call, set)])
    ).
judge(throws(Expected), Ns, _, Body, Verdict) :-
    catch(ignore(holds(Ns, Body)), Ball, true),
    (   var(Ball)
    ->  Verdict = failed("the goal should throw ~w, but throws nothing"-[Expected], none)
    ;   subsumes_term(Expected, Ball)
    ->  Verdict = passed([])
    ;   Verdict = failed("the goal should throw ~w, but throws ~w"-[Expected, Ball], none)
    ).
judge(all(Test), Ns, Call, Body, Verdict) :-
    judge_answers(=, Test, Ns, Call, Body, Verdict).
judge(set(Test), Ns, Call, Body, Verdict) :-
    judge_answers(sort, Test, Ns, Call, Body, Verdict).

holds(Ns, Goal) :-
    noting_constraints(solve(Ns, set, Goal)).

judge_answers(Arrange, Test, Ns, Call, Body, Verdict) :-
    Test =.. [Compare, Template, Given],
    noting_constraints(solve(Ns, set, findall(Template-Body, Body, Pairs))),
    pairs_keys_values(Pairs, Values, Answers),
    maplist(Arrange, [Values, Given], [Found, Expected]),
    Problem = "its answers are ~w, and should be ~w"-[Found, Expected],
    (   maplist(Compare, Found, Expected)
    ->  covering_answers(Max),
        findall(holds(Call, Answer, set), limit(Max, member(Answer, Answers)), Outcomes),
        Verdict = passed(Outcomes)
    ;   member(Value-Answer, Pairs),
        \+ is_among(Compare, Expected, Value)
    ->  Verdict = failed(Problem, holds(Call, Answer, set))
    ;   member(Missing, Expected),
        \+ is_among(Compare, Found, Missing),
        copy_term(Template-Body, Missing-Wanted),
        \+ holds(Ns, Wanted)
    ->  Verdict = failed(Problem, fails(Wanted, set))
    ;   Verdict = failed(Problem, none)
    ).

is_among(Compare, Values, Value) :-
    include(call(Compare, Value), Values, [_|_]).

explained(_, _, none, null) :-
    !.
explained(Ns, Bounds, Outcome, Explanation) :-
    explanation(Ns, stored_program(Ns), Outcome, Bounds, Explanation).

% The search of a goal that should fail uses the rules that hold on its way.
used_rule(Ns, Deadline, Verdicts, Id) :-
    findall(Outcomes, member(passed(Outcomes), Verdicts), Lists),
    append(Lists, All),
    covering_proof(Bounds),
    member(Outcome, All),
    explained(Ns, [deadline(Deadline)|Bounds], Outcome, Explanation),
    get_dict(steps, Explanation, Lines),
    member(Line, Lines),
    _{by: rule, id: Id} :< Line,
    Id \== null.
