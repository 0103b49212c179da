:- module(time,
          [ call_with_time_limit/2,     % +Seconds, :Goal
            alarm/3,                    % +Seconds, :Goal, -Id
            alarm/4,                    % +Seconds, :Goal, -Id, +Options
            alarm_at/3,                 % +Time, :Goal, -Id
            alarm_at/4,                 % +Time, :Goal, -Id, +Options
            install_alarm/1,            % +Id
            install_alarm/2,            % +Id, +Seconds
            uninstall_alarm/1,          % +Id
            remove_alarm/1,             % +Id
            current_alarm/4             % ?Time, :Goal, ?Id, ?Status
          ]).
:- set_module(base(system)).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(error), [existence_error/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../base/host', [set_alarm/1]).

/** <module> library(time) without a thread

The library's scheduler is a thread, which a confined program cannot start.
This module has its name and interface, so that the autoloader and other
libraries find it instead, and runs on the process's one interval timer.
*/

:- meta_predicate
    call_with_time_limit(+, 0),
    alarm(+, 0, -),
    alarm(+, 0, -, +),
    alarm_at(+, 0, -),
    alarm_at(+, 0, -, +),
    current_alarm(?, :, ?, ?).

:- dynamic
    registered/3,                       % Id, Goal, RemoveOnceFired
    status/3.                           % Id, Time, Status

:- multifile
    prolog:message//1,
    user:prolog_load_file/2.

user:prolog_load_file(Module:Spec, _) :-
    Spec == library(time),
    module_property(time, exports(Predicates)),
    forall(member(Predicate, Predicates),
           Module:import(time:Predicate)).

prolog:message(time_limit_exceeded) -->
    [ 'Time limit exceeded' ].

%!  call_with_time_limit(+Seconds, :Goal) is semidet.
%
%   As once/1, but raises `time_limit_exceeded` after Seconds.

call_with_time_limit(Seconds, Goal) :-
    (   Seconds > 0
    ->  setup_call_cleanup(alarm(Seconds, throw(time_limit_exceeded), Id, [install(false)]),
                           once((install_alarm(Id), Goal)),
                           remove_alarm(Id))
    ;   throw(time_limit_exceeded)
    ).

%!  alarm(+Seconds, :Goal, -Id) is det.
%!  alarm(+Seconds, :Goal, -Id, +Options) is det.
%!  alarm_at(+Time, :Goal, -Id) is det.
%!  alarm_at(+Time, :Goal, -Id, +Options) is det.
%
%   Interrupts the program with Goal. Options are install(Boolean) and
%   remove(Boolean).

alarm(Seconds, Goal, Id) :-
    alarm(Seconds, Goal, Id, []).

alarm(Seconds, Goal, Id, Options) :-
    get_time(Now),
    Time is Now+Seconds,
    alarm_at(Time, Goal, Id, Options).

alarm_at(Time, Goal, Id) :-
    alarm_at(Time, Goal, Id, []).

alarm_at(Time, Goal, Id, Options) :-
    flag(plkb_alarms, Number, Number+1),
    Id = '$alarm'(Number),
    option(remove(Remove), Options, false),
    assertz(registered(Id, Goal, Remove)),
    (   option(install(false), Options)
    ->  set_status(Id, Time, inactive)
    ;   set_status(Id, Time, scheduled)
    ).

%!  install_alarm(+Id) is det.
%!  install_alarm(+Id, +Seconds) is det.
%!  uninstall_alarm(+Id) is det.
%!  remove_alarm(+Id) is det.

install_alarm(Id) :-
    alarm_time(Id, Time),
    set_status(Id, Time, scheduled).

install_alarm(Id, Seconds) :-
    alarm_time(Id, _),
    get_time(Now),
    Time is Now+Seconds,
    set_status(Id, Time, scheduled).

uninstall_alarm(Id) :-
    alarm_time(Id, Time),
    set_status(Id, Time, inactive).

remove_alarm(Id) :-
    sig_atomic(( retractall(registered(Id, _, _)),
                 retractall(status(Id, _, _)),
                 reschedule
               )).

%!  current_alarm(?Time, :Goal, ?Id, ?Status) is nondet.

current_alarm(Time, Goal, Id, Status) :-
    registered(Id, Goal, _),
    status(Id, Time, Status).

alarm_time(Id, Time) :-
    (   status(Id, Time, _)
    ->  true
    ;   existence_error(alarm, Id)
    ).

set_status(Id, Time, Status) :-
    sig_atomic(( retractall(status(Id, _, _)),
                 assertz(status(Id, Time, Status)),
                 reschedule
               )).

reschedule :-
    (   next_alarm(Time, _)
    ->  get_time(Now),
        Seconds is max(Time-Now, 1.0e-6),
        on_signal(alrm, _, ring),
        set_alarm(Seconds)
    ;   set_alarm(0)
    ).

next_alarm(Time, Id) :-
    aggregate_all(min(At, Which), status(Which, At, scheduled), min(Time, Id)).

ring(_Signal) :-
    get_time(Now),
    (   next_alarm(Time, Id),
        Time =< Now,
        registered(Id, Goal, Remove)
    ->  (   Remove == true
        ->  remove_alarm(Id)
        ;   set_status(Id, Time, done)
        ),
        ignore(Goal)
    ;   reschedule
    ).
