:- module(kb_main,
          [ start/1,                    % +Limits
            handle/2                    % +Request, -Reply
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('base/hooks', []).
:- use_module('base/limits', [daemon_limit/2, set_limits/1, tuning/2]).
:- use_module('base/preload', [link_libraries/0]).
:- use_module('base/refusal', [catch_refusal/3, is_refusal/2]).
:- use_module('text/operators', [print_with/1]).
:- use_module('text/printing', [brief/2]).
:- use_module('policy/error_messages', [exception_refusal/1]).
:- use_module('store/indexes', [build_indexes/2, index_large_predicates/1]).
:- use_module('store/store', [apply_steps/2, with_steps/3]).
:- use_module('eval/guards', []).
:- use_module('eval/query_state', [begin_request/0, must_retire/0, retire/0]).
:- use_module('requests/arguments', [argument/4]).
:- use_module('requests/check_change', [vet/3]).
:- use_module('requests/integrity', [integrity/3, violations/3]).
:- use_module('requests/query', [query/3]).
:- use_module('requests/read', [read_pieces/3, show/3]).
:- use_module('requests/retract_patterns', [find/3, match/3]).
:- use_module('requests/schema', [schema/2, survey/2]).
:- use_module('requests/transact', [transact/3]).
:- use_module(api, []).
:- use_module('features/explain/explain', []).
:- use_module('features/interview/interview', []).
:- use_module('features/memory/memory', []).

/** <module> The knowledge base, as the keeper and its workers run it

docs/engine.md has the protocol, and a map of the folders.
*/

:- link_libraries.

%!  start(+Limits:dict) is det.

start(Limits) :-
    set_limits(Limits),
    daemon_limit(maxMemoryBytes, Bytes),
    set_prolog_flag(stack_limit, Bytes),
    set_prolog_flag(table_space, Bytes),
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
    argument(Request, ns, "default", NsText),
    atom_string(Ns, NsText),
    argument(Request, steps, [], Steps),
    (   Op == apply
    ->  apply_change(Ns, Steps, Reply)
    ;   with_steps(Ns, Steps, serve(Op, Ns, Request, Reply))
    ->  true
    ;   throw(no_reply(Op))
    ).

apply_change(Ns, Steps, _{}) :-
    apply_steps(Ns, Steps),
    (   member(Step, Steps),
        get_dict(text, Step, Text),
        string_length(Text, Length),
        tuning(indexed_facts, Many),
        Length > 10 * Many
    ->  index_large_predicates(Ns)
    ;   true
    ).

serve(index, Ns, Request, _{}) :-
    argument(Request, indexes, [], Indexes),
    build_indexes(Ns, Indexes).
serve(read, Ns, Request, Reply) :-
    read_pieces(Ns, Request, Reply).
serve(show, Ns, Request, Reply) :-
    show(Ns, Request, Reply).
serve(find, Ns, Request, Reply) :-
    find(Ns, Request, Reply).
serve(match, Ns, Request, Reply) :-
    match(Ns, Request, Reply).
serve(query, Ns, Request, Reply) :-
    query(Ns, Request, Reply).
serve(vet, Ns, Request, Reply) :-
    vet(Ns, Request, Reply).
serve(transact, Ns, Request, Reply) :-
    transact(Ns, Request, Reply).
serve(integrity, Ns, Request, Reply) :-
    integrity(Ns, Request, Reply).
serve(violations, Ns, Request, Reply) :-
    violations(Ns, Request, Reply).
serve(survey, Ns, _, Reply) :-
    survey(Ns, Reply).
serve(schema, Ns, _, Reply) :-
    schema(Ns, Reply).
serve(Op, Ns, Request, Reply) :-
    kb_hooks:op(Op, Ns, Request, Reply).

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
