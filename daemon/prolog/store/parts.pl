:- module(kb_parts,
          [ part/4,                     % ?Name, ?Arity, ?Ns, ?Part
            has_parts/3,                % ?Name, ?Arity, ?Ns
            last_part/3,                % +Head, +Ns, -Part
            shape/2,                    % +Ns, -Shape
            all_or_nothing/1,           % :Goal
            changing/2,                 % +Ns, :Goal
            reshape/0,
            forget_shape/1,             % +Ns
            fact_to_add/3,              % +Head, +Ns, -Stored
            facts_erased/3,             % +Predicate, +Ns, +Segment
            add_part/3,                 % +Predicate, +Ns, +Part
            remove_part/3,              % +Predicate, +Ns, +Part
            take_parts/3,               % +Predicate, +Ns, -Parts
            insert_before/4,            % +Predicate, +Ns, +Next, :Add
            insert_as_overlay/3,        % +Ns, +Next, +Facts
            flatten_overlays/1          % +Ns
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2, min_member/2, nextto/3, select/4, selectchk/3]).
:- use_module('../base/hooks', []).
:- use_module('../base/limits', [tuning/2]).
:- use_module(segments,
              [ fact_count/3, flatten_overlay/4, is_overlay/1, join_segments/4, more_facts_than/3,
                new_segment/3, overlay_facts/5, segment_goal/3, split_segment/5, variant_fact/3
              ]).

/** <module> The order of a predicate's clauses

A predicate is a list of _parts_: rule(Id), and facts(Segment) for a run of
facts (segments.pl).

A namespace's _shape_ is a value that changes with anything that compiled code
may rely on, such as a list of parts. Most facts come and go without changing it.
*/

:- meta_predicate
    all_or_nothing(0),
    changing(+, 0),
    insert_before(+, +, +, 0).

%!  part(?Name, ?Arity, ?Ns, ?Part) is nondet.
%!  has_parts(?Name, ?Arity, ?Ns) is nondet.

:- dynamic
    part/4,
    has_parts/3,
    has_rules/3,
    newest_part/5,                      % Head, Ns, Part, Stored, Reliance; the parts in reverse
    current_shape/2.                    % Ns, Shape

%!  last_part(+Head, +Ns, ?Part) is semidet.

last_part(Head, Ns, Part) :-
    once(newest_part(Head, Ns, Last, _, _)),
    Part = Last.

%!  shape(+Ns, -Shape) is det.
%
%   No two states that differ in shape share a value, even across namespaces
%   and snapshots.

shape(Ns, Number-Epoch) :-
    get_flag(kb_epoch, Epoch),
    (   current_shape(Ns, Current)
    ->  Number = Current
    ;   Number = 0
    ).

%!  all_or_nothing(:Goal) is semidet.
%
%   Goal caches several entries that are only valid together. An exception, such as an inference
%   limit that the user catches, can leave some of them out. Then every shape changes, so that
%   none of the entries is used.

all_or_nothing(Goal) :-
    catch(Goal, Ball,
          ( flag(kb_epoch, Epoch, Epoch + 1),
            throw(Ball)
          )).

%!  changing(+Ns, :Goal) is semidet.
%
%   Runs Goal, and gives Ns a new shape if Goal called reshape/0. A large change
%   must not erase a clause for each part that it adds, as a new shape does:
%   SWI-Prolog would collect that garbage again and again, in quadratic time.

changing(Ns, Goal) :-
    set_flag(kb_reshaped, false),
    set_flag(kb_large_segment, none),
    once(Goal),
    (   get_flag(kb_reshaped, true)
    ->  flag(kb_shapes, Last, Last + 1),
        Shape is Last + 1,
        retractall(current_shape(Ns, _)),
        assertz(current_shape(Ns, Shape))
    ;   true
    ).

%!  reshape is det.

reshape :-
    set_flag(kb_reshaped, true).

%!  forget_shape(+Ns) is det.
%
%   For a namespace that is empty again.

forget_shape(Ns) :-
    set_flag(kb_reshaped, false),
    retractall(current_shape(Ns, _)).

%!  fact_to_add(+Head, +Ns, -Stored) is det.
%
%   Stored is Head as a clause of the segment that takes new facts. The caller
%   adds it.

