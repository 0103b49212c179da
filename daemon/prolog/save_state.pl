:- module(save_state, []).
:- use_module(library(qsave), [qsave_program/2]).
:- use_module('base/host', []).

/** <module> Saves one of our programs as a state

The build runs `swipl save_state.pl -- ENTRY STATE`, where ENTRY is the main file of a program.
The daemon does the same when it meets another SWI-Prolog (src/child/states.rs).
*/

:- initialization(save, main).

save :-
    current_prolog_flag(argv, [Entry, State]),
    use_module(Entry, []),
    % A state would run this file's own goal again when it starts.
    retractall(system:'$init_goal'(_, _, _)),
    retractall(system:main_goal(_)),
    set_prolog_flag(toplevel_goal, default),
    qsave_program(State, [autoload(false), class(development), init_file(none), goal(true)]),
    halt.
