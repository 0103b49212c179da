:- module(kb_reach, []).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../base/hooks', []).
:- use_module('../analyse/goal_reach', [depends_for_reply/3]).
:- use_module('../eval/gates', [is_yes_or_no/2]).
:- use_module(arguments, [parse_goal/5]).

/** <module> The `reach` request: which predicates of the knowledge base a goal can depend on

The goal comes as `condition`, so that `bind` may name variables that it lacks.
*/

kb_hooks:request(reach, [condition, bind], kb_reach:reach).

reach(Ns, Request, _{is_yes_or_no: YesOrNo, depends: Depends}) :-
    get_dict(condition, Request, Text),
    parse_goal(Ns, Request, Text, Goal, Names),
    truth(is_yes_or_no(Goal, Names), YesOrNo),
    depends_for_reply(Ns, Goal, Depends).
