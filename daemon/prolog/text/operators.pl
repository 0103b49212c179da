:- module(kb_operators,
          [ operator_module/2,          % +Operators, -Module
            standard_module/1,          % -Module
            toplevel_operator/1,        % ?Operator
            toplevel_module/1,          % -Module
            clpfd_operator/1,           % ?Operator
            check_operator/1,           % +Operator
            print_with/1                % +Operators
          ]).
:- use_module(library(clpfd), []).
:- use_module(library(lists), [member/2]).
:- use_module('../base/memo', [memo/3]).
:- use_module('../base/refusal', [refuse/2]).

/** <module> Sets of operators

SWI-Prolog keeps operators in modules, and snapshot/1 does not undo op/3. So
each list of op/3 terms gets a module of its own, which never changes.
*/

term_expansion(clpfd_operators, Facts) :-
    module_property(clpfd, exported_operators(Operators)),
    findall(clpfd_operator(Operator), member(Operator, Operators), Facts).
term_expansion(toplevel_operators, Facts) :-
    findall(toplevel_operator(op(Priority, Type, Name)),
            ( current_op(Priority, Type, user:Name),
              \+ current_op(Priority, Type, system:Name)
            ),
            Facts).

%!  clpfd_operator(?Operator) is nondet.

clpfd_operators.

%!  toplevel_operator(?Operator) is nondet.
%
%   Plain `swipl` has these too when it reads a file, such as the prefix `$`.

toplevel_operators.

%!  toplevel_module(-Module) is det.
%
%   Module has the operators of plain `swipl`.

toplevel_module(Module) :-
    memo(toplevel_module, Module,
         ( Module = kb_operators_toplevel,
           set_module(Module:base(system)),
           forall(toplevel_operator(op(Priority, Type, Name)),
                  op(Priority, Type, Module:Name))
         )).

%!  standard_module(-Module) is det.
%
%   Module has the standard operators alone.

standard_module(system).

%!  operator_module(+Operators:list, -Module) is det.
%
%   Module has the standard and CLP(FD) operators, then Operators.

operator_module(Operators, Module) :-
    memo(operators(Operators), Module, new_module(Operators, Module)).

new_module(Operators, Module) :-
    variant_sha1(Operators, Hash),
    atom_concat(kb_operators_, Hash, Module),
    set_module(Module:base(system)),
    declare(Operators, Module).

declare(Operators, Module) :-
    forall(( clpfd_operator(op(Priority, Type, Name))
           ; member(op(Priority, Type, Name), Operators)
           ),
           op(Priority, Type, Module:Name)).

%!  print_with(+Operators:list) is det.
%
%   From now on write/1, term_to_atom/2 and the like, which look at module
%   `user`, see these operators.

print_with(Operators) :-
    (   nb_current(kb_printing, Current)
    ->  (   Current == Operators
        ->  true
        ;   forall(member(op(_, Type, Name), Current),
                   op(0, Type, user:Name)),
            start_printing(Operators)
        )
    ;   start_printing(Operators)
    ).

start_printing(Operators) :-
    declare(Operators, user),
    nb_setval(kb_printing, Operators).

%!  check_operator(+Operator) is det.
%
%   Refuses a malformed op/3, and one that changes a standard or CLP(FD) operator.

check_operator(op(Priority, Type, Name)) :-
    (   integer(Priority),
        between(0, 1200, Priority),
        atom(Type),
        memberchk(Type, [xfx, xfy, yfx, fy, fx, xf, yf]),
        atom(Name),
        Name \== {}
    ->  check_not_standard(Priority, Type, Name)
    ;   refuse(invalid_argument,
               [ detail("op/3 takes a priority from 0 to 1200, a type and an atom"),
                 hint("Write, for example, :- op(700, xfx, likes).")
               ])
    ).

check_not_standard(Priority, Type, Name) :-
    (   changes(op(Priority, Type, Name), Kind)
    ->  refuse(reserved_predicate,
               [ detail("~q is a ~w operator, and changing it would change how every other \c
                         clause reads"-[Name, Kind]),
                 hint("Give your operator another name.")
               ])
    ;   true
    ).

changes(op(Priority, Type, Name), standard) :-
    current_op(_, _, system:Name),
    \+ ( current_op(Standard, Type, system:Name),
         Standard == Priority
       ).
% A name can be a prefix operator and another kind at once, as CLP(B)'s `#` is.
changes(op(Priority, Type, Name), 'CLP(FD)') :-
    clpfd_operator(op(_, Given, Name)),
    (   memberchk(Given, [fx, fy])
    ->  memberchk(Type, [fx, fy])
    ;   \+ memberchk(Type, [fx, fy])
    ),
    \+ clpfd_operator(op(Priority, Type, Name)).
