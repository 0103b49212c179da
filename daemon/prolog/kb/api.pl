:- module(kb_api,
          [ goal_class/4                % +Ns, +Goal, +Mode, -Class
          ]).
:- reexport(admit, [undefined/2]).
:- reexport(compile, [with_wrapped/3]).
:- reexport(query, [check_goal/1, goal_depends/3, new_solution/2]).
:- reexport(refusal, [refuse/2, catch_refusal/3, in_argument/2]).
:- reexport(request, [argument/4, parse_goal/5, parse_term/5]).
:- reexport(run, [run_query/3, abort_query/1, rethrow_abort/0, warn/1, take_warnings/1]).
:- reexport(runtime, [solve/3, prepare/4]).
:- reexport(source, [source_clause/4, source_id/2, rule_text/3]).
:- reexport(store, [claimed/2, defined/2]).
:- reexport(text, [goal_text/3, brief/2, brief/3, predicate_text/2]).
:- reexport(values, [shown_names/2, columns/2, value_style/2, row/4, term_value/2]).
:- use_module(compile, [strategy/4]).
:- use_module(graph).
:- use_module(hooks, []).

/** <module> What other features may call

Each predicate is documented where it is defined; hooks.pl has the ways in.
A feature that runs a goal does this:

    parse_goal(Ns, Request, Text, Goal, Names),
    run_query(Ns, [], solve(Ns, set, Goal)),
    take_warnings(Warnings)
*/

%!  goal_class(+Ns, +Goal:callable, +Mode, -Class) is det.
%
%   How Goal runs in Mode. Class is `library` (also for control constructs and
%   what is unsafe), `undefined`, or own(Strategy, Group). Strategy is as from
%   strategy/4, or moded(Modes) for a mode-directed table. Group is `none`, or
%   the same term for all predicates that call each other. Goal may be inside
%   '$non_default'/1.

goal_class(Ns, Goal, Mode, Class) :-
    (   Goal = '$non_default'(Head)
    ->  Node = non_default(Name/Arity)
    ;   Head = Goal,
        Node = Name/Arity
    ),
    functor(Head, Name, Arity, _),
    meaning(Ns, Name/Arity, Meaning),
    (   Meaning == own
    ->  group(Ns, Node, Group),
        (   explicit_table(Ns, Node, Modes),
            Modes \== all
        ->  Strategy = moded(Modes)
        ;   strategy(Ns, Node, Mode, Strategy)
        ),
        Class = own(Strategy, Group)
    ;   Meaning == undefined
    ->  Class = undefined
    ;   Class = library
    ).
