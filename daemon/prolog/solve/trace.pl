:- module(solve_trace,
          [ prepare_trace/2,            % +Parts, +Query
            note_database/1,            % +Module
            traced/3,                   % +Module, +Goal, -Steps
            trace_text/2,               % +Steps, -Text
            complete_traces/2           % +Module, +Deadline
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/host', [send/1]).
:- use_module('../base/versions', [keep_constraints_as_written/0]).
:- use_module('../proof/justify', [justifier/3, justify/4]).
:- use_module('../proof/recorder', [prove/4, walker/3]).
:- use_module(program, [note_optimised/1, program/2]).

/** <module> The proof of each solution, as a term

The recorder runs the query itself, so that whatever the program prints or
asserts happens once. Tabled goals, and all past the recorder's budget, run
unobserved. Their proofs are found after the last solution, when running them
again can change no answer, and only if the clauses are still the same.
*/

deepest(200).
most_walked_calls(200 000).
longest_trace(65 536).
all_traces(1 000 000).                  % characters, or little more

:- dynamic
    unfinished/2,                       % Index, Steps
    first_database/1.

%!  prepare_trace(+Parts:list(dict), +Query:string) is det.
%
%   Makes clauses that are loaded from now on read back as they were written,
%   unless the program could tell by reading them itself.

prepare_trace(Parts, Query) :-
    (   (   Text = Query
        ;   member(Part, Parts),
            get_dict(text, Part, Text)
        ),
        reads_clauses(Text)
    ->  assertz((system:term_expansion(Term, _) :- solve_trace:note_optimised(Term), fail))
    ;   set_prolog_flag(optimise_unify, false),
        keep_constraints_as_written
    ).

reads_clauses(Text) :-
    member(Sign, ["clause(", "(clause,", "listing", "retract(("]),
    sub_string(Text, _, _, _, Sign).

%!  note_database(+Module) is det.
%
%   Called before the query. A table that loading filled may be stale already.

note_database(Module) :-
    database(Module, Database),
    (   Database \== [],
        '$tbl_variant_table'(Tables),
        trie_gen(Tables, _)
    ->  true
    ;   assertz(first_database(Database))
    ).

database(Module, Database) :-
    findall(Name/Arity-Generation,
            ( current_predicate(Module:Name/Arity),
              \+ sub_atom(Name, 0, _, _, $),
              functor(Head, Name, Arity),
              predicate_property(Module:Head, dynamic),
              \+ predicate_property(Module:Head, multifile),
              predicate_property(Module:Head, last_modified_generation(Generation))
            ),
            Found),
    sort(Found, Database).

%!  traced(+Module, +Goal, -Steps) is nondet.

traced(Module, Goal, Steps) :-
    deepest(Depth),
    most_walked_calls(Calls),
    walker(program(Module), [depth(Depth), clauses(Calls), gather(false)], Walker),
    prove(Walker, Goal, sequence, Steps).

%!  trace_text(+Steps, -Text:string) is det.
%
%   The trace of the next solution, with `opaque` for what is still open.

trace_text(Steps, Text) :-
    flag(plkb_traces, Index, Index+1),
    (   has_open_step(Steps),
        acyclic_term(Steps)
    ->  copy_term_nat(Steps, Plain),
        assertz(unfinished(Index, Plain))
    ;   true
    ),
    fitting_text(Steps, Text).

has_open_step(Steps) :-
    member(Step, Steps),
    (   Step = open(_, _, _, _)
    ;   Step = by(_, _, Below),
        has_open_step(Below)
    ),
    !.

%!  complete_traces(+Module, +Deadline) is semidet.
%
%   Sends again each trace that had open steps. Fails if clauses have changed.

complete_traces(Module, Deadline) :-
    database(Module, Database),
    first_database(Database),
    justifier(program(Module), [deadline(Deadline)], Justifier),
    deepest(Depth),
    forall(unfinished(Index, Steps0),
           ( justify(Justifier, Depth, Steps0, Steps),
             fitting_text(Steps, Text),
             send(_{better_trace:_{index:Index, text:Text}})
           )).

fitting_text(Steps, Text) :-
    longest_trace(Longest),
    all_traces(All),
    flag(plkb_trace_size, Used, Used),
    Room is max(0, min(Longest, (All-Used)//8)),
    deepest(Depth),
    fitting_term(Steps, Depth, Room, Term),
    format(string(Text), '~k', [Term]),
    string_length(Text, Length),
    flag(plkb_trace_size, _, Used+Length).

fitting_term(Steps, Depth, Room, Term) :-
    steps_term(Depth, Steps, Full),
    (   (   Depth =:= 0
        ;   write_length(Full, _, [max_length(Room), quoted(true), ignore_ops(true), cycles(true)])
        )
    ->  Term = Full
    ;   Less is Depth*2//3,
        fitting_term(Steps, Less, Room, Term)
    ).

steps_term(Depth, Steps, Term) :-
    maplist(step_term(Depth), Steps, Terms),
    conjunction(Terms, Term).

conjunction([], true).
conjunction([First|Rest], Term) :-
    (   Rest == []
    ->  Term = First
    ;   Term = (First, Others),
        conjunction(Rest, Others)
    ).

step_term(Depth, by(Goal, _, Steps), Term) :-
    !,
    (   Depth =< 0,
        Steps \== []
    ->  Term = opaque(Goal)
    ;   Less is Depth-1,
        steps_term(Less, Steps, Body),
        Term = proof(Goal, Body)
    ).
step_term(_, Step, Term) :-
    leaf_term(Step, Term).

leaf_term(cut, builtin(!)).
leaf_term(builtin(Goal), builtin(Goal)).
leaf_term(over(Goal, _, _), builtin(Goal)).
leaf_term(negation(Goal), negation_as_failure(Goal)).
leaf_term(constraint(Goal), clpfd_constraint(Goal)).
leaf_term(library(Goal), opaque(Goal)).
leaf_term(open(Goal, _, _, _), opaque(Goal)).
leaf_term(elided(Goal, _), opaque(Goal)).
