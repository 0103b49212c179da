:- module(kb_tries,
          [ with_trie/2,                % -Trie, :Goal
            distinct_instances/4,       % ?Template, :Goal, +Max, -Instances
            trie_put/3                  % +Trie, +Key, +Value
          ]).
:- use_module(library(solution_sequences), [limit/2]).

/** <module> Sets and maps that outlast backtracking */

:- meta_predicate
    with_trie(-, 0),
    distinct_instances(?, 0, +, -).

%!  with_trie(-Trie, :Goal) is nondet.
%
%   Trie is new, and is freed as soon as Goal has no more solutions.

with_trie(Trie, Goal) :-
    setup_call_cleanup(trie_new(Trie), Goal, trie_destroy(Trie)).

%!  distinct_instances(?Template, :Goal, +Max, -Instances:list) is det.
%
%   As findall/3, for the first Max instances that are no variants of each other.

distinct_instances(Template, Goal, Max, Instances) :-
    with_trie(Seen, findall(Template, limit(Max, ( Goal, trie_insert(Seen, Template) )), Instances)).

%!  trie_put(+Trie, +Key, +Value) is det.
%
%   As trie_update/3, which is safe only for small integers and booleans: in SWI-Prolog 9.0
%   it releases the atoms of the new value in place of the old one's, and so corrupts the atom table.

trie_put(Trie, Key, Value) :-
    (   trie_delete(Trie, Key, _)
    ->  true
    ;   true
    ),
    trie_insert(Trie, Key, Value).
