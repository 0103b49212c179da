:- module(kb_flat_rules,
          [ flat_rule/5,                % +Setting, +Inputs, +Arguments, +Body, -Rule
            calls_group/3,              % +Ns, +Group, +Body
            calls_own/2,                % +Ns, +Body
            calls_rule/2,               % +Ns, +Body
            only_aggregates/1,          % +Body
            has_effect/1,               % +Trait
            bindable_variables/2        % +Body, -Variables
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, foldl/5, include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, nth0/3, same_length/2]).
:- use_module(library(occurs), [occurrences_of_var/3]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../policy/meta_goals',
              [body_goal/2, called_goal/2, conjuncts/2, control/2, negation/2, takes_goals/2]).
:- use_module('../policy/safety_walk', [body_sites/3, site_node/3]).
:- use_module('../store/store', [open_facts/3, part/4]).
:- use_module('../analyse/binding_modes', [among/2]).
:- use_module('../analyse/call_graph',
              [explicit_table/3, goal_node/3, group/3, meaning/3, node_predicate/2]).
:- use_module('../analyse/goal_reach', [sites_traits/3]).

/** <module> A rule in the flat form that the evaluator runs

A _slot_ is v(Variable), c(GroundTerm), or `any` under a negation. A _source_ is
facts(Template), or key(Key) with a key of plan/relations.pl. The goals are:

  | call(Source, Slots), not(Source, Slots) | |
  | unify(A, B), compound(Whole, Name, Parts) | |
  | test(Name, A, B) | `==`, `\==`, `@<` or `@=<` |
  | compare(Name, A, B), is(Result, A) | with `+`, `-`, `*`, `min` and `max` of slots |
  | aggregate(Function, Source, Keys, Result, Grouped, Proofs, OnRepeat) | |
  | outside(Call, Inputs, Outputs) | any other goal with no side effect, which Prolog runs |

A disjunction, and what is negated or aggregated, becomes a relation of its own.
Whether each goal finds its variables bound is for the evaluator to check, since
that depends on the call.
*/

%!  flat_rule(+Setting, +Inputs, +Arguments:list, +Body, -Rule) is semidet.
%
%   Rule is rule(HeadSlots, Goals). A caller may bind the variables of Inputs.
%   Setting is setting(Ns, Owner, Group, Accepts): the node that the rule belongs
%   to or `goal`, its group, and a closure that says whether a key can be evaluated.

flat_rule(Setting, Inputs, Arguments, Body, rule(Head, Goals)) :-
    conjuncts(Body, Parts),
    length(Parts, Count),
    tuning(planned_goals, Max),
    Count =< Max,
    acyclic_term(Arguments-Body),
    once(phrase(( foldl(slot, Arguments, Head),
                  goals(Parts, Setting, Inputs-Arguments, [])
                ),
                Goals)).

%   A place is place(Setting, Seen, Elsewhere): the variables that may have a
%   value when a goal starts, and those that occur outside it.

goals([], _, _, _) -->
    [].
goals([Goal|After], Setting, Inputs-Arguments, Before) -->
    { callable(Goal),
      \+ is_dict(Goal),
      maplist(bindable_variables, Before, Bound),
      term_variables(Inputs-Bound, Seen),
      term_variables(Arguments-Before-After, Elsewhere),
      Place = place(Setting, Seen, Elsewhere)
    },
    (   goal(Goal, Place)
    ->  []
    ;   outside(Goal, Place)
    ),
    goals(After, Setting, Inputs-Arguments, [Goal|Before]).

goal(true, _) -->
    [].
goal(Left = Right, _) -->
    slot(Left, A),
    slot(Right, B),
    [unify(A, B)].
goal(Goal, Place) -->
    { test(Goal, Place, Kind, Name, Left, Right),
      is_seen(Place, Goal)
    },
    (   { Kind == test }
    ->  slot(Left, A),
        slot(Right, B)
    ;   { maplist(expression, [Left, Right], [A, B]) }
    ),
    { Flat =.. [Kind, Name, A, B] },
    [Flat].
