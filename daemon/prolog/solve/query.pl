:- module(solve_query,
          [ run_query/2                 % +Request, -More
          ]).
:- set_module(base(system)).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/host', [send/1]).
:- use_module('../text/row_values', [columns/2, row/4, shown_names/2, value_style/2]).
:- use_module('../text/digit_groups', [check_digit_groups/2]).
:- use_module('../text/excerpt', [line_and_column/4]).
:- use_module('../text/sole_term', [sole_term/4]).
:- use_module('../text/pending_constraints', [pending_advice/2, pending_constraints/2]).
:- use_module(lambdas, [lambda_warning/4]).
:- use_module(load, [report/2, warn/2]).
:- use_module(source, [line_place/2, program_module/1]).
:- use_module(stack, [watch_query/1]).
:- use_module(trace, [trace_text/2, traced/3]).

/** <module> Running the query of a loaded program
*/

%!  run_query(+Request:dict, -More:boolean) is det.
%
%   Sends each solution, or a fault. More is true if solutions were left out.

run_query(Request, More) :-
    program_module(Module),
    get_dict(query, Request, Text),
    (   read_query(Text, Module, Goal, Names),
        forall(catch(lambda_warning(Goal, Names, Line, Advice), _, fail),
               warn_at(Line, Advice)),
        catch(more_solutions(Module, Goal, Names, Request),
              Ball,
              ( report(Ball, query(Text)),
                fail
              ))
    ->  More = true
    ;   More = false
    ).

warn_at(Line, Text) :-
    (   Line == none
    ->  Place = _{}
    ;   line_place(Line, Place)
    ),
    warn(Text, Place).

% Reports a syntax error, and fails.
read_query(Text, Module, Goal, Names) :-
    Options = [module(Module), variable_names(Names), subterm_positions(Layout)],
    catch(( sole_term(Text, Term, Options, _),
            check_digit_groups(Text, Layout),
            query_goal(Term, Goal)
          ),
          error(syntax_error(Kind), Where),
          ( ignore(Where = stream(_, _, _, Offset)),
            ignore(Offset = 0),
            line_and_column(Text, Offset, Line, Column),
            report(error(syntax_error(Kind), _), query(Text, Line, Column)),
            fail
          )).

query_goal(Term, Goal) :-
    (   (   subsumes_term((?- _), Term)
        ;   subsumes_term((:- _), Term)
        )
    ->  arg(1, Term, Goal)
    ;   Goal = Term
    ),
    % A list would be consulted, and text in backticks is one.
    (   is_list(Goal),
        \+ subsumes_term([library(_)|_], Goal)
    ->  throw(error(syntax_error(list_as_query), _))
    ;   Goal == end_of_file
    ->  throw(error(syntax_error(end_of_file), _))
    ;   true
    ).

more_solutions(Module, Goal, Names, Request) :-
    _{max_results:Max, max_bytes:Bytes, trace:Trace} :< Request,
    shown_names(Names, Shown),
    columns(Shown, Columns),
    send(_{columns:Columns}),
    watch_query(Goal),
    Count = count(0),
    call_residue_vars(solution(Trace, Module, Goal, Steps), Constrained),
    arg(1, Count, Sent),
    (   Sent < Max,
        write_length(Goal, _, [max_length(Bytes), ignore_ops(true), cycles(true)])
    ->  format(string(Line), '~k~n', [Goal]),
        value_style(Request, Style),
        row(Shown, Style, Values, Constraints),
        solution_trace(Trace, Steps, Proof),
        warn_if_pending(Constrained),
        send(_{solution:_{line:Line, row:Values, constraints:Constraints, trace:Proof}}),
        Next is Sent+1,
        nb_setarg(1, Count, Next),
        fail
    ;   true
    ).

warn_if_pending(Constrained) :-
    (   get_flag(plkb_pending, 0),
        pending_constraints(Constrained, Goals)
    ->  set_flag(plkb_pending, 1),
        pending_advice(Goals, Advice),
        warn(Advice, _{})
    ;   true
    ).

solution(Trace, Module, Goal, Steps) :-
    expanded(Module, Goal, Expanded),
    (   Trace == true
    ->  traced(Module, Expanded, Steps)
    ;   call(Module:Expanded)
    ).

% Only for dict access and the program's own arithmetic functions, which mean nothing unexpanded.
expanded(Module, Goal, Expanded) :-
    (   sub_term(Part, Goal),
        callable(Part),
        (   functor(Part, '.', 2, compound)
        ;   \+ \+ arithmetic:evaluable(Part, _)
        )
    ->  expand_goal(Module:Goal, Qualified),
        strip_module(Qualified, _, Expanded)
    ;   Expanded = Goal
    ).

solution_trace(false, _, null).
solution_trace(true, Steps, Text) :-
    catch(trace_text(Steps, Text), error(Cause, _), throw(error(trace_error(Cause), _))).
