:- module(solve_guard,
          [ install_guards/1            % :OnHalt
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module(library(prolog_stack), []).
:- use_module(library(prolog_wrap), [wrap_predicate/4]).
:- use_module(libraries, [in_library_load/0, in_prolog_home/1]).
:- use_module(source, [source_id/1]).

/** <module> Clear errors for what a program cannot do

The kernel's confinement is what stops a program. But under it shell/2 reports
success and exists_file/1 still answers, so the built-ins that reach outside raise a
permission error here first.
*/

:- meta_predicate
    install_guards(1).

% reaches(Goal, Action, Kind, Object)
reaches(open(File, Mode, _), Action, file, File) :- open_action(Mode, Action).
reaches(open(File, Mode, _, _), Action, file, File) :- open_action(Mode, Action).
reaches(see(File), read, stream_or_file, File).
reaches(tell(File), write, stream_or_file, File).
reaches(append(File), write, stream_or_file, File).
reaches(exists_file(File), read, file, File).
reaches(exists_directory(File), read, file, File).
reaches(access_file(File, _), read, file, File).
reaches(size_file(File, _), read, file, File).
reaches(time_file(File, _), read, file, File).
reaches(read_link(File, _, _), read, file, File).
reaches(directory_files(File, _), read, file, File).
reaches(expand_file_name(File, _), read, file, File).
reaches(open_shared_object(File, _, _), read, file, File).
reaches(delete_file(File), delete, file, File).
reaches(delete_directory(File), delete, file, File).
reaches(make_directory(File), create, file, File).
reaches(rename_file(File, _), rename, file, File).
reaches(tmp_file(File, _), create, file, File).
reaches(tmp_file_stream(_, _, _), create, file, temporary).
reaches(protocol(File), write, file, File).
reaches(protocola(File), write, file, File).
reaches(working_directory(_, _), access, directory, '.').
reaches(shell(Command, _), start, process, Command).
reaches(getenv(Name, _), access, environment_variable, Name).
reaches(setenv(Name, _), access, environment_variable, Name).
reaches(unsetenv(Name), access, environment_variable, Name).
reaches(thread_create(Goal, _, _), create, thread, Goal).

open_action(Mode, Action) :-
    (   Mode == read
    ->  Action = read
    ;   Action = write
    ).

%!  install_guards(:OnHalt) is det.
%
%   From now on halt/0,1 call OnHalt with the exit status.

install_guards(OnHalt) :-
    forall(( reaches(Goal, _, _, _),
             current_predicate(_, system:Goal),
             predicate_property(system:Goal, implementation_module(Module))
           ),
           wrap_predicate(Module:Goal, plkb, Wrapped, (solve_guard:check(Goal), Wrapped))),
    forall(member(Halt-Status, [halt-0, halt(Code)-Code]),
           wrap_predicate(system:Halt, plkb, _, call(OnHalt, Status))),
    % A failed assertion/1 would print our own frames.
    wrap_predicate(prolog_stack:backtrace(_), plkb, _, true).

:- public check/1.

% This only asks for the directory, which is `/`. SWI-Prolog 10 does so for every load.
check(working_directory(Old, New)) :-
    var(Old),
    Old == New,
    !.
check(Goal) :-
    reaches(Goal, Action, Kind, Object),
    !,
    (   allowed(Action, Kind, Object)
    ->  true
    ;   functor(Goal, Name, Arity),
        throw(error(permission_error(Action, Kind, Object), context(Name/Arity, confined)))
    ).

allowed(read, _, File) :-
    in_prolog_home(File).
% Asking about a source that has no clauses makes SWI-Prolog look for its file.
allowed(read, _, File) :-
    source_id(Id),
    atom(File),
    file_name_extension(Id, _, File).
allowed(_, stream_or_file, Stream) :-
    (   Stream == user
    ->  true
    ;   is_stream(Stream)
    ).
allowed(_, _, _) :-
    in_library_load.
