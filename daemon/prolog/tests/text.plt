:- use_module(library(plunit)).
:- use_module('../text/operators', [operator_module/2]).
:- use_module('../text/spelling', [closest/4]).
:- use_module('../text/printing', [portable_text/4, predicate_text/2]).

laid_out(Source, Text) :-
    term_string(Clause, Source, [variable_names(Names)]),
    portable_text(Clause, Names, [system], Text).

near(Predicate, Known, Near) :-
    closest(Predicate, Other, member(Other, Known), Near).

:- begin_tests(text).

test(rule, Text == "p(X, _) :- q(X), \\+ (r ; s), (X > 1 -> true ; fail).") :-
    laid_out("p(X,_):-q(X),\\+((r;s)),(X>1->true;fail)", Text).
test(declaration, Text == ":- dynamic a/1, b/2.") :-
    laid_out(":-dynamic((a/1,b/2))", Text).
test(awkward_terms, forall(member(Source, ["t('$VAR'(1), '[]', [], {}, -(1), - 1, -1, 1.0Inf)",
                                           "t(X) :- X = (:-), X \\== (a :- b)", "(+)"]))) :-
    laid_out(Source, _).
test(reads_under_other_operators) :-
    operator_module([op(200, fy, a), op(700, xfx, b)], Module),
    portable_text((p :- a - b = a(1)), [], [system, Module], _).
test(stream_has_no_text, fail) :-
    current_output(Stream),
    portable_text(p(Stream), [], [system], _).
test(name_with_a_slash, Predicate == 'a/b'/2) :-
    predicate_text(Predicate, "a/b/2").

test(near_names, Near == [role/2, role/1]) :-
    near(rloe/2, [role/1, role/2, rule/3], Near).
test(short_names_are_not_near, Near == []) :-
    near(a/1, [b/1], Near).

:- end_tests(text).
