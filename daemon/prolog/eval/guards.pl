:- module(kb_guards, []).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [must_be/2, permission_error/3]).
:- use_module(library(listing), [portray_clause/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(ugraphs), []).
:- use_module('../base/internal_names', [source_term/2]).
:- use_module('../text/braces', [without_braces/2]).
:- use_module('../policy/format_spec', [format_arguments/3]).
:- use_module('../policy/meta_goals', [extend_goal/3]).
:- use_module('../policy/pure_list', [takes_ugraph/2]).
:- use_module('../store/store', [defined/2, stored_rule/5]).
:- use_module('../analyse/call_graph', [meaning/3]).
:- use_module('../analyse/source_clauses', [source_clause/4]).
:- use_module(goal_checks, [refuse_undefined/3]).
:- use_module(query_state, [abort_unsafe/1, run_option/1, warn/1]).
:- use_module(runtime, [call_late/2]).

/** <module> Built-ins that are pure only for some arguments

safe_NAME stands in for each NAME that pure_list.pl lists as guarded. Its first
argument is the context of the call.
*/

safe_apply(Context, Closure, Arguments) :-
    must_be(list, Arguments),
    Goal =.. [call, Closure|Arguments],
    call_late(Context, Goal).

safe_re_foldl(Context, Closure, Regex, Text, Start, End, Options) :-
    pcre:re_foldl(kb_runtime:call_late(Context, Closure), Regex, Text, Start, End, Options).

% catch/3 throws this ball again after its recovery, which would end the worker.
safe_throw(_, Ball) :-
    (   Ball == '$aborted'
    ->  throw(aborted)
    ;   throw(Ball)
    ).

% What a source of imports has in place of a path matches no pattern of paths.
safe_wildcard_match(Context, Pattern, Text) :-
    safe_wildcard_match(Context, Pattern, Text, []).

safe_wildcard_match(_, Pattern, Text, Options) :-
    \+ subsumes_term(external(_), Text),
    \+ subsumes_term(unresolved(_), Text),
    without_braces(Pattern, Patterns),
    member(Plain, Patterns),
    wildcard_match(Plain, Text, Options),
    !.

safe_current_op(_, Priority, Type, Name) :-
    strip_module(Name, _, Plain),
    current_op(Priority, Type, user:Plain).

% One global holds all of the user's globals, so they cannot clash with ours or outlive the
% query.
safe_b_setval(_, Key, Value) :-
    must_be(atom, Key),
    user_globals(Globals),
    put_dict(Key, Globals, Value, Changed),
    b_setval(kb_user_globals, Changed).

safe_b_getval(_, Key, Value) :-
    must_be(atom, Key),
    user_globals(Globals),
    (   get_dict(Key, Globals, Current)
    ->  Value = Current
    ;   throw(error(existence_error(variable, Key), _))
    ).

user_globals(Globals) :-
    (   nb_current(kb_user_globals, Globals),
        is_dict(Globals)
    ->  true
    ;   Globals = globals{}
    ).

                 /*******************************
                 *          REFLECTION          *
                 *******************************/

safe_clause(context(Ns, _, _), Given, Body) :-
    must_be(callable, Given),
    extend_goal(Given, [], Head),
    functor(Head, Name, Arity),
    meaning(Ns, Name/Arity, Meaning),
    (   Head = _:_
    ->  abort_unsafe(qualified(Head))
    ;   memberchk(Meaning, [own, undefined])
    ->  source_clause(Ns, Head, _, Source),
        (   Source = rule(Id)
        ->  stored_rule(Id, Ns, Head, _, source(_, _, Body))
        ;   Body = true
        )
    ;   permission_error(access, private_procedure, Name/Arity)
    ).

safe_current_predicate(context(Ns, _, _), Predicate) :-
    (   subsumes_term(_:_, Predicate)
    ->  abort_unsafe(qualified(Predicate))
    ;   defined(Ns, Predicate)
    ).

safe_current_predicate(context(Ns, _, _), Name, Head) :-
    (   callable(Head)
    ->  functor(Head, Name, Arity),
        defined(Ns, Name/Arity)
    ;   defined(Ns, Name/Arity),
        functor(Head, Name, Arity)
    ).

% A delayed goal is checked code. Only a copy may get out, or setarg/3 could change it.
safe_frozen(_, Variable, Goal) :-
    frozen(Variable, Delayed),
    source_term(Delayed, Goal).

safe_copy_term(_, Term, Copy, Goals) :-
    copy_term(Term, Copy, Delayed),
    source_term(Delayed, Goals).

                 /*******************************
                 *           PRINTING           *
                 *******************************/

% These only need their first argument checked, which is a stream.
term_expansion(stream_guards(Predicates), Clauses) :-
    findall((Head :- stream(Stream, Out), Goal),
            ( member(Name/Arity, Predicates),
              functor(Goal, Name, Arity),
              Goal =.. [_, Out|Arguments],
              atom_concat(safe_, Name, Guard),
              Head =.. [Guard, _, Stream|Arguments]
            ),
            Clauses).
% These check that they are given a graph.
term_expansion(ugraph_guards, Clauses) :-
    findall((Guard :- is_ugraph(Context, Name/Arity, Graph), ugraphs:Goal),
            ( takes_ugraph(Name/Arity, Place),
              functor(Goal, Name, Arity),
              arg(Place, Goal, Graph),
              Goal =.. [_|Arguments],
              atom_concat(safe_, Name, Safe),
              Guard =.. [Safe, Context|Arguments]
            ),
            Clauses).

stream_guards([ nl/1, flush_output/1, tab/2, put_char/2, write/2, writeln/2, writeq/2, print/2,
                write_canonical/2, portray_clause/2 ]).

safe_write_term(Context, Term, Options) :-
    safe_write_term(Context, current_output, Term, Options).

safe_write_term(_, Stream, Term, Options) :-
    stream(Stream, Out),
    options(Options, Checked),
    write_term(Out, Term, Checked).

safe_write_length(_, Term, Length, Options) :-
    options(Options, Checked),
    write_length(Term, Length, Checked).

safe_term_string(_, Term, Text, Options) :-
    options(Options, _),
    term_string(Term, Text, Options).

safe_read_term_from_atom(_, Text, Term, Options) :-
    options(Options, _),
    read_term_from_atom(Text, Term, Options).

safe_normalize_space(_, Sink, Text) :-
    sink(Sink, Out),
    normalize_space(Out, Text).

safe_format_time(_, Sink, Format, Time) :-
    sink(Sink, Out),
    format_time(Out, Format, Time).

safe_format_time(_, Sink, Format, Time, Locale) :-
    sink(Sink, Out),
    format_time(Out, Format, Time, Locale).

output_to(Sink, Code) :-
    sink(Sink, Out),
    with_output_to(Out, Code).

safe_format(Context, Format) :-
    safe_format(Context, current_output, Format, []).

safe_format(Context, Format, Arguments) :-
    safe_format(Context, current_output, Format, Arguments).

safe_format(Context, Sink, Format, Arguments) :-
    sink(Sink, Out),
    text_to_string(Format, Text),
    (   \+ sub_string(Text, _, _, _, "@"),
        \+ sub_string(Text, _, _, _, "W")
    ->  format(Out, Text, Arguments)
    ;   (   is_list(Arguments)
        ->  Listed = Arguments
        ;   Listed = [Arguments]
        ),
        format_arguments(Text, Listed, Uses)
    ->  maplist(format_argument(Context), Uses, Checked),
        format(Out, Text, Checked)
    ;   throw(error(format('the directives do not match the arguments'), _))
    ).

format_argument(_, data-Value, Value).
format_argument(_, options-Options, Checked) :-
    options(Options, Checked).
format_argument(context(Ns, _, Via), goal-Goal, kb_runtime:call_late(context(Ns, bag, Via), Goal)).

sink(Sink, Out) :-
    (   compound(Sink),
        compound_name_arity(Sink, Name, _),
        memberchk(Name, [atom, string, codes, chars])
    ->  Out = Sink
    ;   stream(Sink, Out)
    ).

stream(Stream, Out) :-
    must_be(nonvar, Stream),
    current_output(Current),
    (   memberchk(Stream, [current_output, Current])
    ->  Out = Current
    ;   (   memberchk(Stream, [user_output, user_error])
        ;   blob(Stream, stream),
            stream_property(Stream, alias(user_output))
        )
    ->  Out = user_output
    ;   abort_unsafe(stream(Stream))
    ).

% Checked has its own cells, which a goal of an earlier ~@ cannot change.
options(Options, Checked) :-
    must_be(list, Options),
    maplist(checked_option, Options, Checked).

checked_option(Option, Checked) :-
    must_be(callable, Option),
    (   Option = (Name = Value)
    ->  must_be(atom, Name),
        Checked =.. [Name, Value]
    ;   extend_goal(Option, [], Checked)
    ),
    functor(Checked, Key, _),
    (   memberchk(Key, [portray_goal, module, :])
    ->  abort_unsafe(option(Option))
    ;   true
    ).

                 /*******************************
                 *            GRAPHS            *
                 *******************************/

ugraph_guards.

% With no graph, the caller means a predicate of its own, which is not defined.
is_ugraph(context(Ns, _, _), Predicate, Graph) :-
    (   ( Graph == [] ; subsumes_term([_-_|_], Graph) )
    ->  true
    ;   run_option(all_defined)
    ->  refuse_undefined(Ns, Predicate, "nothing would be found in it")
    ;   warn("~q is not defined, so it has no answers. The predicate of that name in library(ugraphs) \c
              needs a graph, such as [a-[b], b-[]]."-[Predicate]),
        fail
    ).
