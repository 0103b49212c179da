:- module(kb_fragments,
          [ marked_body/5,              % +Setting, +Outside, +Body, +Tag, -Marked
            marked_parts/4,             % +Setting, +Goal, +Tag, -Marked
            fragment_number/2,          % +Fragment, -Number
            numbered_fragment/2         % +Number, -Fragment
          ]).
:- use_module(library(apply), [foldl/5, include/3, maplist/3, maplist/4]).
:- use_module(library(lists), [append/3, member/2, sum_list/2]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [memo/3, recall/2, remember/2]).
:- use_module('../policy/meta_goals', [conjuncts/2, control/2, takes_goals/2]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../store/store', [shape/2]).
:- use_module('../analyse/binding_modes', [among/2]).
:- use_module('../analyse/call_graph', [group/3, group_members/3, meaning/3, reach_traits/3]).
:- use_module('../analyse/goal_reach', [sites_traits/3]).
:- use_module('../analyse/recursion_shapes', [descends/2]).
:- use_module(flat_rules, [calls_group/3, calls_own/2, calls_rule/2, has_effect/1]).
:- use_module(relations, [flat_goal/4]).

/** <module> The parts of a body that the evaluator could run

A _fragment_ is a run of pure goals with more than one call to join. Whether it
does go to the evaluator is decided when it is called, by the data of the moment.
*/

%!  fragment_number(+Fragment, -Number:integer) is det.
%!  numbered_fragment(+Number, -Fragment) is det.
%
%   Fragment is fragment(Ns, Owner, Use, Parameters, Goals). Use is Mode-Via as for a
%   site, or `recursion` for the way into a group, which Prolog runs only if it must.

fragment_number(Fragment, Number) :-
    arg(1, Fragment, Ns),
    shape(Ns, Shape),
    memo(fragment(Shape, Fragment), Number,
         ( flag(kb_fragments, Number, Number + 1),
           remember(fragment(Number), Fragment)
         )).

numbered_fragment(Number, Fragment) :-
    recall(fragment(Number), Fragment).

%!  marked_body(+Setting, +Outside, +Body, +Tag, -Marked) is det.
%
%   Setting is Ns-Owner, where Owner is the node that has Body, or `goal`. Outside
%   has the variables that matter after Body. Marked is Body with goals of the form
%   '$planned'(Tag, Mark, Inner), where Inner is marked too and runs as plain Prolog:
%
%     - fragment(Arguments, Parameters-Goals): Inner is Goals for these Arguments
%     - counted(Goal, Template): the answers of Inner are gathered, and might repeat
%     - constrained: Inner may succeed with constraints pending, which are then undone
%     - remembered(Variables): Inner is pure and goes through a recursive call, as the
%       aggregate of a critical path does, so its answers are worth keeping

marked_body(Setting, Outside, Body, Tag, Marked) :-
    conjuncts(Body, Goals),
    length(Goals, Count),
    tuning(planned_goals, Max),
    (   Count > Max
    ->  Marked = Body
    ;   Goals = [Only],
        \+ control(Only, _),
        \+ takes_goals(Only, _)
    ->  Marked = Body
    ;   maplist(weighed(Setting), Goals, Weighed),
        marked_goals(Weighed, Setting-Tag, Outside, MarkedGoals),
        comma_list(Marked, MarkedGoals)
    ).

%!  marked_parts(+Setting, +Goal, +Tag, -Marked) is det.
%
%   The same for a goal that the evaluator has handed to Prolog, and must not get back whole.

marked_parts(Setting, Goal, Tag, Marked) :-
    marked_inside(Setting-Tag, [], Goal, Marked).

% A goal's weight is about the number of calls that it brings, or `none` if it ends a fragment.
% A choice among library goals has nothing to join, and Prolog runs it far quicker in place.
weighed(Ns-Owner, Goal, Weight-Goal) :-
    (   \+ ( Owner \== goal,
             group(Ns, Owner, Group),
             calls_group(Ns, Group, Goal)
           ),
        flat_goal(Ns, Owner, Goal, Flat),
        maplist(weight, Flat, Weights)
    ->  (   calls_own(Ns, Goal)
        ->  sum_list(Weights, Weight)
        ;   Weight = 0
        )
    ;   Weight = none
    ).

weight(Flat, Weight) :-
    (   Flat = outside(Call, _, _)
    ->  arg(1, Call, computes),
        Weight = 0
    ;   (   Flat = call(key(goal(_, _, _, _)), _)
        ;   Flat = not(key(_), _)
        ;   functor(Flat, aggregate, _)
        )
    ->  Weight = 2
    ;   memberchk(Flat, [call(_, _), not(_, _)])
    ->  Weight = 1
    ;   Weight = 0
    ).

marked_goals([], _, _, []).
marked_goals([First|Others], Context, Outside, Marked) :-
    (   First = none-Goal
    ->  Weights-Run-Rest = []-[Goal]-Others
    ;   run([First|Others], Weights, Run, Rest)
    ),
    maplist(marked_inside(Context, Rest), Run, Inner),
    sum_list(Weights, Weight),
    (   Weight >= 2
    ->  fragment(Context, Outside-Rest, Run, Inner, Fragment),
        Marked = [Fragment|Later]
    ;   append(Inner, Later, Marked)
    ),
    marked_goals(Rest, Context, Outside-Run, Later).

run(Weighed, Weights, Run, Rest) :-
    (   Weighed = [Weight-Goal|Others],
        Weight \== none
    ->  Weights-Run = [Weight|More]-[Goal|Goals],
        run(Others, More, Goals, Rest)
    ;   Weights-Run-Rest = []-[]-Weighed
    ).

fragment((Ns-Owner)-Tag, Outside, Run, Inner, '$planned'(Tag, fragment(Arguments, Parameters-Goals), Plain)) :-
    comma_list(Plain, Inner),
    comma_list(Body, Run),
    term_variables(Run, Variables),
    term_variables(Outside, Outer),
    include(among(Outer), Variables, Shared),
    (   Owner == goal
    ->  phrase(without_constants(Ns, Body, Goals), Constants)
    ;   Goals-Constants = Body-[]
    ),
    maplist(pair, Constants, Stand, Given),
    append(Shared, Stand, Formal),
    append(Shared, Given, Actual),
    compound_name_arguments(Parameters, arguments, Formal),
    compound_name_arguments(Arguments, arguments, Actual).

pair(Variable-Constant, Variable, Constant).

% So that goals which differ only in what they look up share one plan.
without_constants(Ns, Goal, General) -->
    (   { control(Goal, and(First, Second)) }
    ->  { General = (Left, Right) },
        without_constants(Ns, First, Left),
        without_constants(Ns, Second, Right)
    ;   { subsumes_term(\+ _, Goal) }
    ->  { Goal-General = (\+ Negated)-(\+ Inner) },
        without_constants(Ns, Negated, Inner)
    ;   { compound(Goal),
          compound_name_arguments(Goal, Name, Arguments),
          length(Arguments, Arity),
          meaning(Ns, Name/Arity, own)
        }
    ->  foldl(without_constant, Arguments, Variables),
        { compound_name_arguments(General, Name, Variables) }
    ;   { General = Goal }
    ).

without_constant(Argument, Variable) -->
    (   { ground(Argument) }
    ->  [Variable-Argument]
    ;   { Variable = Argument }
    ).

% After has the weighed goals that follow.
marked_inside(Context, After, Goal, Marked) :-
    (   control(Goal, _)
    ->  marked_branches(Context, Goal, Marked)
    ;   takes_goals(Goal, Roles)
    ->  Goal =.. [Name|Arguments],
        maplist(marked_argument(Context, Goal-After), Roles, Arguments, New),
        Inner =.. [Name|New],
        Context = Setting-Tag,
        (   is_worth_remembering(Setting, Goal, Roles)
        ->  term_variables(Goal, Variables),
            Marked = '$planned'(Tag, remembered(Variables), Inner)
        ;   Marked = Inner
        )
    ;   Marked = Goal
    ).

is_worth_remembering(Ns-Owner, Goal, Roles) :-
    Owner \== goal,
    once(( member(Role, Roles),
           memberchk(Role, [negated, collected, collected_set, ^(_)])
         )),
    \+ memberchk(Goal, [findnsols(_, _, _, _), findnsols(_, _, _, _, _), foreach(_, _)]),
    group(Ns, Owner, Group),
    calls_group(Ns, Group, Goal),
    group_members(Ns, Group, Members),
    \+ descends(Ns, Members),
    reach_traits(Ns, Owner, Traits),
    \+ ( member(Trait, Traits),
         has_effect(Trait)
       ).

marked_branches(Context, Goal, Marked) :-
    control(Goal, Form),
    (   Form = or(Left, Right)
    ->  Parts-Marked = [Left, Right]-(A ; B),
        New = [A, B]
    ;   Form =.. [if, Arrow|Parts],
        Conditional =.. [Arrow, A, B],
        (   Parts = [_, _]
        ->  Marked-New = Conditional-[A, B]
        ;   Marked-New = (Conditional ; C)-[A, B, C]
        )
    ),
    maplist(marked_whole(Context), Parts, New).

marked_whole(Setting-Tag, Body, Marked) :-
    marked_body(Setting, Body, Body, Tag, Marked).

marked_argument(Context, Call, Role, Argument, Marked) :-
    (   Role = ^(Own)
    ->  (   subsumes_term(_^_, Argument)
        ->  Argument-Marked = (Variables^Goal)-(Variables^Inner),
            marked_argument(Context, Call, Role, Goal, Inner)
        ;   marked_argument(Context, Call, Own, Argument, Marked)
        )
    ;   nonvar(Argument),
        memberchk(Role, [called, picked, negated, collected, collected_set, repeated])
    ->  marked_whole(Context, Argument, Inner),
        Context = (Ns-_)-Tag,
        (   memberchk(Role, [negated, collected, collected_set]),
            body_sites(Argument, _, Sites),
            sites_traits(Ns, Sites, Traits),
            memberchk(constrains, Traits)
        ->  Marked = '$planned'(Tag, constrained, Inner)
        ;   counts_repeats(Call, Template),
            calls_rule(Ns, Argument)
        ->  Marked = '$planned'(Tag, counted(Argument, Template), Inner)
        ;   Marked = Inner
        )
    ;   Marked = Argument
    ).

% A list that is sorted next loses its repeats anyway.
counts_repeats(Goal-After, Template) :-
    gathers(Goal, Template, Result),
    nonvar(Template),
    functor(Template, Name, _),
    memberchk(Name, [count, sum, bag]),
    \+ ( member(_-Later, After),
         compound(Later),
         compound_name_arguments(Later, Dropping, Arguments),
         memberchk(Dropping, [sort, list_to_set, list_to_ord_set, max_list, min_list, max_member, min_member]),
         among(Arguments, Result)
       ).

gathers(findall(Item, _, List), bag(Item), List).
gathers(bagof(Item, _, List), bag(Item), List).
gathers(aggregate_all(Template, _, Result), Template, Result).
gathers(aggregate(Template, _, Result), Template, Result).
