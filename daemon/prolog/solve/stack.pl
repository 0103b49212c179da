:- module(solve_stack,
          [ watch_exceptions/0,
            watch_query/1,              % +Goal
            raised_at/3,                % +Ball, -Ref, -Line
            running_predicates/1        % -Predicates
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module(library(prolog_clause), [clause_info/4]).
:- use_module(library(prolog_stack), [prolog_stack_frame_property/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../proof/calls', [body_goal/2]).
:- use_module('../proof/walk', [walked_clause/2]).
:- use_module(source,
              [program_clause/2, program_module/1, program_predicate/1, source_id/1, source_text/1]).

/** <module> Where in its own clauses a program is
*/

:- multifile
    prolog_clause:open_source/2.

prolog_clause:open_source(Id, Stream) :-
    source_id(Id),
    source_text(Text),
    open_string(Text, Stream).

frames_searched(300).

%!  watch_exceptions is det.
%
%   Notes for each error where it was raised, since the stack is gone by the
%   time it is caught.

watch_exceptions :-
    asserta((user:prolog_exception_hook(Ball, _, Frame, _) :- solve_stack:note(Ball, Frame))).

%!  watch_query(+Goal) is det.
%
%   Keeps an error of Goal's own from being blamed on a clause that looks alike.

watch_query(Goal) :-
    nb_setval(plkb_query, Goal).

:- public note/2.

note(error(Formal, _), Frame) :-
    nonvar(Formal),
    Formal \= resource_error(_),
    (   program_frame(Frame, Ref, Counter)
    ->  Seen = Ref-Counter
    ;   Seen = none
    ),
    findall(Goal, limit(4, goal_above(Frame, Goal)), Goals),
    nb_setval(plkb_raised, raised(Formal, Seen, Goals)),
    fail.

% The calls between the error and the program's innermost clause.
goal_above(Frame, Goal) :-
    \+ ( prolog_frame_attribute(Frame, clause, Ref),
         program_clause(Ref, _)
       ),
    (   prolog_frame_attribute(Frame, goal, Qualified),
        strip_module(Qualified, _, Whole),
        size_abstract_term(10, Whole, Small),
        copy_term_nat(Small, Goal)
    ;   prolog_frame_attribute(Frame, parent, Parent),
        goal_above(Parent, Goal)
    ).

%!  raised_at(+Ball, -Ref, -Line) is semidet.
%
%   Ball was raised by a goal at Line, in the program's clause Ref.
%
%   A clause's frame is gone when its last goal runs. So if the clause on the
%   stack has no such goal and just one other does, that one is taken.

raised_at(error(Formal, _), Ref, Line) :-
    nb_current(plkb_raised, raised(Raised, Seen, Above)),
    \+ Raised \= Formal,
    (   Formal = existence_error(procedure, Qualified),
        strip_module(Qualified, _, Name/Arity)
    ->  functor(Missing, Name, Arity),
        Goals = [Missing]
    ;   Goals = Above
    ),
    (   member(Goal, Goals),
        setof(Caller, calls(Caller, Goal), Callers)
    ->  true
    ;   Callers = []
    ),
    (   Callers = [Ref],
        Ref \== query,
        Seen \= Ref-_
    ->  Find = written_line(Ref, Goal, Line)
    ;   Seen = Ref-Counter,
        (   Counter == none
        ->  Find = written_line(Ref, Goal, Line)
        ;   Find = running_line(Ref, Counter, Line)
        )
    ),
    (   catch(Find, _, fail)
    ->  true
    ;   program_clause(Ref, Line)
    ).

calls(Ref, Goal) :-
    (   Ref = query,
        nb_current(plkb_query, Body)
    ;   program_module(Module),
        program_predicate(Head),
        clause(Module:Head, Body, Ref)
    ),
    body_goal(Body, Written),
    \+ Written \= Goal.

:- public running_line/3, written_line/3.

running_line(Ref, Counter, Line) :-
    prolog_stack_frame_property(frame(0, clause(Ref, Counter), _), location(_:Line)).

written_line(Ref, Goal, Line) :-
    nonvar(Goal),
    clause_info(Ref, _, term_position(_, _, _, _, [_, Layout]), _),
    clause(_:_, Body, Ref),
    goal_offset(Body, Layout, Goal, Offset),
    source_text(Text),
    sub_string(Text, 0, Offset, _, Before),
    split_string(Before, "\n", "", Lines),
    length(Lines, Line).

goal_offset(Body, parentheses_term_position(_, _, Layout), Goal, Offset) :-
    !,
    goal_offset(Body, Layout, Goal, Offset).
goal_offset(Body, Layout, Goal, Offset) :-
    nonvar(Body),
    (   memberchk(Body, [(_,_), (_;_), (_->_), (_*->_)])
    ->  Layout = term_position(_, _, _, _, [Left, Right]),
        member(Place-Part, [2-Right, 1-Left]),
        arg(Place, Body, Inner),
        goal_offset(Inner, Part, Goal, Offset)
    ;   \+ Body \= Goal,
        arg(1, Layout, Offset),
        integer(Offset)
    ).

%!  running_predicates(-Predicates:list) is det.
%
%   The program's predicates on the top of the stack, innermost first.

running_predicates(Predicates) :-
    prolog_current_frame(Frame),
    findall(Predicate,
            ( frames_searched(Count),
              limit(Count, frame_above(Frame, Above)),
              frame_predicate(Above, Predicate)
            ),
            Predicates).

frame_above(Frame, Frame).
frame_above(Frame, Above) :-
    prolog_frame_attribute(Frame, parent, Parent),
    frame_above(Parent, Above).

% A frame that has just been called has no clause yet.
frame_predicate(Frame, Name/Arity) :-
    (   walked_clause(Frame, Ref)
    ->  clause_property(Ref, predicate(Qualified))
    ;   prolog_frame_attribute(Frame, predicate_indicator, Qualified)
    ),
    strip_module(Qualified, _, Name/Arity),
    functor(Head, Name, Arity),
    once(program_predicate(Head)).

program_frame(Frame, Ref, Counter) :-
    frames_searched(Count),
    program_frame(Count, Frame, none, Ref, Counter).

program_frame(_, Frame, Counter0, Ref, Counter) :-
    (   walked_clause(Frame, Ref)
    ->  Counter = none
    ;   prolog_frame_attribute(Frame, clause, Ref),
        Counter = Counter0
    ),
    blob(Ref, clause),
    program_clause(Ref, _).
program_frame(Left, Frame, _, Ref, Counter) :-
    Left > 0,
    Fewer is Left-1,
    prolog_frame_attribute(Frame, parent, Parent),
    (   prolog_frame_attribute(Frame, pc, Return)
    ->  true
    ;   Return = none
    ),
    program_frame(Fewer, Parent, Return, Ref, Counter).
