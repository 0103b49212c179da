:- module(optimize_slips,
          [ slip/1,                     % +Slip
            naming/2,                   % +Subject, :Goal
            at_rule/2                   % +Rule, :Goal
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module('../../api', [brief/2, catch_refusal/3, refuse/2, throw_refusal/1]).

/** <module> What can be wrong with a model, in words

Each is an error, since going on would drop a constraint or change its meaning.
*/

:- meta_predicate
    naming(+, 0),
    at_rule(+, 0).

%!  slip(+Slip)

slip(Slip) :-
    once(words(Slip, Format-Terms, Hint)),
    maplist(brief, Terms, Texts),
    refuse(invalid_argument, [detail(Format-Texts), hint(Hint)]).

%!  naming(+Subject, :Goal) is semidet.
%
%   An error in Goal names Subject, such as must(covered(3)).

naming(Subject, Goal) :-
    catch_refusal(Goal, Error, ( brief(Subject, Text), refuse_in(Text, _{}, Error) )).

%!  at_rule(+Rule:dict, :Goal) is semidet.
%
%   An error in Goal has the place of Rule.

at_rule(Rule, Goal) :-
    _{place: Place, line: Line} :< Rule,
    (   Line > 0
    ->  Position = _{line: Line, column: 1, argument: model}
    ;   Position = _{line: 0, column: 0, argument: rule_bases}
    ),
    catch_refusal(Goal, Error, refuse_in(Place, Position, Error)).

refuse_in(Context, Position, Error) :-
    format(string(Detail), "~w: ~w", [Context, Error.detail]),
    throw_refusal(Error.put(Position).put(detail, Detail)).

words(unbound(Term), Detail,
      "Give it a value in the rule's body, or in the goal of the sum/2, count/2, minimum/2 or maximum/2 around it. \c
       An unknown is not a variable, but a term that choose/2 declares.") :-
    (   var(Term)
    ->  Detail = "a variable is unbound"-[]
    ;   Detail = "~w has an unbound variable"-[Term]
    ).
words(undeclared(Term), "no choose/2 declares ~w"-[Term],
      "Check its spelling and its arguments, or declare it, as in choose(x(N), 0..9) :- item(N). To use a \c
       stored value, look it up in the rule's body.").
words(undeclared(Term, Example), "no choose/2 declares ~w, though one declares ~w"-[Term, Example],
      "Widen the body of that choose/2, or narrow this rule to the terms that it declares.").
words(misquoted(Term, Quoted), "no choose/2 declares ~w, though one declares ~w"-[Term, Quoted],
      "Write the name in single quotes, as choose/2 has it.").
words(product(Term), "~w multiplies two unknowns"-[Term],
      "One factor must be a constant. For two terms of 0..1 write min(A, B); otherwise use an implication, \c
       as in (on #= 1 #==> cost #= size) #/\\ (on #= 0 #==> cost #= 0).").
words(not_linear(Term), "~w is not linear, and holds an unknown"-[Term],
      "Unknowns may be added, subtracted, multiplied or divided by a constant, and put in abs/1, min/2 and max/2. \c
       For X mod 3 choose Q and R in 0..2, and require X #= 3 * Q + R.").
words(no_value(Term), "~w has no exact value"-[Term], "Check for a division by zero, and use finite numbers.").
words(too_large(Integer), "a number is too large to solve exactly: with fractions cleared it is ~w"-[Integer],
      "Use a larger unit or a narrower domain, and round decimals to a few places.").
words(atoms_in_arithmetic(Term), "~w stands for an atom, so it has no number"-[Term],
      "Compare it with #= or #\\= alone. As a number, count(Term #= Atom, true) is 1 or 0.").
words(not_an_atom(Term), "~w is compared with atoms, but is neither an atom nor chosen among atoms"-[Term],
      "Compare numbers with numbers, and atoms with atoms.").
words(formula_as_number(Term), "~w is a formula, where a number is needed"-[Term],
      "count(Formula, true) is 1 if it holds, and else 0.").
words(not_a_formula(Term), "~w is not a formula"-[Term], Hint) :-
    (   compound(Term),
        compound_name_arity(Term, Name, _),
        meant(Name, Meant)
    ->  Hint = "Write ~w in place of ~w."-[Meant, Name]
    ;   Hint = "Compare with #=, #\\=, #<, #=<, #> or #>=; join with #/\\, #\\/, #\\, #==> or #<==>; or use \c
                all_different(List). A goal about stored facts belongs in the rule's body."
    ).
words(not_a_list(Term), "~w is not a list"-[Term],
      "Collect it in the rule's body, as in findall(x(N), item(N), List).").
words(no_solutions(Term), "the goal of ~w has no solution, so it has no value"-[Term],
      "Have the rule's body check that there is one.").
words(domain(Term), "~w is not a domain"-[Term],
      "Write Low..High with two integers, or a list of integers or of atoms. A sum as a bound needs brackets, \c
       as in 0..(N - 1).").
words(empty_domain(Term), "~w has no value to choose"-[Term], "Give it one, or leave this term out.").
words(two_domains(First, Second), "it is declared twice, with the domains ~w and ~w"-[First, Second],
      "Declare each term once, and narrow it with must/2.").
words(not_a_term(Term), "~w cannot name an unknown"-[Term], "Use an atom or a term, such as start(build).").
words(weight(Term), "the weight ~w is not a number of 0 or more"-[Term],
      "Send a constant. To reward a formula, prefer it; to penalise it, prefer its negation with #\\.").
words(objective(Term), "~w is neither min(Expression) nor max(Expression)"-[Term],
      "Write, for example, objective(min(sum(cost(N), item(N)))).").
words(second_objective, "this is a second objective"-[],
      "A model has at most one. Add the parts up, as in objective(min(sum(cost(N), item(N)))).").
words(no_unknowns, "the model has no unknown, since no choose/2 has a solution"-[],
      "Declare what is to be decided, as in choose(works(P, S), 0..1) :- person(P), shift(S). Check that its body \c
       has answers with <<prolog_query>>. A model is no CLP(FD) program: for X in 1..5 write choose(x, 1..5), for \c
       each constraint must(Name, x #< y), and for labeling, objective(min(x + y)).").
words(other_neck, "a rule of a model cannot use => or -->"-[], "Write :- in its place.").
words(ignored(Predicate), "nothing reads ~w, so it would be ignored"-[Predicate],
      "A model is made of choose(Term, Domain), must(Name, Formula), prefer(Name, Formula, Weight) and \c
       objective(min(Expression)) or objective(max(Expression)).").

meant(=, #=).
meant(==, #=).
meant(=:=, #=).
meant(is, #=).
meant(\=, #\=).
meant(\==, #\=).
meant(=\=, #\=).
meant(<, #<).
meant(=<, #=<).
meant(>, #>).
meant(>=, #>=).
meant(',', #/\).
meant(;, #\/).
meant(->, #==>).
meant(\+, #\).
meant(not, #\).
meant(all_distinct, all_different).
