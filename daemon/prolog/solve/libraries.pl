:- module(solve_libraries,
          [ prepare_libraries/0,
            in_library_load/0,
            in_prolog_home/1,           % +Path
            library_export/2            % ?Library, ?Predicate
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/preload', [link_libraries/0]).
:- use_module('../library/c_libraries', [load_c_libraries/0]).
:- use_module('../library/offered', [offered_predicate/2]).
:- use_module(time, []).

/** <module> The libraries that are loaded before any program is

A program must behave as if they were not. So nothing is imported into `user`,
and a library's expansion hooks are taken out until a program loads it: those of
yall, for example, change what a lambda shares with its clause.
*/

preloaded(Library) :-
    member(Library,
           [ aggregate, apply, apply_macros, arithmetic, assoc, backcomp, clpb, clpfd,
             clpq, clpr, ctypes, dcg/basics, dcg/high_order, debug, dicts, dif, error,
             gensym, heaps, listing, lists, main, nb_set, occurs, option, ordsets,
             pairs, random, rbtrees, solution_sequences, sort, strings, terms,
             ugraphs, varnumbers, when, yall
           ]).

:- forall(preloaded(Library), use_module(library(Library), [])).

% They exist to start processes and to open sockets.
refused(Library) :-
    member(Library, [process, socket, ssl, syslog, uid, unix, rlimit]).

% wakes(Library, Other): loading Library in swipl brings Other's hooks.
wakes(Library, Library).
wakes(apply_macros, yall).
wakes(clpb, apply_macros).
wakes(clpb, yall).
wakes(clpfd, apply_macros).
wakes(clpfd, yall).

:- dynamic
    sleeping/2.                         % Library, Clause

%!  prepare_libraries is det.
%
%   Called once, before the first fork.

prepare_libraries :-
    forall(( member(Alias-Place, [library-app_config(_), autoload-app_config(_), autoload-pce(_)]),
             clause(user:file_search_path(Alias, Found), true, Ref),
             subsumes_term(Place, Found)
           ),
           erase(Ref)),
    forall(preloaded(Library), use_module(library(Library), [])),
    load_c_libraries,
    % Every module inherits from `system`, and may define such a name for itself.
    forall(offered_predicate(Predicate, Module), system:import(Module:Predicate)),
    link_libraries,
    forall(expansion_hook(Library, Clause, Ref),
           ( assertz(sleeping(Library, Clause)),
             erase(Ref)
           )),
    % The autoloader reads its index on first use.
    ignore(predicate_property(user:sum_list(_, _), autoload(_))),
    assertz((user:prolog_load_file(Spec, Options) :- solve_libraries:load(Spec, Options))),
    assertz((system:term_expansion((:- Goal), Terms) :- solve_libraries:autoload_for(Goal, Terms))).

expansion_hook(Library, system:(Head :- Body), Ref) :-
    member(Head, [goal_expansion(_, _), goal_expansion(_, _, _, _), term_expansion(_, _)]),
    clause(system:Head, Body, Ref),
    clause_property(Ref, file(File)),
    file_directory_name(File, Folder),
    \+ file_base_name(Folder, boot),
    library_name(File, Library).

library_name(File, Library) :-
    file_base_name(File, Base),
    file_name_extension(Library, _, Base).

:- public autoload_for/2, load/2.

% swipl autoloads a directive's library first, whose hooks may then expand the
% directive, as for `:- arithmetic_function(twice/1)`.
autoload_for(Directive, Terms) :-
    callable(Directive),
    functor(Directive, Name, Arity, _),
    '$in_library'(Name, Arity, File),
    file_base_name(File, Library),
    sleeping(Library, _),
    !,
    forall(wakes(Library, Other), wake(Other)),
    expand_term((:- Directive), Terms).

% Fails to let SWI-Prolog load the file itself.
load(Module:Spec, Options) :-
    \+ nb_current(plkb_passing, Spec),
    (   compound(Spec),
        compound_name_arguments(Spec, Alias, [Library]),
        memberchk(Alias, [library, chr]),
        \+ ( term_to_atom(Library, Path),
             sub_atom(Path, _, _, _, '..')
           )
    ->  true
    ;   in_prolog_home(Spec)
    ->  library_name(Spec, Library)
    ;   in_library_load
    ->  Library = Spec
    ;   throw(error(permission_error(load, file, Spec), context(_, confined)))
    ),
    (   refused(Library)
    ->  throw(error(permission_error(load, library, Library), context(_, confined)))
    ;   forall(wakes(Library, Other), wake(Other)),
        pass_on(Module:Spec, Options)
    ).

wake(Library) :-
    findall(Clause, retract(sleeping(Library, Clause)), Clauses),
    maplist(assertz, Clauses).

pass_on(Module:Spec, Options) :-
    (   nb_current(plkb_passing, Outer)
    ->  true
    ;   Outer = []
    ),
    setup_call_cleanup(nb_setval(plkb_passing, Spec),
                       load_files(Module:Spec, Options),
                       nb_setval(plkb_passing, Outer)).

%!  in_library_load is semidet.
%
%   One of SWI-Prolog's libraries is being loaded.

in_library_load :-
    nb_current(plkb_passing, Spec),
    Spec \== [].

%!  in_prolog_home(+Path) is semidet.
%
%   Path names something in SWI-Prolog's own directory.

in_prolog_home(Path) :-
    atomic(Path),
    member(Flag, [home, shared_home]),
    current_prolog_flag(Flag, Home),
    atom_concat(Home, Rest, Path),
    (   Rest == ''
    ->  true
    ;   sub_atom(Rest, 0, _, _, /),
        \+ sub_atom(Rest, _, _, _, '/..')
    ),
    !.

%!  library_export(?Library, ?Predicate) is nondet.
%
%   A program gets Predicate, or the operator op(Priority, Type, Name), only
%   by loading library(Library).

library_export(Library, Export) :-
    member(Library-Module,
           [ clpfd-clpfd, clpq-clpq, clpr-clpr, clpb-clpb,
             (dcg/basics)-dcg_basics, (dcg/high_order)-dcg_high_order
           ]),
    (   module_property(Module, exports(Exports))
    ;   module_property(Module, exported_operators(Exports))
    ),
    member(Export, Exports).
library_export(chr, op(1150, fx, chr_constraint)).
library_export(chr, op(1180, xfx, <=>)).
library_export(chr, op(1180, xfx, ==>)).
