:- module(kb_survey, []).
:- use_module(library(apply), [exclude/3, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/hooks', []).
:- use_module('../text/printing', [predicate_text/2]).
:- use_module('../policy/builtins', [reserved/3]).
:- use_module('../policy/error_messages', [table_detail/2]).
:- use_module('../store/store', [stored_rule/5]).
:- use_module('../analyse/call_graph', [blocked_rule/3, blocked_table/3, chance_rule/2, node_parts/3]).
:- use_module('../analyse/goal_reach', [goal_depends/3]).

/** <module> The `survey` request: what integrity rules watch, and which rules are not in force */

kb_hooks:request(survey, [], kb_survey:survey).

survey(Ns, _, _{watched: Watched, rules: Rules, blocked: Blocked}) :-
    reads(Ns, never(_), Watched),
    findall(_{id: Text, reads: Reads},
            ( node_parts(Ns, never/1, Parts),
              member(rule(Id), Parts),
              stored_rule(Id, Ns, _, Body, _),
              atom_string(Id, Text),
              reads(Ns, Body, Reads)
            ),
            Rules),
    findall(_{id: Text, detail: Detail},
            ( blocked(Ns, Id, Detail),
              atom_string(Id, Text)
            ),
            Blocked).

reads(Ns, Goal, Reads) :-
    goal_depends(Ns, Goal, Predicates),
    (   Predicates == any
    ->  Reads = null
    ;   exclude(is_reserved, Predicates, Definable),
        maplist(predicate_text, Definable, Reads)
    ).

is_reserved(Name/Arity) :-
    reserved(Name, Arity, _).

blocked(Ns, Id, Detail) :-
    blocked_rule(Ns, Id, Culprit),
    format(string(Detail), "the rule calls ~q, which is not allowed in a query", [Culprit]).
blocked(Ns, Id, Detail) :-
    blocked_table(Ns, Id, Predicate),
    table_detail(Predicate, Detail).
blocked(Ns, Id, "the integrity rule reaches the clock or randomness, or stored_by/4") :-
    chance_rule(Ns, Id).
