:- module(kb_api,
          [ goal_class/4                % +Ns, +Goal, +Mode, -Class
          ]).
:- reexport('base/booleans', [truth/2]).
:- reexport('base/host', [ask/2, send/1]).
:- reexport('base/limits', [tuning/2]).
:- reexport('base/refusal', [catch_refusal/3, refuse/2, throw_refusal/1]).
:- reexport('base/request_keys', [argument/4]).
:- reexport('base/tries', [trie_put/3, with_trie/2]).
:- reexport('text/excerpt', [excerpt/3]).
:- reexport('text/printing', [brief/2, goal_text/3]).
:- reexport('text/row_values', [columns/2, row/4, shown_names/2, term_value/2, value_style/2]).
:- reexport('policy/builtins', [reserved/3]).
:- reexport('policy/meta_goals', [conjuncts/2, control/2]).
:- reexport('policy/static_checks', [check_goal/1]).
:- reexport('store/clause_forms', [text_form/2]).
:- reexport('store/path_index', [source_name/3]).
:- reexport('store/store', [claimed/2, defined/2, part/4, stored_directive/3, stored_edges/4,
                            stored_rule/5]).
:- reexport('analyse/goal_reach', [depends_for_reply/3, goal_depends/3]).
:- reexport('analyse/similar_names', [near_names/4]).
:- reexport('analyse/source_clauses', [rule_text/3, source_clause/4, source_id/2]).
:- reexport('eval/gates', [gate_options/4, noting_constraints/1]).
:- reexport('eval/integrity_rules', [violation_text/2]).
:- reexport('eval/query_state',
              [abort_query/1, abort_refusing/1, note/2, noted/2, run_option/1, run_query/3,
               take_warnings/1, warn/1]).
:- reexport('eval/runtime', [prepare/4, solve/3]).
:- reexport('eval/solutions', [distinct_solution/3, new_solution/2]).
:- reexport('eval/wrapping', [with_wrapped/3]).
:- reexport('lint/empty_answers', [lint_outcome/4]).
:- reexport('requests/arguments', [parse_goal/5, parse_term/5]).
:- use_module('base/hooks', []).
:- use_module('analyse/call_graph', [goal_node/3, group/3, meaning/3, node_predicate/2]).
:- use_module('plan/plan', [plan/5]).
:- use_module('eval/query_state', [forced_groups/1]).
:- use_module('eval/wrapping', [current_wrapping/1]).

/** <module> What other features may call

Each predicate is documented where it is defined; hooks.pl has the ways in.
A feature that runs a goal does this:

    parse_goal(Ns, Request, Text, Goal, Names),
    run_query(Ns, [], solve(Ns, set, Goal)),
    take_warnings(Warnings)
*/

%!  goal_class(+Ns, +Goal:callable, +Mode, -Class) is det.
%
%   How Goal runs in Mode, in this query. Class is `library` (also for control
%   constructs and what is unsafe), `undefined`, or own(Plan, Group), as of plan/5.
%   Group is `none`, or the same term for all predicates that call each other.
%   Goal may be inside '$non_default'/1.

goal_class(Ns, Goal, Mode, Class) :-
    goal_node(Goal, _, Node),
    node_predicate(Node, Predicate),
    meaning(Ns, Predicate, Meaning),
    (   Meaning == own
    ->  group(Ns, Node, Group),
        current_wrapping(Wrapped-_),
        forced_groups(Forced),
        (   memberchk(Group, Forced)
        ->  plan(Ns, Wrapped, Node, forced, Plan)
        ;   plan(Ns, Wrapped, Node, Mode, Plan)
        ),
        Class = own(Plan, Group)
    ;   Meaning == undefined
    ->  Class = undefined
    ;   Class = library
    ).
