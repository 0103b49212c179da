:- module(solve_main,
          [ start/1,                    % +Limits
            handle/2                    % +Request, -Reply
          ]).
:- set_module(base(system)).
:- use_module('../base/host', [send/1]).
:- use_module('../base/request_keys', [check_keys/2]).
:- use_module(guard, [install_guards/1]).
:- use_module(libraries, [prepare_libraries/0]).
:- use_module(load, [capture_messages/0, faulty/0, load_program/1]).
:- use_module(loops, [time_advice/3]).
:- use_module(parse, [first_syntax_error/2]).
:- use_module(query, [run_query/2]).
:- use_module(source, [program_module/1]).
:- use_module(stack, [activity/2, watch_exceptions/0]).
:- use_module(time, [alarm/4]).
:- use_module(trace, [complete_traces/2, note_database/1, prepare_trace/2]).

/** <module> One-off programs

The zygote calls start/1, and each of its forks handles one request and is
killed. So nothing here cleans up after itself. docs/engine.md has the protocol.
*/

% A process that is deep in a garbage collection cannot answer at its deadline,
% so a program says where it is after this many seconds, and again at twice the time.
first_look(0.05).

%!  start(+Limits:dict) is det.

start(Limits) :-
    get_dict(maxMemoryBytes, Limits, Memory),
    Stacks is Memory*3//4,
    set_prolog_flag(stack_limit, Stacks),
    set_prolog_flag(table_space, Stacks),
    set_prolog_flag(cpu_count, 1),
    set_prolog_flag(argv, []),
    set_prolog_flag(backtrace, false),
    prompt(_, ''),
    leash(-all),                        % trace/0 has nobody to wait for
    detach_from_user,
    warm_up_loader,
    prepare_libraries,
    install_guards(halted),
    capture_messages,
    watch_exceptions,
    on_signal(usr1, _, overdue).

% The first load builds indexes and binds predicates, which each fork would do anew.
warm_up_loader :-
    setup_call_cleanup(open_string("fact(1). rule(X) :- fact(X), X > 0.", Stream),
                       load_files(solve_warm_up:'/warm-up', [stream(Stream), silent(true)]),
                       close(Stream)),
    unload_file('/warm-up').

% A program may define its own format/3 in `user`, and our modules must not inherit it.
detach_from_user :-
    forall(( current_module(Module),
             import_module(Module, user)
           ),
           set_module(Module:base(system))).

%!  handle(+Request:dict, -Reply:dict) is det.

handle(Request, Reply) :-
    get_dict(op, Request, Op),
    keys(Op, Keys),
    check_keys(Request, [op|Keys]),
    operation(Op, Request, Reply).

keys("parse", [text]).
keys("run", [parts, query, max_results, max_bytes, trace, values_as_text, seconds]).

operation("parse", Request, _{fault:Fault}) :-
    get_dict(text, Request, Text),
    (   first_syntax_error(Text, Fault)
    ->  true
    ;   Fault = null
    ).
operation("run", Request, _{}) :-
    _{parts:Parts, query:Query, trace:Trace, seconds:Seconds} :< Request,
    get_time(Start),
    first_look(Delay),
    look_after(Delay),
    (   Trace == true
    ->  prepare_trace(Parts, Query)
    ;   true
    ),
    load_program(Parts),
    (   faulty
    ->  true
    ;   send(_{loaded:true}),
        program_module(Module),
        (   Trace == true
        ->  note_database(Module)
        ;   true
        ),
        run_query(Request, More),
        send(_{end:_{more:More}}),
        Deadline is Start+Seconds*0.8,
        (   Trace == true
        ->  ignore(catch(complete_traces(Module, Deadline), _, true))
        ;   true
        )
    ).

% Atomic, or a catch/3 in it could swallow the exception of the program's own time limit.
look_after(Delay) :-
    alarm(Delay, sig_atomic(look(Delay)), _, [remove(true)]).

look(Delay) :-
    (   current_advice(Advice)
    ->  send(_{suspect:_{hint:Advice}})
    ;   true
    ),
    Longer is 2*Delay,
    look_after(Longer).

overdue(_Signal) :-
    (   current_advice(Advice)
    ->  true
    ;   Advice = "None of the program's predicates was running, so the time went to a goal of the \c
                  query or a library call. Give it less to do, or raise <<timeout_ms>>."
    ),
    send(_{where:_{hint:Advice}}).

current_advice(Advice) :-
    activity(Running, Calls),
    catch(time_advice(Running, Calls, Advice), _, fail).

% An exception could be caught, so the program stays here until it is killed.
halted(Status) :-
    (   integer(Status)
    ->  Code is max(-1, min(Status, 255))
    ;   Code = 1
    ),
    send(_{halted:Code}),
    sig_atomic(( repeat,
                 sleep(1),
                 fail
               )).
