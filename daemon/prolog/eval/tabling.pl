:- module(kb_tabling,
          [ table_clauses/4,            % +Spec, +Head, +Worker, -Clauses
            guard_suspensions/5         % +Predicate, +Holes, +Clause, +Code, -Guarded
          ]).
:- use_module(library(apply), [convlist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/versions', [answers_unconstrained/2, calls_unconstrained/3]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../policy/meta_goals', [map_body/3]).
:- use_module('../analyse/binding_modes', [among/2]).
:- use_module(query_state, [abort_refusing/1]).

/** <module> Tabling compiled code with SWI-Prolog's tables

table/1 wraps a predicate in a clause that it asserts. The end of a snapshot/1
would free that clause, and leave the predicate jumping to it. So the wrapped
predicate only names the table and is never called. What its wrapper would do
is in a static clause of another.
*/

:- public
    unconstrained/2.

%!  table_clauses(+Spec, +Head, +Worker, -Clauses:list) is det.
%
%   With Clauses in `kb_code`, Head runs Worker tabled. Both have the same
%   arguments. Spec is as for table/1, with a name that nothing else has.

table_clauses(Spec, Head, Worker, [(Head :- Body)|Facts]) :-
    expand_term((:- table(kb_code:Spec)), Terms),
    convlist(table_fact, Terms, Facts),
    memberchk((:- initialization(Wrap, now)), Terms),
    answers_unconstrained(kb_code:Worker, Checked),
    wrapper_body(Wrap, Table, Closure, Checked, Tabled),
    calls_unconstrained(Head, Tabled, Body),
    '$set_predicate_attribute'(kb_code:Table, tabled, true),
    '$wrap_predicate'(kb_code:Table, table, Closure, _, fail),
    Table =.. [_|Arguments],
    Head =.. [_|Arguments].

table_fact(Term, Term) :-
    Term \= (:- _).

wrapper_body('$wrap_tabled'(_:Table, _), Table, Closure, Worker,
             start_tabling(Closure, kb_code:Table, Worker)).
wrapper_body('$moded_wrap_tabled'(_:Table, _, Test, Variant, Moded), Table, Closure, Worker,
             ( Test,
               start_moded_tabling(Closure, kb_code:Table, Worker, Variant, Moded)
             )).

%!  guard_suspensions(+Predicate, +Holes:list, +Clause, +Code, -Guarded) is det.
%
%   A suspended call loses the constraints of the clause around it, and
%   fixpoint.pl knows no modes. Guarded is Code, the skeleton of Clause, but
%   aborts if a constraint is pending at a goal with one of Holes.

guard_suspensions(Predicate, Holes, Clause, Code, Guarded) :-
    term_variables(Clause, Variables),
    map_body(guarded(Holes, kb_tabling:unconstrained(Variables, Predicate)), Code, Guarded).

guarded(Holes, Check, Code, Guarded) :-
    (   term_variables(Code, Variables),
        member(Variable, Variables),
        among(Holes, Variable)
    ->  Guarded = (Check, Code)
    ;   Guarded = Code
    ).

unconstrained(Variables, Predicate) :-
    (   term_attvars(Variables, [])
    ->  true
    ;   abort_refusing(
            refuse(query_error,
                   [ detail("a constraint is pending at a recursive call in ~q, and a table with \c
                             modes would lose it"-[Predicate]),
                     hint("Move dif/2, #= and the like after the recursive call and the goals \c
                           that bind their variables. There \\== and `is` will do.")
                   ]))
    ).
