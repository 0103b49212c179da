:- module(kb_transact, []).
:- use_module(library(apply), [foldl/4, maplist/2, maplist/3, maplist/4]).
:- use_module(library(lists), [append/2, member/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module(library(solution_sequences), [call_nth/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/refusal', [catch_refusal/3, in_argument/2, refuse/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/printing', [brief/3]).
:- use_module('../text/row_values', [columns/2, row/4, shown_names/2, value_style/2]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module('../policy/static_checks', [check_goal/1]).
:- use_module('../store/clause_forms', [clause_form/2]).
:- use_module('../analyse/binding_modes', [among/2]).
:- use_module('../analyse/source_clauses', [namespace_syntax/3]).
:- use_module('../eval/gates', [noting_constraints/1]).
:- use_module('../eval/query_state', [run_query/3, take_warnings/1, warn/1]).
:- use_module('../eval/runtime', [solve/3]).
:- use_module('../eval/solutions', [distinct_solution/3]).
:- use_module('../lint/lossy_numbers', [lint_numbers/2]).
:- use_module('../lint/empty_answers', [lint_outcome/4]).
:- use_module('../lint/body_lint', [lint_body/3]).
:- use_module('../lint/misread_literals', [lint_literals/3]).
:- use_module('../lint/unquoted_values', [lint_arithmetic/3, lint_goal_literals/5]).
:- use_module(arguments, [parse_goal/5, parse_term/5]).
:- use_module(items, [file_operators/2, term_item/5]).
:- use_module(retract_patterns, [pattern_match/4]).

/** <module> The `transact` request: from a precondition to concrete clauses */

kb_hooks:request(transact,
                 [require, retract, assert, bind, operators, values_as_text, all],
                 kb_transact:transact).

transact(Ns, Request, Reply) :-
    argument(Request, require, "", Given),
    (   Given == ""
    ->  Goal-Own = true-[]
    ;   in_argument(require,
                    ( parse_goal(Ns, Request, Given, Goal, Own),
                      check_goal(Goal)
                    )),
        lint_body([], Goal, Own),
        lint_goal_literals(Ns, string, Given, Goal, answered)
    ),
    argument(Request, retract, [], Patterns),
    argument(Request, assert, [], Pieces),
    findall(Argument, numbered(retract, Patterns, Argument), Arguments),
    maplist(parse_pattern(Ns, Request), Arguments, Patterns, Retracts),
    maplist(parse_piece(Ns, Request), Pieces, Asserts),
    foldl(share_names, Retracts, Own, Shared),
    foldl(share_names, Asserts, Shared, _),
    findall(Predicate, asserted(Asserts, Predicate), Asserted),
    (   memberchk(faulty(_), Asserts)
    ->  maplist(fault_only, Asserts, Items),
        Reply = _{columns: [], row: [], solutions: 0, retracts: [], items: Items, implied: [],
                  warnings: []}
    ;   argument(Request, all, false, true)
    ->  Search = every_solution(Ns, Goal, Retracts-Asserts, Solutions),
        in_argument(require, require(Ns, Request, Goal-Own, Asserted, Search)),
        findall(Argument, ( member(_, Solutions), member(Argument, Arguments) ), Repeated),
        pairs_keys_values(Solutions, RetractLists, AssertLists),
        maplist(append, [RetractLists, AssertLists], [AllRetracts, AllAsserts]),
        length(Solutions, Count),
        outcome(Ns, Request, Goal-[], Count, Repeated-AllRetracts, AllAsserts, Reply)
    ;   Search = noting_constraints(solve(Ns, set, Goal)),
        in_argument(require, require(Ns, Request, Goal-Own, Asserted, Search)),
        outcome(Ns, Request, Goal-Own, 1, Arguments-Retracts, Asserts, Reply)
    ).

:- public every_solution/4.

every_solution(Ns, Goal, Change, Solutions) :-
    findall(Plain, ( distinct_solution(Ns, Goal, true), copy_term_nat(Change, Plain) ), Solutions),
    Solutions \== [].

numbered(Name, List, Argument) :-
    call_nth(member(_, List), Nth),
    Index is Nth - 1,
    format(atom(Argument), "~w[~d]", [Name, Index]).

parse_pattern(Ns, Request, Argument, Text, parsed(Term, Names)) :-
    in_argument(Argument, parse_term(Ns, Request, Text, Term, Names)).

parse_piece(Ns, Request, Text, Parsed) :-
    catch_refusal(( parse_term(Ns, Request, Text, Term, Names),
                    namespace_syntax(Ns, string, Syntax),
                    lint_literals(Term, Text, Syntax),
                    lint_numbers([Text], Syntax),
                    Parsed = parsed(Term, Names)
                  ),
                  Error,
                  Parsed = faulty(Error)).

% If a piece cannot be read, nothing is run. The other items are dummies that keep its index
% right.
fault_only(faulty(Error), _{error: Error}).
fault_only(parsed(_, _), ["00000000000000000000000000000000", "true/0", fact, "true."]).

share_names(faulty(_), Names, Names).
share_names(parsed(_, Own), Names0, Names) :-
    foldl(share_name, Own, Names0, Names).

share_name(Binding, Names0, Names) :-
    (   memberchk(Binding, Names0)
    ->  Names = Names0
    ;   Names = [Binding|Names0]
    ).

asserted(Asserts, Predicate) :-
    member(parsed(Term, _), Asserts),
    catch(clause_form(Term, Form), error(_, _), fail),
    (   Form = directive(Goal)
    ->  catch_refusal(directive_effects(Goal, Effects), _, fail),
        member(dynamic(Predicate), Effects)
    ;   arg(1, Form, Head),
        callable(Head),
        functor(Head, Name, Arity, _),
        Predicate = Name/Arity
    ).

require(Ns, Request, Goal-Names, Asserted, Search) :-
    copy_term(Goal, Asked),
    (   run_query(Ns, [strict_negation(Asserted), gate], Search)
    ->  lint_outcome(Ns, Request, Asked, answered)
    ;   lint_outcome(Ns, Request, Asked, empty),
        argument(Request, require, "", Given),
        lint_goal_literals(Ns, string, Given, Goal, empty),
        take_warnings(Warnings),
        atomic_list_concat(["Nothing was changed. Query the current state, and try again."
                           |Warnings], ' ', Hint),
        brief(Goal, Names, Text),
        refuse(precondition_failed, [detail("~w has no solution"-[Text]), hint(Hint)])
    ).

outcome(Ns, Request, Goal-Own, Count, Arguments-Retracts, Asserts,
        _{columns: Columns, row: Row, solutions: Count, retracts: Matches, items: Items,
          implied: Implied, warnings: Warnings}) :-
    shown_names(Own, Shown),
    columns(Shown, Columns),
    value_style(Request, Style),
    row(Shown, Style, Row, _),
    copy_term_nat(Retracts-Asserts, Plain),
    (   acyclic_term(Plain)
    ->  Plain = Patterns-Clauses
    ;   refuse(invalid_argument,
               [ detail("the solution of `<<require>>` is a cyclic term, which cannot be stored"),
                 hint("Look for a variable on both sides of =."),
                 argument(require)
               ])
    ),
    maplist(retract_match(Ns), Arguments, Patterns, Matches),
    (   Goal == true
    ->  true
    ;   maplist(lint_retract, Patterns, Matches)
    ),
    file_operators(Request, Operators),
    maplist(assert_item(Operators), Clauses, Items, Lists),
    maplist(lint_assert(Ns), Clauses),
    append(Lists, Found),
    sort(Found, Implied),
    take_warnings(Warnings).

retract_match(Ns, Argument, parsed(Term, Names), Match) :-
    in_argument(Argument, pattern_match(Ns, Term, Names, Match)).

% A variable that a pattern repeats, or that stands for part of a rule, is there on purpose.
lint_retract(parsed(Term, Names), Match) :-
    get_dict(ids, Match, Ids),
    length(Ids, Count),
    (   Count > 1,
        Term \= (_ :- _),
        term_singletons(Term, Singletons),
        member(Name=Variable, Names),
        \+ sub_atom(Name, 0, _, _, '_'),
        among(Singletons, Variable)
    ->  brief(Term, Names, Text),
        warn("`<<require>>` does not bind ~w, so retracting ~w matched ~D clauses. For one, use the \c
              same variable as in `<<require>>`; for all, write _. <<prolog_transact>> with `<<revert>>` and \c
              this revision undoes it."-[Name, Text, Count])
    ;   true
    ).

lint_assert(Ns, parsed(Term, Names)) :-
    (   subsumes_term((_ :- _), Term)
    ->  Term = (Head :- Body),
        lint_body(Head, Body, Names)
    ;   lint_arithmetic(Ns, Term, Names)
    ).

assert_item(Operators, parsed(Term, Names), Item, Implied) :-
    catch_refusal(( check_bound(Term, Names),
                    term_item(Term, Names, Operators, Item, Implied)
                  ),
                  Error,
                  ( Item = _{error: Error},
                    Implied = []
                  )).

check_bound(Term, Names) :-
    (   \+ ground(Term),
        catch(clause_form(Term, fact(_)), error(_, _), fail),
        Term \= (_ --> _)
    ;   var(Term)
    ),
    !,
    brief(Term, Names, Text),
    refuse(invalid_argument,
           [ detail("the fact ~w is left with an unbound variable"-[Text]),
             hint("Bind it in `<<require>>`, under the same name. Write a name in lower case or in \c
                   single quotes.")
           ]).
check_bound(_, _).
