:- use_module(library(plunit)).

% The rules for imports in docs/engine.md, checked against the source.

:- prolog_load_context(directory, Tests),
   file_directory_name(Tests, Root),
   assertz(root(Root)).

layers([base, library, text, policy, store, analyse, plan, eval, lint, requests, 'api.pl']).

%   may_use(+From, +To): both are paths, as lists, below daemon/prolog.
may_use([Part|_], [Part|_]).
may_use([From|_], [To|_]) :-
    layers(Layers),
    append(Above, [From|_], Layers),
    memberchk(To, Above).
may_use([proof|_], [To|_]) :-
    memberchk(To, [base, text, policy]).
may_use([solve|_], [To|_]) :-
    memberchk(To, [base, library, text, policy, proof]).
may_use([features|_], To) :-
    memberchk(To, [['api.pl'], [base, 'hooks.pl'], [proof|_]]).
may_use(['main.pl'], [To|_]) :-
    layers(Layers),
    memberchk(To, Layers).
may_use(['save_state.pl'], [base|_]).

path(File, Path) :-
    root(Root),
    atom_concat(Root, Rest, File),
    atomic_list_concat([''|Path], /, Rest).

source(File) :-
    root(Root),
    directory_member(Root, File, [recursive(true), extensions([pl])]).

:- table terms/2, module_file/2.

terms(File, Terms) :-
    use_module(library(clpfd), [op(_, _, _)]),
    read_file_to_terms(File, Terms, []).

module_file(Module, File) :-
    source(File),
    terms(File, [(:- module(Module, _))|_]).

fault(File, Term, Fault) :-
    uses(File, Term, Used),
    path(File, From),
    path(Used, To),
    \+ may_use(From, To),
    Fault = uses(To).
fault(_, (:- Import), no_names(Spec)) :-
    member(Import, [use_module(Spec), reexport(Spec), ensure_loaded(Spec), use_module(Spec, except(_))]),
    Spec \= library(_).

uses(File, (:- Import), Used) :-
    member(Import, [use_module(Spec, _), reexport(Spec, _)]),
    atom(Spec),
    absolute_file_name(Spec, Used, [relative_to(File), extensions([pl]), access(read)]).
uses(_, Term, Used) :-
    sub_term(Qualified, Term),
    subsumes_term(_:_, Qualified),
    Qualified = Module:_,
    atom(Module),
    module_file(Module, Used).

:- table imports/2.

imports(File, Used) :-
    source(File),
    terms(File, Terms),
    member((:- Import), Terms),
    memberchk(Import, [use_module(_, _), reexport(_, _)]),
    uses(File, (:- Import), Used).
imports(File, Used) :-
    imports(File, Between),
    imports(Between, Used).

faults_if_written(Name, Term, Faults) :-
    root(Root),
    directory_file_path(Root, Name, File),
    findall(Fault, fault(File, Term, Fault), Faults).

:- begin_tests(layout).

test(the_source_keeps_to_it, Faults == []) :-
    findall(File-Fault,
            ( source(File),
              terms(File, Terms),
              member(Term, Terms),
              fault(File, Term, Fault)
            ),
            Faults).
test(no_imports_go_in_a_circle, Files == []) :-
    findall(File, ( imports(File, Used), File == Used ), Files).
test(an_import_from_below, Faults == [uses([eval, 'compile.pl'])]) :-
    faults_if_written('store/store.pl', (:- use_module('../eval/compile', [entry/4])), Faults).
test(a_call_into_a_feature, Faults == [uses([features, memory, 'memory.pl'])]) :-
    faults_if_written('main.pl', (p :- memory_memory:typed(_)), Faults).
test(a_feature_past_the_api, Faults == [uses([store, 'store.pl'])]) :-
    faults_if_written('features/memory/memory.pl', (p :- kb_store:shape(_, _)), Faults).
test(an_import_with_no_names, Faults == [no_names(indexes)]) :-
    faults_if_written('store/store.pl', (:- use_module(indexes)), Faults).

:- end_tests(layout).
