:- module(solve_loops,
          [ loop_advice/2,              % +Running, -Advice
            time_advice/3               % +Running, +Calls, -Advice
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [list_to_set/2, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module('../proof/calls', [recursive_group/4]).
:- use_module(program, [program/2]).
:- use_module(source, [program_module/1]).
:- use_module(stack, [watched_query/1]).

/** <module> Advice for a program that did not end

Tabling ends a recursion that meets the same goals again. It does not end one
that counts or builds terms for ever, so that one gets other advice. A recursion
down a list ends by itself, and is named only if nothing else explains the time.
*/

%!  time_advice(+Running:list, +Calls:list, -Advice:string) is semidet.
%
%   Running and Calls are from activity/2.

time_advice(Running, Calls, Advice) :-
    (   loop(Running, Shape, Predicate),
        Shape \== shrinks
    ->  worded(Shape, Predicate, Loop),
        (   search(labeling, Calls, Search)
        ->  format(string(Advice), '~w If each search is short: ~w', [Search, Loop])
        ;   Advice = Loop
        )
    ;   memberchk(clpfd:_, Calls),
        \+ search(labeling, Calls, _)
    ->  worded(propagates, [], Advice)
    ;   findall(Written, written_call(Running, Written), Open, Calls),
        search(_, Open, Search)
    ->  Advice = Search
    ;   loop_advice(Running, Advice)
    ).

% A generator is off the stack while its solution is tested, so the program's text
% counts too. Not for the likes of length/2, which mostly have one solution.
written_call(Running, Home:Name/Arity) :-
    program_module(Module),
    sort(Running, Predicates),
    (   watched_query(Body)
    ;   member(Caller/Count, Predicates),
        functor(Head, Caller, Count),
        program(Module, rule(Head, Body))
    ),
    body_goal(Body, Goal),
    functor(Goal, Name, Arity, _),
    memberchk(Name, [label, labeling, indomain, repeat, permutation, between, select]),
    current_predicate(Module:Name/Arity),
    predicate_property(Module:Goal, implementation_module(Home)).

search(Kind, Predicates, Advice) :-
    generator(Kind, Shown, Module, Part),
    member(Module:Name/_, Predicates),
    sub_atom(Name, _, _, _, Part),
    !,
    worded(Kind, Shown, Advice).

% generator(Kind, Predicate, Module, Part): Predicate and its helpers are in Module, and
% have Part in their names. The likeliest to take long come first.
generator(labeling, label/1, clpfd, Part) :-
    member(Part, [label, choice_order, indomain, optimise]).
generator(generates, repeat/0, system, repeat).
generator(generates, permutation/2, lists, perm).
generator(generates, between/3, system, between).
generator(generates, length/2, system, length).
generator(generates, Name/Arity, lists, Name) :-
    member(Name/Arity, [select/3, append/3, nth0/3, nth1/3, member/2]).

%!  loop_advice(+Running:list, -Advice:string) is semidet.
%
%   Running has the program's predicates on the stack, innermost first.

loop_advice(Running, Advice) :-
    (   loop(Running, Shape, Predicate)
    ->  true
    ;   Running = [Predicate|_],
        Shape = no_recursion
    ),
    worded(Shape, Predicate, Advice).

% The recursion that is least likely to end.
loop(Running, Shape, Predicate) :-
    program_module(Module),
    list_to_set(Running, Predicates),
    trie_new(Cache),
    findall(Rank-(Shape-Predicate),
            ( member(Predicate, Predicates),
              recursive_group(program(Module), Cache, Predicate, Group),
              Group \== [],
              once(shape(Module, Predicate, Group, Shape)),
              rank(Shape, Rank)
            ),
            Ranked),
    keysort(Ranked, [_-(Shape-Predicate)|_]).

worded(Kind, Predicate, Advice) :-
    advice(Kind, Template),
    format(string(Name), '~q', [Predicate]),
    atomic_list_concat(Around, 'NAME', Template),
    atomic_list_concat(Around, Name, Text),
    atom_string(Text, Advice).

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
shape(Module, _, Group, shrinks) :-
    forall(recursive_call(Module, Group, Head, _, Call),
           has_smaller_argument(Call, Head)).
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
rank(shrinks, 5).

% As T in `p([_|T]) :- p(T)`, and [B|T] in `p([A, B|T]) :- p([B|T])`.
has_smaller_argument(Call, Head) :-
    compound(Call),
    compound(Head),
    arg(Place, Call, Smaller),
    arg(Place, Head, Larger),
    sub_term(Part, Larger),
    Part == Smaller,
    Part \== Larger,
    \+ atomic(Part).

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
advice(shrinks,
       'It was still in NAME, which recurses on a smaller part of an argument each time. That ends \c
        if the argument is bound, so check that it is. If it is, there are too many combinations: \c
        test earlier, or raise <<timeout_ms>>.').
advice(no_recursion,
       'It was still in NAME, which does not recurse. Its goals have too many combinations of \c
        solutions, or one is slow. Test earlier, or raise <<timeout_ms>>.').
advice(generates,
       'It was still trying the solutions of NAME, which can be too many. Give it a bound, test \c
        earlier, or raise <<timeout_ms>>.').
advice(labeling,
       'It was still searching for values in label/1 or labeling/2. Post every constraint before \c
        labeling, use all_distinct/1 in place of all_different/1, try labeling([ff], Vars), narrow \c
        the ranges, or raise <<timeout_ms>>. For a roster, a placement or any least cost, \c
        <<prolog_optimize>> is far quicker, and names the constraints that clash.').
advice(propagates,
       'CLP(FD) was still narrowing ranges, outside any labeling. Give each variable a small range \c
        before its constraints, and look for a circle such as `X #< Y, Y #< X`.').
