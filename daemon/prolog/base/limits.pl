:- module(kb_limits,
          [ set_limits/1,               % +Limits
            daemon_limit/2,             % +Key, -Value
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
% Nodes of the closures that one query keeps for reuse.
tuning(cached_nodes, 2000000).
% The work spent on finding out whether an empty answer or a negation hangs on a near miss.
tuning(mismatch_inferences, 30000).
tuning(mismatch_search_seconds, 0.1).
% The steps of the goal's own proofs that this search follows, and how many rules deep it goes.
tuning(mismatch_steps, 100).
tuning(mismatch_depth, 8).
% A query that took longer than this is not searched.
tuning(mismatch_seconds, 0.25).
% Up to this many facts are then compared with the goal one by one. Of more, only a sample is.
tuning(mismatch_facts, 200).
tuning(mismatch_sample, 50).
% Deeper lists go out as text, since JSON readers limit nesting.
tuning(list_depth, 40).
% The characters of a term that a message quotes.
tuning(quoted_characters, 200).
