:- module(host,
          [ send/1,                     % +Event
            ask/2,                      % +Ids, -Copies
            clause_id/3,                % +Term, -Id, -Nesting
            assert_plain/3,             % +Lines, +Template, -Count
            set_alarm/1                 % +Seconds
          ]).

/** <module> What the Rust host provides

The host defines the predicates of module `host_foreign` once the saved state
is loaded. They are declared here so that the state can be built without it.
Those of the rule evaluator are in evaluator.pl.
*/

:- dynamic
    host_foreign:send/1,
    host_foreign:ask/2,
    host_foreign:clause_id/3,
    host_foreign:assert_plain/3,
    host_foreign:set_alarm/1.

%!  send(+Event:dict) is det.
%
%   Sends an event of the running call to the daemon, after what was printed
%   so far. It arrives within milliseconds, whatever runs next.

send(Event) :-
    host_foreign:send(Event).

%!  ask(+Ids:list(string), -Copies:list) is det.
%
%   Waits while the daemon looks up who stored these clauses. For each, Copies has a
%   list of [Agent, Seconds, Layer]. The first two are `null` if history was pruned.

ask(Ids, Copies) :-
    host_foreign:ask(Ids, Copies).

%!  clause_id(+Term, -Id:string, -Nesting:integer) is det.
%
%   Id is the same for variants of Term, in every version of plkb. Nesting is
%   Term's depth, where the rest of a list or of a conjunction is no deeper
%   than its first item. Term is acyclic.

clause_id(Term, Id, Nesting) :-
    host_foreign:clause_id(Term, Id, Nesting).

%!  assert_plain(+Lines:string, +Template, -Count) is det.
%
%   Each line is a plain fact (`clause/plain.rs`). Adds a clause with its
%   arguments to the predicate of Template, which is Module:Head.

assert_plain(Lines, Template, Count) :-
    host_foreign:assert_plain(Lines, Template, Count).

%!  set_alarm(+Seconds:number) is det.
%
%   Raises the signal `alrm` once, after Seconds; 0 cancels it. A confined
%   process cannot start the thread that library(time) needs.

set_alarm(Seconds) :-
    host_foreign:set_alarm(Seconds).

:- public booted/0, forked/0.

%!  booted is det.
%
%   Called by the host in a new parent, which must stay single-threaded to fork.
%   It must also draw no random number: then each fork seeds its own at first use.

booted :-
    set_prolog_gc_thread(false),
    set_prolog_flag(encoding, utf8),
    set_prolog_flag(on_error, print),
    set_prolog_flag(on_warning, print),
    set_prolog_flag(debug_on_error, false),
    forall(( Stream = user_input ; Stream = user_output ; Stream = user_error ),
           set_stream(Stream, encoding(utf8))),
    set_stream(user_output, buffer(false)).

%!  forked is det.
%
%   Called by the host in a new fork. What Prolog code writes to `user_error` is
%   output, which leaves the real error stream to the messages of the C code.

forked :-
    set_stream(user_output, alias(user_error)).
