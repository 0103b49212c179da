:- module(kb_planned,
          [ evaluates/2                 % +Ns, +Goal
          ]).
:- use_module(library(apply), [include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, same_length/2]).
:- use_module(library(solution_sequences), [offset/2]).
:- use_module(library(terms), [term_size/2]).
:- use_module('../base/evaluator',
              [bound_mask/2, evaluator_accepts/3, evaluator_estimate/4, evaluator_has_facts/1]).
:- use_module('../base/limits', [planner/1, tuning/2]).
:- use_module('../base/memo', [at_any_depth/1]).
:- use_module('../base/tries', [with_trie/2]).
:- use_module('../store/store', [more_facts_than/3]).
:- use_module('../analyse/binding_modes', [among/2]).
:- use_module('../plan/flat_rules', [bindable_variables/2, only_aggregates/1]).
:- use_module('../plan/fragments', [numbered_fragment/2]).
:- use_module(evaluate, [answer_pages/5, page_answer/2, relation/3, warn_of_repeat/2]).
:- use_module(query_state, [note/2, noted/2]).

/** <module> Running a fragment: by Prolog, or by the evaluator

Both give the same rows in the same order, so the choice is only one of cost. It is
made once in a query for each way that the fragment's variables are bound:

  | prolog          | the data is small, or the evaluator cannot take the call |
  | trial(Call)     | Prolog goes on while it finds answers quickly, since a caller may want few |
  | evaluator(Call) | all answers are found at once |
*/

:- public
    planned/3,
    recursion/3,
    counted/3,
    remembered/3.

%   planned(+Number, +Arguments, :Plain)
%
%   What a fragment is compiled to.

planned(Number, Arguments, Plain) :-
    (   pattern(Arguments, Pattern)
    ->  (   noted(Number-Pattern, Route)
        ->  true
        ;   at_any_depth(route(Number, Pattern, Route)),
            note(Number-Pattern, Route)
        ),
        follow(Route, Number-Pattern, Arguments, Plain)
    ;   call(Plain)
    ).

% As with a table, a caller's constraints wake up only when an answer is unified.
recursion(Number, Arguments, Plain) :-
    (   term_attvars(Arguments, [])
    ->  planned(Number, Arguments, Plain)
    ;   copy_term_nat(Arguments-Plain, Copy-Unconstrained),
        planned(Number, Copy, Unconstrained),
        Arguments = Copy
    ).

%!  evaluates(+Ns, +Goal) is semidet.
%
%   The evaluator finds all answers of Goal, so they are finitely many.

evaluates(Ns, Goal) :-
    copy_term_nat(Goal, Copy),
    Copy =.. [Name|Given],
    maplist(argument_pattern, Given, Pattern),
    same_length(Given, General),
    inputs(Pattern, General, Inputs),
    Head =.. [Name|General],
    at_any_depth(evaluator_call(Ns, goal, any_order, Head-Head, Inputs, call(Id, _, _, _, _), _)),
    include(ground, Given, Values),
    answer_pages(Id, Values, any_order, 0, _).

% Pattern says how the arguments are bound: the mask of bound_mask/2 if there is one, or else
% `input` or open(Term) for each.
pattern(Arguments, Pattern) :-
    (   bound_mask(Arguments, Mask)
    ->  Pattern = Mask
    ;   term_attvars(Arguments, []),
        compound_name_arguments(Arguments, _, Given),
        maplist(argument_pattern, Given, Pattern),
        term_size(Pattern, Cells),
        tuning(planned_goals, Goals),
        Cells < 4 * Goals,
        acyclic_term(Pattern)
    ).

argument_pattern(Argument, Pattern) :-
    (   ground(Argument)
    ->  Pattern = input
    ;   Pattern = open(Argument)
    ).

route(Number, Pattern, Route) :-
    numbered_fragment(Number, fragment(Ns, Owner, Use, Parameters, Goals)),
    compound_name_arguments(Parameters, _, Formal),
    copy_term(Pattern, Own),
    inputs(Own, Formal, Inputs),
    need(Use, Need),
    (   \+ planner(off),
        evaluator_call(Ns, Owner, Need, Parameters-Goals, Inputs, Call, Reads)
    ->  choose(Use, Goals, Call, Reads, Route)
    ;   Route = prolog
    ).

inputs(_, [], []).
inputs(Pattern, [Parameter|Parameters], Inputs) :-
    (   integer(Pattern)
    ->  Rest is Pattern >> 1,
        (   Pattern /\ 1 =:= 1
        ->  First = input
        ;   First = open(_)
        )
    ;   Pattern = [First|Rest]
    ),
    (   First = open(Parameter)
    ->  Inputs = Others
    ;   Inputs = [Parameter|Others]
    ),
    inputs(Rest, Parameters, Others).

