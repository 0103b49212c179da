:- module(optimize_formulas,
          [ formula/3,                  % +Ns, +Formula, -Literal
            linear/3,                   % +Ns, +Expression, -Linear
            aggregate_goal/2,           % +Term, -Goal
            is_formula/1,               % +Term
            never_answered/1,           % +Goal
            once_each/4                 % +Ns, +Template, +Goal, -List
          ]).
:- use_module(library(apply), [foldl/4, include/3, maplist/3]).
:- use_module(library(clpfd), [op(_, _, _)]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module('../../api', [brief/2, conjuncts/2, distinct_solution/3, note/2, noted/2, warn/1]).
:- use_module(linear, [comparison/3, conjunction/2, gathered/2, greatest/2, negation/2, scaled//2, truth//2]).
:- use_module(slips, [slip/1]).
:- use_module(unknowns, [atom_code/2, chosen/3, domain_values/3, is_value/1, refuse_undeclared/1]).

/** <module> What the formulas and expressions of a model mean

linear.pl says what a literal and a linear are.
*/

:- set_prolog_flag(optimise, true).

%!  formula(+Ns, +Formula, -Literal) is det.

formula(_, Formula, _) :-
    var(Formula),
    !,
    slip(unbound(Formula)).
formula(Ns, Formula, Literal) :-
    (   defined_as(Formula, Plainer)
    ->  formula(Ns, Plainer, Literal)
    ;   basic(Formula, Ns, Found)
    ->  Literal = Found
    ;   chosen(Formula, _, range(0, 1))
    ->  formula(Ns, Formula #= 1, Literal)
    ;   slip(not_a_formula(Formula))
    ).

defined_as(A #\= B, #\ (A #= B)).
defined_as(A #>= B, B #=< A).
defined_as(A #< B, #\ (B #=< A)).
defined_as(A #> B, #\ (A #=< B)).
defined_as(A #==> B, #\ A #\/ B).
defined_as(A #<== B, #\ B #\/ A).
defined_as(A #\ B, #\ (A #<==> B)).

basic(true, _, true).
basic(false, _, false).
basic(#\ Formula, Ns, Literal) :-
    formula(Ns, Formula, Inner),
    negation(Inner, Literal).
basic(A #/\ B, Ns, Literal) :-
    phrase(joined(#/\, Ns, A #/\ B), Literals),
    conjunction(Literals, Literal).
basic(A #\/ B, Ns, Literal) :-
    phrase(joined(#\/, Ns, A #\/ B), Literals),
    maplist(negation, Literals, Negated),
    conjunction(Negated, None),
    negation(None, Literal).
basic(A #<==> B, Ns, Literal) :-
    maplist(formula(Ns), [A, B], [Left, Right]),
    phrase(( truth(Left, 1), truth(Right, -1) ), Parts),
    gathered(Parts, Difference),
    comparison(equal, Difference, Literal).
basic(A #=< B, Ns, Literal) :-
    expression(A, Ns, 1, Parts, Rest),
    expression(B, Ns, -1, Rest, []),
    gathered(Parts, Difference),
    comparison(at_most, Difference, Literal).
basic(A #= B, Ns, Literal) :-
    operands(Ns, [A, B], [Left, Right]),
    equality(Left, Right, Literal).
basic(all_different(List), Ns, Literal) :-
    must_be_list(List),
    operands(Ns, List, Linears),
    all_different(Linears, Literal).

%!  is_formula(+Term) is semidet.

is_formula(Term) :-
    compound(Term),
    compound_name_arity(Term, Name, _),
    memberchk(Name, [#=, #\=, #<, #=<, #>, #>=, #/\, #\/, #\, #==>, #<==, #<==>, all_different]).

joined(Operator, Ns, Formula) -->
    (   { compound(Formula), compound_name_arguments(Formula, Operator, [A, B]) }
    ->  joined(Operator, Ns, A),
        joined(Operator, Ns, B)
    ;   { formula(Ns, Formula, Literal) },
        [Literal]
    ).

equality(Left, Right, Literal) :-
    scaled(Left, 1, Parts, Rest),
    scaled(Right, -1, Rest, []),
    gathered(Parts, Difference),
    comparison(equal, Difference, Literal).

% What is tested for equality is all numbers, or all atoms.
operands(Ns, Terms, Linears) :-
    (   member(Term, Terms),
        (   chosen(Term, _, Domain)
        ->  Domain = atoms(_)
        ;   is_value(Term)
        )
    ->  forall(( \+ ( member(Any, Terms), chosen(Any, _, _) ), member(Stray, Terms), \+ is_value(Stray) ),
               refuse_undeclared(Stray)),
        maplist(atom_operand, Terms, Linears)
    ;   maplist(linear(Ns), Terms, Linears)
    ).

atom_operand(Term, Linear) :-
    (   chosen(Term, Id, atoms(_))
    ->  Linear = linear([Id-1], 0)
    ;   atom(Term),
        \+ ( chosen(Term, _, _), \+ is_value(Term) )
    ->  (   is_value(Term)
        ->  true
        ;   warn("The atom ~q is in no domain, so no unknown can equal it. Check its spelling."-[Term])
        ),
        atom_code(Term, Code),
        Linear = linear([], Code)
    ;   ( atomic(Term) ; chosen(Term, _, _) )
    ->  slip(not_an_atom(Term))
    ;   refuse_undeclared(Term)
    ).

% "No value is taken twice" is far easier to solve than "each two differ", but needs small domains.
all_different(Linears, Literal) :-
    length(Linears, Count),
    Most is max(32, 4 * Count),
    (   maplist(value_tests(Most), Linears, Tests)
    ->  append(Tests, All),
        keysort(All, Sorted),
        group_pairs_by_key(Sorted, Groups),
        maplist(taken_once, Groups, Literals)
    ;   findall(Differ,
                ( append(_, [A|Later], Linears),
                  member(B, Later),
                  equality(A, B, Same),
                  negation(Same, Differ)
                ),
                Literals)
    ),
    conjunction(Literals, Literal).

value_tests(_, linear([], Constant), [Constant-true]).
value_tests(Most, linear([Id-Factor], Constant), Tests) :-
    domain_values(Id, Most, Values),
    findall(Result-Literal,
            ( member(Value, Values),
              Result is Factor * Value + Constant,
              Less is -Value,
              comparison(equal, linear([Id-1], Less), Literal)
            ),
            Tests).

taken_once(_-Literals, Literal) :-
    foldl(counted, Literals, Parts, [constant-(-1)]),
    gathered(Parts, Excess),
    comparison(at_most, Excess, Literal).

counted(Literal) -->
    truth(Literal, 1).

%!  linear(+Ns, +Expression, -Linear) is det.

linear(Ns, Expression, Linear) :-
    expression(Expression, Ns, 1, Parts, []),
    gathered(Parts, Linear).

% The parts of Factor times an expression.
expression(Term, Ns, Factor) -->
    (   { var(Term) }
    ->  { slip(unbound(Term)) }
    ;   { number(Term) }
    ->  { exact_value(Term, Number), Product is Factor * Number },
        [constant-Product]
    ;   { chosen(Term, Id, Domain) }
    ->  (   { Domain = atoms(_) }
        ->  { slip(atoms_in_arithmetic(Term)) }
        ;   [Id-Factor]
        )
    ;   operation(Term, Ns, Factor)
    ->  []
    ;   { is_formula(Term) }
    ->  { slip(formula_as_number(Term)) }
    ;   { is_value(Term) }
    ->  { slip(atoms_in_arithmetic(Term)) }
    ;   { refuse_undeclared(Term) }
    ).

operation(A + B, Ns, Factor) -->
    expression(A, Ns, Factor),
    expression(B, Ns, Factor).
operation(A - B, Ns, Factor) -->
    expression(A, Ns, Factor),
    operation(-B, Ns, Factor).
operation(-A, Ns, Factor) -->
    { Negated is -Factor },
    expression(A, Ns, Negated).
operation(A * B, Ns, Factor) -->
    { linear(Ns, A, Left) },
    (   { Left = linear([], Constant) }
    ->  { Product is Factor * Constant },
        expression(B, Ns, Product)
    ;   { linear(Ns, B, linear([], Constant)) }
    ->  { Product is Factor * Constant },
        scaled(Left, Product)
    ;   { slip(product(A * B)) }
    ).
operation(A / B, Ns, Factor) -->
    { constant_of(Ns, A / B, B, Divisor),
      exact_value(Factor rdiv Divisor, A / B, Quotient)
    },
    expression(A, Ns, Quotient).
operation(sum(List), Ns, Factor) -->
    { must_be_list(List) },
    foldl(summand(Ns, Factor), List).
operation(sum(Expression, Goal), Ns, Factor) -->
    { instances(Ns, Expression, Goal, List) },
    foldl(summand(Ns, Factor), List).
operation(count(Formula, Goal), Ns, Factor) -->
    { instances(Ns, Formula, Goal, List) },
    foldl(holding(Ns, Factor), List).
operation(abs(A), Ns, Factor) -->
    { linear(Ns, A, Linear) },
    extreme([1, -1], [Linear], Factor).
operation(Term, Ns, Factor) -->
    { extreme_of(Term, Ns, Sign, List),
      maplist(linear(Ns), List, Linears),
      Signed is Sign * Factor
    },
    extreme([Sign], Linears, Signed).
operation(Term, Ns, Factor) -->
    { compound(Term),
      compound_name_arguments(Term, Name, Arguments),
      memberchk(Name, [//, mod, rem, div, ^, **, floor, ceiling, round, truncate]),
      maplist(constant_of(Ns, Term), Arguments, Constants),
      compound_name_arguments(Call, Name, Constants),
      exact_value(Call, Term, Number)
    },
    expression(Number, Ns, Factor).

summand(Ns, Factor, Expression) -->
    expression(Expression, Ns, Factor).

holding(Ns, Factor, Formula) -->
    { formula(Ns, Formula, Literal) },
    truth(Literal, Factor).

% The least of some is minus the greatest of their negations.
extreme_of(max(A, B), _, 1, [A, B]).
extreme_of(min(A, B), _, -1, [A, B]).
extreme_of(max([First|Rest]), _, 1, [First|Rest]) :-
    must_be_list(Rest).
extreme_of(min([First|Rest]), _, -1, [First|Rest]) :-
    must_be_list(Rest).
extreme_of(Term, Ns, Sign, List) :-
    member(Term-Sign, [maximum(Expression, Goal)-1, minimum(Expression, Goal)-(-1)]),
    instances(Ns, Expression, Goal, List),
    (   List == []
    ->  slip(no_solutions(Term))
    ;   true
    ).

extreme(Signs, Linears, Factor) -->
    { findall(Signed,
              ( member(Sign, Signs),
                member(Linear, Linears),
                scaled(Linear, Sign, Parts, []),
                gathered(Parts, Signed)
              ),
              All),
      greatest(All, Greatest)
    },
    scaled(Greatest, Factor).

constant_of(Ns, Whole, Expression, Constant) :-
    (   linear(Ns, Expression, linear([], Constant))
    ->  true
    ;   slip(not_linear(Whole))
    ).

% A decimal means what was written: 0.1 is a tenth.
exact_value(Number, Exact) :-
    (   integer(Number)
    ->  Exact = Number
    ;   exact_value(Number, Number, Exact)
    ).

exact_value(Call, Written, Exact) :-
    catch(( Value is Call, fraction(Value, Exact) ), error(_, _), slip(no_value(Written))).

% A float of more than 15 digits was worked out, as 1 / 3.0 is, so the simplest fraction near it is meant.
fraction(Number, Exact) :-
    (   float(Number),
        Number =\= 0,
        Scale is 10 ** max(0, 14 - floor(log10(abs(Number)))),
        Decimal is round(rational(Number) * Scale) rdiv Scale,
        float(Decimal) =:= Number
    ->  Exact = Decimal
    ;   Exact is rationalize(Number)
    ).

must_be_list(List) :-
    (   is_list(List)
    ->  true
    ;   var(List)
    ->  slip(unbound(List))
    ;   slip(not_a_list(List))
    ).

%!  aggregate_goal(+Term, -Goal) is semidet.

aggregate_goal(Term, Goal) :-
    compound(Term),
    compound_name_arguments(Term, Name, [_, Goal]),
    memberchk(Name, [sum, count, minimum, maximum]).

instances(_, Template, Goal, [Template]) :-
    Goal == true,
    !.
instances(Ns, Template, Goal, List) :-
    once_each(Ns, Template, Goal, List),
    functor(Goal, Name, Arity),
    (   List == []
    ->  note(goal(Name/Arity, empty), true)
    ;   note(goal(Name/Arity, answered), true)
    ).

%!  never_answered(+Goal) is semidet.
%
%   In this query, aggregates have run goals of Goal's predicate, and none had a solution.

never_answered(Goal) :-
    callable(Goal),
    functor(Goal, Name, Arity),
    noted(goal(Name/Arity, empty), _),
    \+ noted(goal(Name/Arity, answered), _).

%!  once_each(+Ns, +Template, +Goal, -List) is det.
%
%   As findall/3, but a solution counts once, however many proofs it has, as a row of a query does.

once_each(Ns, Template, Goal, List) :-
    findall(Template, distinct_solution(Ns, Goal, warn_of_repeated_item(Goal)), List).

warn_of_repeated_item(Goal) :-
    (   conjuncts(Goal, Goals),
        member(Part, Goals),
        subsumes_term(member(_, _), Part),
        Part = member(Item, List),
        is_list(List),
        include(==(Item), List, [_, _|_])
    ->  brief(Part, Text),
        warn("~w is one solution, and counts once though the list repeats it. To count each item, use \c
              nth1(_, List, Item) or sum(List)."-[Text])
    ;   true
    ).