fact_to_add(Head, Ns, Stored) :-
    (   once(newest_part(Head, Ns, _, Stored, Reliance)),
        nonvar(Stored)
    ->  true
    ;   functor(Head, Name, Arity),
        new_segment(Ns, Name/Arity, Segment),
        add_part(Name/Arity, Ns, facts(Segment)),
        once(newest_part(Head, Ns, _, Stored, Reliance))
    ),
    reshape_for(Reliance, Stored).

%!  facts_erased(+Predicate, +Ns, +Segment) is det.

facts_erased(Name/Arity, Ns, Segment) :-
    set_flag(kb_large_segment, none),
    functor(Head, Name, Arity),
    reliance(Head, Ns, Reliance),
    segment_goal(Segment, Head, kb_data:Stored),
    reshape_for(Reliance, Stored).

% Reliance says when a change to the facts of Head's predicate outdates compiled code.
reliance(Head, Ns, Reliance) :-
    functor(Head, Name, Arity),
    (   \+ \+ kb_hooks:claims(Head, _)
    ->  Reliance = always
    ;   has_rules(Name, Arity, Ns)
    ->  Reliance = if_inlined
    ;   Reliance = never
    ).

% A few facts among rules are compiled with them, so changing one changes the shape. The count is
% taken without the changed facts: before an add, and after an erase. It passes over all the facts
% erased in a snapshot, so a segment known to be large is not counted again.
reshape_for(never, _).
reshape_for(always, _) :-
    reshape.
reshape_for(if_inlined, Stored) :-
    functor(Stored, Segment, Arity),
    tuning(inlined_facts, Max),
    (   (   get_flag(kb_reshaped, true)
        ;   get_flag(kb_large_segment, Segment)
        )
    ->  true
    ;   more_facts_than(Segment, Arity, Max)
    ->  set_flag(kb_large_segment, Segment)
    ;   reshape
    ).

%!  add_part(+Predicate, +Ns, +Part) is det.

add_part(Name/Arity, Ns, Part) :-
    ensure(has_parts(Name, Arity, Ns)),
    (   Part = rule(_)
    ->  ensure(has_rules(Name, Arity, Ns))
    ;   true
    ),
    append_part(Name/Arity, Ns, Part),
    reshape.

ensure(Fact) :-
    (   call(Fact)
    ->  true
    ;   assertz(Fact)
    ).

% Stored stays unbound if the part takes no new facts.
append_part(Name/Arity, Ns, Part) :-
    functor(Head, Name, Arity),
    (   Part = facts(Segment),
        \+ is_overlay(Segment)
    ->  segment_goal(Segment, Head, kb_data:Stored),
        reliance(Head, Ns, Reliance)
    ;   true
    ),
    assertz(part(Name, Arity, Ns, Part)),
    asserta(newest_part(Head, Ns, Part, Stored, Reliance)).

%!  remove_part(+Predicate, +Ns, +Part) is det.

remove_part(Name/Arity, Ns, Part) :-
    retractall(part(Name, Arity, Ns, Part)),
    functor(Head, Name, Arity),
    retractall(newest_part(Head, Ns, Part, _, _)),
    (   (   Part = facts(_)
        ;   part(Name, Arity, Ns, rule(_))
        )
    ->  true
    ;   retractall(has_rules(Name, Arity, Ns))
    ),
    (   part(Name, Arity, Ns, _)
    ->  true
    ;   retractall(has_parts(Name, Arity, Ns))
    ),
    reshape.

%!  take_parts(+Predicate, +Ns, -Parts:list) is det.
%
%   Removes all parts. The caller frees them.

take_parts(Name/Arity, Ns, Parts) :-
    parts(Name/Arity, Ns, Parts),
    set_parts(Name/Arity, Ns, []),
    retractall(has_parts(Name, Arity, Ns)),
    retractall(has_rules(Name, Arity, Ns)).

parts(Name/Arity, Ns, Parts) :-
    findall(Part, part(Name, Arity, Ns, Part), Parts).

set_parts(Name/Arity, Ns, Parts) :-
    functor(Head, Name, Arity),
    retractall(part(Name, Arity, Ns, _)),
    retractall(newest_part(Head, Ns, _, _, _)),
    forall(member(Part, Parts), append_part(Name/Arity, Ns, Part)).

%!  insert_before(+Predicate, +Ns, +Next, :Add) is det.
%
%   Add adds clauses at the end of Predicate, and they are put before Next
%   instead, which is rule(Id) or fact(Head). The split that this may need is
%   kept, so that the next insertion there moves nothing.

