:- module(kb_near_facts,
          [ start_search/3,             % +Ns, +Goal, +Outcome
            check_time/0,
            near_fact//3,               % +Segment, +Goal, +Rules
            similar//3,                 % +Rules, ?Asked, ?Stored
            written/2                   % +Rules, +Constant
          ]).
:- use_module(library(apply), [foldl/5]).
:- use_module(library(lists), [member/2, select/4]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../store/store', [part/4, stored_rule/5]).
:- use_module('../analyse/goal_reach', [goal_depends/3]).
:- use_module('../eval/query_state', [abort_query/1, note/2, noted/2]).
:- use_module(near_values,
              [is_text/1, is_word/1, one_edit/2, one_typo_apart/2, other_spelling/2,
               same_but_for/3]).

/** <module> Finding the facts that a call nearly matches

The grammar rules here add miss(Difference, Asked, Stored) to a list, for each
two constants that they took to be equal. Difference is `typo`, or as from
same_but_for/3. Rules are the ids of the rules that led to the call.

A constant can be a typo only if it is written in the goal or in those rules, and no fact
or head has it. So a name that is known elsewhere is never taken for a typo.
*/

%!  start_search(+Ns, +Goal, +Outcome) is det.
%
%   Call it first, inside run_query/3. Outcome is `empty` or `answered`.

start_search(Ns, Goal, Outcome) :-
    statistics(cputime, Now),
    tuning(mismatch_search_seconds, Seconds),
    Deadline is Now + Seconds,
    note(near_deadline, Deadline),
    note(near_goal, Ns-Goal),
    note(near_outcome, Outcome).

%!  check_time is det.
%
%   Ends the search if its time is up. The limit on inferences is not enough: a lookup with no
%   index counts as one, however long it takes.

check_time :-
    noted(near_deadline, Deadline),
    statistics(cputime, Now),
    (   Now > Deadline
    ->  abort_query(search_given_up)
    ;   true
    ).

%!  near_fact(+Segment, +Goal, +Rules)// is nondet.
%
%   Goal matches a fact of Segment, or nearly. The exact matches come first.

near_fact(Segment, Goal, Rules) -->
    { Goal =.. [_|Asked],
      length(Asked, Arity),
      length(Stored, Arity),
      Fact =.. [Segment|Stored],
      candidate(Asked, Rules, Stored, kb_data:Fact)
    },
    foldl(similar(Rules), Asked, Stored).

% Each lookup binds the arguments that the call did, so that it needs no new index.
candidate(Asked, _, Asked, Fact) :-
    check_time,
    call(Fact).
candidate(Asked, _, Stored, Fact) :-
    select(Constant, Asked, Other, Stored),
    other_spelling(Constant, Other),
    check_time,
    call(Fact).
candidate(Asked, Rules, Stored, Fact) :-
    once(( member(Argument, Asked),
           worth_a_scan(Argument, Rules)
         )),
    tuning(mismatch_facts, Few),
    (   more_clauses_than(Fact, Few)
    ->  tuning(mismatch_sample, Count),
        (   Asked = [First, _|_],
            atomic(First),
            Stored = [First|_]
        ;   true
        )
    ;   Count = Few
    ),
    limit(Count, Fact),
    \+ Asked = Stored.
candidate(Asked, Rules, Stored, Fact) :-
    tuning(mismatch_facts, Few),
    more_clauses_than(Fact, Few),
    select(Word, Asked, Other, Stored),
    unfamiliar(Word, Rules),
    one_edit(Word, Other),
    check_time,
    call(Fact).

% A query that has answers pays for a scan only where a slip is likely.
worth_a_scan(Argument, Rules) :-
    (   compound(Argument)
    ->  true
    ;   is_text(Argument),
        (   noted(near_outcome, empty)
        ->  true
        ;   unfamiliar(Argument, Rules)
        )
    ).

more_clauses_than(Module:Fact, Count) :-
    functor(Fact, Name, Arity),
    functor(Any, Name, Arity),
    Nth is Count + 1,
    nth_clause(Module:Any, Nth, _).

%!  similar(+Rules, ?Asked, ?Stored)// is semidet.
%
%   Unifies the two terms, but for constants that are nearly the same.

similar(Rules, Asked, Stored, Misses0, Misses) :-
    (   Asked = Stored
    ->  Misses = Misses0
    ;   compound(Asked)
    ->  compound(Stored),
        compound_name_arguments(Asked, Name, AskedArguments),
        compound_name_arguments(Stored, Name, StoredArguments),
        foldl(similar(Rules), AskedArguments, StoredArguments, Misses0, Misses)
    ;   same_but_for(Asked, Stored, Difference)
    ->  Misses = [miss(Difference, Asked, Stored)|Misses0]
    ;   one_typo_apart(Asked, Stored),
        unfamiliar(Asked, Rules),
        \+ known(everywhere, Asked),
        Misses = [miss(typo, Asked, Stored)|Misses0]
    ).

unfamiliar(Word, Rules) :-
    is_word(Word),
    remembered(written(Word, Rules), written(Rules, Word)),
    \+ known(reached, Word).

%!  written(+Rules, +Constant) is semidet.
%
%   Constant stands in the goal, or in the body of one of Rules.

written(Rules, Constant) :-
    noted(near_goal, Ns-Goal),
    (   Text = Goal
    ;   member(Id, Rules),
        stored_rule(Id, Ns, _, Text, _)
    ),
    sub_term(Part, Text),
    Part == Constant,
    !.

% Scope is the predicates that the goal has `reached`, which are quick to search, or `everywhere`.
known(Scope, Word) :-
    remembered(known(Scope, Word),
               ( noted(near_goal, Ns-Goal),
                 (   Scope == reached,
                     goal_depends(Ns, Goal, Predicates),
                     Predicates \== any
                 ->  member(Name/Arity, Predicates)
                 ;   true
                 ),
                 part(Name, Arity, Ns, Part),
                 part_has(Part, Ns, Arity, Word)
               )).

part_has(rule(Id), Ns, _, Word) :-
    stored_rule(Id, Ns, Head, _, _),
    sub_term(Part, Head),
    Part == Word.
% Of many facts, only the first argument is sure to have an index.
part_has(facts(Segment), _, Arity, Word) :-
    Arity > 0,
    functor(Fact, Segment, Arity),
    check_time,
    tuning(indexed_facts, Many),
    (   more_clauses_than(kb_data:Fact, Many)
    ->  (   arg(1, Fact, Word),
            clause(kb_data:Fact, true, Reference)
        ;   tuning(mismatch_sample, Count),
            limit(Count, clause(kb_data:Fact, true, Reference))
        )
    ;   arg(_, Fact, Word),
        clause(kb_data:Fact, true, Reference)
    ),
    % A fact with a variable, as same(X, X), matches any word without having it.
    clause(kb_data:Stored, true, Reference),
    arg(_, Stored, Argument),
    Argument == Word.

:- meta_predicate
    remembered(+, 0).

remembered(Key, Test) :-
    (   noted(Key, Holds)
    ->  true
    ;   truth(Test, Holds),
        note(Key, Holds)
    ),
    Holds == true.
