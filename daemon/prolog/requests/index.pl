:- module(kb_index, []).
:- use_module('../base/hooks', []).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../store/indexes', [build_indexes/2]).

/** <module> The `index` request: build in the keeper the indexes that a worker needed */

kb_hooks:request(index, [indexes], kb_index:index).

index(Ns, Request, _{}) :-
    argument(Request, indexes, [], Indexes),
    build_indexes(Ns, Indexes).
