:- module(solve_parse,
          [ first_syntax_error/2        % +Text, -Fault
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module('../text/digit_groups', [check_digit_groups/2, has_spaced_digits/1]).
:- use_module(fault, [fault/3]).
:- use_module(load, [load_error/3]).
:- use_module(source, [set_source/2, source_id/1]).

/** <module> Checking a rule base's syntax
*/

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
    catch((read_all(Text, Stream), fail), error(syntax_error(Kind), Where), true),
    load_error(error(syntax_error(Kind), Where), Ball, Origin),
    fault(Ball, Origin, Fault).

read_all(Text, Stream) :-
    (   peek_string(Stream, 2, "#!")
    ->  skip(Stream, 0'\n)
    ;   true
    ),
    (   has_spaced_digits(Text)
    ->  Spaced = true
    ;   Spaced = false
    ),
    repeat,
    read_term(Stream, Term, [module(user), subterm_positions(Layout)]),
    (   Spaced == true
    ->  check_digit_groups(Text, Layout)
    ;   true
    ),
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