goal(Result is Formula, Place) -->
    (   { expression(Formula, Expression) }
    ->  []
    ;   { Formula =.. [Operator, _, _],
          memberchk(Operator, [+, -, min, max])
        },
        split_expression(Place, Formula, Expression)
    ),
    slot(Result, Slot),
    [is(Slot, Expression)].
goal(Goal, Place) -->
    { own_call(Goal, Place, Source, Arguments) },
    foldl(slot, Arguments, Slots),
    [call(Source, Slots)].
goal(Goal, Place) -->
    { negated(Goal, Negated),
      negated_call(Negated, Place, Whole, All),
      projected(Negated, Place, Whole-All, Source-Slots)
    },
    [not(Source, Slots)].
goal(Goal, Place) -->
    { disjunction(Goal, Place, Either),
      inputs(Place, Goal, Inputs),
      outputs(Place, Goal, Inputs, Outputs),
      relation(Place, Inputs, Outputs, Either, Source),
      append(Inputs, Outputs, Arguments)
    },
    foldl(slot, Arguments, Slots),
    [call(Source, Slots)].
goal(Goal, Place) -->
    aggregate(Goal, Place).
goal(Goal, Place) -->
    { called_goal(Goal, Called) },
    goal(Called, Place).

slot(Term, v(Term)) -->
    { var(Term) },
    !.
slot(Term, c(Term)) -->
    { ground(Term) },
    !.
slot(Term, v(Whole)) -->
    { \+ is_dict(Term),
      compound_name_arguments(Term, Name, Arguments)
    },
    foldl(slot, Arguments, Slots),
    [compound(v(Whole), Name, Slots)].

expression(Term, Expression) :-
    (   var(Term)
    ->  Expression = v(Term)
    ;   number(Term)
    ->  Expression = c(Term)
    ;   compound(Term),
        compound_name_arguments(Term, Name, [Left, Right]),
        memberchk(Name, [+, -, *, min, max]),
        maplist(expression, [Left, Right], Parts),
        Expression =.. [Name|Parts]
    ).

% Prolog works out the parts of a sum that the evaluator cannot, so that it is still seen to be a sum.
split_expression(Place, Term, Expression) -->
    (   { expression(Term, Expression) }
    ->  []
    ;   { Term =.. [Operator, Left, Right],
          memberchk(Operator, [+, -, min, max])
        }
    ->  foldl(split_expression(Place), [Left, Right], Parts),
        { Expression =.. [Operator|Parts] }
    ;   { Place = place(Setting, Seen, Elsewhere),
          Expression = v(Value)
        },
        outside(Value is Term, place(Setting, Seen, [Value|Elsewhere]))
    ).

test(\+ Goal, Place, Kind, Name, Left, Right) :-
    nonvar(Goal),
    test(Goal, Place, Kind, Opposite, Right, Left),
    member(Pair, [(==)-(\==), (@<)-(@=<), (<)-(=<), (=:=)-(=\=)]),
    memberchk(Pair, [Name-Opposite, Opposite-Name]).
test(A == B, _, test, ==, A, B).
test(A \== B, _, test, \==, A, B).
test(A \= B, _, test, \==, A, B).
test(dif(A, B), place(setting(Ns, _, _, _), _, _), test, \==, A, B) :-
    meaning(Ns, dif/2, library(_)).
test(A @< B, _, test, @<, A, B).
test(A @> B, _, test, @<, B, A).
test(A @=< B, _, test, @=<, A, B).
test(A @>= B, _, test, @=<, B, A).
test(A < B, _, compare, <, A, B).
test(A > B, _, compare, <, B, A).
test(A =< B, _, compare, =<, A, B).
test(A >= B, _, compare, =<, B, A).
test(A =:= B, _, compare, =:=, A, B).
test(A =\= B, _, compare, =\=, A, B).

is_seen(place(_, Seen, _), Term) :-
    term_variables(Term, Variables),
    maplist(among(Seen), Variables).

shared(place(_, _, Elsewhere), Term, Shared) :-
    term_variables(Term, Variables),
    include(among(Elsewhere), Variables, Shared).

