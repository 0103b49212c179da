:- module(proof_justify,
          [ justifier/3,                % :Program, +Options, -Justifier
            justify/4,                  % +Justifier, +Depth, +Steps0, -Steps
            proof_clause/3              % +Justifier, +Steps, -Ref
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(recorder, [prove/4, resolve/5, walker/3]).
:- use_module(well_founded, [tabled_recursion/4, well_founded_derivation/5]).

/** <module> Filling in a proof's open steps

An open step is solved again, one clause deep, until the same answer comes.
So the answer is settled before its proof is looked for, and a proof cut to a
depth costs only that depth. Levels are filled from the top, so what a budget
leaves out is the deepest part.

The result has the steps of recorder.pl, but in place of open/4 and gathered/3:

  - elided(Goal, Ref): Goal holds, and how is not shown. Ref is its clause,
    or `none` if that was not found.
  - over(Goal, Steps, More): Goal went through the solutions that Steps
    prove, and through others if More is `true`.
*/

:- meta_predicate
    justifier(1, +, -).

shown_solutions(10).

%!  justifier(:Program, +Options, -Justifier) is det.
%
%   Options are deadline(+Time), after which all that is left is elided, and
%   steps(+Count), the size at which the same happens.

justifier(Program, Options, justifier(Program, Walker, Deadline, Size, Groups, Proved)) :-
    option(deadline(Deadline), Options),
    option(steps(Size), Options, 1000),
    walker(Program, [], Walker),
    trie_new(Groups),
    trie_new(Proved).

%!  justify(+Justifier, +Depth, +Steps0, -Steps) is det.
%
%   Steps shows Depth levels below those of Steps0.

justify(Justifier, Depth, Steps0, Steps) :-
    arg(4, Justifier, Size),
    tasks(Steps0, Steps, Tasks, []),
    levels(Tasks, Justifier, Depth, Size).

%!  proof_clause(+Justifier, +Steps, -Ref) is nondet.
%
%   The clauses that prove Steps, depth first, and builtin(Goal) for each step that has none.
%   Each is looked for only when it is asked for.

proof_clause(Justifier, Steps, Ref) :-
    member(Open, Steps),
    expand(Open, Justifier, Step, Below, _),
    (   Step = by(_, Ref, _)
    ;   Step = builtin(_),
        Ref = Step
    ;   proof_clause(Justifier, Below, Ref)
    ).

tasks([], [], Tasks, Tasks).
tasks([Step0|Steps0], [Step|Steps], [Step0-Step|Tasks0], Tasks) :-
    tasks(Steps0, Steps, Tasks0, Tasks).

levels([], _, _, _) :-
    !.
levels(Tasks, Justifier, Depth, Size0) :-
    foldl(fill(Justifier, Depth), Tasks, Size0-Next, Size-[]),
    Less is Depth-1,
    levels(Next, Justifier, Less, Size).

fill(Justifier, Depth, Step0-Step, Size0-Tasks0, Size-Tasks) :-
    (   Depth > 0,
        Size0 > 0
    ->  expand(Step0, Justifier, Step, Below0, Below)
    ;   conclude(Step0, Justifier, Step),
        Below0 = []
    ),
    (   Step0 = by(_, _, _)
    ->  Size = Size0
    ;   length(Below0, Count),
        Size is Size0-Count
    ),
    tasks(Below0, Below, Tasks0, Tasks).

expand(by(Goal, Ref, Below0), _, by(Goal, Ref, Below), Below0, Below) :-
    !.
expand(open(Goal, Call, Exit, Use), Justifier, Step, Below0, Below) :-
    !,
    (   derivation(Justifier, open(Goal, Call, Exit, Use), Ref, Below0)
    ->  Step = by(Goal, Ref, Below)
    ;   Step = elided(Goal, none),
        Below0 = []
    ).
expand(gathered(Goal, Inner, Use), Justifier, over(Goal, Below, More), Below0, Below) :-
    !,
    arg(2, Justifier, Walker),
    shown_solutions(Max),
    Enough is Max+1,
    (   in_time(Justifier),
        catch(findall(Steps, limit(Enough, prove(Walker, Inner, Use, Steps)), All), _, fail)
    ->  (   length(All, Enough)
        ->  once(append(Shown, [_], All)),
            More = true
        ;   Shown = All,
            More = false
        ),
        append(Shown, Below0)
    ;   Below0 = [],
        More = true
    ).
expand(Step, _, Step, [], []).

% At the depth limit a fact is still shown in full, and a rule is still named.
conclude(gathered(Goal, _, _), _, over(Goal, [], true)) :-
    !.
conclude(Step0, Justifier, Step) :-
    expand(Step0, Justifier, Step1, Below, _),
    (   Step1 = by(Goal, Ref, _)
    ->  (   Below == []
        ->  Step = by(Goal, Ref, [])
        ;   Step = elided(Goal, Ref)
        )
    ;   Step = Step1
    ).

derivation(Justifier, open(Goal, Call, Exit, Use), Ref, Steps) :-
    Justifier = justifier(Program, Walker, Deadline, _, Groups, Proved),
    in_time(Justifier),
    acyclic_term(Exit),
    functor(Exit, Name, Arity, _),
    (   trie_lookup(Proved, Exit, by(Head, Ref, Steps))
    ->  true
    ;   tabled_recursion(Program, Groups, Name/Arity, Recursion)
    ->  well_founded_derivation(Recursion, Proved, Deadline, Exit, by(Head, Ref, Steps))
    ;   member(Start, [Call, Exit]),
        copy_term(Start, Head),
        catch(resolve(Walker, Head, Use, Ref, Steps), _, fail),
        copy_term_nat(Head, Answer),
        Answer =@= Exit
    ->  true
    ),
    % What was bound after the goal succeeded shows in its proof too.
    ignore(catch(Head = Goal, _, fail)).

in_time(Justifier) :-
    arg(3, Justifier, Deadline),
    get_time(Now),
    Now < Deadline.