insert_before(Predicate, Ns, Next, Add) :-
    parts(Predicate, Ns, Old),
    split_parts(Next, Ns, Old, Front, Back),
    set_parts(Predicate, Ns, Front),
    once(Add),
    parts(Predicate, Ns, Grown),
    append(Grown, Back, All),
    (   All == Old
    ->  New = Old
    ;   join_small(All, Predicate, Ns, Fewer),
        Back = [Kept|_],
        limit_splits(Fewer, Kept, Predicate, Ns, New),
        reshape
    ),
    set_parts(Predicate, Ns, New).

split_parts(rule(Id), _, Parts, Front, [rule(Id)|Rest]) :-
    once(append(Front, [rule(Id)|Rest], Parts)).
split_parts(fact(Next), Ns, Parts, Front, [facts(Back)|Rest]) :-
    once(( append(Before, [facts(Found)|Rest], Parts),
           variant_fact(Found, Next, _)
         )),
    functor(Next, Name, Arity),
    ordinary_part(Ns, Name/Arity, facts(Found), facts(Segment)),
    split_segment(Ns, Segment, Next, Segments, Back),
    findall(facts(Each), member(Each, Segments), Split),
    append(Before, Split, Front).

join_small([], _, _, []).
join_small([Part|Parts], Predicate, Ns, Joined) :-
    (   Part = facts(Front),
        Parts = [facts(Back)|Rest],
        is_small(Front, Predicate),
        is_small(Back, Predicate)
    ->  join_segments(Ns, Predicate, Front, Back),
        join_small([Part|Rest], Predicate, Ns, Joined)
    ;   Joined = [Part|Others],
        join_small(Parts, Predicate, Ns, Others)
    ).

is_small(Segment, _/Arity) :-
    tuning(small_segment, Max),
    \+ more_facts_than(Segment, Arity, Max).

% Every call tries every segment, so past a limit the cheapest split but the one before Kept is undone.
limit_splits(Parts, Kept, Name/Arity, Ns, New) :-
    findall(Front-Back,
            ( nextto(facts(Front), facts(Back), Parts),
              facts(Back) \== Kept,
              \+ is_overlay(Front)
            ),
            Splits),
    length(Splits, Count),
    (   tuning(kept_splits, Max),
        Count > Max
    ->  findall(Size-Front-Back,
                ( member(Front-Back, Splits),
                  fact_count(Back, Arity, Size)
                ),
                Costs),
        min_member(_-Front-Back, Costs),
        join_segments(Ns, Name/Arity, Front, Back),
        selectchk(facts(Back), Parts, New)
    ;   New = Parts
    ).

%!  insert_as_overlay(+Ns, +Next, +Facts:list) is semidet.
%
%   Puts Facts before the fact Next without moving any. Fails if Next is in a
%   small segment, or is the first of its own, where insert_before/4 is as quick.

insert_as_overlay(Ns, Next, Facts) :-
    functor(Next, Name, Arity),
    parts(Name/Arity, Ns, Old),
    once(( select(facts(Segment), Old, facts(Overlay), New),
           variant_fact(Segment, Next, _)
         )),
    (   is_overlay(Segment)
    ->  true
    ;   \+ is_small(Segment, Name/Arity),
        \+ starts_with(Segment, Next)
    ),
    overlay_facts(Ns, Segment, Next, Facts, Overlay),
    set_parts(Name/Arity, Ns, New),
    reshape.

starts_with(Segment, Fact) :-
    functor(Fact, Name, Arity),
    functor(First, Name, Arity),
    segment_goal(Segment, First, Goal),
    once(Goal),
    First =@= Fact.

%!  flatten_overlays(+Ns) is det.
%
%   Replaces each overlay with an ordinary segment, which can be changed.

flatten_overlays(Ns) :-
    forall(( is_overlay(Overlay),
             part(Name, Arity, Ns, facts(Overlay))
           ),
           ( parts(Name/Arity, Ns, Old),
             maplist(ordinary_part(Ns, Name/Arity), Old, New),
             set_parts(Name/Arity, Ns, New),
             reshape
           )).

ordinary_part(Ns, Predicate, Part, Ordinary) :-
    (   Part = facts(Overlay),
        is_overlay(Overlay)
    ->  flatten_overlay(Ns, Predicate, Overlay, Segment),
        Ordinary = facts(Segment)
    ;   Ordinary = Part
    ).
