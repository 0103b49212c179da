:- module(kb_directives,
          [ directive_effects/2         % +Goal, -Effects
          ]).
:- use_module(library(apply), [foldl/4, include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../text/operators', [check_operator/1]).
:- use_module('../text/printing', [brief/2]).
:- use_module(builtins, [library_module/2]).
:- use_module(definable, [check_definable/1]).
:- use_module(mark_directives, [mark_directive/3]).
:- use_module(source_directives, [source_declaration/2]).
:- use_module(textbook, [textbook_clause/2]).

/** <module> The accepted directives

A directive is never run. It is read as a list of effects.
*/

%!  directive_effects(+Goal, -Effects:list) is det.
%
%   Each effect is dynamic(Predicate), table(Predicate, Modes), import(Library),
%   op(Priority, Type, Name), source(Name), or ignored(What) for what deserves a warning.
%   Modes is `all`, or a head with a mode for each
%   argument. Refuses any other directive.

directive_effects(Goal, Effects) :-
    (   source_declaration(Goal, _)
    ->  arg(1, Goal, Name),
        Effects = [source(Name)]
    ;   mark_directive(Goal, Clause, Says)
    ->  findall(dynamic(Predicate), ( Says = dispute(_), clause_predicate(Clause, Predicate) ), Effects)
    ;   phrase(directive(Goal), Effects)
    ).

% A dispute may hide a predicate's last clause, which must leave it defined.
clause_predicate(Clause, Name/Arity) :-
    (   Clause = (Left --> _)
    ->  catch(dcg_translate_rule((Left --> []), (Head :- _)), error(_, _), fail)
    ;   Clause = (Left => _)
    ->  (   subsumes_term((_, _), Left)
        ->  arg(1, Left, Head)
        ;   Head = Left
        )
    ;   Clause = (Head :- _)
    ->  true
    ;   Head = Clause
    ),
    callable(Head),
    functor(Head, Name, Arity, _).

directive(Goal) -->
    { var(Goal) },
    !,
    { not_accepted(Goal) }.
directive((A, B)) -->
    !,
    directive(A),
    directive(B).
directive(dynamic(Specs)) -->
    !,
    each(dynamic_effect, Specs).
directive(discontiguous(Specs)) -->
    !,
    each(no_effect, Specs).
directive(multifile(Specs)) -->
    !,
    each(no_effect, Specs).
directive(table(Specs)) -->
    !,
    each(table_effect, Specs).
directive(op(Priority, Type, Names)) -->
    !,
    (   { is_list(Names) }
    ->  foldl(operator(Priority, Type), Names)
    ;   operator(Priority, Type, Names)
    ).
directive(encoding(Name)) -->
    { atom(Name) },
    !.
directive(module(Name, Exports)) -->
    { atom(Name),
      is_list(Exports),
      include(subsumes_term(op(_, _, _)), Exports, Operators)
    },
    !,
    foldl(directive, Operators).
directive(use_module(Files)) -->
    !,
    each(import_effect, Files).
directive(ensure_loaded(Files)) -->
    !,
    each(import_effect, Files).
directive(use_module(File, Imports)) -->
    { \+ ( is_list(Imports),
           member(Import, Imports),
           subsumes_term(_ as _, Import)
         )
    },
    !,
    import_effect(File).
directive('$textbook'(Clause)) -->
    { textbook_clause(Clause, Predicate) },
    !,
    [ignored(definition(Predicate))].
directive(Goal) -->
    { harmless(Harmless),
      subsumes_term(Harmless, Goal),
      functor(Goal, Name, _)
    },
    !,
    [ignored(directive(Name))].
directive(Goal) -->
    { not_accepted(Goal) }.

% These only guide a compiler or a toplevel, or ask for what holds here anyway.
harmless(Goal) :-
    member(Name, [mode, meta_predicate, public, non_terminal, noprofile, style_check, license]),
    functor(Goal, Name, 1).
harmless(set_prolog_flag(Flag, _)) :-
    member(Flag, [ answer_write_options, toplevel_print_options, debugger_write_options, verbose,
                   verbose_load, optimise, generate_debug_info, stack_limit, encoding, unknown ]).
harmless(set_prolog_flag(double_quotes, string)).
harmless(set_prolog_flag(occurs_check, false)).

not_accepted(Goal) :-
    brief(Goal, Text),
    refuse(unsafe_goal,
           [ detail("the directive ~w is not accepted: a knowledge base holds clauses and \c
                     runs nothing when it loads"-[Text]),
             hint("Use only dynamic, discontiguous, multifile, table, op, encoding, module, \c
                   use_module of a pure library, and source, dispute or lapse by itself. Ask with \c
                   <<prolog_query>>, store with <<prolog_assert>>, or run a program with <<execute_prolog>>.")
           ]).

:- meta_predicate
    each(3, +, ?, ?).

each(Effect, Spec) -->
    (   { var(Spec) }
    ->  call(Effect, Spec)
    ;   { Spec = (A, B) }
    ->  each(Effect, A),
        each(Effect, B)
    ;   { is_list(Spec) }
    ->  foldl(each(Effect), Spec)
    ;   { Spec = (Inner as _) }
    ->  each(Effect, Inner)
    ;   call(Effect, Spec)
    ).

dynamic_effect(Spec) -->
    { indicator(Spec, Predicate) },
    [dynamic(Predicate)].

no_effect(Spec) -->
    { indicator(Spec, _) }.

table_effect(Spec) -->
    { compound(Spec),
      compound_name_arguments(Spec, Name, [First|Others]),
      \+ memberchk(Name, [/, //, :])
    },
    !,
    { check_definable(Spec),
      maplist(table_mode, [First|Others], Modes),
      length(Modes, Arity),
      (   maplist(==(index), Modes)
      ->  Moded = all
      ;   Moded =.. [Name|Modes]
      )
    },
    [table(Name/Arity, Moded)].
table_effect(Spec) -->
    { indicator(Spec, Predicate) },
    [table(Predicate, all)].

table_mode(Given, index) :-
    (   var(Given)
    ;   memberchk(Given, [index, +])
    ),
    !.
table_mode(Given, Given) :-
    memberchk(Given, [first, -, last, min, max, sum]),
    !.
table_mode(Given, Mode) :-
    member(Kind-Arity, [lattice-3, po-2]),
    compound(Given),
    compound_name_arguments(Given, Kind, [Spec]),
    nonvar(Spec),
    (   Spec = Name/Arity
    ;   Spec = Name
    ;   compound(Spec),
        compound_name_arity(Spec, Name, Arity)
    ),
    atom(Name),
    !,
    Mode =.. [Kind, Name/Arity].
table_mode(Given, _) :-
    brief(Given, Text),
    refuse(invalid_argument,
           [ detail("~w is not a mode of a tabled argument"-[Text]),
             hint("Use _, first, last, min, max, sum, lattice(Name/3) or po(Name/2), as in \c
                   :- table cost(_, _, min).")
           ]).

indicator(Spec, Name/Arity) :-
    ground(Spec),
    (   Spec = Name/Given,
        Hidden = 0
    ;   Spec = Name//Given,
        Hidden = 2
    ),
    atom(Name),
    integer(Given),
    between(0, 10000, Given),
    !,
    Arity is Given + Hidden,
    functor(Head, Name, Arity),
    check_definable(Head).
indicator(Spec, _) :-
    (   subsumes_term(_:_, Spec)
    ->  check_definable(Spec)
    ;   subsumes_term((_:_)/_, Spec)
    ->  arg(1, Spec, Qualified),
        check_definable(Qualified)
    ;   true
    ),
    brief(Spec, Text),
    refuse(invalid_argument,
           [ detail("~w does not name a predicate"-[Text]),
             hint("Write Name/Arity, as in :- dynamic owner/2.")
           ]).

operator(Priority, Type, Name) -->
    { check_operator(op(Priority, Type, Name)) },
    [op(Priority, Type, Name)].

import_effect(File) -->
    { ground(File),
      (   File = library(clp/Library)
      ;   File = library(Library)
      ),
      library_module(Library, _)
    },
    !,
    [import(Library)],
    library_operators(Library).
import_effect(File) -->
    { brief(File, Text),
      refuse(unsafe_goal,
             [ detail("~w is not one of the pure libraries"-[Text]),
               hint("Leave the directive out: every layer file is loaded already, and lists, \c
                     apply, aggregate, clpfd and the like need none. For other libraries, run \c
                     a program with <<execute_prolog>>.")
             ])
    }.

library_operators(clpb) -->
    !,
    [op(300, fy, ~), op(500, yfx, #)].
library_operators(_) -->
    [].
