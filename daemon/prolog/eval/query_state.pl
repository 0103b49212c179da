:- module(kb_query_state,
          [ run_query/3,                % +Ns, +Options, :Goal
            run_option/1,               % ?Option
            abort_query/1,              % +Ball
            abort_refusing/1,           % :Refuse
            abort_unsafe/1,             % +Culprit
            rethrow_abort/0,
            first_time/1,               % +Key
            note/2,                     % +Key, +Value
            noted/2,                    % +Key, -Value
            restart_tabled/1,           % +Group
            forced_groups/1,            % -Groups
            warn/1,                     % +Template
            room_for_warning/0,
            take_warnings/1,            % -Warnings
            retire/0,
            begin_request/0,
            must_retire/0
          ]).
:- use_module(library(lists), [reverse/2]).
:- use_module('../base/evaluator', [evaluator_end_query/0, evaluator_is_bloated/0]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [memo_size/1]).
:- use_module('../base/refusal', [is_refusal/2, sentence/2]).
:- use_module('../text/operators', [print_with/1]).
:- use_module('../policy/exceptions', [exception_refusal/1]).
:- use_module('../policy/unsafe_goals', [refuse_unsafe/1]).
:- use_module('../store/store', [namespace_operators/2]).
:- use_module('../base/tries', [trie_put/3]).

/** <module> The state of the running query

A query can be _aborted_: the ball is recorded before it is thrown, and thrown
again by every recovery goal, before every row and at the end. So a user's
catch/3 or cleanup handler cannot hide it.

The global `kb_query_state` is `none`, or run(Options, ForcedGroups, Abort, Notes).
*/

:- meta_predicate
    run_query(+, :, 0),
    abort_refusing(0).

%!  begin_request is det.

begin_request :-
    nb_setval(kb_warnings, []),
    nb_setval(kb_retire, false),
    nb_setval(kb_query_state, none).

%!  run_query(+Ns, :Options:list, :Goal) is semidet.
%
%   Runs Goal once. Goal may run users' goals, and is called anew if one of
%   them has to start again tabled. The ball of abort_query/1 is passed on as
%   it is, and any other exception as a refusal. Options:
%
%     - restart(:Hook): called before Goal starts again
%     - strict_negation(Except): an undefined predicate under a negation is an
%       error, unless it is in the list Except
%     - gate: what could have turned "no" into "yes" is an error (gates.pl)
%     - all_defined: any undefined predicate that Goal can reach is an error
%     - repeatable: the clock and randomness are unsafe
%     - quiet: no warnings

run_query(Ns, Options, Goal) :-
    namespace_operators(Ns, Operators),
    print_with(Operators),
    nb_getval(kb_query_state, Outer),
    setup_call_cleanup(true,
                       attempt(Options, [], Goal),
                       nb_setval(kb_query_state, Outer)).

attempt(Module:Options, Forced, Goal) :-
    trie_new(Notes),
    nb_setval(kb_query_state, run(Options, Forced, none, Notes)),
    (   catch((Goal, rethrow_abort), Ball, true)
    ->  (   var(Ball)
        ->  Result = true
        ;   Result = thrown(Ball)
        )
    ;   Result = false
    ),
    nb_getval(kb_query_state, run(_, _, Abort, _)),
    trie_destroy(Notes),
    forget_answers,
    (   Abort = ball(restart_tabled(Group))
    ->  (   memberchk(restart(Hook), Options)
        ->  call(Module:Hook)
        ;   true
        ),
        attempt(Module:Options, [Group|Forced], Goal)
    ;   Abort = ball(Recorded)
    ->  throw(Recorded)
    ;   Result = thrown(Thrown)
    ->  pass_on(Thrown)
    ;   Result == true
    ).

pass_on(Ball) :-
    (   is_refusal(Ball, _)
    ->  throw(Ball)
    ;   exception_refusal(Ball)
    ).

forget_answers :-
    evaluator_end_query,
    abolish_all_tables,
    % An exception in the wrong place leaves tabling half way.
    (   '$tbl_scc'(_)
    ->  retire
    ;   true
    ).

%!  run_option(?Option) is semidet.

run_option(Option) :-
    nb_getval(kb_query_state, run(Options, _, _, _)),
    memberchk(Option, Options).

%!  abort_query(+Ball)
%
%   Throws Ball past all of the user's handlers, out of run_query/3.

abort_query(Ball) :-
    nb_getval(kb_query_state, Run),
    (   Run = run(_, _, none, _)
    ->  nb_setarg(3, Run, ball(Ball))
    ;   true
    ),
    throw(Ball).

%!  abort_refusing(:Refuse)
%
%   Aborts with the refusal that Refuse throws.

abort_refusing(Refuse) :-
    catch(Refuse, Ball, abort_query(Ball)).

%!  abort_unsafe(+Culprit)

abort_unsafe(Culprit) :-
    abort_refusing(refuse_unsafe(Culprit)).

%!  rethrow_abort is det.

rethrow_abort :-
    (   nb_getval(kb_query_state, run(_, _, ball(Ball), _))
    ->  throw(Ball)
    ;   true
    ).

%!  first_time(+Key) is semidet.
%
%   Succeeds once in a query for each Key.

first_time(Key) :-
    notes(Notes),
    trie_insert(Notes, Key, true).

%!  note(+Key, +Value) is det.
%!  noted(+Key, -Value) is semidet.
%
%   What is known for the length of this query.

note(Key, Value) :-
    notes(Notes),
    trie_put(Notes, Key, Value).

noted(Key, Value) :-
    nb_getval(kb_query_state, run(_, _, _, Notes)),
    trie_lookup(Notes, Key, Value).

notes(Notes) :-
    nb_getval(kb_query_state, run(_, _, _, Notes)).

%!  restart_tabled(+Group)
%
%   A member of Group has called itself with the same arguments. The query starts
%   again with Group tabled.

restart_tabled(Group) :-
    abort_query(restart_tabled(Group)).

%!  forced_groups(-Groups:list) is det.
%
%   Those that looped in an earlier attempt.

forced_groups(Groups) :-
    nb_getval(kb_query_state, run(_, Groups, _, _)).

%!  warn(+Template) is det.
%
%   Adds a sentence to the reply's warnings.

warn(Template) :-
    (   room_for_warning,
        sentence(Template, Text),
        nb_getval(kb_warnings, Warnings),
        \+ memberchk(Text, Warnings)
    ->  (   tuning(warnings, Max),
            length(Warnings, Max)
        ->  nb_setval(kb_warnings, ["Further warnings were left out."|Warnings])
        ;   nb_setval(kb_warnings, [Text|Warnings])
        )
    ;   true
    ).

%!  room_for_warning is semidet.

room_for_warning :-
    \+ run_option(quiet),
    nb_getval(kb_warnings, Warnings),
    length(Warnings, Count),
    tuning(warnings, Max),
    Count =< Max.

%!  take_warnings(-Warnings:list(string)) is det.

take_warnings(Warnings) :-
    nb_getval(kb_warnings, Newest),
    reverse(Newest, Warnings),
    nb_setval(kb_warnings, []).

%!  retire is det.
%
%   Asks for this worker to be replaced after its reply.

retire :-
    nb_setval(kb_retire, true).

%!  must_retire is semidet.

must_retire :-
    (   nb_getval(kb_retire, true)
    ->  true
    ;   evaluator_is_bloated
    ->  true
    ;   memo_size(Entries),
        tuning(memo_entries, Max),
        Entries > Max
    ).
