:- module(kb_preload,
          [ link_libraries/0
          ]).
:- use_module(library(lists), [member/2]).

/** <module> Resolving autoloads at build time, so that no worker has to

SWI-Prolog's libraries find each other at the first call, through autoload/1,2.
That would cost every new worker a search of the disk. Turning autoloading off
would also load every foreign library that a module might need.
*/

%!  link_libraries is det.
%
%   Imports now what the loaded modules would autoload from loaded files.

link_libraries :-
    forall(( current_predicate(Module:'$autoload'/3),
             Module:'$autoload'(Library, _, Wanted),
             absolute_file_name(Library, File,
                                [file_type(prolog), access(read), file_errors(fail)]),
             module_property(Source, file(File)),
             wanted(Wanted, Source, Predicate),
             \+ current_predicate(Module:Predicate)
           ),
           Module:import(Source:Predicate)).

wanted(all, Source, Predicate) :-
    module_property(Source, exports(Exports)),
    member(Predicate, Exports).
wanted(import(Listed), _, Name/Arity) :-
    member(Indicator, Listed),
    (   Indicator = Name//Given
    ->  Arity is Given + 2
    ;   Indicator = Name/Arity
    ).
