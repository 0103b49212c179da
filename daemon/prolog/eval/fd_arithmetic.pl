:- module(kb_fd_arithmetic,
          [ constraint_code/2           % +Constraint, -Code
          ]).
:- use_module(library(apply), [foldl/4, maplist/2]).
:- use_module(library(occurs), [free_of_var/2]).

/** <module> CLP(FD) comparisons of known integers

Posting a constraint costs fifty times what arithmetic does. In a file that
SWI-Prolog loads, goal expansion avoids that once the operands are known; this
does the same for compiled rules.
*/

%!  constraint_code(+Constraint, -Code) is semidet.

constraint_code(Constraint, Code) :-
    Constraint =.. [Name, Left, Right],
    comparison(Name, Plain),
    acyclic_term(Constraint),
    total(Left),
    total(Right),
    Test =.. [Plain, Left, Right],
    integers(Constraint, Known),
    Code = (Known -> Test ; Otherwise),
    (   Name == '#=',
        (   Result-Expression = Left-Right
        ;   Result-Expression = Right-Left
        ),
        var(Result),
        free_of_var(Result, Expression)
    ->  integers(Expression, Operands),
        Otherwise = (var(Result), Operands -> Result is Expression ; clpfd:Constraint)
    ;   Otherwise = clpfd:Constraint
    ).

comparison('#=', =:=).
comparison('#\\=', =\=).
comparison('#<', <).
comparison('#>', >).
comparison('#=<', =<).
comparison('#>=', >=).

% Division is left out: by zero, a constraint fails where arithmetic throws.
total(Expression) :-
    (   (   var(Expression)
        ;   integer(Expression)
        )
    ->  true
    ;   compound(Expression),
        compound_name_arguments(Expression, Name, Arguments),
        length(Arguments, Arity),
        memberchk(Name/Arity, [(+)/2, (-)/2, (*)/2, (-)/1, abs/1, min/2, max/2]),
        maplist(total, Arguments)
    ).

integers(Term, Test) :-
    term_variables(Term, Variables),
    foldl(and_integer, Variables, true, Test).

and_integer(Variable, Test, (Test, integer(Variable))).
