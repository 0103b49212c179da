:- module(kb_fixpoint,
          [ memoized/2                  % +Group, +Goal
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/tries', [with_trie/2]).

/** <module> Tabling for recursion that posts constraints

SWI-Prolog 9.0 resumes a suspended tabled call with its attributed variables
damaged, so `dif(X, Y), path(X, Z), ...` silently loses answers. Here nothing
is suspended: the calls are run in rounds, each reading the answers so far,
until a round adds none. An answer is stored with its constraints as goals.
*/

%!  memoized(+Group, +Goal) is nondet.
%
%   The distinct answers of Goal, whose calls within Group all come back here.
%   The caller's own constraints apply afterwards.

memoized(Group, Goal) :-
    copy_term_nat(Goal, Call),
    (   nb_current(kb_fixpoint, rounds(Group, Store))
    ->  answer(Store, Call, Answer)
    ;   with_trie(Store, findall(Each, final_answer(Group, Store, Call, Each), Answers)),
        member(Answer, Answers)
    ),
    Answer = Goal-Constraints,
    maplist(call, Constraints).

final_answer(Group, Store, Call, Answer) :-
    b_setval(kb_fixpoint, rounds(Group, Store)),
    between(1, inf, Round),
    trie_update(Store, round, Round),
    trie_update(Store, changed, false),
    table_of(Store, Call, _),
    trie_lookup(Store, changed, false),
    !,
    answer(Store, Call, Answer).

% Answers added meanwhile are read too, so left recursion needs few rounds.
answer(Store, Call, Answer) :-
    table_of(Store, Call, Table),
    between(1, inf, Index),
    (   trie_lookup(Store, nth(Table, Index), Found)
    ->  Answer = Found
    ;   !,
        fail
    ).

table_of(Store, Call, Table) :-
    (   trie_lookup(Store, call(Call), Known)
    ->  Table = Known
    ;   next(Store, tables, Table),
        trie_insert(Store, call(Call), Table)
    ),
    trie_lookup(Store, round, Round),
    (   trie_lookup(Store, run(Table), Round)
    ->  true
    ;   trie_update(Store, run(Table), Round),
        forall(Call, add_answer(Store, Table, Call))
    ).

add_answer(Store, Table, Call) :-
    copy_term(Call, Plain, Goals),
    sort(Goals, Constraints),
    (   trie_insert(Store, answer(Table, Plain-Constraints), true)
    ->  next(Store, count(Table), Index),
        trie_insert(Store, nth(Table, Index), Plain-Constraints),
        trie_update(Store, changed, true)
    ;   true
    ).

next(Store, Counter, Value) :-
    (   trie_lookup(Store, Counter, Last)
    ->  Value is Last + 1
    ;   Value = 1
    ),
    trie_update(Store, Counter, Value).
