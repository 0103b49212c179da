:- module(optimize_ground, []).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/2, maplist/3, partition/4]).
:- use_module(library(lists), [append/2, list_to_set/2, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../../api',
              [brief/2, check_goal/1, parse_term/5, run_query/3, stored_edges/4, take_warnings/1, warn/1]).
:- use_module(formulas, [aggregate_goal/2, formula/3, is_formula/1, linear/3, never_answered/1, once_each/4]).
:- use_module(linear, [gathered/2, negation/2, scaled//2, truth//2, whole/3]).
:- use_module(nodes, [exact/1, node/2, with_nodes/2]).
:- use_module(slips, [at_rule/2, naming/2, slip/1]).
:- use_module(unknowns, [atom_names/1, declare/2]).

/** <module> The `ground` request: from the rules of a model to its constraints

A model's clauses are assumed, so that each body can call the others. But the clauses of
choose/2, must/2, prefer/3 and objective/1 are run from the request, one by one, so that
stored clauses of those names add nothing, and each constraint knows its line.

A _rule_ here is rule(Source, Head, Body), where Source is the request's dict for it.
*/

kb_hooks:request(ground, [rules], optimize_ground:ground_model).

ground_model(Ns, Request, _{model: Model, goal: Goal, warnings: Warnings}) :-
    get_dict(rules, Request, Sources),
    convlist(read_rule(Ns, Request), Sources, All),
    partition(is_part, All, Rules, Helpers),
    run_query(Ns, [], check_helpers(Ns, Rules, Helpers)),
    with_nodes(with_output_to(string(_), model(Ns, Rules, Parts)), Nodes),
    put_dict(nodes, Parts, Nodes, Model),
    called(Rules, Goal),
    take_warnings(Warnings).

read_rule(Ns, Request, Source, rule(Source, Head, Body)) :-
    get_dict(text, Source, Text),
    at_rule(Source, parse_term(Ns, Request, Text, Clause, _)),
    (   Clause = (Head :- Body)
    ->  true
    ;   memberchk(Clause, [(Left => _), (Left --> _)])
    ->  forall(( ( Left = (Own, _) ; Left = Own ), is_part(rule(_, Own, _)) ),
               at_rule(Source, slip(other_neck))),
        fail
    ;   \+ memberchk(Clause, [(:- _), (?- _)]),
        Head-Body = Clause-true
    ).

is_part(rule(_, Head, _)) :-
    \+ \+ memberchk(Head, [choose(_, _), must(_, _), prefer(_, _, _), objective(_)]).

% A misspelt must/2 would be a predicate like any other, and its constraint would be dropped.
check_helpers(Ns, Rules, Helpers) :-
    findall(Name/Arity-Helper,
            ( member(Helper, Helpers),
              Helper = rule(Source, Head, _),
              \+ get_dict(line, Source, 0),
              functor(Head, Name, Arity)
            ),
            Pairs),
    sort(1, @<, Pairs, Firsts),
    forall(( member(Predicate-rule(Source, Head, _), Firsts),
             \+ is_read(Ns, Rules, Predicate)
           ),
           (   looks_like_part(Head)
           ->  at_rule(Source, slip(ignored(Predicate)))
           ;   get_dict(place, Source, Place),
               warn("Nothing reads ~q (~w), so it has no effect. Check its name and its number of arguments. \c
                     A constraint counts only in must/2 or prefer/3."-
                    [Predicate, Place])
           )).

is_read(Ns, _, Predicate) :-
    stored_edges(_, Ns, _, Edges),
    memberchk(calls(Predicate, _, _), Edges).
is_read(_, Rules, Name/_) :-
    rule_goal(Rules, Goal),
    sub_term(Term, Goal),
    callable(Term),
    functor(Term, Name, _, _).

looks_like_part(Head) :-
    (   functor(Head, Name, _),
        memberchk(Name, [choose, must, prefer, objective, minimize, maximize, minimise, maximise])
    ;   sub_term(Term, Head),
        (   is_formula(Term)
        ;   member(Form, ['..'(_, _), min(_), max(_), _ = _, _ < _, _ =< _, _ > _, _ >= _]),
            subsumes_term(Form, Term)
        )
    ),
    !.

model(Ns, Rules, _{atoms: Atoms, musts: Musts, prefers: Prefers, objective: Objective}) :-
    solutions(Ns, Rules, choose(_, _), Chosen),
    (   Chosen == []
    ->  slip(no_unknowns)
    ;   true
    ),
    solutions(Ns, Rules, must(_, _), Required),
    maplist(named_dict, Required, Musts),
    solutions(Ns, Rules, prefer(_, _, _), Preferred),
    maplist(named_dict, Preferred, Prefers),
    solutions(Ns, Rules, objective(_), Objectives),
    objective(Objectives, Preferred, Objective),
    atom_names(Atoms).

% Found has Place-Result for each distinct solution of the rules whose head fits Pattern.
solutions(Ns, Rules, Pattern, Found) :-
    findall(Placed, ( member(Rule, Rules), arg(2, Rule, Pattern), rule_solutions(Ns, Rule, Placed) ), Lists),
    append(Lists, Found).

rule_solutions(Ns, rule(Source, Head, Body), Placed) :-
    at_rule(Source,
            ( check_goal(Body),
              run_query(Ns, [strict_negation([]), gate, all_defined], results(Ns, Source, Head, Body, Results))
            )),
    findall(Source-Result, member(Result, Results), Placed).

results(Ns, Source, Head, Body, Results) :-
    once_each(Ns, Head, Body, Heads),
    maplist(result(Ns), Heads, All),
    % Each solution of a preference adds its weight. To say anything else twice changes nothing.
    (   Head = prefer(_, _, _)
    ->  Results = All
    ;   list_to_set(All, Results)
    ),
    get_dict(place, Source, Place),
    forall(( Heads == [], functor(Head, Name, Arity) ),
           warn("The ~q at ~w has no solution, so it adds nothing."-[Name/Arity, Place])),
    forall(( sub_term(Term, Head), aggregate_goal(Term, Goal), never_answered(Goal), brief(Goal, Text) ),
           warn("At ~w, ~w never has a solution, so its sum or count is always 0."-[Place, Text])).

result(_, choose(Term, Domain), chosen) :-
    naming(choose(Term), declare(Term, Domain)).
result(Ns, must(Name, Formula), must(Text, Literal)) :-
    naming(must(Name), ( name_text(Name, Text), formula(Ns, Formula, Literal) )).
result(Ns, prefer(Name, Formula, Weight), prefer(Text, Literal, Number)) :-
    naming(prefer(Name), ( name_text(Name, Text), formula(Ns, Formula, Literal), weight(Ns, Weight, Number) )).
result(Ns, objective(Goal), objective(Sign, Linear)) :-
    (   nonvar(Goal),
        memberchk(Goal-Sign, [min(Expression)-1, max(Expression)-(-1)])
    ->  naming(objective, linear(Ns, Expression, Linear))
    ;   slip(objective(Goal))
    ).

name_text(Name, Text) :-
    (   \+ ground(Name)
    ->  slip(unbound(Name))
    ;   atomic(Name)
    ->  atom_string(Name, Text)
    ;   format(string(Text), "~W", [Name, [quoted(true), cycles(true)]])
    ).

weight(Ns, Weight, Number) :-
    (   linear(Ns, Weight, linear([], Number)),
        Number >= 0
    ->  true
    ;   slip(weight(Weight))
    ).

named_dict(Source-Result, _{name: Name, place: Place, line: Line, formula: Formula}) :-
    _{place: Place, line: Line} :< Source,
    arg(1, Result, Name),
    arg(2, Result, Literal),
    (   atom(Literal)
    ->  node(all([]), Always),
        Formula = [Always, Literal]
    ;   Formula = Literal
    ).

% The solver always seeks the least sum of Terms.
objective(Objectives, Preferred, Objective) :-
    (   Objectives = [_, Second-_|_]
    ->  at_rule(Second, slip(second_objective))
    ;   Objectives = [Source-objective(Sign, Linear)]
    ->  true
    ;   Sign-Linear = 1-linear([], 0),
        (   Preferred = [Source-_|_]
        ->  true
        ;   Source = _{place: "", line: 0}
        )
    ),
    scaled(Linear, Sign, Parts, Penalties),
    foldl(penalty, Preferred, Penalties, []),
    gathered(Parts, Cost),
    at_rule(Source, naming(objective, objective_dict(Source, Sign, Cost, Objective))).

penalty(_-prefer(_, Literal, Weight)) -->
    { negation(Literal, Unmet) },
    truth(Unmet, Weight).

objective_dict(Source, Sign, Cost,
               _{terms: Terms, unit: Step, constant: Offset, denominator: Denominator, place: Place, line: Line}) :-
    _{place: Place, line: Line} :< Source,
    whole(Cost, Unit, Terms),
    arg(2, Cost, Constant),
    Denominator is lcm(denominator(Unit), denominator(Constant)),
    maplist(times(Sign * Denominator), [Unit, Constant], [Step, Offset]),
    maplist(exact, [Step, Offset, Denominator]).

times(Factor, Number, Product) :-
    Product is Factor * Number.

% One goal that calls all that the rules do, for the daemon to tell whether a skipped line or a source matters.
called(Rules, Text) :-
    findall(Goal, rule_goal(Rules, Goal), Goals),
    foldl(either, Goals, fail, Any),
    format(string(Text), "~k", [Any]).

either(Goal, Others, (Goal ; Others)).

% A body, or the goal of an aggregate.
rule_goal(Rules, Goal) :-
    member(rule(_, Head, Body), Rules),
    (   Goal = Body
    ;   sub_term(Term, Head-Body),
        aggregate_goal(Term, Goal)
    ).
