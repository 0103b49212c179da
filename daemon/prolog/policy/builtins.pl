:- module(kb_builtins,
          [ pure_predicate/5,           % ?Name, ?Arity, ?Library, ?Visibility, ?Module
            library_module/2,           % ?Library, ?Module
            calls_goals/3,              % +Goal, -Module, -Arguments
            has_trait/3,                % +Name, +Arity, -Trait
            swi_defines/3,              % +Name, +Arity, -Where
            is_built_in/1,              % +Goal
            reserved/3                  % +Name, +Arity, -Reason
          ]).
:- use_module(library(apply), [maplist/4]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/versions', [dropped/2]).
:- use_module('../library/c_libraries', [c_library/4]).
:- use_module('../library/offered', [offered_predicate/2]).
:- use_module(known_names, [known_name/3]).
:- use_module(meta_goals, [role_mode/2, takes_goals/2]).
:- use_module(pure_list, [guarded/1, pure_builtins/1, pure_library/3, takes_ugraph/2, trait_of/2]).

/** <module> Which of SWI-Prolog's predicates are pure, reserved or unsafe

The tables are made from pure_list.pl and known_names.pl when the program is
built, so no answer depends on what a process has loaded since.
*/

:- forall(( pure_library(Library, _, Exports),
            Exports \== only([])
          ),
          use_module(library(Library), [])).

library_file_module(Library, Module) :-
    absolute_file_name(library(Library), File, [file_type(prolog), access(read)]),
    (   module_property(Module, file(File))
    ->  true
    ;   Module = Library
    ).

listed(Name, Arity, system, autoloaded, system) :-
    pure_builtins(Predicates),
    member(Name/Arity, Predicates).
listed(Name, Arity, Library, Visibility, kb_guards) :-
    guarded(Predicates),
    member(Name/Arity, Predicates),
    (   in_c_library(Name/Arity, Library, _)
    ->  Visibility = offered
    ;   Library-Visibility = system-autoloaded
    ).
listed(Name, Arity, ugraphs, autoloaded, kb_guards) :-
    takes_ugraph(Name/Arity, _).
listed(Name, Arity, Library, offered, Module) :-
    in_c_library(Name/Arity, Library, Module),
    guarded(Guarded),
    \+ memberchk(Name/Arity, Guarded).
listed(Name, Arity, plkb, offered, Module) :-
    offered_predicate(Name/Arity, Module).
listed(Name, Arity, Library, Visibility, Module) :-
    pure_library(Library, Visibility, Selection),
    Selection \== only([]),
    library_file_module(Library, Module),
    module_property(Module, exports(Exports)),
    member(Name/Arity, Exports),
    selected(Selection, Name/Arity),
    \+ takes_ugraph(Name/Arity, _),
    once(known_name(Name, Arity, _)).
listed(Name, Arity, Library, Visibility, kb_versions) :-
    dropped(Library, Name/Arity),
    pure_library(Library, Visibility, _).

in_c_library(Predicate, Library, Module) :-
    c_library(Library, Module, _, Predicates),
    member(Predicate, Predicates).

selected(all, _).
selected(only(Listed), Predicate) :-
    memberchk(Predicate, Listed).
selected(except(Listed), Predicate) :-
    \+ memberchk(Predicate, Listed).

% SWI-Prolog's own declaration says which arguments are goals, so that none is missed.
listed_meta(Head, Module, Arguments) :-
    listed(Name, Arity, _, _, Module),
    Module \== kb_guards,
    functor(Head, Name, Arity),
    declared_goals(Module:Head, Specs),
    (   takes_goals(Head, Roles)
    ->  true
    ;   findall(data, member(_, Specs), Roles)
    ),
    maplist(argument_kind, Specs, Roles, Arguments).

declared_goals(Goal, Specs) :-
    predicate_property(Goal, meta_predicate(Head)),
    Head =.. [_|Specs],
    once(( member(Spec, Specs),
           ( integer(Spec) ; memberchk(Spec, [^, //, :]) )
         )).

argument_kind(Spec, Listed, Kind) :-
    (   ( Listed = ^(Role) ; Listed = Role ),
        role_mode(Role, Mode)
    ->  true
    ;   Mode = bag
    ),
    (   integer(Spec)
    ->  Kind = closure(Spec, Mode)
    ;   Spec == (^)
    ->  Kind = quantified(Mode)
    ;   Spec == (//)
    ->  Kind = grammar(Mode)
    ;   Spec == (:)
    ->  throw(error(domain_error(data_or_goal, Spec), _))
    ;   Kind = data
    ).

listed_trait(Name, Arity, Trait) :-
    trait_of(Trait, Predicates),
    member(Predicate, Predicates),
    (   Predicate = library(Library)
    ->  listed(Name, Arity, Library, _, _)
    ;   Predicate = Name/Arity
    ).

existing(Name, Arity, Where) :-
    known_name(Name, Arity, Where),
    Where \== imported.
% SWI-Prolog's internals, whatever this version has.
existing(Name, Arity, Where) :-
    (   current_predicate(system:Name/Arity),
        Where = system
    ;   '$in_library'(Name, Arity, _),
        \+ current_predicate(system:Name/Arity),
        Where = library
    ),
    sub_atom(Name, 0, _, _, $).

term_expansion(table_of(Fact, Source), Facts) :-
    findall(Fact, Source, Found),
    sort(Found, Facts).

%!  pure_predicate(?Name, ?Arity, ?Library, ?Visibility, ?Module) is nondet.

table_of(pure_predicate(Name, Arity, Library, Visibility, Module),
         listed(Name, Arity, Library, Visibility, Module)).

%!  library_module(?Library, ?Module) is nondet.

table_of(library_module(Library, Module),
         (   pure_library(Library, _, _),
             library_file_module(Library, Module)
         ;   c_library(Library, Module, _, _)
         )).

%!  calls_goals(+Goal, -Module, -Arguments:list) is semidet.
%
%   Goal is of a pure predicate that calls goals. Each of its arguments is
%   `data`, closure(Extra, Mode), quantified(Mode) or grammar(Mode).

table_of(calls_goals(Head, Module, Arguments),
         listed_meta(Head, Module, Arguments)).

%!  has_trait(+Name, +Arity, -Trait) is nondet.

table_of(has_trait(Name, Arity, Trait),
         listed_trait(Name, Arity, Trait)).

%!  swi_defines(+Name, +Arity, -Where) is semidet.
%
%   Where is `iso`, `system` or `library`.

table_of(swi_defines(Name, Arity, Where),
         existing(Name, Arity, Where)).

reserved_for(Name, Arity, Reason) :-
    named_reserved(Reason, Predicates),
    member(Name/Arity, Predicates).
reserved_for(Name, Arity, calls_goal) :-
    (   listed_meta(Head, _, _),
        functor(Head, Name, Arity)
    ;   member(Name-Least, [call-1, (>>)-2, (/)-2]),
        between(Least, 12, Arity)
    ).
reserved_for(Name, Arity, built_in) :-
    existing(Name, Arity, iso).

named_reserved(type_test,
               [ is_list/1, string/1, rational/1, rational/3, blob/2, attvar/1, is_dict/1,
                 is_dict/2, is_assoc/1, is_stream/1, cyclic_term/1 ]).
named_reserved(built_in,
               [ member/2, memberchk/2, append/3, between/3 ]).
named_reserved(calls_goal,
               [ (*->)/2, ('|')/2, (^)/2, apply/2, assertion/1, call_dcg/3,
                 catch_with_backtrace/3, with_output_to/2, '$non_default'/1 ]).
named_reserved(hook,
               [ term_expansion/2, term_expansion/4, goal_expansion/2, goal_expansion/4 ]).
named_reserved(syntax,
               [ (:)/2, (:-)/1, (:-)/2, (?-)/1, (-->)/2, (=>)/2, '[|]'/2 ]).

%!  reserved(+Name, +Arity, -Reason) is semidet.
%
%   No knowledge base may define Name/Arity, so it means the same in all.

table_of(reserved(Name, Arity, Reason),
         ( findall(N/A-R, reserved_for(N, A, R), Pairs),
           sort(1, @<, Pairs, Distinct),
           member(Name/Arity-Reason, Distinct)
         )).

%!  is_built_in(+Goal:callable) is semidet.
%
%   Goal is of a pure or a reserved predicate, and so probably not of the user's own.

is_built_in(Goal) :-
    functor(Goal, Name, Arity, _),
    once(( pure_predicate(Name, Arity, _, _, _) ; reserved(Name, Arity, _) )).
