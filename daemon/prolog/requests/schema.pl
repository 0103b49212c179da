:- module(kb_schema, []).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module(library(solution_sequences), [call_nth/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../text/printing', [predicate_text/2]).
:- use_module('../store/store', [defined/2, fact_count/3, part/4, stored_edges/4]).
:- use_module('../analyse/call_graph', [group/3]).
:- use_module('../analyse/goal_reach', [undefined/2, undefined_text/4]).

/** <module> The `schema` request: a namespace's predicates, and those that it lacks */

kb_hooks:request(schema, [], kb_schema:schema).

schema(Ns, _, _{predicates: Predicates, undefined: Undefined}) :-
    findall(Entry, predicate_entry(Ns, Entry), Predicates),
    findall(Called-Id,
            ( stored_edges(Id, Ns, _, Edges),
              member(calls(Called, _, _), Edges),
              Called = _/_
            ),
            Calls),
    sort(Calls, Sorted),
    group_pairs_by_key(Sorted, Grouped),
    findall(Entry,
            ( call_nth(( member(Predicate-Ids, Grouped),
                         undefined(Ns, Predicate)
                       ),
                       Nth),
              undefined_entry(Ns, Nth, Predicate, Ids, Entry)
            ),
            Undefined).

predicate_entry(Ns, _{predicate: Text, name: Quoted, facts: Facts, rules: Rules,
                      recursive: Recursive, uses: Uses}) :-
    defined(Ns, Name/Arity),
    predicate_text(Name/Arity, Text),
    format(string(Quoted), "~q/~d", [Name, Arity]),
    aggregate_all(sum(Count),
                  ( part(Name, Arity, Ns, facts(Segment)),
                    fact_count(Segment, Arity, Count)
                  ),
                  Facts),
    aggregate_all(count, part(Name, Arity, Ns, rule(_)), Rules),
    findall(Used, used_name(Ns, Name/Arity, Used), Names),
    sort(Names, Uses),
    group(Ns, Name/Arity, Group),
    (   Group == none
    ->  Recursive = false
    ;   Recursive = true
    ).

used_name(Ns, Name/Arity, Quoted) :-
    part(Name, Arity, Ns, rule(Id)),
    stored_edges(Id, Ns, _, Edges),
    member(calls(Called/Count, _, _), Edges),
    once(( defined(Ns, Called/Count)
         ; undefined(Ns, Called/Count)
         )),
    format(string(Quoted), "~q/~d", [Called, Count]).

% Looking for near names takes time in the size of the namespace, so only the first get it.
undefined_entry(Ns, Nth, Name/Arity, [Id|Ids], _{name: Quoted, detail: Detail, callers: Callers}) :-
    format(string(Quoted), "~q/~d", [Name, Arity]),
    (   tuning(warnings, Max),
        Nth =< Max
    ->  once(stored_edges(Id, Ns, Caller, _)),
        undefined_text(Ns, Name/Arity, Caller, Detail)
    ;   string_concat(Quoted, " is not defined, so it has no answers.", Detail)
    ),
    maplist(atom_string, [Id|Ids], Callers).
