:- module(kb_solutions,
          [ distinct_solution/3,        % +Ns, +Goal, :OnRepeat
            new_solution/2              % +Seen, +Variables
          ]).
:- use_module(library(terms), [term_factorized/3]).
:- use_module('../base/tries', [with_trie/2]).
:- use_module(gates, [noting_constraints/1]).
:- use_module(runtime, [solve/3]).

/** <module> Taking each solution once, however many proofs it has */

:- meta_predicate
    distinct_solution(+, +, 0).

%!  distinct_solution(+Ns, +Goal, :OnRepeat) is nondet.
%
%   The solutions of Goal that a query would give as rows. OnRepeat is called for each other one.

distinct_solution(Ns, Goal, OnRepeat) :-
    term_variables(Goal, Variables),
    with_trie(Seen,
              ( noting_constraints(solve(Ns, set, Goal)),
                (   new_solution(Seen, Variables)
                ->  true
                ;   call(OnRepeat),
                    fail
                )
              )).

%!  new_solution(+Seen:trie, +Variables:list) is semidet.
%
%   No variant of these bindings, with their constraints, is in Seen yet.

new_solution(Seen, [Only]) :-
    atomic(Only),
    !,
    trie_insert(Seen, Only).
new_solution(Seen, Variables) :-
    (   term_attvars(Variables, [])
    ->  Solution = Variables
    ;   copy_term(Variables, Plain, Constraints),
        Solution = Plain-Constraints
    ),
    (   acyclic_term(Solution)
    ->  trie_insert(Seen, Solution)
    ;   term_factorized(Solution, Skeleton, Substitutions),
        trie_insert(Seen, cyclic(Skeleton, Substitutions))
    ).
