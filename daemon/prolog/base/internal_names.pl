:- module(kb_internal_names,
          [ internal_name/3,            % +Predicate, +Tag, -Name
            source_predicate/2,         % +Name, -Predicate
            source_term/2               % +Term, -Source
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(memo, [recall/2, remember/2]).

/** <module> Internal names, and the way back from them

Stored facts and compiled rules have internal names, in modules that a goal cannot call, so
users may choose any name. No message may show them.
*/

%!  internal_name(+Predicate, +Tag, -Name:atom) is det.

internal_name(Source/Arity, Tag, Name) :-
    format(atom(Name), "~q/~d ~w", [Source, Arity, Tag]),
    remember(origin(Name), Source/Arity).

%!  source_predicate(+Name:atom, -Predicate) is semidet.

source_predicate(Name, Predicate) :-
    recall(origin(Name), Predicate).

%!  source_term(+Term, -Source) is det.
%
%   Source is a new term in which compiled goals, as errors and delayed goals
%   hold them, have the user's names again.

source_term(Term, Source) :-
    (   acyclic_term(Term)
    ->  restore(Term, Source)
    ;   term_variables(Term, Variables),
        copy_term_nat(Variables-Term, Plain),
        duplicate_term(Plain, Variables-Source)
    ).

restore(Term, Source) :-
    var(Term),
    !,
    Source = Term.
restore(Term, Source) :-
    atom(Term),
    source_predicate(Term, Name/_),
    !,
    Source = Name.
restore(Term, Source) :-
    (   atomic(Term)
    ;   is_dict(Term)
    ),
    !,
    Source = Term.
restore(Module:Goal, Source) :-
    atom(Module),
    callable(Goal),
    memberchk(Module, [kb_code, kb_data, kb_guards, kb_runtime]),
    !,
    Goal =.. [Name|Arguments],
    (   Name == call_late,
        Arguments = [_, Closure|Extra]
    ->  Plain =.. [call, Closure|Extra]
    ;   atom_concat(safe_, Guarded, Name),
        Arguments = [_|Own]
    ->  Plain =.. [Guarded|Own]
    ;   Plain = Goal
    ),
    restore(Plain, Source).
restore(Term, Source) :-
    compound_name_arguments(Term, Name, Arguments),
    restore(Name, SourceName),
    maplist(restore, Arguments, SourceArguments),
    compound_name_arguments(Source, SourceName, SourceArguments).