% A variable that nothing has bound yet is the goal's own, even if another goal has one of that name.
inputs(Place, Term, Inputs) :-
    Place = place(_, Seen, _),
    shared(Place, Term, Shared),
    include(among(Seen), Shared, Inputs).

outputs(Place, Goal, Inputs, Outputs) :-
    bindable_variables(Goal, Bindable),
    shared(Place, Bindable, Shared),
    exclude(among(Inputs), Shared, Outputs).

own_call(Goal, place(Setting, _, _), Source, Arguments) :-
    Setting = setting(Ns, _, _, _),
    own_node(Ns, Goal, Head, Node),
    Head =.. [_|Arguments],
    (   Node = Name/Arity,
        findall(Part, part(Name, Arity, Ns, Part), [facts(Segment)]),
        \+ open_facts(Name, Arity, Ns),
        \+ explicit_table(Ns, Node, _)
    ->  functor(Template, Segment, Arity),
        Source = facts(Template)
    ;   (   group(Ns, Node, none)
        ->  maplist(variable_or_new, Arguments, Pattern)
        ;   same_length(Arguments, Pattern)
        ),
        accepted(Setting, node(Node, Pattern), Source)
    ).

own_node(Ns, Goal, Head, Node) :-
    \+ ( compound(Goal),
         compound_name_arity(Goal, _, 0)
       ),
    goal_node(Goal, Head, Node),
    node_predicate(Node, Predicate),
    meaning(Ns, Predicate, Meaning),
    memberchk(Meaning, [own, undefined]).

% The rules of p(X, X) are made for that call, so that a recursion below sees it too.
variable_or_new(Term, Variable) :-
    (   var(Term)
    ->  Variable = Term
    ;   true
    ).

accepted(setting(_, _, _, Accepts), Key, key(Copy)) :-
    copy_term_nat(Key, Copy),
    call(Accepts, Copy).

relation(place(Setting, _, _), Inputs, Outputs, Body, Source) :-
    arg(2, Setting, Owner),
    accepted(Setting, goal(Owner, Inputs, Outputs, Body), Source).

negated(Goal, Negated) :-
    (   Goal = forall(Condition, Action)
    ->  Negated = (Condition, \+ Action)
    ;   negation(Goal, Negated)
    ).

negated_call(Goal, Place, Source, Slots) :-
    Place = place(setting(Ns, _, Group, _), _, _),
    calls_own(Ns, Goal),
    inputs(Place, Goal, Inputs),
    (   own_call(Goal, Place, Source, Arguments),
        maplist(negated_slot(Goal, Inputs), Arguments, Slots),
        \+ ( memberchk(any, Slots),
             calls_group(Ns, Group, Goal)
           )
    ->  true
    ;   relation(Place, Inputs, [], Goal, Source),
        foldl(slot, Inputs, Slots, [], [])
    ).

projected(Goal, place(Setting, _, _), Whole-All, Projected) :-
    Setting = setting(Ns, _, Group, _),
    (   Whole = key(Key),
        \+ calls_group(Ns, Group, Goal),
        findall(Column, ( nth0(Column, All, Slot), Slot \== any ), Columns),
        accepted(Setting, some(Key, Columns), Source)
    ->  exclude(==(any), All, Slots),
        Projected = Source-Slots
    ;   Projected = Whole-All
    ).

negated_slot(Goal, Inputs, Argument, Slot) :-
    (   var(Argument),
        \+ among(Inputs, Argument)
    ->  occurrences_of_var(Argument, Goal, 1),
        Slot = any
    ;   slot(Argument, Slot, [], [])
    ).

% A condition that binds nothing for later goals is a test, which two alternatives can share.
disjunction(Goal, Place, Either) :-
    control(Goal, Form),
    (   Form = or(Left, Right)
    ->  Either = (Left ; Right)
    ;   (   Form = if(->, If, Then)
        ->  Else = fail
        ;   Form = if(->, If, Then, Else)
        ),
        nonvar(If),
        Place = place(Setting, Seen, Elsewhere),
        term_variables(Elsewhere-Then-Else, Later),
        shared(place(Setting, Seen, Later), If, Shared),
        is_seen(Place, Shared),
        copy_term_nat(Shared-If, Shared-Again),
        (   test(If, Place, _, _, _, _)
        ->  Holds = If
        ;   Holds = (\+ \+ If)
        ),
        (   is_failure(Else)
        ->  Either = (Holds, Then)
        ;   is_failure(Then)
        ->  Either = (\+ If, Else)
        ;   Either = (Holds, Then ; \+ Again, Else)
        )
    ).

