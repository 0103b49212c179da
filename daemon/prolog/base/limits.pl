:- module(kb_limits,
          [ set_limits/1,               % +Limits
            daemon_limit/2,             % +Key, -Value
            planner/1,                  % -Mode
            tuning/2                    % ?Name, ?Value
          ]).

/** <module> The daemon's limits, and the engine's own thresholds */

%!  set_limits(+Limits:dict) is det.

set_limits(Limits) :-
    forall(get_dict(Key, Limits, Value),
           nb_setval(Key, Value)).

%!  daemon_limit(+Key, -Value) is det.
%
%   Key is as in the config file, such as `maxNesting`.

daemon_limit(Key, Value) :-
    nb_getval(Key, Value).

%!  planner(-Mode) is det.
%
%   Mode is `auto`, unless a test has set PLKB_PLANNER to `off` or `always`.

planner(Mode) :-
    (   getenv('PLKB_PLANNER', Given)
    ->  Mode = Given
    ;   Mode = auto
    ).

%!  tuning(?Name, ?Value) is nondet.

% Up to this many facts among a predicate's rules are compiled with them.
tuning(inlined_facts, 32).
% Neighbouring runs of up to this many facts are joined, and no overlay is made for one.
tuning(small_segment, 128).
% The splits between runs of facts that one predicate keeps.
tuning(kept_splits, 32).
% An overlay finds the places of this many facts one by one, and then numbers them all.
tuning(facts_placed_singly, 64).
% From this many facts on, an index is worth building in the keeper.
tuning(indexed_facts, 5000).
% A query that took this many seconds may have built an index that the keeper should have.
tuning(slow_seconds, 0.005).
% A worker whose cache (memo.pl) has more entries than this is replaced.
tuning(memo_entries, 200000).
% Larger stacks are given back after a request.
tuning(kept_stack_bytes, 100000000).
% SWI-Prolog allows 1024 arguments, and compiled predicates need a few more.
tuning(arity, 1000).
% The most warnings in one reply.
tuning(warnings, 20).
% With more changed facts than this, an integrity rule is checked from scratch.
tuning(changed_facts, 20000).
% The violations that one rule reports.
tuning(violations, 100).
% The facts of a change that a suspended rule follows one by one, if it cannot follow all at once.
tuning(facts_seeded_singly, 200).
% A body with more goals is left to Prolog.
tuning(planned_goals, 64).
% So is a call that looks at fewer rows than this.
tuning(planned_rows, 1000).
% Prolog may spend this many inferences on a goal, and some more for each of so many
% answers, before the evaluator takes it over.
tuning(trial_inferences, 20000).
tuning(trial_answers, 20000).
% With this many solutions, a library goal inside an evaluated rule is left to Prolog, which may need only the first.
tuning(outside_solutions, 10000).
% The answers of a count that are compared with each other, to warn of one that comes twice.
tuning(compared_answers, 200000).
% The size of an aggregate's answers that a recursion through it keeps.
tuning(remembered_cells, 200).
% The lines of a query's plan.
tuning(plan_lines, 20).
% The work spent on finding out whether an empty answer or a negation hangs on a near miss.
tuning(mismatch_inferences, 30000).
tuning(mending_inferences, 500000).
tuning(mismatch_search_seconds, 0.1).
% The steps of the goal's own proofs that this search follows, and how many rules deep it goes.
tuning(mismatch_steps, 100).
tuning(mismatch_depth, 8).
% A query that took longer than this is not searched.
tuning(mismatch_seconds, 0.25).
% Up to this many facts are then compared with the goal one by one. Of more, only a sample is.
tuning(mismatch_facts, 200).
tuning(mismatch_sample, 50).
% The paths of a source with more leaves than this are not searched for one like the goal's.
% Of those that are, so many are compared step by step.
tuning(searched_leaves, 200000).
tuning(compared_leaves, 20000).
% Deeper lists go out as text, since JSON readers limit nesting.
tuning(list_depth, 40).
% The characters of a term that a message quotes.
tuning(quoted_characters, 200).
