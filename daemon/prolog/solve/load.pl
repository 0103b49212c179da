:- module(solve_load,
          [ capture_messages/0,
            load_program/1,             % +Parts
            report/2,                   % +Ball, +Origin
            faulty/0,
            first_syntax_error/2        % +Text, -Fault
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module('../host', [send/1]).
:- use_module(digit_groups, [has_spaced_digits/1, joined_numbers/4]).
:- use_module(fault, [fault/3, message_text/2]).
:- use_module(source, [line_place/2, same_part/2, set_source/2, source_id/1, source_text/1]).

/** <module> Loading a program as swipl does, and hearing what the loader says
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
    asserta((user:message_hook(Message, Kind, _) :- solve_load:heard(Kind, Message))).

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
    catch(load_files(user:Id, [stream(Stream), silent(true)]), Ball, heard(error, Ball)),
    forall(( member(When, [program, main]),
             system:'$init_goal'(when(When), Goal, Id:Line),
             \+ faulty
           ),
           initialize(Goal, Line)),
    retractall(loading).

:- public check_numbers/1.

check_numbers(Layout) :-
    loading_origin(line(_)),
    source_text(Text),
    joined_numbers(Text, Layout, _, Written),
    heard(warning, joined_numbers(Written)),
    fail.

initialize(Goal, Line) :-
    source_id(Id),
    (   catch(Goal, Ball, report(Ball, line(Line)))
    ->  true
    ;   heard(warning, initialization_failure(Goal, Id:Line))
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

:- public heard/2.

heard(error, Message) :-
    loading,
    !,
    load_error(Message, Ball, Origin),
    report(Ball, Origin).
heard(Kind, Message) :-
    memberchk(Kind, [error, warning]),
    (   \+ follows_fault(Message),
        may_report(plkb_warnings)
    ->  warning_text(Message, Text),
        warning_place(Message, Place),
        put_dict(message, Place, Text, Warning),
        send(_{warning:Warning})
    ;   true
    ).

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
    subsumes_term(error(syntax_error(_), file(Id, _, _, _)), Ball),
    !,
    Ball = error(_, file(_, Line, Offset, _)),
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

% A library that is being loaded stands for the line that asked for it.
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
warning_text(joined_numbers(Written), Text) :-
    !,
    format(string(Text), '`~w` reads as one number; is a comma missing?', [Written]).
warning_text(Message, Text) :-
    memberchk(Message, [initialization_failure(Qualified, _), goal_failed(directive, Qualified)]),
    !,
    strip_module(Qualified, _, Goal),
    format(string(Text), 'Goal (directive) failed: ~W', [Goal, [quoted(true), max_depth(8)]]).
warning_text(Message, Text) :-
    message_text(Message, Text).

%!  first_syntax_error(+Text, -Fault:dict) is semidet.
%
%   Reads Text and runs none of it. CLP(FD)'s operators count from the start,
%   since another rule base may bring them.

first_syntax_error(Text, Fault) :-
    set_source([_{name:null, text:Text}], _),
    declare(use_module(library(clpfd))),
    open_string(Text, Stream),
    source_id(Id),
    set_stream(Stream, file_name(Id)),
    catch((read_all(Stream), fail), error(syntax_error(Kind), Where), true),
    load_error(error(syntax_error(Kind), Where), Ball, Origin),
    fault(Ball, Origin, Fault).

read_all(Stream) :-
    (   peek_string(Stream, 2, "#!")
    ->  skip(Stream, 0'\n)
    ;   true
    ),
    repeat,
    read_term(Stream, Term, [module(user)]),
    (   Term == end_of_file
    ->  !
    ;   subsumes_term((:- _), Term),
        Term = (:- Directive),
        catch(declare(Directive), _, true),
        fail
    ).

% Does what a directive does to the syntax, and nothing else.
declare(Directive) :-
    forall(declared_operator(Directive, op(Priority, Type, Name)),
           op(Priority, Type, user:Name)).

declared_operator(Directive, _) :-
    var(Directive),
    !,
    fail.
declared_operator((First, Second), Operator) :-
    member(Directive, [First, Second]),
    declared_operator(Directive, Operator).
declared_operator(op(Priority, Type, Name), op(Priority, Type, Name)).
declared_operator(module(_, Exports), Operator) :-
    is_list(Exports),
    member(Operator, Exports).
declared_operator(Directive, Operator) :-
    member(Directive, [ use_module(library(Name)), use_module(library(Name), _),
                        ensure_loaded(library(Name))
                      ]),
    ground(Name),
    library_exports(Name, Exports),
    member(Operator, Exports).

% From the library's module header, without loading it.
library_exports(Name, Exports) :-
    absolute_file_name(library(Name), File, [file_type(prolog), access(read), file_errors(fail)]),
    setup_call_cleanup(open(File, read, Stream),
                       module_header(Stream, Exports),
                       close(Stream)).

module_header(Stream, Exports) :-
    read_term(Stream, (:- Directive), []),
    (   Directive = module(_, Exports)
    ->  true
    ;   module_header(Stream, Exports)
    ).