% Such a branch binds nothing, and would seem to leave the head unbound.
is_failure(Goal) :-
    ( Goal == fail ; Goal == false ),
    !.

aggregate(Goal, Place) -->
    { aggregation(Goal, Template, Distinct, Inner, Result, Groups),
      Place = place(setting(Ns, _, Group, _), _, _),
      calls_own(Ns, Inner),
      \+ calls_group(Ns, Group, Inner),
      function(Template, Function, Inner, Body, Values),
      aggregate_keys(Groups, Template-Distinct-Inner, Place, Keys),
      (   Distinct == none,
          memberchk(Function, [count, sum])
      ->  Proofs = true
      ;   Proofs = false
      ),
      (   Proofs == true,
          calls_rule(Ns, Inner)
      ->  term_variables(Inner, Others),
          append(Keys, Others, Columns),
          copy_term_nat(counted(Columns, Inner, Template), Counted),
          numbervars(Counted, 0, _),
          OnRepeat = [Counted]
      ;   term_variables(Distinct, Others),
          OnRepeat = []
      ),
      append(Others, Values, Outputs),
      relation(Place, Keys, Outputs, Body, Every),
      best_source(Function, Place, Keys-Outputs, Every, Source),
      (   Groups == none
      ->  Grouped = false
      ;   Grouped = true
      )
    },
    foldl(slot, Keys, KeySlots),
    slot(Result, Slot),
    [aggregate(Function, Source, KeySlots, Slot, Grouped, Proofs, OnRepeat)].

%   aggregation(+Goal, -Template, -Distinct, -Inner, -Result, -Groups)
%
%   Groups is `none`, or by(Variables) with the free variables, as for bagof/3.

aggregation(aggregate_all(Template, Inner, Result), Template, none, Inner, Result, none).
aggregation(aggregate_all(Template, Key, Inner, Result), Template, by(Key), Inner, Result, none).
aggregation(aggregate(Template, Quantified, Result), Template, none, Inner, Result, by(Free)) :-
    free_variables(Quantified, Template, Inner, Free).
aggregation(aggregate(Template, Key, Quantified, Result), Template, by(Key), Inner, Result, by(Free)) :-
    free_variables(Quantified, Template-Key, Inner, Free).

free_variables(Quantified, Bound, Inner, Free) :-
    (   subsumes_term(_^_, Quantified)
    ->  Quantified = More^Rest,
        free_variables(Rest, More-Bound, Inner, Free)
    ;   Inner = Quantified,
        term_variables(Bound, Own),
        term_variables(Inner, All),
        exclude(among(Own), All, Free)
    ).

function(Template, Function, Inner, Body, Values) :-
    (   Template == count
    ->  Function-Body-Values = count-Inner-[]
    ;   compound(Template),
        compound_name_arguments(Template, Function, [Formula]),
        memberchk(Function, [sum, min, max]),
        (   var(Formula)
        ->  Body-Values = Inner-[Formula]
        ;   expression(Formula, _),
            Body-Values = (Inner, Value is Formula)-[Value]
        )
    ).

aggregate_keys(Groups, Parts, Place, Keys) :-
    inputs(Place, Parts, Inputs),
    (   Groups = by(Keys)
    ->  maplist(among(Keys), Inputs)
    ;   Keys = Inputs
    ).

best_source(Function, place(Setting, _, _), Keys-Outputs, key(Every), Source) :-
    (   memberchk(Function, [min, max]),
        append(Keys, Outputs, All),
        findall(Column, nth0(Column, All, _), Columns),
        accepted(Setting, best(Every, Columns, Function), Best)
    ->  Source = Best
    ;   Source = key(Every)
    ).

