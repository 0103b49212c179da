:- module(optimize_unknowns,
          [ declare/2,                  % +Term, +Domain
            chosen/3,                   % +Term, -Id, -Domain
            refuse_undeclared/1,        % +Term
            domain_values/3,            % +Id, +Most, -Values
            atom_code/2,                % +Atom, -Code
            is_value/1,                 % +Term
            atom_names/1                % -Names
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [numlist/3]).
:- use_module(library(terms), [mapsubterms/3]).
:- use_module(nodes, [exact/1, keep/2, kept/2, node/2]).
:- use_module(slips, [slip/1]).

/** <module> The terms that choose/2 declares

A domain is range(Low, High), integers(Values) or atoms(Codes). Each atom of the
model has a code, counted from 0.
*/

%!  declare(+Term, +Domain) is det.

declare(Term, Written) :-
    (   \+ ground(Term-Written)
    ->  slip(unbound(choose(Term, Written)))
    ;   \+ callable(Term)
    ->  slip(not_a_term(Term))
    ;   domain(Written, Domain)
    ->  declare(Term, Written, Domain)
    ;   slip(domain(Written))
    ).

declare(Term, Written, Domain) :-
    (   kept(chosen(Term), chosen(_, Known, First))
    ->  (   Known == Domain
        ->  true
        ;   slip(two_domains(First, Written))
        )
    ;   format(string(Name), "~W", [Term, [quoted(true), cycles(true)]]),
        node(unknown(Name, Domain), Id),
        keep(chosen(Term), chosen(Id, Domain, Written)),
        keep(domain(Id), Domain),
        functor(Term, Functor, Arity),
        (   kept(example(Functor, Arity), _)
        ->  true
        ;   keep(example(Functor, Arity), Term)
        )
    ).

domain('..'(From, To), range(Low, High)) :-
    maplist(bound, [From, To], [Low, High]),
    (   Low =< High
    ->  true
    ;   slip(empty_domain('..'(Low, High)))
    ).
domain([], _) :-
    slip(empty_domain([])).
domain([First|Rest], Domain) :-
    is_list(Rest),
    (   maplist(integer, [First|Rest])
    ->  sort([First|Rest], Values),
        maplist(exact, Values),
        Domain = integers(Values)
    ;   maplist(atom, [First|Rest]),
        maplist(atom_code, [First|Rest], Found),
        sort(Found, Codes),
        Domain = atoms(Codes)
    ).

bound(Expression, Integer) :-
    fixed(Expression),
    catch(Integer is Expression, error(_, _), fail),
    integer(Integer),
    exact(Integer).

% Not `random(9)` or `cputime`, which would give another model each time.
fixed(Number) :-
    number(Number),
    !.
fixed(Expression) :-
    compound(Expression),
    compound_name_arguments(Expression, Name, Arguments),
    Name \== random,
    maplist(fixed, Arguments).

%!  chosen(+Term, -Id, -Domain) is semidet.

chosen(Term, Id, Domain) :-
    callable(Term),
    functor(Term, Functor, Arity),
    kept(example(Functor, Arity), _),
    ground(Term),
    kept(chosen(Term), chosen(Id, Domain, _)).

%!  refuse_undeclared(+Term)

refuse_undeclared(Term) :-
    (   \+ ground(Term)
    ->  slip(unbound(Term))
    ;   mapsubterms(as_atom, Term, Quoted),
        chosen(Quoted, _, _)
    ->  slip(misquoted(Term, Quoted))
    ;   functor(Term, Functor, Arity),
        kept(example(Functor, Arity), Example)
    ->  slip(undeclared(Term, Example))
    ;   slip(undeclared(Term))
    ).

as_atom(Term, Atom) :-
    once(( string(Term) ; Term = _-_ )),
    format(atom(Atom), "~w", [Term]).

%!  domain_values(+Id, +Most, -Values:list(integer)) is semidet.
%
%   Fails if the node is no unknown, or is a range of more than Most values.

domain_values(Id, Most, Values) :-
    kept(domain(Id), Domain),
    (   Domain = range(Low, High)
    ->  High - Low < Most,
        numlist(Low, High, Values)
    ;   arg(1, Domain, Values)
    ).

%!  atom_code(+Atom, -Code) is det.

atom_code(Atom, Code) :-
    (   kept(code(Atom), Known)
    ->  Code = Known
    ;   atom_count(Code),
        Count is Code + 1,
        keep(atoms, Count),
        keep(code(Atom), Code),
        keep(atom(Code), Atom)
    ).

atom_count(Count) :-
    (   kept(atoms, Known)
    ->  Count = Known
    ;   Count = 0
    ).

%!  is_value(+Term) is semidet.
%
%   Term is an atom that has a code.

is_value(Term) :-
    atom(Term),
    kept(code(Term), _).

%!  atom_names(-Names:list(string)) is det.
%
%   In the order of their codes.

atom_names(Names) :-
    atom_count(Count),
    Last is Count - 1,
    findall(Name, ( between(0, Last, Code), kept(atom(Code), Atom), atom_string(Atom, Name) ), Names).
