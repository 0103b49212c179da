:- module(proof_recorder,
          [ walker/3,                   % :Program, +Options, -Walker
            prove/4,                    % +Walker, +Goal, +Use, -Steps
            prove_body/5,               % +Walker, +Body, +Use, +Choice, -Steps
            resolve/5,                  % +Walker, +Goal, +Use, -Ref, -Steps
            cut_barrier/1,              % -Choice
            walked_clause/2             % +Frame, -Ref
          ]).
:- set_module(base(system)).
:- use_module(library(option), [option/3]).
:- use_module('../policy/meta_goals',
              [called_goal/2, control/2, map_body/3, negation/2, subgoal/4]).

/** <module> The proof recorder

Runs a goal as Prolog would, and records the steps that it took. It knows
nothing of the program but what this closure answers:

  - call(Program, kind(+Goal, -Kind))
    Kind is `defined` or `tabled` for the program's own predicates, else
    `builtin`, `constraint` or `library`.
  - call(Program, clause(+Goal, -Body, -Ref))
    Goal's clauses in order.
  - call(Program, rule(+Goal, -Body))
    The same without the facts.
  - call(Program, run(+Goal, +Use))
    Solves Goal. Use is `sequence` where the order or number of its answers
    can matter, else `set`.

A step is one of:

  - by(Goal, Ref, Steps): by the clause Ref, whose body took Steps.
  - builtin(Goal), constraint(Goal), library(Goal), negation(Goal), cut.
  - open(Goal, Call, Exit, Use): the program solved it unobserved. Call and
    Exit are copies of Goal before and after. justify.pl finds its steps.
  - gathered(Goal, Inner, Use): Goal went through all solutions of Inner.
*/

:- meta_predicate
    walker(1, +, -).

%!  walker(:Program, +Options, -Walker:dict) is det.
%
%   Options are:
%
%     - depth(+Levels)
%       How many levels of clauses to enter. Default 0.
%     - clauses(+Count)
%       How many calls to enter in all, since walking is slow.
%     - gather(+Boolean)
%       Whether to record gathered/3 steps. Default true.
%     - assume(+Predicates)
%       Ground goals of these become open steps without being run.
%     - on_failure(:Goal)
%       Called with each goal that has no solution, and its Use.

walker(Program, Options, Walker) :-
    option(depth(Depth), Options, 0),
    option(clauses(Clauses), Options, 0),
    option(gather(Gather), Options, true),
    option(assume(Assume), Options, []),
    option(on_failure(OnFailure), Options, none),
    Walker = walker{program:Program, depth:Depth, left:left(Clauses),
                    gather:Gather, assume:Assume, on_failure:OnFailure}.

%!  prove(+Walker, +Goal, +Use, -Steps) is nondet.
%
%   As call(Goal).

prove(Walker, Goal, Use, Steps) :-
    opaque(Goal, Walker, Use, Steps, []).

%!  prove_body(+Walker, +Body, +Use, +Choice, -Steps) is nondet.
%
%   As prove/4, but a cut in Body prunes back to Choice.

prove_body(Walker, Body, Use, Choice, Steps) :-
    walk_body(Body, Walker, Use, Choice, Steps, []).

%!  resolve(+Walker, +Goal, +Use, -Ref, -Steps) is nondet.
%
%   Solves Goal by each of its clauses in turn.

resolve(Walker, Goal, Use, Ref, Steps) :-
    get_dict(program, Walker, Program),
    cut_barrier(Choice),
    call(Program, clause(Goal, Body, Ref)),
    in_clause(Ref, Body, Walker, Use, Choice, Steps).

% The last goal keeps the frame and its Ref alive for walked_clause/2.
in_clause(Ref, Body, Walker, Use, Choice, Steps) :-
    walk_body(Body, Walker, Use, Choice, Steps, []),
    keep(Ref).

keep(_).

%!  cut_barrier(-Choice) is multi.
%
%   Choice is a new choice point for cuts to prune back to. The latest one
%   will not do: if it is a soft cut's, it is gone after the first solution.