% A query that prints does so once for each proof.
need(recursion, set).
need(bag-_, bag).
need(set-Via, Need) :-
    (   noted(effects, true)
    ->  Need = bag
    ;   Via == negated
    ->  Need = any_order
    ;   Need = set
    ).

evaluator_call(Ns, Owner, Need, Parameters-Goals, Inputs, Call, Reads) :-
    bindable_variables(Goals, Bindable),
    term_variables(Inputs-Parameters, Variables),
    append(Inputs, Unbound, Variables),
    length(Inputs, Count),
    include(among(Bindable), Unbound, Outputs),
    relation(Ns, goal(Owner, Inputs, Outputs, Goals), relation(Id, Reads)),
    evaluator_accepts(Id, Count, Need),
    Call = call(Id, Need, Parameters, Inputs, Outputs).

choose(Use, Goals, Call, Reads, evaluator(Call)) :-
    (   Use == recursion
    ;   planner(always)
    ;   memberchk(recurs, Reads),
        only_aggregates(Goals)
    ),
    !.
choose(_, Goals, Call, Reads, Route) :-
    Call = call(Id, _, _, Inputs, _),
    % A trial ends with an exception, which a rule below an outside goal might catch.
    (   memberchk(reads_facts, Reads)
    ->  Trial = prolog
    ;   Trial = trial(Call)
    ),
    length(Inputs, Count),
    tuning(planned_rows, Few),
    tuning(trial_inferences, Patience),
    (   Trial \== prolog,
        \+ memberchk(may_not_end, Reads),
        member(facts(Template), Reads),
        \+ evaluator_has_facts(Template),
        functor(Template, Segment, Arity),
        more_facts_than(Segment, Arity, Few)
    ->  Route = Trial
    ;   evaluator_estimate(Id, Count, Answers, Cost),
        Cost >= Few
    ->  (   Cost < Patience * max(1, Answers),
            \+ only_aggregates(Goals)
        ->  Route = Trial
        ;   Route = evaluator(Call)
        )
    ;   Route = prolog
    ).

follow(prolog, _, _, Plain) :-
    call(Plain).
follow(evaluator(Call), Key, Arguments, Plain) :-
    evaluated(Call, 0, Key, Arguments, Plain).
follow(trial(Call), Key, Arguments, Plain) :-
    Found = found(0),
    (   trial(Plain, Found)
    ;   arg(1, Found, stopped(Count)),
        note(Key, evaluator(Call)),
        evaluated(Call, Count, Key, Arguments, Plain)
    ).

trial(Plain, Found) :-
    tuning(trial_inferences, Patience),
    tuning(trial_answers, MaxAnswers),
    statistics(inferences, Start),
    call_with_inference_limit(Plain, Patience, Result),
    arg(1, Found, Count),
    statistics(inferences, Now),
    (   (   Result == inference_limit_exceeded
        ;   Now - Start > Patience + 100 * min(Count, MaxAnswers)
        )
    ->  nb_setarg(1, Found, stopped(Count)),
        !,
        fail
    ;   Next is Count + 1,
        nb_setarg(1, Found, Next)
    ).

% Where only the set of answers matters, those of the trial may come again.
evaluated(call(Id, Need, Arguments, Inputs, Outputs), Given, Key, Arguments, Plain) :-
    (   Need == bag
    ->  Skip = Given
    ;   Skip = 0
    ),
    (   answer_pages(Id, Inputs, Need, Skip, Pages)
    ->  page_answer(Pages, Outputs)
    ;   note(Key, prolog),
        offset(Skip, Plain)
    ).

%   counted(:Plain, +Goal, +Template)
%
%   The answers of Goal, with a warning for the first that comes again.

counted(Plain, Goal, Template) :-
    term_variables(Goal, Variables),
    tuning(compared_answers, Max),
    with_trie(Seen,
              ( call(Plain),
                (   ground(Variables),
                    acyclic_term(Variables),
                    trie_property(Seen, value_count(Count)),
                    Count < Max,
                    \+ trie_insert(Seen, Variables)
                ->  warn_of_repeat(Goal, Template)
                ;   true
                )
              )).

%   remembered(+Number, +Variables, :Plain)
%
%   The answers of Plain, which finds them all before it gives the first. A few small
%   ones are kept for the next call with the same values.

remembered(Number, Variables, Plain) :-
    (   maplist(is_simple, Variables)
    ->  Key = remembered(Number, Variables),
        (   noted(Key, Known)
        ->  Answers = Known
        ;   findall(Variables, Plain, Answers),
            tuning(remembered_cells, Max),
            (   term_size(Answers, Cells),
                Cells =< Max,
                term_attvars(Answers, []),
                acyclic_term(Answers)
            ->  note(Key, Answers)
            ;   true
            )
        ),
        member(Variables, Answers)
    ;   call(Plain)
    ).

is_simple(Term) :-
    \+ compound(Term),
    \+ attvar(Term).
