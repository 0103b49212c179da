:- module(kb_plan,
          [ plan/5,                     % +Ns, +Wrapped, +Node, +Mode, -Plan
            wrapped_within/3,           % +Ns, +Wrapped, +Group
            may_lose_constraints/2      % +Ns, +Group
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../store/store', [part/4]).
:- use_module('../analyse/call_graph',
              [explicit_table/3, group/3, group_class/3, group_members/3, node_predicate/2,
               reach_traits/3]).
:- use_module(relations, [evaluable/2]).

/** <module> How a call of a predicate will run

A plan is a value, which depends only on the namespace's shape and the arguments
of plan/5. Making one compiles and runs nothing. eval/compile.pl turns it into code.

  | facts(Segment)       | only facts, which are called where they are stored |
  | plain                | its clauses in order, as plain Prolog |
  | checked              | the same, but a call that meets itself restarts the query tabled |
  | evaluated(Otherwise) | by the rule evaluator, or by the plan Otherwise where that gives up |
  | tabled(variants)     | SWI-Prolog's tabling |
  | tabled(moded(Modes)) | the same with a mode for each argument, as in cost(_, _, min) |
  | tabled(rounds)       | eval/fixpoint.pl, since the recursion posts constraints |
*/

%!  plan(+Ns, +Wrapped:list, +Node, +Mode, -Plan) is det.
%
%   Node is defined in Ns. Mode is `set`, `bag` if the number or the order of the
%   answers matters, or `forced` after a restart. Every call of a predicate in
%   Wrapped must stay a call.

plan(Ns, Wrapped, Node, Mode, Plan) :-
    group(Ns, Node, Group),
    group_class(Ns, Group, Class),
    (   explicit_table(Ns, Node, Modes)
    ->  (   Modes \== all
        ->  Plan = tabled(moded(Modes))
        ;   set_plan(Ns, Wrapped, Node, Group, Class, Plan)
        )
    ;   Class == data
    ->  (   Mode == bag
        ->  Plan = checked
        ;   set_plan(Ns, Wrapped, Node, Group, Class, Plan)
        )
    ;   Class \== other,
        is_evaluable(Ns, Wrapped, Node)
    ->  (   Mode == forced
        ->  Plan = evaluated(plain)
        ;   Plan = checked
        )
    ;   plain_plan(Ns, Node, Plan)
    ).

is_evaluable(Ns, [], Node) :-
    node_predicate(Node, _/Arity),
    length(Pattern, Arity),
    evaluable(Ns, node(Node, Pattern)).

plain_plan(Ns, Node, Plan) :-
    (   Node = Name/Arity,
        \+ part(Name, Arity, Ns, rule(_)),
        findall(Part, part(Name, Arity, Ns, Part), [facts(Segment)])
    ->  Plan = facts(Segment)
    ;   Plan = plain
    ).

set_plan(Ns, Wrapped, Node, Group, Class, Plan) :-
    (   posts_constraints(Ns, Node, Group)
    ->  Tabled = tabled(rounds)
    ;   Tabled = tabled(variants)
    ),
    (   Class \== other,
        is_evaluable(Ns, Wrapped, Node)
    ->  Plan = evaluated(Tabled)
    ;   Plan = Tabled
    ).

% All members of a group reach the same predicates, so one of them will do.
posts_constraints(Ns, Node, Group) :-
    (   Group = group(Member)
    ->  true
    ;   Member = Node
    ),
    reach_traits(Ns, Member, Traits),
    memberchk(constrains, Traits).

%!  wrapped_within(+Ns, +Wrapped:list, +Group) is semidet.
%
%   Group is tabled and has a wrapped member. Its recursive calls go straight to
%   the table, and not through the wrapper.

wrapped_within(Ns, Wrapped, Group) :-
    Wrapped \== [],
    group_members(Ns, Group, Members),
    once(( member(Predicate, Members),
           memberchk(Predicate, Wrapped)
         )),
    (   group_class(Ns, Group, data)
    ->  true
    ;   forall(member(Node, Members), explicit_table(Ns, Node, _))
    ).

%!  may_lose_constraints(+Ns, +Group) is semidet.
%
%   Group posts constraints and has a table with modes, which cannot keep them.

may_lose_constraints(Ns, group(Root)) :-
    posts_constraints(Ns, Root, group(Root)),
    group_members(Ns, group(Root), Members),
    member(Node, Members),
    explicit_table(Ns, Node, Modes),
    Modes \== all,
    !.
