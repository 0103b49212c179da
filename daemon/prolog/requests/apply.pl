:- module(kb_apply, []).
:- use_module(library(lists), [member/2]).
:- use_module('../base/evaluator', [evaluator_change/1, evaluator_is_bloated/0]).
:- use_module('../base/hooks', []).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../store/indexes', [index_large_predicates/1]).
:- use_module('../store/store', [apply_steps/2]).

/** <module> The `apply` request: a lasting change to the clauses */

kb_hooks:request(apply, [], kb_apply:apply).

apply(Ns, Request, _{}) :-
    argument(Request, steps, [], Steps),
    apply_steps(Ns, Steps),
    % Only a process with no compiled fragments, which name the evaluator's groups, can restart it.
    % A worker that has some is replaced instead.
    (   evaluator_is_bloated,
        flag(kb_fragments, 0, 0)
    ->  evaluator_change(restart)
    ;   true
    ),
    (   member(Step, Steps),
        get_dict(text, Step, Text),
        string_length(Text, Length),
        tuning(indexed_facts, Many),
        Length > 10 * Many
    ->  index_large_predicates(Ns)
    ;   true
    ).
