:- module(kb_foreign_habits,
          [ lint_habits/3,              % +Head, +Body, +Names
            lint_failed_habits/2        % +Ns, +Goal
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2, same_length/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(library(terms), [same_functor/2]).
:- use_module('../text/foreign_names', [job_advice/2]).
:- use_module('../text/printing', [brief/3]).
:- use_module('../policy/meta_goals', [body_goal/2, conjuncts/2]).
:- use_module('../store/store', [defined/2]).
:- use_module('../analyse/source_clauses', [source_clause/4]).
:- use_module('../eval/query_state', [warn/1]).
:- use_module(near_values, [is_text/1]).

/** <module> Warnings for goals that would mean something else in SQL, Datalog or Python */

%!  lint_habits(+Head, +Body, +Names:list) is det.
%
%   Head is `[]` for a query.

lint_habits(Head, Body, Names) :-
    forall(limit(3, ( body_goal(Body, Goal),
                      binary(Goal, Name, Left, Right),
                      habit(Name, Left, Right, Head, Names, Warning)
                    ; named_formula(Body, Names, Warning)
                    )),
           warn(Warning)),
    (   Names == [],
        letter_as_variable(Head, Body, Letter)
    ->  upcase_atom(Letter, Capital),
        warn("~w is a name, so this rule holds only for ~w itself. A variable starts with a capital: \c
              write ~w."-[Letter, Letter, Capital])
    ;   true
    ).

habit(in, Left, Right, _, Names, "in/2 is for a range of integers. For a list, write ~w."-[Text]) :-
    is_list(Right),
    brief(member(Left, Right), Names, Text).
habit(=, _, Call, Head, _, "= does not call ~w: it only names the term. ~w"-[Name, Advice]) :-
    Head == [],
    compound(Call),
    compound_name_arguments(Call, Name, [Inner]),
    memberchk(Name, [count, sum, avg, len]),
    \+ atomic(Inner),
    job_advice(Name, Advice).
habit(Name, Left, Right, _, Names, Warning) :-
    with_number(Name, Left, Right, Formula),
    operation(Formula, [+, -, *, /, //, mod]),
    unevaluated(Formula, Name, Names, Warning).

% A pair such as K-V may be only one of a variable's values, so a minus does not count here.
named_formula(Body, Names, Warning) :-
    conjuncts(Body, Goals),
    limit(10, ( member(Naming, Goals),
                binary(Naming, =, Variable, Formula),
                var(Variable),
                operation(Formula, [+, *, /, //, mod])
              )),
    member(Test, Goals),
    binary(Test, Name, Left, Right),
    with_number(Name, Left, Right, Compared),
    Compared == Variable,
    unevaluated(Formula, =, Names, Warning).

binary(Goal, Name, Left, Right) :-
    compound(Goal),
    compound_name_arguments(Goal, Name, [Left, Right]).

with_number(Name, Left, Right, Other) :-
    memberchk(Name, [=, ==, \=, \==]),
    member(Number-Other, [Left-Right, Right-Left]),
    number(Number).

unevaluated(Formula, Name, Names,
            "~w does not work ~w out, so that never equals a number. Compute it with `is`, or compare \c
             with =:= or =\\=."-[Name, Text]) :-
    brief(Formula, Names, Text).

operation(Term, Operators) :-
    compound(Term),
    compound_name_arity(Term, Name, 2),
    memberchk(Name, Operators).

% a, b and c are the usual names in examples.
letter_as_variable(Head, Body, Letter) :-
    compound(Head),
    arg(_, Head, Letter),
    atom(Letter),
    wildcard_match('[m-z]', Letter),
    body_goal(Body, Goal),
    compound(Goal),
    arg(_, Goal, Argument),
    Argument == Letter.

%!  lint_failed_habits(+Ns, +Goal) is det.
%
%   Goal is a query that has no answer.

lint_failed_habits(Ns, Goal) :-
    forall(limit(3, ( body_goal(Goal, Call),
                      compound(Call),
                      compound_name_arguments(Call, Name, Arguments),
                      failed_habit(Name, Arguments, Ns, Warning)
                    )),
           warn(Warning)).

failed_habit(Name, Arguments, _,
             "To ~w, ~w is no wildcard. Write wildcard_match(~q, Text)."-[Name, Mark, Pattern]) :-
    looked_for(Name, Arguments, Written, Marks),
    is_text(Written),
    member(Mark, Marks),
    atomic_list_concat(Pieces, Mark, Written),
    once(( member(Form, [[Word, ''], ['', Word], ['', Word, '']]),
           Pieces = Form
         )),
    wildcard_match('[a-zA-Z._]*[a-zA-Z_/-]', Word),
    atomic_list_concat(Pieces, *, Pattern).
failed_habit(Name, Arguments, Ns,
             "Arguments go by their place, and have no names. Write ~w, with _ for each one that does \c
              not matter. <<prolog_schema>> shows their order."-[Text]) :-
    maplist(named_argument, Arguments, Values),
    once(( defined(Ns, Other/_), Other == Name )),
    Arguments = [First|Others],
    same_functor(First, Shape),
    same_length(Others, Any),
    Stored =.. [Name, Shape|Any],
    \+ source_clause(Ns, Stored, _, _),
    Call =.. [Name|Values],
    brief(Call, [], Text).

looked_for(sub_atom, [_, _, _, _, Part], Part, ['%', *]).
looked_for(sub_string, [_, _, _, _, Part], Part, ['%', *]).
looked_for(re_match, [Pattern, _], Pattern, ['%']).
looked_for(wildcard_match, [Pattern, _], Pattern, ['%']) :-
    is_text(Pattern),
    \+ sub_atom(Pattern, _, _, _, *).

named_argument(Argument, Value) :-
    binary(Argument, Sign, Key, Value),
    memberchk(Sign, [=, :]),
    atom(Key).
