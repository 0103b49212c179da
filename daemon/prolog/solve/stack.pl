:- module(solve_stack,
          [ watch_exceptions/0,
            watch_query/1,              % +Goal
            watched_query/1,            % -Goal
            raised_in/1,                % ?Where
            raised_at/3,                % +Ball, -Ref, -Line
            activity/2                  % -Running, -Calls
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [convlist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(prolog_clause), [clause_info/4]).
:- use_module(library(prolog_stack), [prolog_stack_frame_property/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/versions', [exception_hook/3]).
:- use_module('../policy/meta_goals', [body_goal/2, control/2]).
:- use_module('../text/excerpt', [line_and_column/4]).
:- use_module('../proof/recorder', [walked_clause/2]).
:- use_module(source,
              [program_clause/2, program_module/1, program_predicate/1, source_id/1,
               source_text/1]).

/** <module> Where in its own clauses a program is
*/

:- multifile
    prolog_clause:open_source/2.

prolog_clause:open_source(Id, Stream) :-
    source_id(Id),
    source_text(Text),
    % The line of a last clause is misread unless a line break follows it.
    string_concat(Text, "\n", Ended),
    open_string(Ended, Stream).

frames_searched(300).

%!  watch_exceptions is det.
%
%   Notes for each error where it was raised, since the stack is gone by the
%   time it is caught.

watch_exceptions :-
    exception_hook(Ball, Frame, Hook),
    asserta((Hook :- solve_stack:note(Ball, Frame))).

%!  watch_query(+Goal) is det.
%
%   Notes the query, so that an error in it is not blamed on a clause with a similar goal.

watch_query(Goal) :-
    nb_setval(plkb_query, Goal).

%!  watched_query(-Goal) is semidet.

watched_query(Goal) :-
    nb_current(plkb_query, Goal).

%!  raised_in(?Where) is semidet.
%
%   The last error came from within `clpfd`, from some `other` call, or from the
%   `clause` itself: `X is Y + 1` is compiled to no call at all.

raised_in(Where) :-
    nb_current(plkb_raised, raised(_, _, _, Where)).

:- public note/2.

note(error(Formal, _), Frame) :-
    nonvar(Formal),
    Formal \= resource_error(_),
    (   program_frame(Frame, Ref, Counter)
    ->  Seen = Ref-Counter
    ;   Seen = none
    ),
    findall(Goal, limit(4, goal_above(Frame, Goal)), Goals),
    (   limit(12, library_frame(Frame, Above)),
        prolog_frame_attribute(Above, predicate_indicator, clpfd:_)
    ->  Where = clpfd
    ;   Goals == []
    ->  Where = clause
    ;   Where = other
    ),
    nb_setval(plkb_raised, raised(Formal, Seen, Goals, Where)),
    fail.

goal_above(Frame, Goal) :-
    library_frame(Frame, Above),
    prolog_frame_attribute(Above, goal, Qualified),
    strip_module(Qualified, _, Whole),
    size_abstract_term(10, Whole, Small),
    copy_term_nat(Small, Goal).

% The calls between the error and the program's innermost clause.
library_frame(Frame, Above) :-
    \+ ( prolog_frame_attribute(Frame, clause, Ref),
         program_clause(Ref, _)
       ),
    (   Above = Frame
    ;   prolog_frame_attribute(Frame, parent, Parent),
        library_frame(Parent, Above)
    ).

%!  raised_at(+Ball, -Ref, -Line) is semidet.
%
%   Ball was raised by a goal at Line, in the program's clause Ref.
%
%   A clause's frame is gone when its last goal runs. So if the clause on the
%   stack has no such goal and just one other does, that one is taken.

raised_at(error(Formal, _), Ref, Line) :-
    nb_current(plkb_raised, raised(Raised, Seen, Above, Where)),
    \+ Raised \= Formal,
    (   raising_goal(Formal, Where, Above, Goal),
        setof(Caller, calls(Caller, Goal), Callers)
    ->  true
    ;   Callers = []
    ),
    (   Callers = [Ref],
        Ref \== query,
        Where \== clause,
        Seen \= Ref-_
    ->  Find = written_line(Ref, Goal, Line)
    ;   Seen = Ref-Counter,
        (   Counter == none
        ->  Find = written_line(Ref, Goal, Line)
        ;   Find = ( running_line(Ref, Counter, Line)
                   ; written_line(Ref, Goal, Line)
                   )
        )
    ),
    (   catch(Find, _, fail)
    ->  true
    ;   program_clause(Ref, Line)
    ).

% What the goal that raised the error looks like. CLP(FD) raises its errors
% far below that goal, whose own frame is gone by then.
raising_goal(existence_error(procedure, Qualified), _, _, like(Missing)) :-
    strip_module(Qualified, _, Name/Arity),
    !,
    functor(Missing, Name, Arity).
raising_goal(_, _, Above, like(Goal)) :-
    member(Goal, Above).
raising_goal(instantiation_error, clause, _, like(_ is _)).
raising_goal(instantiation_error, clpfd, _, labeling).
raising_goal(Formal, clpfd, _, containing(Culprit)) :-
    memberchk(Formal, [domain_error(_, Culprit), type_error(_, Culprit)]).

fits(like(Goal), Written) :-
    \+ Written \= Goal.
fits(labeling, Written) :-
    \+ \+ memberchk(Written, [label(_), labeling(_, _), indomain(_)]).
fits(containing(Culprit), Written) :-
    sub_term(Part, Written),
    nonvar(Part),
    copy_term_nat(Culprit, Plain),
    subsumes_term(Part, Plain),
    !.

calls(Ref, Goal) :-
    (   Ref = query,
        watched_query(Body)
    ;   program_module(Module),
        program_predicate(Head),
        clause(Module:Head, Body, Ref)
    ),
    body_goal(Body, Written),
    fits(Goal, Written).

:- public running_line/3, written_line/3.

running_line(Ref, Counter, Line) :-
    prolog_stack_frame_property(frame(0, clause(Ref, Counter), _), location(_:Line)).

written_line(Ref, Goal, Line) :-
    nonvar(Goal),
    body_layout(Ref, Body, Layout),
    goal_offset(Body, Layout, Goal, Offset),
    source_text(Text),
    line_and_column(Text, Offset, Line, _).

body_layout(Ref, Body, Layout) :-
    catch(clause_info(Ref, _, term_position(_, _, _, _, [_, Layout]), _), _, fail),
    clause(_:_, Body, Ref).
% A body that goal expansion has changed no longer fits its text.
body_layout(Ref, Body, Layout) :-
    program_clause(Ref, Line),
    program_module(Module),
    source_text(Text),
    open_string(Text, Stream),
    forall(between(2, Line, _), skip(Stream, 0'\n)),
    read_term(Stream, (_ :- Body), [module(Module), subterm_positions(Positions)]),
    Positions = term_position(_, _, _, _, [_, Layout]).

goal_offset(Body, parentheses_term_position(_, _, Layout), Goal, Offset) :-
    !,
    goal_offset(Body, Layout, Goal, Offset).
goal_offset(Body, Layout, Goal, Offset) :-
    nonvar(Body),
    (   control(Body, _)
    ->  Layout = term_position(_, _, _, _, [Left, Right]),
        member(Place-Part, [2-Right, 1-Left]),
        arg(Place, Body, Inner),
        goal_offset(Inner, Part, Goal, Offset)
    ;   fits(Goal, Body),
        arg(1, Layout, Offset),
        integer(Offset)
    ).

%!  activity(-Running:list, -Calls:list) is det.
%
%   Running has the program's predicates on the top of the stack, innermost
%   first, and Calls those of libraries and built-ins, with their module.

activity(Running, Calls) :-
    frames_searched(Count),
    prolog_current_frame(Frame),
    findall(Above, limit(Count, frame_above(Frame, Above)), Frames),
    convlist(frame_predicate, Frames, Running),
    convlist(frame_indicator, Frames, Calls).

% Neither `user` nor `system` is named in a frame.
frame_indicator(Frame, Qualified) :-
    prolog_frame_attribute(Frame, predicate_indicator, Predicate),
    (   Predicate = _:_
    ->  Qualified = Predicate
    ;   current_predicate(system:Predicate),
        Qualified = system:Predicate
    ).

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