% Prolog runs the goal for each set of inputs. It must have no effect, catch nothing, and not mean
% something else in a count than elsewhere, as a call of a recursion does.
outside(Goal, Place) -->
    { Place = place(setting(Ns, Owner, Group, _), Seen, _),
      \+ own_node(Ns, Goal, _, _),
      \+ calls_group(Ns, Group, Goal),
      \+ ( body_goal(Goal, Inner),
           takes_goals(Inner, [called, _, handler])
         ),
      body_sites(Goal, _, Sites),
      \+ ( member(Site, Sites),
           unfit_site(Ns, Site)
         ),
      (   needs(Goal, Needed)
      ->  term_variables(Needed, Inputs),
          Early = Outputs
      ;   shared(place(_, _, Seen), Goal, Inputs)
      ),
      outputs(Place, Goal, Inputs, Outputs),
      (   member(Site, Sites),
          site_node(Site, Node, _),
          node_predicate(Node, Predicate),
          \+ meaning(Ns, Predicate, library(_))
      ->  Kind = reads_facts
      ;   Kind = computes
      ),
      copy_term_nat(call(Kind, Owner, Inputs, Early-Outputs, Goal), Call)
    },
    foldl(slot, Inputs, InputSlots),
    foldl(slot, Outputs, OutputSlots),
    [outside(Call, InputSlots, OutputSlots)].

unfit_site(_, trait(cuts)).
unfit_site(_, site(unsafe(_), _, _, _)).
unfit_site(_, site(invalid(_), _, _, _)).
unfit_site(Ns, Site) :-
    sites_traits(Ns, [Site], Traits),
    member(Trait, Traits),
    (   has_effect(Trait)
    ;   Trait == restarts
    ;   Trait == loops,
        Site = site(_, same, _, _)
    ).

%!  has_effect(+Trait) is semidet.
%
%   A goal with this trait may do more than bind its variables, or not do the same twice.

has_effect(Trait) :-
    memberchk(Trait, [prints, chance, sleeps, mutates, unknown, constrains]).

% These give the same answers whether their other variables are bound before or compared after.
% So they get the values of those early, if the evaluator has them.
needs(member(_, List), List).
needs(between(Low, High, _), Low-High).
needs(_ is Formula, Formula).

%!  calls_own(+Ns, +Body) is semidet.
%
%   Body calls a predicate of the knowledge base, and not only those of libraries.

calls_own(Ns, Body) :-
    once(( body_goal(Body, Goal),
           own_node(Ns, Goal, _, _)
         )).

%!  calls_group(+Ns, +Group, +Body) is semidet.

calls_group(Ns, Group, Body) :-
    Group \== none,
    once(( body_goal(Body, Goal),
           own_node(Ns, Goal, _, Node),
           group(Ns, Node, Group)
         )).

%!  calls_rule(+Ns, +Body) is semidet.
%
%   Body calls a predicate that has a rule, and so may give an answer twice.

calls_rule(Ns, Body) :-
    once(( body_goal(Body, Goal),
           own_node(Ns, Goal, _, Name/Arity),
           part(Name, Arity, Ns, rule(_))
         )).

%!  only_aggregates(+Body) is semidet.
%
%   Prolog too would do all of Body's work before its first answer.

only_aggregates(Body) :-
    conjuncts(Body, Goals),
    forall(member(Goal, Goals),
           ( aggregation(Goal, _, _, _, _, _)
           ; test(Goal, none, _, _, _, _)
           ; Goal = (_ is _)
           )).

%!  bindable_variables(+Body, -Variables:list) is det.
%
%   All but those that occur only where no binding gets out, as under a negation.

bindable_variables(Body, Variables) :-
    phrase(bindable(Body), Terms),
    term_variables(Terms, Variables).

bindable(Goal) -->
    (   { var(Goal) }
    ->  [Goal]
    ;   { control(Goal, Form) }
    ->  { Form =.. [_|Parts] },
        foldl(bindable, Parts)
    ;   { negated(Goal, _) }
    ->  []
    ;   { aggregation(Goal, _, _, _, Result, Groups) }
    ->  [Result-Groups]
    ;   { Goal = findall(_, _, List) }
    ->  [List]
    ;   [Goal]
    ).
