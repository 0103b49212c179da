:- module(solve_fault,
          [ fault/3,                    % +Ball, +Origin, -Fault
            message_text/2              % +Message, -Text
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module('../text/excerpt', [excerpt/3]).
:- use_module('../text/syntax_advice', [syntax_advice/5]).
:- use_module(advice, [advice/3]).
:- use_module(source, [clause_text/3, line_place/2, source_line/2]).
:- use_module(stack, [raised_at/3, watched_query/1]).

/** <module> An exception as the caller's error: its kind, its place and its fix
*/

longest_message(400).

%!  fault(+Ball, +Origin, -Fault:dict) is det.
%
%   Origin says what was being done:
%
%     - line(Line): loading or running the term at that line of the source.
%     - line(Line, Column, From): reading a term that starts at line From.
%     - query(Text): running the query.
%     - query(Text, Line, Column): reading it.

fault(Raised, Origin, Fault) :-
    without_our_frames(Raised, Ball),
    category(Ball, Category),
    ball_text(Ball, Message),
    place(Ball, Origin, Place, Context),
    (   catch(advice(Ball, Context, Explanation), _, fail)
    ->  true
    ;   Explanation = "Mend what the error names, and run the program again."
    ),
    put_dict(_{category:Category, message:Message, explanation:Explanation}, Place, Fault).

without_our_frames(Raised, Ball) :-
    (   subsumes_term(error(_, context(_, _)), Raised),
        Raised = error(Formal, context(Culprit, Comment)),
        ours(Culprit)
    ->  Ball = error(Formal, context(_, Comment))
    ;   Ball = Raised
    ).

category(Ball, Category) :-
    (   subsumes_term(error(_, _), Ball),
        Ball = error(Formal, _),
        nonvar(Formal),
        formal_category(Formal, Found)
    ->  Category = Found
    ;   Ball == time_limit_exceeded
    ->  Category = timeout
    ;   Category = unknown
    ).

formal_category(syntax_error(_), syntax_error).
formal_category(existence_error(procedure, _), undefined_predicate).
formal_category(existence_error(source_sink, library(_)), undefined_predicate).
formal_category(instantiation_error, unbound_variable).
formal_category(type_error(_, _), type_error).
formal_category(uninstantiation_error(_), type_error).
formal_category(domain_error(_, _), domain_error).
formal_category(evaluation_error(_), evaluation_error).
formal_category(permission_error(_, _, _), permission_error).
formal_category(resource_error(_), resource_limit).
formal_category(trace_error(_), trace_mechanism_error).

% Context has the `text` that was being loaded, or the `goals` that were running.
place(_, line(Line, Column, From), Place, _{text:Text}) :-
    !,
    line_place(Line, Place0),
    put_dict(column, Place0, Column, Place),
    clause_text(From, Line, Text).
place(_, query(Text, Line, Column), _{in_query:true, line:Line, column:Column}, _{text:Text}) :-
    !.
place(Ball, _, Place, _{goals:Body}) :-
    raised_at(Ball, Ref, Line),
    !,
    line_place(Line, Place0),
    clause_property(Ref, predicate(_:Predicate)),
    format(string(Name), '~q', [Predicate]),
    put_dict(predicate, Place0, Name, Place),
    clause(_:_, Body, Ref).
place(_, line(Line), Place, _{text:Text}) :-
    source_line(Line, Text),
    !,
    line_place(Line, Place).
place(_, query(_), _{}, _{goals:Goal}) :-
    watched_query(Goal),
    !.
place(_, _, _{}, _{}).

ball_text(Ball, Text) :-
    (   subsumes_term(error(_, _), Ball),
        Ball = error(Formal, Context),
        nonvar(Formal)
    ->  error_text(Formal, Context, Text)
    ;   format(string(Text), 'Uncaught exception: ~W', [Ball, [quoted(true), max_depth(12)]])
    ).

error_text(Formal, _, Text) :-
    own_wording(Formal, Format, Arguments),
    !,
    format(string(Text), Format, Arguments).
error_text(Formal, Context, Text) :-
    (   subsumes_term(context(_, _), Context),
        Context = context(Culprit, Comment0)
    ->  (   Comment0 == confined
        ->  true
        ;   Comment = Comment0
        ),
        Shown = context(Culprit, Comment)
    ;   true
    ),
    message_text(error(Formal, Shown), Text).

own_wording(existence_error(procedure, Qualified), 'Unknown procedure: ~q', [Predicate]) :-
    strip_module(Qualified, _, Predicate).
own_wording(permission_error(modify, static_procedure, Qualified),
            'No permission to modify static procedure ~q', [Predicate]) :-
    strip_module(Qualified, _, Predicate).
own_wording(existence_error(source_sink, library(Name)), 'Unknown library: ~q', [Name]).
own_wording(resource_error(Resource), 'Out of memory (~w)', [Resource]).
own_wording(syntax_error(Kind), 'Syntax error: ~w', [Problem]) :-
    memberchk(Kind, [missing_comma_between_numbers, list_as_query, text_after_period]),
    syntax_advice(Kind, "", system, Problem, _).

ours(Culprit) :-
    nonvar(Culprit),
    (   Culprit = prolog_stack(_)
    ;   strip_module(Culprit, Module, Name/_),
        member(Part, [Module, Name]),
        member(Prefix, [solve_, proof_, '$', '<meta-call>']),
        sub_atom(Part, 0, _, _, Prefix)
    ),
    !.

%!  message_text(+Message, -Text:string) is det.
%
%   SWI-Prolog's wording of Message, on one short line.

message_text(Message, Text) :-
    (   catch(wording(Message, Full), _, fail)
    ->  true
    ;   format(string(Full), '~W', [Message, [quoted(true), max_depth(12)]])
    ),
    normalize_space(string(Line), Full),
    longest_message(Max),
    excerpt(Line, Max, Text).

wording(Message, Text) :-
    phrase(prolog:translate_message(Message), Lines),
    with_output_to(string(Text), print_message_lines(current_output, '', Lines)).
