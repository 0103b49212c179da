:- module(kb_error_messages,
          [ check_definable/1,          % +Head
            refuse_unsafe/1,            % +Culprit
            exception_refusal/1,        % +Ball
            table_detail/2              % +Predicate, -Detail
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/internal_names', [source_term/2]).
:- use_module('../base/limits', [daemon_limit/2, tuning/2]).
:- use_module('../base/refusal', [refuse/2, refuse_syntax/2]).
:- use_module('../library/error_advice', [error_advice/2]).
:- use_module('../text/excerpt', [excerpt/3]).
:- use_module('../text/printing', [brief/2]).
:- use_module(builtins, [reserved/3]).

/** <module> Error messages for reserved names, unsafe goals and exceptions */

%!  check_definable(+Head) is det.
%
%   Refuses a head that no knowledge base may have.

check_definable(Head) :-
    (   atom(Head)
    ;   compound(Head),
        \+ compound_name_arity(Head, _, 0),
        \+ compound_name_arity(Head, [], _),
        \+ is_dict(Head)
    ),
    !,
    functor(Head, Name, Arity),
    tuning(arity, Max),
    (   reserved(Name, Arity, Reason)
    ->  refuse_reserved(Name/Arity, Reason)
    ;   Arity > Max
    ->  refuse(input_too_large,
               [ detail("~q has ~D arguments, and the limit is ~D"-[Name, Arity, Max]),
                 hint("Put the values in a list."),
                 max(Max)
               ])
    ;   true
    ).
check_definable(Head) :-
    (   var(Head)
    ->  Text = "a variable"
    ;   brief(Head, Text)
    ),
    refuse_syntax("~w cannot be a fact or the head of a rule"-[Text],
                  "Start with a lower-case name, with any arguments in parentheses: \c
                   likes(ann, tea). A name with no arguments takes no parentheses.").

refuse_reserved(Predicate, _) :-
    special_head(Predicate, Detail, Hint),
    !,
    refuse(reserved_predicate, [detail(Detail), hint(Hint)]).
refuse_reserved(Name/Arity, Reason) :-
    reason_text(Reason, Why),
    (   other_name(Name, Other)
    ->  true
    ;   sub_atom(Name, 0, 1, _, First),
        char_type(First, lower)
    ->  atom_concat(my_, Name, Other)
    ;   Other = related
    ),
    refuse(reserved_predicate,
           [ detail("~q cannot be defined: it is ~w"-[Name/Arity, Why]),
             hint("Use another name, such as ~q."-[Other/Arity])
           ]).

special_head((:)/2, "a head cannot name a module",
             "Leave out the part before the colon. To keep facts apart, use a namespace.").
special_head((',')/2, "a comma joins goals, and cannot join facts",
             "End each fact with a period: a(1). b(2).").
special_head('[|]'/2, "a list is not a clause",
             "Send the clauses one after another, each with its period: a(1). b(2).").
special_head((dynamic)/1, "a declaration is not a fact",
             "Put :- before it, as in :- dynamic owner/2.").
special_head(Name/1, "~w/1 cannot be defined, and is not needed to store a clause"-[Name],
             "Send the clause by itself: likes(ann, tea).") :-
    memberchk(Name, [asserta, assertz]).
special_head(Name/1, "~w/1 cannot be defined, and storing it would remove nothing"-[Name],
             "Send what is inside to <<prolog_retract>>.") :-
    memberchk(Name, [retract, retractall]).
special_head(Name/1, "a negation cannot be stored: what is not stored is false already",
             "To ask what would hold without a fact, pass it as `<<without>>`; to remove it, use \c
              <<prolog_retract>>. To record a denial, give it a name of its own, \c
              such as is_not/1 or dislikes/2.") :-
    memberchk(Name, [\+, not]).
special_head((->)/2, "-> chooses between goals, and does not make a rule",
             "Write Conclusion :- Condition.").

reason_text(built_in, "built into Prolog").
reason_text(type_test, "one of Prolog's type tests").
reason_text(calls_goal, "a built-in that calls a goal").
reason_text(hook, "a hook that rewrites clauses").
reason_text(syntax, "part of Prolog's syntax").

other_name(member, member_of).
other_name(length, length_of).
other_name(number, number_of).
other_name(limit, limit_of).
other_name(offset, offset_of).
other_name(when, happens_at).
other_name(open, is_open).
other_name(close, is_close).
other_name(read, can_read).
other_name(write, can_write).
other_name(call, calls).
other_name(include, includes).
other_name(exclude, excludes).
other_name(between, lies_between).
other_name(not, is_not).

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

%!  exception_refusal(+Ball)
%
%   Refuses with what a user's goal threw. SWI-Prolog's own messages are not
%   used, since a ball can make them call format/2 on text of its choice.

exception_refusal(Ball) :-
    nonvar(Ball),
    Ball = error(Formal, _),
    subsumes_term(resource_error(_), Formal),
    !,
    daemon_limit(maxMemoryBytes, Max),
    refuse(resource_limit,
           [ detail("the query ran out of memory (maxMemoryBytes is ~D)"-[Max]),
             hint("Look for recursion that never reaches a base case, or bind more arguments \c
                   so that less is collected at once."),
             max(Max)
           ]).
exception_refusal(Ball) :-
    source_term(Ball, Source),
    (   nonvar(Source),
        Source = error(Formal, Context),
        nonvar(Formal)
    ->  error_words(Formal, Problem, General),
        (   error_advice(Formal, Advice)
        ->  Hint = Advice
        ;   Hint = General
        ),
        culprit(Context, Culprit),
        remark(Context, Remark),
        refuse(query_error, [detail("~w~w~w"-[Problem, Culprit, Remark]), hint(Hint)])
    ;   brief(Source, Text),
        refuse(query_error,
               [ detail("the goal threw ~w"-[Text]),
                 hint("Handle it with catch/3, or change what throws it.")
               ])
    ).

culprit(Context, Text) :-
    nonvar(Context),
    Context = context(Where, _),
    ground(Where),
    strip_module(Where, Module, Name/Arity),
    atom(Name),
    integer(Arity),
    \+ sub_atom(Module, 0, _, _, kb_),
    \+ sub_atom(Name, 0, _, _, $),
    Name \== '<meta-call>',
    !,
    format(string(Text), " (in ~w/~d)", [Name, Arity]).
culprit(_, "").

remark(Context, Text) :-
    (   subsumes_term(context(_, _), Context),
        arg(2, Context, Remark),
        string(Remark)
    ->  tuning(quoted_characters, Max),
        excerpt(Remark, Max, Excerpt),
        string_concat(": ", Excerpt, Text)
    ;   Text = ""
    ).

error_words(Formal, Problem, Hint) :-
    known_error(Pattern, Format, Terms, Hint),
    subsumes_term(Pattern, Formal),
    !,
    Pattern = Formal,
    maplist(brief, Terms, Texts),
    format(string(Problem), Format, Texts).
error_words(Formal, Problem, "Handle it with catch/3, or change what raises it.") :-
    brief(Formal, Problem).

known_error(instantiation_error,
            "arguments are not sufficiently instantiated", [],
            "Put the goal that binds the variable first. For arithmetic on unknowns, use \c
             CLP(FD): X #= Y + 1.").
% In arithmetic, SWI-Prolog takes an atom for a function and a string for a list.
known_error(Formal,
            "type error: ~w is not a number", [Value],
            "Arithmetic needs numbers. Compare other terms with ==, \\== or @<, and convert \c
             text with atom_number/2.") :-
    member(Formal, [type_error(evaluable, Value/0), type_error([], Value)]).
known_error(type_error(evaluable, Function),
            "type error: ~w is not an arithmetic function", [Function],
            "Call a predicate as a goal of its own, and use its result in the arithmetic.").
known_error(type_error(free_of_attvar, _),
            "a table with modes cannot hold a call or an answer with a pending constraint", [],
            "Move dif/2, #= and the like after the goals that bind their variables.").
known_error(type_error(Type, Value),
            "type error: expected ~w, found ~w", [Type, Value],
            "An import can lead to external(Package) or unresolved(Text). Test atom(To) before \c
             using it as a path.") :-
    member(Value, [external(_), unresolved(_)]).
known_error(type_error(Type, Value),
            "type error: expected ~w, found ~w", [Type, Value],
            "Check the order and the types of the arguments.").
known_error(domain_error(Domain, Value),
            "domain error: expected ~w, found ~w", [Domain, Value],
            "Check the values of the arguments.").
known_error(evaluation_error(zero_divisor),
            "arithmetic error: division by zero", [],
            "Test the divisor first: D =\\= 0.").
known_error(evaluation_error(What),
            "arithmetic error: ~w", [What],
            "Check the range of the operands.").
known_error(uninstantiation_error(Value),
            "an argument must be unbound, but is ~w", [Value],
            "Pass a fresh variable, and compare it afterwards.").
known_error(existence_error(library, Library),
            "SWI-Prolog's library(~w) is not installed", [Library],
            "Install it (on Debian, the package swi-prolog-nox), and run `plkb stop`.").
known_error(existence_error(re_type_flag, Letter),
            "a group of the regular expression has the unknown type _~w", [Letter],
            "Rename the group.").
known_error(existence_error(Reset, _),
            "a tabled predicate calls itself below findall/3 or the like, or was interrupted", [],
            "Move the aggregation or the limit out of the recursion, or remove the table directive.") :-
    member(Reset, [reset, reset/3]).
known_error(existence_error(matching_rule, Goal),
            "no rule with => matches ~w", [Goal],
            "Bind the arguments that the heads match on, or add a last rule for all other calls: \c
             name(_, _) => fail.").
known_error(format(Message),
            "format error: ~w", [Message],
            "Give one argument, in a list, for each directive such as ~w.").
known_error(syntax_error(What),
            "syntax error in text that the goal reads: ~w", [What],
            "Check the text or the regular expression. atom_number/2 fails, and raises nothing, on \c
             text that is no number.").
known_error(assertion_failed(Goal),
            "the assertion ~w failed", [Goal],
            "Fix the data or the assertion.").

%!  table_detail(+Predicate, -Detail:string) is det.

table_detail(Predicate, Detail) :-
    format(string(Detail),
           "~q depends on its own negation, and a table on it would give wrong answers",
           [Predicate]).
