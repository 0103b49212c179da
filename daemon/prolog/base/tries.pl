:- module(kb_tries,
          [ trie_put/3                  % +Trie, +Key, +Value
          ]).

/** <module> Replacing a value in a trie */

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
