:- module(kb_relations,
          [ evaluable/2,                % +Ns, +Key
            relation_group/3,           % +Ns, +Key, -Members
            key_group/3,                % +Ns, +Key, -Group
            key_arity/2,                % +Key, -Arity
            key_owner/2,                % +Key, -Owner
            flat_goal/4                 % +Ns, +Owner, +Goal, -Flat
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../base/limits', [planner/1, tuning/2]).
:- use_module('../base/memo', [memo/3]).
:- use_module('../policy/meta_goals', [control/2]).
:- use_module('../store/store',
              [more_facts_than/3, open_facts/3, part/4, segment_goal/3, shape/2, stored_rule/5]).
:- use_module('../analyse/call_graph',
              [explicit_table/3, group/3, group_class/3, node_parts/3, node_predicate/2]).
:- use_module(best_values, [best_rules/6]).
:- use_module(changed_values, [changed_rules/5]).
:- use_module(flat_rules, [calls_group/3, flat_rule/5]).
:- use_module(projections, [projected_rules/4]).

/** <module> The relations that the evaluator can work out, and their flat rules

A relation is named by a _key_:

  | node(Node, Pattern) | a predicate; a variable twice in Pattern makes two columns equal |
  | goal(Owner, Inputs, Outputs, Body) | a part of a rule of the node Owner, or of the `goal` |
  | best(Key, Columns, Direction) | these Columns of Key, where only the best value of the last matters |
  | some(Key, Columns) | only these Columns of Key, where neither order nor proofs matter |
  | changed(Key, Columns, Predicates) | values that new facts can bring to all of Columns |
*/

%!  evaluable(+Ns, +Key) is semidet.

evaluable(Ns, Key) :-
    \+ planner(off),
    shape(Ns, Shape),
    memo(evaluable(Shape, Key), Verdict, truth(relation_group(Ns, Key, _), Verdict)),
    Verdict == true.

%!  relation_group(+Ns, +Key, -Members:list(pair)) is semidet.
%
%   Members has Key-Rules for Key, and then for all that it is recursive with.

relation_group(Ns, Key, Members) :-
    key_group(Ns, Key, Group),
    members([Key], Ns, Group, [], Members).

members([], _, _, _, []).
members([Key|Waiting], Ns, Group, Done, Members) :-
    (   member(Known, Done),
        Known =@= Key
    ->  members(Waiting, Ns, Group, Done, Members)
    ;   rules(Ns, Key, Rules),
        findall(Callee, recursive_callee(Ns, Group, Rules, Callee), Callees),
        append(Waiting, Callees, Next),
        Members = [Key-Rules|Others],
        members(Next, Ns, Group, [Key|Done], Others)
    ).

recursive_callee(Ns, Group, Rules, Callee) :-
    Group \== none,
    member(rule(_, Goals), Rules),
    member(Goal, Goals),
    arg(1, Goal, key(Callee)),
    key_group(Ns, Callee, Group).

%!  key_group(+Ns, +Key, -Group) is det.
%
%   Group is `none`, or the same term for keys that may be recursive together.

key_group(Ns, node(Node, _), Group) :-
    group(Ns, Node, Group).
key_group(Ns, goal(Owner, _, _, Body), Group) :-
    owner_group(Ns, Owner, Own),
    (   calls_group(Ns, Own, Body)
    ->  Group = Own
    ;   Group = none
    ).
key_group(Ns, best(Key, _, Direction), Group) :-
    derived_group(Ns, Key, best(Direction), Group).
key_group(Ns, some(Key, _), Group) :-
    derived_group(Ns, Key, some, Group).
key_group(Ns, changed(Key, Columns, _), Group) :-
    (   Columns = [_]
    ->  derived_group(Ns, Key, changed, Group)
    ;   Group = none
    ).

derived_group(Ns, Key, Kind, Group) :-
    key_group(Ns, Key, Own),
    (   Own == none
    ->  Group = none
    ;   Group = Kind-Own
    ).

owner_group(Ns, Owner, Group) :-
    (   Owner == goal
    ->  Group = none
    ;   group(Ns, Owner, Group)
    ).

%!  key_arity(+Key, -Arity:integer) is det.

key_arity(node(_, Pattern), Arity) :-
    length(Pattern, Arity).
key_arity(goal(_, Inputs, Outputs, _), Arity) :-
    append(Inputs, Outputs, Columns),
    length(Columns, Arity).
key_arity(best(_, Columns, _), Arity) :-
    length(Columns, Arity).
key_arity(some(_, Columns), Arity) :-
    length(Columns, Arity).
key_arity(changed(_, _, _), 1).

%!  key_owner(+Key, -Owner) is det.
%
%   Owner is predicate(Name/Arity), part_of(Name/Arity), or `goal`.

key_owner(node(Node, _), predicate(Predicate)) :-
    node_predicate(Node, Predicate).
key_owner(goal(Node, _, _, _), Owner) :-
    (   node_predicate(Node, Predicate)
    ->  Owner = part_of(Predicate)
    ;   Owner = goal
    ).
key_owner(best(Key, _, _), Owner) :-
    key_owner(Key, Owner).
key_owner(some(Key, _), Owner) :-
    key_owner(Key, Owner).
key_owner(changed(Key, _, _), Owner) :-
    key_owner(Key, Owner).

%!  flat_goal(+Ns, +Owner, +Goal, -Flat:list) is semidet.
%
%   What one goal of Owner becomes if all its variables may have values.

flat_goal(Ns, Owner, Goal, Flat) :-
    setting(Ns, Owner, Setting),
    flat_rule(Setting, Goal, [], Goal, rule(_, Flat)).

setting(Ns, Owner, setting(Ns, Owner, Group, kb_relations:accepts(Ns, Group))) :-
    owner_group(Ns, Owner, Group).

:- public
    accepts/3,
    rules/3.

% A key of the same group is accepted for now, since the group is evaluable only if all its members are.
accepts(Ns, Group, Key) :-
    (   Key = some(_, _)
    ->  is_worth_projecting(Ns, none, Key)
    ;   Group \== none,
        key_group(Ns, Key, Group)
    ->  true
    ;   evaluable(Ns, Key)
    ).

rules(Ns, Key, Rules) :-
    shape(Ns, Shape),
    memo(flat_rules(Shape, Key), Found,
         (   copy_term(Key, Own),
             find_rules(Own, Ns, Made)
         ->  Found = Made
         ;   Found = none
         )),
    Found \== none,
    Rules = Found.

find_rules(node(Node, Pattern), Ns, Rules) :-
    group(Ns, Node, Group),
    group_class(Ns, Group, Class),
    (   Group == none
    ->  true
    ;   memberchk(Class, [data, computed, negating])
    ),
    \+ ( explicit_table(Ns, Node, Modes),
         Modes \== all
       ),
    node_parts(Ns, Node, Parts),
    setting(Ns, Node, Setting),
    foldl(part_rules(Setting, Pattern), Parts, Rules, []).
find_rules(goal(Owner, Inputs, Outputs, Body), Ns, Rules) :-
    append(Inputs, Outputs, Arguments),
    setting(Ns, Owner, Setting),
    findall(clause(Inputs, Arguments, Alternative), alternative(Body, Alternative), Clauses),
    clause_rules(Setting, Clauses, Rules, []).
find_rules(best(Key, Columns, Direction), Ns, Rules) :-
    evaluable(Ns, Key),
    key_group(Ns, Key, Group),
    (   Group == none
    ->  true
    ;   group_class(Ns, Group, computed),
        \+ ( Key = node(Node, _),
             explicit_table(Ns, Node, _)
           )
    ),
    rules(Ns, Key, Own),
    best_rules(Own, Columns, Direction, kb_relations:has_group(Ns, Group), kb_relations:evaluable(Ns), Rules).
find_rules(some(Key, Columns), Ns, Rules) :-
    evaluable(Ns, Key),
    key_group(Ns, Key, Group),
    \+ group_class(Ns, Group, negating),
    rules(Ns, Key, Own),
    projected_rules(Own, Columns, kb_relations:is_worth_projecting(Ns, Group), Rules),
    once(( member(rule(_, Goals), Rules),
           member(call(key(some(_, _)), _), Goals)
         ; Group \== none
         )).
find_rules(changed(Key, Columns, Predicates), Ns, Rules) :-
    evaluable(Ns, Key),
    changed_rules(Key, Columns, Predicates, kb_relations:rules(Ns), Rules),
    key_group(Ns, changed(Key, Columns, Predicates), Group),
    forall(( member(rule(_, Goals), Rules),
             member(call(key(Callee), _), Goals)
           ),
           accepts(Ns, Group, Callee)).

:- public
    has_group/3,
    is_worth_projecting/3.

is_worth_projecting(Ns, Group, some(Key, Columns)) :-
    (   has_group(Ns, Group, Key)
    ->  true
    ;   (   key_group(Ns, Key, none)
        ->  true
        ;   key_arity(Key, Arity),
            \+ length(Columns, Arity)
        ),
        evaluable(Ns, some(Key, Columns))
    ).

has_group(Ns, Group, Key) :-
    Group \== none,
    key_group(Ns, Key, Group).

part_rules(Setting, Pattern, rule(Id), Rules, Rest) :-
    arg(1, Setting, Ns),
    findall(clause(Pattern, Pattern, Body),
            ( stored_rule(Id, Ns, Head, Body, _),
              Head =.. [_|Arguments],
              Arguments = Pattern
            ),
            Clauses),
    clause_rules(Setting, Clauses, Rules, Rest).
part_rules(Setting, Pattern, facts(Segment), Rules, Rest) :-
    Setting = setting(Ns, Node, _, _),
    node_predicate(Node, Name/Arity),
    (   open_facts(Name, Arity, Ns)
    ->  % Only among rules does a change of a few facts change the shape.
        tuning(inlined_facts, Max),
        once(part(Name, Arity, Ns, rule(_))),
        \+ more_facts_than(Segment, Arity, Max),
        Head =.. [Name|Pattern],
        segment_goal(Segment, Head, Fact),
        findall(clause(Pattern, Pattern, true), Fact, Clauses),
        clause_rules(Setting, Clauses, Rules, Rest)
    ;   functor(Template, Segment, Arity),
        maplist(variable_slot, Pattern, Slots),
        copy_term(rule(Slots, [call(facts(Template), Slots)]), Rule),
        Rules = [Rule|Rest]
    ).

variable_slot(Variable, v(Variable)).

% A recursive call is taken out of its disjunction, so that the evaluator sees how the recursion runs.
clause_rules(Setting, Clauses, Rules, Rest) :-
    Setting = setting(Ns, _, Group, _),
    findall(clause(Inputs, Arguments, Branch),
            ( member(clause(Inputs, Arguments, Body), Clauses),
              branch(Body, Ns, Group, Branch)
            ),
            Branches),
    maplist(clause_rule(Setting), Branches, Own),
    append(Own, Rest, Rules).

clause_rule(Setting, clause(Inputs, Arguments, Body), Rule) :-
    flat_rule(Setting, Inputs, Arguments, Body, Rule).

alternative(Body, Alternative) :-
    (   control(Body, or(Left, Right))
    ->  (   alternative(Left, Alternative)
        ;   alternative(Right, Alternative)
        )
    ;   Alternative = Body
    ).

branch(Body, Ns, Group, Branch) :-
    (   \+ calls_group(Ns, Group, Body)
    ->  Branch = Body
    ;   control(Body, and(First, Second))
    ->  branch(First, Ns, Group, Left),
        branch(Second, Ns, Group, Right),
        Branch = (Left, Right)
    ;   control(Body, or(_, _))
    ->  alternative(Body, Alternative),
        branch(Alternative, Ns, Group, Branch)
    ;   Branch = Body
    ).
