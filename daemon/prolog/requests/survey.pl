:- module(kb_survey, []).
:- use_module(library(lists), [member/2]).
:- use_module('../base/hooks', []).
:- use_module('../policy/unsafe_goals', [table_detail/2]).
:- use_module('../store/store', [stored_rule/5]).
:- use_module('../analyse/call_graph', [blocked_rule/3, blocked_table/3, chance_rule/2, node_parts/3]).
:- use_module('../analyse/goal_reach', [depends_for_reply/3]).

/** <module> The `survey` request: what integrity rules watch, and which rules are not in force */

kb_hooks:request(survey, [], kb_survey:survey).

survey(Ns, _, _{watched: Watched, rules: Rules, blocked: Blocked}) :-
    depends_for_reply(Ns, never(_), Watched),
    findall(_{id: Text, reads: Reads},
            ( node_parts(Ns, never/1, Parts),
              member(rule(Id), Parts),
              stored_rule(Id, Ns, _, Body, _),
              atom_string(Id, Text),
              depends_for_reply(Ns, Body, Reads)
            ),
            Rules),
    findall(_{id: Text, detail: Detail},
            ( blocked(Ns, Id, Detail),
              atom_string(Id, Text)
            ),
            Blocked).

blocked(Ns, Id, Detail) :-
    blocked_rule(Ns, Id, Culprit),
    format(string(Detail), "the rule calls ~q, which is not allowed in a query", [Culprit]).
blocked(Ns, Id, Detail) :-
    blocked_table(Ns, Id, Predicate),
    table_detail(Predicate, Detail).
blocked(Ns, Id, "the integrity rule reaches the clock or randomness, or stored_by/4") :-
    chance_rule(Ns, Id).
