:- module(kb_plan_report,
          [ plan_report/5               % +Ns, +Goal, +Rows, +Seconds, -Lines
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/3]).
:- use_module(library(lists), [list_to_set/2, member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/evaluator', [evaluator_work/1]).
:- use_module('../base/internal_names', [source_predicate/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../store/store', [part/4]).
:- use_module('../analyse/goal_reach', [goal_depends/3]).
:- use_module('../plan/plan', [plan/5]).

/** <module> How a goal ran, in a few lines */

%!  plan_report(+Ns, +Goal, +Rows:integer, +Seconds:float, -Lines:list(string)) is det.
%
%   Inside the query that ran Goal. A predicate's time includes those that it calls.

plan_report(Ns, Goal, Rows, Seconds, [First|Lines]) :-
    evaluator_work(Work),
    line(goal, Work, Rows-Seconds, First),
    findall(Predicate, ( member(work(Owner, _, _, _, _), Work), owner_predicate(Owner, Predicate) ), Found),
    list_to_set(Found, Evaluated),
    maplist(predicate_line(Work), Evaluated, Known),
    tuning(plan_lines, Max),
    findall(Line, limit(Max, ( member(Line, Known) ; prolog_line(Ns, Goal, Evaluated, Line) )), Lines).

owner_predicate(predicate(Predicate), Predicate).
owner_predicate(part_of(Predicate), Predicate).

predicate_line(Work, Predicate, Line) :-
    (   memberchk(work(predicate(Predicate), _, _, _, _), Work)
    ->  Counted = predicate(Predicate)
    ;   Counted = part_of(Predicate)
    ),
    foldl(add_cost(Counted), Work, 0-0.0, Cost),
    line(Predicate, Work, Cost, Line).

add_cost(Counted, work(Owner, _, _, Rows, Seconds), Rows0-Seconds0, Total) :-
    (   Owner == Counted
    ->  AllRows is Rows0 + Rows,
        AllSeconds is Seconds0 + Seconds,
        Total = AllRows-AllSeconds
    ;   Total = Rows0-Seconds0
    ).

line(Name, Work, Rows-Seconds, Line) :-
    findall(Method-Joins,
            ( member(work(Owner, Method, Joins, _, _), Work),
              (   Owner == Name
              ;   owner_predicate(Owner, Name)
              )
            ),
            Own),
    (   member(Method, [best_value, well_founded, components, search, rounds, join, kept]),
        memberchk(Method-_, Own)
    ->  method(Method, How)
    ;   How = "as written, by Prolog"
    ),
    findall(Text, ( member(_-Joins, Own), member(Join, Joins), join_text(Join, Text) ), Texts),
    list_to_set(Texts, Orders),
    (   Orders == []
    ->  Order = ""
    ;   atomic_list_concat(Orders, '; ', Joined),
        string_concat(". Order: ", Joined, Order)
    ),
    Milliseconds is Seconds * 1000,
    format(string(Line), "~q: ~w, ~d rows, ~1f ms~w", [Name, How, Rows, Milliseconds, Order]).

method(join, "joined").
method(rounds, "recursion in rounds").
method(search, "a search from the bound arguments").
method(components, "as a graph").
method(best_value, "best values only").
method(well_founded, "recursion through negation").
method(kept, "kept from an earlier query").

join_text(Sources, Text) :-
    convlist(source_text, Sources, Names),
    Names = [_, _|_],
    atomic_list_concat(Names, ', ', Text).

source_text(Source, Text) :-
    (   Source = facts(Template)
    ->  functor(Template, Segment, _),
        source_predicate(Segment, Predicate)
    ;   Source = predicate(Predicate)
    ),
    term_string(Predicate, Text).

prolog_line(Ns, Goal, Evaluated, Line) :-
    goal_depends(Ns, Goal, Predicates),
    is_list(Predicates),
    member(Name/Arity, Predicates),
    \+ memberchk(Name/Arity, Evaluated),
    once(part(Name, Arity, Ns, rule(_))),
    plan(Ns, [], Name/Arity, set, Plan),
    (   Plan = tabled(_)
    ->  How = "tabled"
    ;   How = "as written"
    ),
    format(string(Line), "~q: ~w, by Prolog, if it was called", [Name/Arity, How]).
