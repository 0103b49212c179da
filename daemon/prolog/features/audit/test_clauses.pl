:- module(audit_test_clauses,
          [ test_parts/4,               % +Clause, -Name, -Options, -Body
            option_term/3,              % +Options, +Name, -Term
            comparison/1,               % @Test
            expectation/2               % +Options, -Expectation
          ]).
:- use_module(library(apply), [include/3, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [contains_var/2]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module('../../api', [brief/2, catch_refusal/3, parse_term/5, refuse/2]).

/** <module> The `read_tests` request: what each clause of a file in plunit's syntax is */

kb_hooks:request(read_tests, [pieces], audit_test_clauses:read_tests).

read_tests(Ns, Request, _{items: Items}) :-
    get_dict(pieces, Request, Pieces),
    maplist(piece_item(Ns, Request), Pieces, Items).

piece_item(Ns, Request, Piece, Item) :-
    catch_refusal(( parse_term(Ns, Request, Piece, Clause, _),
                    item(Clause, Piece, Item)
                  ),
                  Error,
                  Item = _{error: Error}).

item(Clause, _, _{test: _{name: Text, goal: Goal, assume: Assume, without: Without, blocked: Blocked}}) :-
    test_parts(Clause, Name, Options, Body),
    !,
    expectation(Options, _),
    check_fixed_setup(Options),
    format(string(Text), "~w", [Name]),
    findall(Called, ( member(Option, Options), option_goal(Option, Called) ), Goals),
    comma_list(All, [Body|Goals]),
    written(All, Goal),
    maplist(option_texts(Options), [assume, without], [Assume, Without]),
    (   member(Option, Options),
        Option =.. [Kind, Why],
        memberchk(Kind, [blocked, fixme])
    ->  format(string(Blocked), "~w", [Why])
    ;   Blocked = null
    ).
item(Clause, _, Item) :-
    subsumes_term((:- _), Clause),
    Clause = (:- Goal),
    nonvar(Goal),
    directive_item(Goal, Item),
    !.
item(_, Piece, _{helper: Piece}).

% The what-if is made once, before forall/1 gives its variables their values.
check_fixed_setup(Options) :-
    (   memberchk(forall(Each), Options),
        member(Name, [assume, without]),
        option_term(Options, Name, Term),
        term_variables(Each, Variables),
        member(Variable, Variables),
        contains_var(Variable, Term)
    ->  refuse(invalid_argument,
               [ detail("~w cannot use a variable of forall/1"-[Name]),
                 hint("Write a test for each case, or assume a rule that gives all the cases.")
               ])
    ;   true
    ).

directive_item(begin_tests(Unit), _{unit: Text}) :-
    format(string(Text), "~w", [Unit]).
directive_item(begin_tests(Unit, Options), Item) :-
    (   Options == []
    ->  directive_item(begin_tests(Unit), Item)
    ;   refuse(invalid_argument, [detail("a unit takes no options here"), hint("Give them to each test.")])
    ).
directive_item(end_tests(_), _{unit: ""}).
directive_item(use_module(Library), "ignored") :-
    Library == library(plunit).

option_goal(forall(Goal), Goal).
option_goal(true(Goal), Goal).

option_texts(Options, Name, Texts) :-
    findall(Text, ( option_term(Options, Name, Term), written(Term, Text) ), Texts).

%!  option_term(+Options, +Name, -Term) is nondet.
%
%   Each clause of `assume`, or each pattern of `without`.

option_term(Options, Name, Term) :-
    member(Option, Options),
    Option =.. [Name, Given],
    as_list(Given, Terms),
    member(Term, Terms).

written(Term, Text) :-
    format(string(Text), "~k .", [Term]).

as_list(Given, List) :-
    (   is_list(Given)
    ->  List = Given
    ;   List = [Given]
    ).

%!  test_parts(+Clause, -Name, -Options:list, -Body) is semidet.
%
%   Options are in their long forms. Refuses one that is not known.

test_parts(Clause, Name, Options, Body) :-
    nonvar(Clause),
    (   Clause = (Head :- Body)
    ->  nonvar(Head)
    ;   Clause-true = Head-Body
    ),
    (   Head = test(Name)
    ->  Options = []
    ;   Head = test(Name, Given),
        as_list(Given, Written),
        maplist(long_form, Written, Options)
    ).

long_form(Written, Option) :-
    (   nonvar(Written),
        option(Written, Known)
    ->  Option = Known
    ;   brief(Written, Text),
        refuse(invalid_argument,
               [ detail("~w is no option of a test"-[Text]),
                 hint("The options are assume(Clauses), without(Pattern), fail, true(Test), \c
                       all(X == List), set(X == List), error(Error), throws(Ball), forall(Goal), \c
                       nondet and blocked(Reason).")
               ])
    ).

option(true, true(true)).
option(false, fail).
option(error(Formal), throws(error(Formal, _))).
option(error(Formal, Context), throws(error(Formal, Context))).
option(Test, true(Test)) :-
    comparison(Test).
option(Option, Option) :-
    (   memberchk(Option, [fail, nondet, true(_), throws(_), assume(_), without(_), forall(_), blocked(_), fixme(_)])
    ->  true
    ;   memberchk(Option, [all(Test), set(Test)]),
        comparison(Test),
        arg(2, Test, Expected),
        is_list(Expected)
    ).

comparison(Test) :-
    compound(Test),
    compound_name_arity(Test, Name, 2),
    memberchk(Name, [=, ==, =:=, =@=]).

%!  expectation(+Options, -Expectation) is det.
%
%   Expectation is `fail`, throws(Ball), all(Test), set(Test), or true(Goal).

expectation(Options, Expectation) :-
    include(expects, Options, Given),
    (   maplist(true_goal, Given, Goals)
    ->  comma_list(Goal, [true|Goals]),
        Expectation = true(Goal)
    ;   Given = [Expectation]
    ->  true
    ;   brief(Given, Text),
        refuse(invalid_argument, [detail("a test cannot expect all of ~w"-[Text]), hint("Write a test for each.")])
    ).

expects(Option) :-
    functor(Option, Name, _),
    memberchk(Name, [true, fail, throws, all, set]).

true_goal(true(Goal), Goal).
