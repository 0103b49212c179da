:- module(kb_unsafe_goals,
          [ refuse_unsafe/1,            % +Culprit
            table_detail/2              % +Predicate, -Detail
          ]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../text/printing', [brief/2]).
:- use_module(builtins, [reserved/3]).

/** <module> The errors for what a query or a stored rule may not do */

%!  refuse_unsafe(+Culprit)
%
%   Culprit is predicate(Name/Arity), qualified(Goal), stream(Stream) or
%   option(Option).

refuse_unsafe(Culprit) :-
    unsafe_detail(Culprit, Detail),
    unsafe_hint(Culprit, Hint),
    refuse(unsafe_goal, [detail(Detail), hint(Hint)]).

unsafe_detail(predicate('[|]'/2), "a list as a goal would load files, and a query only reads") :-
    !.
unsafe_detail(predicate(Predicate),
              "~q is not allowed: queries and stored rules only read the knowledge base"-
              [Predicate]).
unsafe_detail(qualified(Goal), "~w is not allowed: it is in no pure library"-[Text]) :-
    brief(Goal, Text).
unsafe_detail(stream(Stream), "~w is not allowed as a stream: a query only prints"-[Text]) :-
    brief(Stream, Text).
unsafe_detail(option(Option), "the option ~w is not allowed: it leads to a goal or a module"-[Text]) :-
    brief(Option, Text).

unsafe_hint(predicate(Name/_), "~w ~w"-[Instead, General]) :-
    instead(Names, Instead),
    memberchk(Name, Names),
    !,
    general_hint(General).
unsafe_hint(predicate(Name/Arity), "~w If you mean a predicate of your own, first store its \c
                                    clauses, or :- dynamic ~q."-[General, Name/Arity]) :-
    \+ reserved(Name, Arity, _),
    !,
    general_hint(General).
unsafe_hint(_, General) :-
    general_hint(General).

instead([listing, predicate_property], "See the clauses with <<prolog_list_facts>> or <<prolog_schema>>.").
instead([use_module, ensure_loaded, consult], "Layer files and pure libraries are loaded already.").
instead([nb_setval, nb_getval], "Count with aggregate_all/3, or carry a value with foldl/4.").
instead([call_with_time_limit], "Give the call a <<timeout_ms>>.").

general_hint("Change the knowledge base with <<prolog_assert>>, <<prolog_retract>> or <<prolog_transact>>. \c
              Run a program that needs more with <<execute_prolog>>.").

%!  table_detail(+Predicate, -Detail:string) is det.

table_detail(Predicate, Detail) :-
    format(string(Detail),
           "~q depends on its own negation, and a table on it would give wrong answers",
           [Predicate]).
