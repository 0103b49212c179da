:- module(kb_loose_proofs,
          [ prove//3,                   % +Matching, +Ns, +Goal
            run_unchanged/2             % +Ns, +Goal
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3, intersection/3, member/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../policy/meta_goals', [control/2, negation/2, strip_quantifiers/2, subgoal/4]).
:- use_module('../policy/safety_walk', [body_sites/3, site_node/3]).
:- use_module('../store/indexes', [needs_new_index/2]).
:- use_module('../store/store', [defined/2, segment_goal/3, stored_rule/5]).
:- use_module('../analyse/call_graph', [goal_node/3, meaning/3, node_parts/3, node_predicate/2]).
:- use_module('../analyse/goal_reach', [sites_traits/3]).
:- use_module('../eval/query_state', [abort_query/1, note/2, noted/2]).
:- use_module('../eval/runtime', [prepare/4]).
:- use_module(near_facts, [near_fact//3, similar//3, written/2]).

/** <module> An interpreter that finds the near misses on which an answer hangs

It proves a goal in one of three ways, and gathers the misses of near_facts.pl:

  | `loose` | constants that are nearly the same match. The misses are those that the proof needs |
  | `exact` | as Prolog. The misses are those without which a negation in the proof would fail |
  | `plain` | as Prolog, with no misses |

Where it cannot follow Prolog, a loose proof fails. The others abort with `search_given_up`,
since their failure is taken to mean that the goal is false.
*/

%!  prove(+Matching, +Ns, +Goal)// is nondet.

prove(Matching, Ns, Goal) -->
    called(Goal, place(Matching, Ns, [])).

%!  run_unchanged(+Ns, +Goal) is nondet.
%
%   Runs Goal as a query does. Fails if that could print, or could not be interrupted.

run_unchanged(Ns, Goal) :-
    run(Goal, place(loose, Ns, [])).

%   A place is place(Matching, Ns, Rules), with the ids of the rules that led here.
%   As in call/1, a cut in Goal stays inside.
called(Goal, Place) -->
    { prolog_current_choice(Choice) },
    goal(Goal, Place, Choice).

called_as(Matching, Goal, place(_, Ns, Rules)) -->
    called(Goal, place(Matching, Ns, Rules)).

goal(Goal, Place, _) -->
    { \+ callable(Goal) },
    !,
    { cannot_follow(Place) }.
goal(!, _, Choice) -->
    !,
    { prolog_cut_to(Choice) }.
goal(Goal, Place, Choice) -->
    { control(Goal, Form) },
    !,
    form(Form, Place, Choice).
goal(Goal, Place, _) -->
    { goal_node(Goal, Head, Node),
      node_predicate(Node, Predicate),
      Place = place(_, Ns, _),
      defined(Ns, Predicate)
    },
    !,
    own(Head, Node, Place).
goal(Goal, Place, _) -->
    { comes_to(Goal, Place, Simpler) },
    !,
    called(Simpler, Place).
goal(Goal, Place, _) -->
    { negation(Goal, Negated) },
    !,
    negated(Negated, Place).
goal(Left = Right, Place, _) -->
    !,
    equal(Left, Right, Place).
goal(Left == Right, Place, _) -->
    { ground(Left-Right) },
    !,
    equal(Left, Right, Place).
goal(member(Element, List), Place, _) -->
    { is_list(List) },
    !,
    { member(Listed, List) },
    equal(Element, Listed, Place).
goal(Goal, Place, _) -->
    { Place = place(loose, _, _),
      collects(Goal, Template, Quantified, Results, Finish)
    },
    !,
    { strip_quantifiers(Quantified, Inner),
      quantifiers(Quantified, Bound),
      bagof(Template-Found, Bound^called(Inner, Place, [], Found), Both),
      pairs_keys_values(Both, Results, Lists),
      call(Finish)
    },
    foldl(append, Lists).
goal(Goal, Place, _) -->
    { Place \= place(loose, _, _),
      gathers(Goal, Inner, OfNothing),
      \+ called_as(plain, Inner, Place, [], _)
    },
    !,
    nearly_holds(Inner, Place),
    { run(OfNothing, Place) }.
goal(Goal, Place, _) -->
    { run(Goal, Place) }.

form(and(A, B), Place, Choice) -->
    goal(A, Place, Choice),
    goal(B, Place, Choice).
form(or(A, B), Place, Choice) -->
    (   goal(A, Place, Choice)
    ;   goal(B, Place, Choice)
    ).
form(if(Arrow, If, Then), Place, Choice) -->
    form(if(Arrow, If, Then, fail), Place, Choice).
form(if(Arrow, If, Then, Else), Place, Choice) -->
    (   condition(Arrow, If, Place)
    *-> goal(Then, Place, Choice)
    ;   nearly_holds(If, Place),
        goal(Else, Place, Choice)
    ).

condition(->, If, Place) -->
    called((If, !), Place).
condition(*->, If, Place) -->
    called(If, Place).

own(Goal, Node, place(Matching, Ns, Rules)) -->
    { length(Rules, Depth),
      tuning(mismatch_depth, Max),
      (   Depth < Max
      ->  true
      ;   cannot_follow(place(Matching, Ns, Rules))
      ),
      node_parts(Ns, Node, Parts),
      prolog_current_choice(Choice),
      member(Part, Parts)
    },
    part(Part, Goal, place(Matching, Ns, Rules), Choice).

part(rule(Id), Goal, place(Matching, Ns, Rules), Choice) -->
    { stored_rule(Id, Ns, Head, Body, _) },
    (   { Matching == loose }
    ->  similar(Rules, Goal, Head)
    ;   { Goal = Head,
          count_step
        }
    ),
    goal(Body, place(Matching, Ns, [Id|Rules]), Choice).
% The query may have run in the evaluator, with no index of SWI-Prolog's. If it has answers, a
% warning is not worth building one.
part(facts(Segment), Goal, place(Matching, _, Rules), _) -->
    (   { noted(near_outcome, answered),
          needs_new_index(Segment, Goal)
        }
    ->  { abort_query(search_given_up) }
    ;   { Matching == loose }
    ->  near_fact(Segment, Goal, Rules)
    ;   { segment_goal(Segment, Goal, Fact),
          call(Fact),
          count_step
        }
    ).

% A query that has answers is followed only a little way, since it is most often right.
count_step :-
    (   noted(near_steps, Before)
    ->  true
    ;   Before = 0
    ),
    tuning(mismatch_steps, Max),
    (   Before < Max
    ->  Steps is Before + 1,
        note(near_steps, Steps)
    ;   abort_query(search_given_up)
    ).

% What was asked for is the side that stands in the goal, or else in a rule.
equal(Left, Right, place(Matching, _, Rules)) -->
    (   { Left = Right }
    ->  []
    ;   { Matching == loose,
          \+ \+ ( similar(Rules, Left, Right, [], _) ; similar(Rules, Right, Left, [], _) )
        },
        (   { \+ written([], Left),
              written(Rules, Right)
            }
        ->  similar(Rules, Right, Left)
        ;   similar(Rules, Left, Right)
        )
    ).

% A loose proof may pass a negation that fails, if each proof against it hangs on a miss.
negated(Goal, Place) -->
    (   { \+ called_as(plain, Goal, Place, [], _) }
    ->  nearly_holds(Goal, Place)
    ;   { Place = place(loose, _, _),
          \+ ( called_as(exact, Goal, Place, [], Some), Some == [] ),
          findall(Some, once(called_as(exact, Goal, Place, [], Some)), [Misses])
        },
        append(Misses)
    ).

% Goal has no answer. An exact proof notes the misses that would give it one.
nearly_holds(Goal, Place) -->
    (   { Place = place(exact, _, _),
          findall(Some, once(called_as(loose, Goal, Place, [], Some)), [Misses])
        }
    ->  append(Misses)
    ;   []
    ).

% The two goals have the same answers, or in a loose proof, one has some if the other has.
comes_to(once(Goal), _, (Goal, !)).
comes_to(memberchk(Element, List), _, (member(Element, List), !)).
comes_to(forall(Each, Holds), _, \+ (Each, \+ Holds)).
comes_to(Left \= Right, Place, \+ Left = Right) :-
    one_is_written(Left, Right, Place).
comes_to(Left \== Right, Place, \+ Left == Right) :-
    one_is_written(Left, Right, Place).
comes_to(distinct(_, Goal), place(loose, _, _), Goal).
comes_to(limit(_, Goal), place(loose, _, _), Goal).
comes_to(Call, _, Goal) :-
    subgoal(Call, called, Goal, []).

% Two stored values that nearly match are often compared on purpose, so one must be in the goal or a rule.
one_is_written(Left, Right, place(_, _, Rules)) :-
    (   written(Rules, Left)
    ->  true
    ;   written(Rules, Right)
    ).

collects(bagof(Template, Goal, List), Template, Goal, List, true).
collects(setof(Template, Goal, Set), Template, Goal, List, sort(List, Set)).

quantifiers(Quantified, Bound) :-
    (   subsumes_term(_^_, Quantified)
    ->  Quantified = Variables^Inner,
        Bound = [Variables|More],
        quantifiers(Inner, More)
    ;   Bound = []
    ).

% These have an answer, such as 0 or [], even if the goal inside has none.
gathers(findall(_, Goal, List), Goal, List = []).
gathers(aggregate_all(Spec, Goal, Result), Goal, aggregate_all(Spec, fail, Result)).
gathers(aggregate_all(Spec, _, Goal, Result), Goal, aggregate_all(Spec, fail, Result)).

run(Goal, Place) :-
    Place = place(_, Ns, _),
    (   harmless(Goal, Place)
    ->  prepare(context(Ns, set, direct), Goal, Code, _),
        call(Code),
        (   Place = place(loose, _, _)
        ->  true
        ;   count_step
        )
    ;   cannot_follow(Place)
    ).

% Goal prints nothing, and has no table for the inference limit to interrupt. Only a loose proof
% runs stored clauses this way, so that a query with answers never does its work twice.
harmless(Goal, place(Matching, Ns, _)) :-
    body_sites(Goal, _, Sites),
    sites_traits(Ns, Sites, Traits),
    intersection([prints, sleeps, chance, unknown, loops, tables], Traits, []),
    (   Matching == loose
    ->  true
    ;   \+ ( member(Site, Sites),
             site_node(Site, Node, _),
             node_predicate(Node, Predicate),
             meaning(Ns, Predicate, Meaning),
             \+ memberchk(Meaning, [library(_), undefined])
           )
    ).

cannot_follow(place(Matching, _, _)) :-
    Matching \== loose,
    abort_query(search_given_up).