cut_barrier(Choice) :-
    prolog_current_choice(Choice).
cut_barrier(_) :-
    fail.

%!  walked_clause(+Frame, -Ref) is semidet.
%
%   The stack frame Frame stands for a call of the program's clause Ref.

walked_clause(Frame, Ref) :-
    prolog_frame_attribute(Frame, predicate_indicator, Predicate),
    strip_module(Predicate, _, in_clause/6),
    prolog_frame_attribute(Frame, argument(1), Ref).

opaque(Goal, Walker, Use, S0, S) :-
    (   var(Goal)
    ->  leaf(Goal, Walker, Use, S0, S)
    ;   cut_barrier(Choice),
        walk_body(Goal, Walker, Use, Choice, S0, S)
    ).

% A variable that is later bound to a cut must not cut, as in a compiled body.
walk_body(Written, Walker, Use, Choice, S0, S) :-
    map_body(call_if_variable, Written, Body),
    walk(Body, Walker, Use, Choice, S0, S).

call_if_variable(Goal, Called) :-
    (   var(Goal)
    ->  Called = call(Goal)
    ;   Called = Goal
    ).

walk(true, _, _, _, S, S) :-
    !.
walk(!, _, _, Choice, [cut|S], S) :-
    !,
    prolog_cut_to(Choice).
walk(Goal, Walker, Use, Choice, S0, S) :-
    control(Goal, Form),
    !,
    walk_form(Form, Walker, Use, Choice, S0, S).
walk(once(Goal), Walker, _, _, S0, S) :-
    !,
    once(opaque(Goal, Walker, sequence, S0, S)).
walk(catch(Goal, Ball, Recovery), Walker, Use, _, S0, S) :-
    !,
    catch(opaque(Goal, Walker, Use, S0, S),
          Ball,
          opaque(Recovery, Walker, Use, S0, S)).
walk(Call, Walker, Use, _, S0, S) :-
    called_goal(Call, Goal),
    is_builtin(Call, Walker),
    !,
    opaque(Goal, Walker, Use, S0, S).
walk(Goal, Walker, Use, _, S0, S) :-
    get_dict(on_failure, Walker, OnFailure),
    (   leaf(Goal, Walker, Use, S0, S)
    *-> true
    ;   OnFailure \== none,
        call(OnFailure, Goal, Use),
        fail
    ).

walk_form(and(A, B), Walker, Use, Choice, S0, S) :-
    (   cuts(B)
    ->  walk(A, Walker, sequence, Choice, S0, S1),
        walk(B, Walker, Use, Choice, S1, S)
    ;   Use == set,
        facts_first(A, B, Walker, Facts, Rest)
    ->  walk(Facts, Walker, Use, Choice, S1, S2),
        walk(A, Walker, Use, Choice, S0, S1),
        walk(Rest, Walker, Use, Choice, S2, S)
    ;   walk(A, Walker, Use, Choice, S0, S1),
        walk(B, Walker, Use, Choice, S1, S)
    ).
walk_form(or(A, B), Walker, Use, Choice, S0, S) :-
    (   walk(A, Walker, Use, Choice, S0, S)
    ;   walk(B, Walker, Use, Choice, S0, S)
    ).
walk_form(if(Arrow, If, Then), Walker, Use, Choice, S0, S) :-
    condition(Arrow, If, Walker, Use, S0, S1),
    walk(Then, Walker, Use, Choice, S1, S).
walk_form(if(Arrow, If, Then, Else), Walker, Use, Choice, S0, S) :-
    % The condition picks the branch, so it is never assumed, and its failure is no fault.
    put_dict(_{on_failure:none, assume:[]}, Walker, Blameless),
    (   condition(Arrow, If, Blameless, Use, S0, S1)
    *-> walk(Then, Walker, Use, Choice, S1, S)
    ;   negation_step(If, S0, S1),
        walk(Else, Walker, Use, Choice, S1, S)
    ).

condition(->, If, Walker, _, S0, S) :-
    once(opaque(If, Walker, sequence, S0, S)).
condition(*->, If, Walker, Use, S0, S) :-
    opaque(If, Walker, Use, S0, S).

