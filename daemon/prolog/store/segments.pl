:- module(kb_segments,
          [ segment_goal/3,             % +Segment, +Head, -Goal
            segment_closure/2,          % +Segment, -Closure
            segment_fact/3,             % +Segment, ?Head, -Reference
            variant_fact/3,             % +Segment, +Head, -Reference
            more_facts_than/3,          % +Segment, +Arity, +Count
            fact_count/3,               % +Segment, +Arity, -Count
            new_segment/3,              % +Ns, +Predicate, -Segment
            free_segment/3,             % +Ns, +Predicate, +Segment
            add_fact/1,                 % +Stored
            add_plain_facts/2,          % +Lines, +Stored
            erase_fact/1,               % +Reference
            split_segment/5,            % +Ns, +Segment, +Next, -Front, -Back
            join_segments/4,            % +Ns, +Predicate, +Front, +Back
            is_overlay/1,               % ?Segment
            overlay_facts/5,            % +Ns, +Segment, +Next, +Facts, -Overlay
            flatten_overlay/4           % +Ns, +Predicate, +Overlay, -Segment
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(library(solution_sequences), [call_nth/2, limit/2, offset/2]).
:- use_module('../base/evaluator', [evaluator_change/1, evaluator_fact_changed/2]).
:- use_module('../base/host', [assert_plain/3]).
:- use_module('../base/internal_names', [internal_name/3]).
:- use_module('../base/limits', [tuning/2]).
:- use_module(path_index,
              [drop_index/1, has_index/1, index_fact/2, keyed_fact/3, path_key/2, start_index/3,
               unindex_fact/2]).

/** <module> Runs of facts

A _segment_ is a run of one predicate's facts, held as the clauses of a dynamic
predicate in `kb_data`. No other module changes those clauses, so the evaluator
hears of each change from here.

SWI-Prolog cannot add a clause in the middle of a predicate, so a segment must
be split to make room there, which moves up to half of its facts. That is too
slow for a change that lasts for one request. Such a change gets an _overlay_: a
segment whose one clause merges a base segment with the facts inserted into it.
*/

:- dynamic
    made/4,                             % Name, Arity, Ns, Count; the newest first
    spare/4,                            % Name, Arity, Ns, Segment
    overlay/4,                          % Overlay, Base, Inserted, Places
    goes_before/2.                      % a fact of Inserted, a fact of Base

:- set_module(kb_data:base(system)).

%!  segment_goal(+Segment, +Head, -Goal) is det.
%
%   Calling Goal finds the facts of Segment that unify with Head.

segment_goal(Segment, Head, kb_data:Stored) :-
    Head =.. [_|Arguments],
    Stored =.. [Segment|Arguments].

%!  segment_closure(+Segment, -Closure) is det.
%
%   The same for compiled code, which adds the arguments.

segment_closure(Segment, Closure) :-
    (   has_index(Segment)
    ->  Closure = kb_path_index:by_path(Segment)
    ;   Closure = kb_data:Segment
    ).

%!  segment_fact(+Segment, ?Head, -Reference) is nondet.
%
%   As calling segment_goal/3, with the clause of each fact. With Reference
%   given, Head gets the arguments of that fact.

segment_fact(Segment, Head, Reference) :-
    (   nonvar(Reference)
    ->  clause(kb_data:Stored, true, Reference),
        Stored =.. [_|Arguments],
        Head =.. [_|Arguments]
    ;   overlay(Segment, Base, Inserted, Places)
    ->  copy_term_nat(Head, Pattern),
        merged_fact(Base, Inserted, Places, Pattern, Reference),
        segment_fact(Segment, Head, Reference)
    ;   segment_goal(Segment, Head, kb_data:Stored),
        (   path_key(Stored, Key)
        ->  keyed_fact(Key, Stored, Reference)
        ;   clause(kb_data:Stored, true, Reference)
        )
    ).

%!  variant_fact(+Segment, +Head, -Reference) is semidet.
%
%   Reference is the fact Head itself, and not just one that unifies with it.
%   Of an overlay, only the base is searched.

variant_fact(Segment, Head, Reference) :-
    base(Segment, Base),
    copy_term(Head, Probe),
    segment_fact(Base, Probe, Reference),
    general_head(Head, Found),
    segment_fact(Base, Found, Reference),
    Found =@= Head,
    !.

base(Segment, Base) :-
    (   overlay(Segment, Under, _, _)
    ->  Base = Under
    ;   Base = Segment
    ).

general_head(Head, General) :-
    functor(Head, Name, Arity),
    functor(General, Name, Arity).

%!  more_facts_than(+Segment, +Arity, +Count) is semidet.
%
%   Takes time in Count, even in a snapshot.

more_facts_than(Segment, Arity, Count) :-
    functor(Stored, Segment, Arity),
    Nth is Count + 1,
    call_nth(kb_data:Stored, Nth),
    !.

%!  fact_count(+Segment, +Arity, -Count) is det.
%
%   SWI-Prolog counts clauses by visiting each, so the flag named Segment keeps
%   their number. A snapshot would not restore a flag, so its changes leave the
%   flag alone, and there the facts are visited.

fact_count(Segment, _, Count) :-
    \+ current_transaction(_),
    !,
    get_flag(Segment, Count).
fact_count(Segment, Arity, Count) :-
    functor(Stored, Segment, Arity),
    (   overlay(Segment, Base, Inserted, _)
    ->  fact_count(Base, Arity, InBase),
        fact_count(Inserted, Arity, More),
        Count is InBase + More
    ;   predicate_property(kb_data:Stored, number_of_clauses(Clauses))
    ->  Count = Clauses
    ;   Count = 0
    ).

add_to_count(Stored, More) :-
    (   current_transaction(_)
    ->  true
    ;   functor(Stored, Segment, _),
        get_flag(Segment, Old),
        New is Old + More,
        set_flag(Segment, New)
    ).

%!  new_segment(+Ns, +Predicate, -Segment) is det.
%
%   Names are reused, since a predicate of SWI-Prolog is never freed.

new_segment(Ns, Name/Arity, Segment) :-
    (   retract(spare(Name, Arity, Ns, Spare))
    ->  Segment = Spare
    ;   once(( made(Name, Arity, Ns, Number) ; Number = 0 )),
        Count is Number + 1,
        asserta(made(Name, Arity, Ns, Count)),
        internal_name(Name/Arity, Ns:Number, Segment),
        dynamic(kb_data:Segment/Arity)
    ),
    start_index(Ns, Name/Arity, Segment).

%!  free_segment(+Ns, +Predicate, +Segment) is det.

free_segment(Ns, Name/Arity, Segment) :-
    forall(retract(overlay(Segment, Base, Inserted, _)),
           ( free_segment(Ns, Name/Arity, Base),
             free_segment(Ns, Name/Arity, Inserted)
           )),
    drop_index(Segment),
    functor(Stored, Segment, Arity),
    retractall(kb_data:Stored),
    get_flag(Segment, Count),
    add_to_count(Stored, -Count),
    ignore(evaluator_change(forget(Stored))),
    asserta(spare(Name, Arity, Ns, Segment)).

%!  add_fact(+Stored) is det.
%
%   Adds a fact at the end of the segment that names Stored.

add_fact(Stored) :-
    (   functor(Stored, Segment, 3),
        has_index(Segment)
    ->  assertz(kb_data:Stored, Reference),
        index_fact(Stored, Reference)
    ;   assertz(kb_data:Stored)
    ),
    add_to_count(Stored, 1),
    ignore(evaluator_fact_changed(Stored, 1)).

%!  add_plain_facts(+Lines:string, +Stored) is det.
%
%   The same for many, as in assert_plain/3. The segment must have no index of paths.

add_plain_facts(Lines, Stored) :-
    assert_plain(Lines, kb_data:Stored, Count),
    add_to_count(Stored, Count).

%!  erase_fact(+Reference) is det.

erase_fact(Reference) :-
    clause(kb_data:Stored, true, Reference),
    unindex_fact(Stored, Reference),
    erase(Reference),
    add_to_count(Stored, -1),
    ignore(evaluator_fact_changed(Stored, 0)).

%!  split_segment(+Ns, +Segment, +Next, -Front:list, -Back) is det.
%
%   The segment Back starts with the fact Next. Front holds the segment of the
%   facts before it, if there are any. The shorter side is the one that moves.

split_segment(Ns, Segment, Next, Front, Back) :-
    variant_fact(Segment, Next, Reference),
    nth_clause(_, Place, Reference),
    Before is Place - 1,
    functor(Next, Name, Arity),
    functor(Head, Name, Arity),
    Each = segment_fact(Segment, Head, Moving),
    (   Before =:= 0
    ->  Front-Back = []-Segment
    ;   new_segment(Ns, Name/Arity, New),
        (   more_facts_than(Segment, Arity, 2 * Before)
        ->  Front-Back = [New]-Segment,
            Side = limit(Before, Each)
        ;   Front-Back = [Segment]-New,
            Side = offset(Before, Each)
        ),
        forall(Side,
               ( copy_fact(Head, New),
                 erase_fact(Moving)
               ))
    ).

%!  join_segments(+Ns, +Predicate, +Front, +Back) is det.
%
%   Moves the facts of Back to the end of Front, which is no overlay.

join_segments(Ns, Name/Arity, Front, Back) :-
    functor(Head, Name, Arity),
    segment_goal(Back, Head, Each),
    forall(Each, copy_fact(Head, Front)),
    free_segment(Ns, Name/Arity, Back).

copy_fact(Head, Segment) :-
    segment_goal(Segment, Head, kb_data:Stored),
    add_fact(Stored).

%!  is_overlay(?Segment) is nondet.

is_overlay(Segment) :-
    overlay(Segment, _, _, _).

%!  overlay_facts(+Ns, +Segment, +Next, +Facts:list, -Overlay) is det.
%
%   Overlay is Segment with Facts before its fact Next. Segment may be an
%   overlay already, if all its insertions come before these.

overlay_facts(Ns, Segment, Next, Facts, Overlay) :-
    (   is_overlay(Segment)
    ->  Overlay = Segment
    ;   new_overlay(Ns, Segment, Next, Overlay)
    ),
    overlay(Overlay, Base, Inserted, _),
    variant_fact(Base, Next, Anchor),
    forall(member(Fact, Facts),
           ( segment_goal(Inserted, Fact, Stored),
             assertz(Stored, Reference),
             assertz(goes_before(Reference, Anchor))
           )).

new_overlay(Ns, Base, Fact, Overlay) :-
    functor(Fact, Name, Arity),
    new_segment(Ns, Name/Arity, Overlay),
    new_segment(Ns, Name/Arity, Inserted),
    drop_index(Overlay),
    drop_index(Inserted),
    trie_new(Places),
    assertz(overlay(Overlay, Base, Inserted, Places)),
    functor(Head, Name, Arity),
    segment_goal(Overlay, Head, kb_data:Merged),
    segment_goal(Base, Head, InBase),
    segment_goal(Inserted, Head, InInserted),
    assertz(kb_data:(Merged :- (   \+ InInserted
                               ->  InBase
                               ;   kb_segments:segment_fact(Overlay, Head, _)
                               ))).

%!  flatten_overlay(+Ns, +Predicate, +Overlay, -Segment) is det.
%
%   Segment is an ordinary one with the same facts, and replaces Overlay.

flatten_overlay(Ns, Predicate, Overlay, Segment) :-
    new_segment(Ns, Predicate, Segment),
    join_segments(Ns, Predicate, Segment, Overlay).

% Walks the matches in Base, and gives each inserted match when its turn has come.
merged_fact(Base, Inserted, Places, Pattern, Reference) :-
    findall(Fact-Turn, inserted_match(Inserted, Pattern, Fact, Turn), Matches),
    Waiting =.. [waiting, none|Matches],
    Cursor = cursor(2),
    (   segment_fact(Base, Pattern, Next)
    ;   Next = end
    ),
    fact_up_to(Next, Waiting, Cursor, Places, Reference).

% Turn is at(Anchor) if the walk will meet the fact that this one goes before.
inserted_match(Inserted, Pattern, Fact, Turn) :-
    copy_term(Pattern, Probe),
    segment_fact(Inserted, Probe, Fact),
    goes_before(Fact, Anchor),
    (   segment_fact(Inserted, Pattern, Anchor)
    ->  Turn = at(Anchor)
    ;   Turn = after(Anchor)
    ).

fact_up_to(Next, Waiting, Cursor, Places, Reference) :-
    arg(1, Cursor, Index),
    (   arg(Index, Waiting, Fact-Turn),
        is_due(Turn, Next, Places)
    ->  Following is Index + 1,
        nb_setarg(1, Cursor, Following),
        (   Reference = Fact
        ;   fact_up_to(Next, Waiting, Cursor, Places, Reference)
        )
    ;   Next \== end,
        Reference = Next
    ).

is_due(_, end, _) :-
    !.
is_due(at(Anchor), Anchor, _).
is_due(after(Anchor), Next, Places) :-
    place(Places, Anchor, AnchorPlace),
    place(Places, Next, NextPlace),
    AnchorPlace < NextPlace.

% Finding one fact's place scans its segment, so after a few, all are numbered at once.
place(Places, Fact, Place) :-
    (   trie_lookup(Places, Fact, Known)
    ->  Place = Known
    ;   trie_property(Places, value_count(Count)),
        tuning(facts_placed_singly, Max),
        Count < Max
    ->  nth_clause(_, Place, Fact),
        trie_insert(Places, Fact, Place)
    ;   clause(kb_data:Stored, true, Fact),
        general_head(Stored, Any),
        forall(nth_clause(kb_data:Any, Nth, Each), trie_update(Places, Each, Nth)),
        trie_lookup(Places, Fact, Place)
    ).
