:- module(solve_load,
          [ capture_messages/0,
            load_program/1,             % +Parts
            report/2,                   % +Ball, +Origin
            warn/2,                     % +Text, +Place
            faulty/0,
            load_error/3                % +Message, -Ball, -Origin
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module('../base/host', [send/1]).
:- use_module('../text/digit_groups', [check_digit_groups/2, has_spaced_digits/1]).
:- use_module(fault, [fault/3, message_text/2]).
:- use_module(lambdas, [note_lambdas/1]).
:- use_module(source,
              [in_later_part/1, line_place/2, same_part/2, set_source/2, source_id/1, source_text/1]).

/** <module> Loading a program as swipl does, and reporting the loader's errors and warnings
*/

most_reports(20).

:- dynamic
    loading/0,
    faulty/0.

%!  faulty is semidet.
%
%   An error has been reported.

%!  capture_messages is det.
%
%   From now on errors and warnings become events, and are not printed.

capture_messages :-
    asserta((user:message_hook(Message, Kind, _) :- solve_load:on_message(Kind, Message))).

%!  load_program(+Parts:list(dict)) is det.
%
%   Loads the parts into `user`, and runs their initialization goals.

load_program(Parts) :-
    set_source(Parts, Text),
    source_id(Id),
    open_string(Text, Stream),
    assertz(loading),
    (   has_spaced_digits(Text)
    ->  asserta((system:term_expansion(_, Layout, _, _) :- solve_load:check_numbers(Layout)))
    ;   true
    ),
    (   Parts = [_, _|_],
        sub_atom(Text, _, _, _, 'module(')
    ->  asserta((system:term_expansion((:- module(_, Exports)), Directives) :-
                     solve_load:later_module(Exports, Directives)))
    ;   true
    ),
    (   sub_atom(Text, _, _, _, >>)
    ->  asserta((system:term_expansion(Term, _, _, _) :- solve_load:note_lambdas(Term), fail))
    ;   true
    ),
    catch(load_files(user:Id, [stream(Stream), silent(true)]), Ball, on_message(error, Ball)),
    forall(( member(When, [program, main]),
             system:'$init_goal'(when(When), Goal, Id:Line),
             \+ faulty
           ),
           initialize(Goal, Line)),
    retractall(loading).

:- public later_module/2, check_numbers/1.

% The parts share one module, so all that counts of a later header is its operators.
later_module(Exports, Directives) :-
    loading_origin(line(Line)),
    in_later_part(Line),
    is_list(Exports),
    findall((:- Export), (member(Export, Exports), subsumes_term(op(_, _, _), Export)), Directives).

check_numbers(Layout) :-
    loading_origin(line(_)),
    source_text(Text),
    catch(check_digit_groups(Text, Layout), Ball, on_message(error, Ball)),
    fail.

initialize(Goal, Line) :-
    source_id(Id),
    (   catch(Goal, Ball, report(Ball, line(Line)))
    ->  true
    ;   on_message(warning, initialization_failure(Goal, Id:Line))
    ).

%!  report(+Ball, +Origin) is det.
%
%   Sends the error as a fault. Origin is as for fault/3.

report(Ball, Origin) :-
    assertz(faulty),
    (   may_report(plkb_faults)
    ->  fault(Ball, Origin, Fault),
        send(_{fault:Fault})
    ;   true
    ).

may_report(Counter) :-
    flag(Counter, Count, Count+1),
    most_reports(Max),
    Count < Max.

:- public on_message/2.

on_message(error, Message) :-
    loading,
    !,
    load_error(Message, Ball, Origin),
    report(Ball, Origin).
on_message(Kind, Message) :-
    memberchk(Kind, [error, warning]),
    (   follows_fault(Message)
    ->  true
    ;   warning_text(Message, Text),
        warning_place(Message, Place),
        warn(Text, Place)
    ).

%!  warn(+Text, +Place:dict) is det.

warn(Text, Place) :-
    (   may_report(plkb_warnings)
    ->  put_dict(message, Place, Text, Warning),
        send(_{warning:Warning})
    ;   true
    ).

%!  load_error(+Message, -Ball, -Origin) is det.
%
%   Takes apart what the loader reports, for fault/3.

load_error(initialization_error(_, Ball, _:Line), Ball, line(Line)) :-
    !.
load_error(cannot_redefine_comma, error(permission_error(define, procedure, (',')/2), _), Origin) :-
    !,
    loading_origin(Origin).
load_error(unhandled_exception(Ball), Ball, Origin) :-
    !,
    loading_origin(Origin).
load_error(Ball, Ball, Origin) :-
    source_id(Id),
    member(Form, [ error(syntax_error(_), file(Id, Line, Offset, _)),
                   error(syntax_error(missing_comma_between_numbers), stream(_, Line, Offset, _))
                 ]),
    subsumes_term(Form, Ball),
    !,
    Ball = Form,
    (   source_location(_, From)
    ->  true
    ;   From = Line
    ),
    syntax_origin(From, Line, Offset, Origin).
load_error(Ball, Ball, Origin) :-
    loading_origin(Origin).

syntax_origin(From, Line, Offset, Origin) :-
    (   From =< Line,
        same_part(From, Line)
    ->  Column is Offset+1,
        Origin = line(Line, Column, From)
    ;   Origin = line(From, 0, From)
    ).

% An error inside a library is placed at the program's line that loads it.
loading_origin(Origin) :-
    source_id(Id),
    (   source_location(Id, Line)
    ->  Origin = line(Line)
    ;   Origin = none
    ).

follows_fault(goal_failed(directive, _)) :-
    faulty.

warning_place(initialization_failure(_, _:Line), Place) :-
    !,
    line_place(Line, Place).
warning_place(_, Place) :-
    (   loading_origin(line(Line))
    ->  line_place(Line, Place)
    ;   Place = _{}
    ).

warning_text(discontiguous(Qualified, _), Text) :-
    !,
    strip_module(Qualified, _, Predicate),
    format(string(Text), 'Clauses of ~q are not together; all of them count', [Predicate]).
warning_text(Message, Text) :-
    memberchk(Message, [initialization_failure(Qualified, _), goal_failed(directive, Qualified)]),
    !,
    strip_module(Qualified, _, Goal),
    format(string(Text), 'Goal (directive) failed: ~W', [Goal, [quoted(true), max_depth(8)]]).
warning_text(Message, Text) :-
    message_text(Message, Text).
