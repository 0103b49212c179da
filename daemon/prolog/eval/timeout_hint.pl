:- module(kb_timeout_hint,
          [ send_where/1,               % +Signal
            note_recursion/2,           % +Name, +Kind
            suspect_hint/3              % +Kind, +Predicate, -Hint
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/evaluator', [evaluator_running/1]).
:- use_module('../base/host', [send/1]).
:- use_module('../base/internal_names', [source_predicate/2]).
:- use_module('../base/memo', [recall/2, remember/2]).
:- use_module(query_state, [noted/2]).

/** <module> Where a query was when its time ran out */

%!  note_recursion(+Name:atom, +Kind) is det.
%
%   The compiled predicate Name collects a `tabled` recursion, or is one that `walks` from
%   fact to fact and builds values on its way, or is any other `plain` one.

note_recursion(Name, Kind) :-
    remember(recursion(Name), Kind).

%!  send_where(+Signal) is det.

send_where(_) :-
    prolog_current_frame(Frame),
    findall(Module:Name, ( frame_of(Frame, 2000, Module:Name/_), source_predicate(Name, _) ), Running),
    % A rule says more than the facts that it happens to be reading.
    (   frame_of(Frame, 2000, clpfd:Search/_),
        memberchk(Search, [label, choice_order_variable, indomain, optimise])
    ->  Hint = "The time ran out while CLP(FD) searched for values. Narrow the ranges, try labeling([ff], Vars), \c
                or raise <<timeout_ms>>. For a roster, a placement or any least cost, <<prolog_optimize>> is far \c
                quicker, and names the constraints that clash."
    ;   evaluator_running(Owner),
        \+ running_recursion(Running, walks, _)
    ->  evaluator_advice(Owner, Hint)
    % A rule whose last goal is running has no frame any more.
    ;   \+ memberchk(kb_code:_, Running),
        noted(walking_recursion, Predicate)
    ->  suspect_hint(walks, Predicate, Hint)
    ;   member(Module, [kb_code, kb_data]),
        memberchk(Module:Name, Running)
    ->  source_predicate(Name, Predicate),
        advice(Running, Format-Arguments),
        format(string(Hint), "The time ran out in ~q. ~@, or raise <<timeout_ms>>.",
               [Predicate, format(Format, Arguments)])
    ;   evaluator_advice(goal, Hint)
    ),
    send(_{where: _{hint: Hint}}).

%!  suspect_hint(+Kind, +Predicate, -Hint:string) is det.
%
%   For a query that reaches this recursion, if it runs out of time or memory and cannot say where.

suspect_hint(Kind, Predicate, Hint) :-
    recursion_advice(Kind, Format),
    format(string(Hint), "It was probably in ~q. ~@. If it only needs more time, raise <<timeout_ms>>.",
           [Predicate, format(Format, [Predicate])]).

evaluator_advice(Owner, Hint) :-
    (   Owner =.. [_, Predicate]
    ->  term_string(Predicate, Place)
    ;   Place = "the goal itself"
    ),
    format(string(Hint),
           "The time ran out in ~w, which has too many combinations to go through. Bind more of its \c
            arguments, make sure that each goal shares a variable with another, or raise <<timeout_ms>>.",
           [Place]).

advice(Running, Format-[Predicate]) :-
    recursion_advice(Kind, Format),
    running_recursion(Running, Kind, Name),
    !,
    source_predicate(Name, Predicate).
advice(_, "Put the most selective goals first, bind more arguments"-[]).

running_recursion(Running, Kind, Name) :-
    member(kb_code:Name, Running),
    recall(recursion(Name), Kind).

recursion_advice(tabled, "~q is tabled, so all its answers are found before the first is given. \c
                          Check that they are finitely many, bind more of its arguments").
recursion_advice(walks, "~q has an answer for each route, and round a cycle those never end. For the \c
                         best value, add up after the recursive call, as in trip(X, Y, C) :- \c
                         step(X, Z, A), trip(Z, Y, B), C is A + B, and ask aggregate_all(min(C), \c
                         trip(a, b, C), Best). Pass no running total or list of the way down, and put \c
                         nothing else in min/1. shortest_path/5 gives the route too. Otherwise bound \c
                         the value in the recursive rule").
recursion_advice(plain, "Check that the recursion of ~q has a way to end, bind more of its \c
                         arguments").

frame_of(Frame, _, Predicate) :-
    prolog_frame_attribute(Frame, predicate_indicator, Indicator),
    Indicator = Predicate.
frame_of(Frame, Budget, Predicate) :-
    succ(Left, Budget),
    prolog_frame_attribute(Frame, parent, Parent),
    frame_of(Parent, Left, Predicate).
