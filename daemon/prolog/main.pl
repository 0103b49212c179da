:- module(kb_main,
          [ start/1,                    % +Limits
            handle/2                    % +Request, -Reply
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('base/evaluator', [evaluator_start/1]).
:- use_module('base/hooks', []).
:- use_module('base/limits', [daemon_limit/2, set_limits/1, tuning/2]).
:- use_module('base/preload', [link_libraries/0]).
:- use_module('base/refusal', [catch_refusal/3, is_refusal/2]).
:- use_module('base/request_keys', [argument/4, check_keys/2]).
:- use_module('text/operators', [print_with/1]).
:- use_module('text/printing', [brief/2]).
:- use_module('library/c_libraries', [load_c_libraries/0]).
:- use_module('policy/exceptions', [exception_refusal/1]).
:- use_module('store/store', [with_steps/3]).
:- use_module('eval/graphs', []).
:- use_module('eval/guards', []).
:- use_module('eval/query_state', [begin_request/0, must_retire/0, retire/0]).
:- use_module('eval/timeout_hint', [send_where/1]).
:- use_module('requests/check_bind', [check_bind/2]).

/** <module> The knowledge base, as the keeper and its workers run it

docs/engine.md has the protocol, and a map of the folders. Each file in requests/
and features/ is loaded, and declares what it serves through base/hooks.pl.
*/

:- prolog_load_context(directory, Here),
   working_directory(Old, Here),
   maplist(expand_file_name, ['requests/*.pl', 'features/*/*.pl'], [Requests, Features]),
   working_directory(_, Old),
   forall(( member(File, Requests) ; member(File, Features) ), use_module(File, [])).
:- link_libraries.

%!  start(+Limits:dict) is det.

start(Limits) :-
    set_limits(Limits),
    daemon_limit(maxMemoryBytes, Bytes),
    set_prolog_flag(stack_limit, Bytes),
    set_prolog_flag(table_space, Bytes),
    load_c_libraries,
    Share is Bytes // 5,
    evaluator_start(Share),
    print_with([]),
    on_signal(usr1, _, send_where).

%!  handle(+Request:dict, -Reply:dict) is det.

handle(Request, Reply) :-
    begin_request,
    catch(reply(Request, Answer), Ball, error_reply(Ball, Answer)),
    release_stacks,
    (   must_retire
    ->  put_dict(retire, Answer, true, Reply)
    ;   Reply = Answer
    ).

% An idle worker should not keep what its deepest query needed.
release_stacks :-
    statistics(stack, Bytes),
    tuning(kept_stack_bytes, Max),
    (   Bytes > Max
    ->  garbage_collect,
        trim_stacks
    ;   true
    ).

reply(Request, Reply) :-
    get_dict(op, Request, OpText),
    atom_string(Op, OpText),
    (   kb_hooks:request(Op, Keys, Handler)
    ->  check_keys(Request, [op, ns, steps|Keys])
    ;   throw(error(existence_error(request, Op), _))
    ),
    argument(Request, ns, "default", NsText),
    atom_string(Ns, NsText),
    % Only the steps of `apply` outlast the request.
    (   Op == apply
    ->  Steps = []
    ;   argument(Request, steps, [], Steps)
    ),
    (   with_steps(Ns, Steps, ( check_bind(Ns, Request), call(Handler, Ns, Request, Reply) ))
    ->  true
    ;   throw(no_reply(Op))
    ).

error_reply(Ball, _{error: Error}) :-
    (   is_refusal(Ball, Error)
    ->  true
    ;   subsumes_term(error(resource_error(_), _), Ball)
    ->  catch_refusal(exception_refusal(Ball), Error, true)
    ;   brief(Ball, Text),
        format(string(Detail), "the engine failed: ~w", [Text]),
        Error = error{code: internal, detail: Detail}
    ),
    get_dict(code, Error, Code),
    (   memberchk(Code, [resource_limit, internal])
    ->  retire
    ;   true
    ).
