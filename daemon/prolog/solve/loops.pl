:- module(solve_loops,
          [ loop_advice/2,              % +Running, -Advice
            generator_advice/2          % +Query, -Advice
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [list_to_set/2, member/2]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module('../proof/calls', [recursive_group/3]).
:- use_module(program, [program/2]).
:- use_module(source, [program_module/1]).

/** <module> Advice for a program that did not end

Tabling ends a recursion that meets the same goals again. It does not end one
that counts or builds terms for ever, so that one gets other advice.
*/

%!  loop_advice(+Running:list, -Advice:string) is semidet.
%
%   Running has the program's predicates on the stack, innermost first.

loop_advice(Running, Advice) :-
    program_module(Module),
    list_to_set(Running, Predicates),
    findall(Rank-(Shape-Predicate),
            ( member(Predicate, Predicates),
              recursive_group(program(Module), Predicate, Group),
              Group \== [],
              once(shape(Module, Predicate, Group, Shape)),
              rank(Shape, Rank)
            ),
            Ranked),
    (   keysort(Ranked, [_-(Shape-Predicate)|_])
    ->  advice(Shape, Format)
    ;   Predicates = [Predicate|_],
        advice(search, Format)
    ),
    format(string(Name), '~q', [Predicate]),
    atomic_list_concat(Around, 'NAME', Format),
    atomic_list_concat(Around, Name, Text),
    atom_string(Text, Advice).

%!  generator_advice(+Query, -Advice:string) is semidet.
%
%   For when none of the program's predicates is running.

generator_advice(Query, Advice) :-
    member(Name/Arity, [ repeat/0, between/3, length/2, label/1, labeling/2, permutation/2,
                         append/3, member/2, nth0/3, nth1/3
                       ]),
    body_goal(Query, Goal),
    functor(Goal, Name, Arity),
    !,
    format(string(Advice),
           'It was still in the query itself, where ~q can have too many solutions. Give it a \c
            bound, test earlier, or raise timeout_ms.',
           [Name/Arity]).

shape(Module, Name/Arity, _, tabled) :-
    functor(Head, Name, Arity),
    predicate_property(Module:Head, tabled).
shape(Module, _, Group, repeats) :-
    recursive_call(Module, Group, Head, Body, Call),
    first_goal(Body, First),
    First == Call,
    subsumes_term(Call, Head),
    \+ builds(Module, Group).
shape(Module, _, Group, cycles) :-
    \+ builds(Module, Group),
    \+ computes(Module, Group).
shape(Module, _, Group, left) :-
    recursive_call(Module, Group, Head, Body, Call),
    first_goal(Body, First),
    First == Call,
    Call =@= Head.
shape(Module, _, Group, branches) :-
    computes(Module, Group),
    recursive_call(Module, Group, _, Body, Call),
    group_goal(Body, Group, Other),
    Other \== Call.
shape(_, _, _, grows).

rank(repeats, 1).
rank(cycles, 1).
rank(left, 2).
rank(branches, 3).
rank(tabled, 3).
rank(grows, 4).

recursive_call(Module, Group, Head, Body, Call) :-
    member(Name/Arity, Group),
    functor(Head, Name, Arity),
    program(Module, rule(Head, Body)),
    group_goal(Body, Group, Call).

group_goal(Body, Group, Goal) :-
    body_goal(Body, Goal),
    functor(Goal, Name, Arity),
    memberchk(Name/Arity, Group).

first_goal(Body, Goal) :-
    once(body_goal(Body, Goal)).

builds(Module, Group) :-
    recursive_call(Module, Group, Head, _, Call),
    member(Goal, [Head, Call]),
    compound(Goal),
    arg(_, Goal, Argument),
    compound(Argument),
    \+ ground(Argument).

computes(Module, Group) :-
    recursive_call(Module, Group, _, Body, _),
    body_goal(Body, Goal),
    functor(Goal, Name, _),
    memberchk(Name, [is, succ, plus, #=, append, atom_concat]).

advice(repeats,
       'NAME recurses without end: it calls itself before it has done anything. \c
        Add `:- table NAME.` above its clauses.').
advice(cycles,
       'NAME recurses without end if its data has a cycle. \c
        Add `:- table NAME.` above its clauses.').
advice(left,
       'NAME recurses without end: it calls itself before it has done anything. \c
        Move that call after a goal that narrows it, or, if NAME has finitely many answers, \c
        add `:- table NAME.` above its clauses.').
advice(branches,
       'NAME calls itself more than once per step. Check that a test such as `N > 1` guards \c
        the recursive clause, and add `:- table NAME.` so that each result is computed once.').
advice(tabled,
       'NAME is tabled, but keeps meeting new goals or answers. Bound what grows in it, \c
        or keep only the best answer with a mode, as in `:- table path(_, _, min).`').
advice(grows,
       'It was still recursing in NAME, whose arguments change at each step. Check that a base case \c
        is reached, and that a test (`N > 0`, or a list of visited states) guards the recursive clause. \c
        If it goes round a cycle in its data with the same arguments, add `:- table NAME.`').
advice(search,
       'It was still in NAME, which does not recurse: a generator there (between/3, length/2, repeat, \c
        labeling) has too many solutions. Test earlier, narrow the ranges, or raise timeout_ms.').
