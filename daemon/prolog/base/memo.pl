:- module(kb_memo,
          [ memo/3,                     % +Key, -Value, :Goal
            recall/2,                   % +Key, -Value
            remember/2,                 % +Key, +Value
            at_any_depth/1,             % :Goal
            memo_size/1                 % -Entries
          ]).
:- use_module(tries, [trie_put/3]).

/** <module> A cache that lasts as long as the process

Entries live in a trie and not in clauses, so those made inside snapshot/1
outlast it. Nothing is ever forgotten: a key includes the state that its value depends on, and a
worker whose cache grows too large is replaced.
*/

:- meta_predicate
    memo(+, -, 0),
    at_any_depth(0).

%!  memo(+Key, ?Value, :Goal) is semidet.
%
%   Value is what Goal bound it to when Key was first asked for.

memo(Key, Value, Goal) :-
    (   recall(Key, Known)
    ->  Value = Known
    ;   once(Goal),
        remember(Key, Value)
    ).

%!  recall(+Key, -Value) is semidet.

recall(Key, Value) :-
    entries(Trie),
    trie_lookup(Trie, Key, Value).

%!  remember(+Key, +Value) is det.

remember(Key, Value) :-
    entries(Trie),
    trie_put(Trie, Key, Value).

%!  at_any_depth(:Goal) is semidet.
%
%   Runs Goal free of a user's call_with_depth_limit/3, under which deep calls just fail. Use it
%   for work whose result is cached, which would otherwise be wrong for good.

at_any_depth(Goal) :-
    once(call_with_depth_limit(Goal, 1000000000, _)).

%!  memo_size(-Entries:integer) is det.

memo_size(Entries) :-
    entries(Trie),
    trie_property(Trie, value_count(Entries)).

entries(Trie) :-
    nb_current(kb_memo, Trie),
    !.
entries(Trie) :-
    trie_new(Trie),
    nb_setval(kb_memo, Trie).
