:- module(solve_stack,
          [ watch_exceptions/0,
            raised_at/2,                % +Ball, -Site
            running_predicates/1        % -Predicates
          ]).
:- set_module(base(system)).
:- use_module(library(prolog_clause), []).
:- use_module(library(prolog_stack), [prolog_stack_frame_property/2]).
:- use_module('../proof/walk', [walked_clause/2]).
:- use_module(source, [program_clause/2, source_id/1, source_text/1]).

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

:- public note/2.

note(error(Formal, _), Frame) :-
    nonvar(Formal),
    Formal \= resource_error(_),
    (   program_frame(Frame, Ref, Counter)
    ->  nb_setval(plkb_raised, raised(Formal, Ref, Counter))
    ;   nb_setval(plkb_raised, none)
    ),
    fail.

%!  raised_at(+Ball, -Site) is semidet.
%
%   Site is site(Ref, Line): the program's innermost clause that was running
%   when Ball was raised, and the line of its goal.

raised_at(error(Formal, _), site(Ref, Line)) :-
    nb_current(plkb_raised, raised(Raised, Ref, Counter)),
    \+ Raised \= Formal,
    (   integer(Counter),
        catch(prolog_stack_frame_property(frame(0, clause(Ref, Counter), _), location(_:Line)), _, fail)
    ->  true
    ;   program_clause(Ref, Line)
    ).

%!  running_predicates(-Predicates:list) is det.
%
%   The program's predicates on the top of the stack, innermost first.

running_predicates(Predicates) :-
    prolog_current_frame(Frame),
    findall(Predicate,
            ( program_frame(Frame, Ref, _),
              clause_property(Ref, predicate(_:Predicate))
            ),
            Predicates).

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
