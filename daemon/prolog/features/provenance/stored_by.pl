:- module(provenance_stored_by, []).
:- use_module(library(lists), [member/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../../api',
              [abort_refusing/1, ask/2, defined/2, refuse/2, run_option/1, source_clause/4, source_id/2,
               stored_directive/3, stored_rule/5, warn/1]).
:- use_module('../../base/hooks', []).

/** <module> stored_by/4: who stored a clause, when, and in which layer

Only the journal knows. So the clauses that match are found here, and the daemon is
asked about them, in batches that grow.
*/

kb_hooks:fallback(stored_by/4, provenance_stored_by:stored_by, [trait(unknown), trait(history)]).

:- public stored_by/5.

stored_by(Ns, Clause, Agent, Time, Layer) :-
    refuse_in_integrity_rule,
    Size = count(16),
    findnsols(Size, Id-Clause, stored(Ns, Clause, Id), Found),
    Found \== [],
    arg(1, Size, Last),
    Next is min(Last * 4, 16384),
    nb_setarg(1, Size, Next),
    pairs_keys_values(Found, Ids, Clauses),
    ask(Ids, Copies),
    pairs_keys_values(Answers, Clauses, Copies),
    member(Clause-Own, Answers),
    member([Who, When, Where], Own),
    is_layer(Layer, Where),
    author(Who, When, Agent, Time).

% The write that is being checked has no author yet.
refuse_in_integrity_rule :-
    (   run_option(repeatable)
    ->  abort_refusing(refuse(unsafe_goal, [detail("never/1 reaches stored_by/4")]))
    ;   true
    ).

stored(Ns, Clause, Id) :-
    (   subsumes_term((:- _), Clause)
    ->  Clause = (:- Goal),
        stored_directive(Atom, Ns, Goal),
        atom_string(Atom, Id)
    ;   subsumes_term((_ :- _), Clause)
    ->  Clause = (Head :- Body),
        stored(Ns, Head, Body, Id)
    ;   nonvar(Clause)
    ->  stored(Ns, Clause, true, Id)
    ;   stored(Ns, Head, Body, Id),
        (   Body == true
        ->  Clause = Head
        ;   Clause = (Head :- Body)
        )
    ).

stored(Ns, Head, Body, Id) :-
    (   var(Head)
    ->  defined(Ns, Name/Arity),
        functor(Head, Name, Arity)
    ;   callable(Head)
    ),
    source_clause(Ns, Head, _, Source),
    (   Source = rule(Atom)
    ->  Body \== true,
        stored_rule(Atom, Ns, Head, _, source(_, _, Body))
    ;   Body = true
    ),
    source_id(Source, Id).

% A layer may be asked for as the term agent:ann, which looks like the atom 'agent:ann'.
is_layer(Layer, Text) :-
    (   subsumes_term(_:_, Layer)
    ->  atomic_list_concat([Kind, Name], :, Text),
        Layer = Kind:Name
    ;   atom_string(Atom, Text),
        Layer = Atom
    ).

author(null, _, Agent, Time) :-
    !,
    warn("History was pruned, so for some clauses stored_by/4 gives the agent '(unknown)' and the time 0."),
    Agent-Time = '(unknown)'-0.
author(Who, Time, Agent, Time) :-
    atom_string(Atom, Who),
    Agent = Atom.