cuts(Goal) :-
    (   Goal == !
    ->  true
    ;   control(Goal, _),
        subgoal(Goal, Role, Part, _),
        Role \== condition,
        cuts(Part)
    ).

% A one-off program may have an apply/2 of its own.
is_builtin(Goal, _) :-
    functor(Goal, call, _),
    !.
is_builtin(Goal, Walker) :-
    get_dict(program, Walker, Program),
    call(Program, kind(Goal, Kind)),
    Kind == builtin.

% In `r(a, Z), e(Z, b)` the facts narrow Z far more cheaply than the recursion.
facts_first(Goal, After, Walker, Facts, Rest) :-
    assumable(Goal, Walker),
    \+ ground(Goal),
    (   After = (Facts, Rest)
    ->  true
    ;   Facts = After,
        Rest = true
    ),
    get_dict(program, Walker, Program),
    call(Program, kind(Facts, Kind)),
    Kind == defined,
    functor(Facts, Name, Arity),
    functor(Any, Name, Arity),
    \+ call(Program, rule(Any, _)).

assumable(Goal, Walker) :-
    get_dict(assume, Walker, Predicates),
    Predicates \== [],
    callable(Goal),
    functor(Goal, Name, Arity),
    memberchk(Name/Arity, Predicates).

leaf(Goal, Walker, Use, S0, S) :-
    get_dict(program, Walker, Program),
    (   callable(Goal)
    ->  call(Program, kind(Goal, Kind))
    ;   Kind = builtin
    ),
    leaf(Kind, Goal, Program, Walker, Use, S0, S).

leaf(defined, Goal, _, Walker, Use, [by(Goal, Ref, Steps)|S], S) :-
    enter(Walker, Inside),
    !,
    resolve(Inside, Goal, Use, Ref, Steps).
leaf(Kind, Goal, Program, Walker, Use, [open(Goal, Call, Exit, Use)|S], S) :-
    memberchk(Kind, [defined, tabled]),
    !,
    copy_term(Goal, Call),
    (   Use == set,
        assumable(Goal, Walker),
        ground(Goal)
    ->  true
    ;   call(Program, run(Goal, Use))
    ),
    copy_term_nat(Goal, Exit).
leaf(_, Goal, Program, _, Use, S0, S) :-
    negation(Goal, Inner),
    !,
    call(Program, run(Goal, Use)),
    negation_step(Inner, S0, S).
leaf(_, Goal, Program, Walker, Use, [gathered(Goal, Inner, InnerUse)|S], S) :-
    get_dict(gather, Walker, true),
    nonvar(Goal),
    gathers(Goal, Inner0, InnerUse),
    !,
    copy_term(Inner0, Inner),
    call(Program, run(Goal, Use)).
leaf(Kind, Goal, Program, _, Use, [Step|S], S) :-
    call(Program, run(Goal, Use)),
    (   tests_instantiation(Goal)
    ->  copy_term_nat(Goal, Shown)
    ;   Shown = Goal
    ),
    Step =.. [Kind, Shown].

enter(Walker, Inside) :-
    get_dict(depth, Walker, Depth),
    Depth > 0,
    get_dict(left, Walker, Left),
    arg(1, Left, Count),
    Count > 0,
    Fewer is Count-1,
    nb_setarg(1, Left, Fewer),
    Less is Depth-1,
    put_dict(depth, Walker, Less, Inside).

% The goal is copied, since later bindings would show a narrower negation than was tested.
negation_step(Goal, [negation(Copy)|S], S) :-
    copy_term_nat(Goal, Copy).

% Later bindings could make these tests look false, so they are shown as they were run.
tests_instantiation(var(_)).
tests_instantiation(_ \== _).
tests_instantiation(_ =@= _).
tests_instantiation(_ \=@= _).

% The built-ins whose solutions a proof lists below them.
gathers(forall(Each, Test), (Each, once(Test)), set).
gathers(findall(_, Goal, _), Goal, sequence).
gathers(aggregate_all(_, Goal, _), Goal, sequence).
