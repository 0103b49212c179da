:- module(kb_exceptions,
          [ exception_refusal/1         % +Ball
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/internal_names', [source_term/2]).
:- use_module('../base/limits', [daemon_limit/2, tuning/2]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../library/error_advice', [error_advice/2]).
:- use_module('../text/excerpt', [excerpt/3]).
:- use_module('../text/printing', [brief/2]).

/** <module> What a user's goal threw, as an error with a hint */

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
        ;   Formal == instantiation_error,
            subsumes_term(context(pcre:re_compile/3, _), Context)
        ->  Hint = "The pattern needs a value, and the third argument of re_match/3 is a list of options. \c
                    For the groups, write re_matchsub(Pattern, Text, Parts, []), get_dict(Name, Parts, Value)."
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
             text with atom_number/2, which fails on text that is no number.") :-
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
