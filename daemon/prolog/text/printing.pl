:- module(kb_printing,
          [ chain_text/2,               % +Terms, -Text
            clause_text/4,              % +Clause, +Names, +Module, -Text
            portable_text/4,            % +Clause, +Names, +Modules, -Text
            goal_text/3,                % +Goal, +Names, -Text
            brief/2,                    % +Term, -Text
            brief/3,                    % +Term, +Names, -Text
            predicate_text/2,           % ?Predicate, ?Text
            name_variables/3,           % +Term, +Names, -AllNames
            label_variables/1,          % +Names
            variable_label/2,           % +Variable, -Name
            write_labelled/2            % +Term, +Options
          ]).
:- use_module(library(apply), [foldl/4, include/3, maplist/2, maplist/3, maplist/4]).
:- use_module(library(lists), [append/3, last/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module(excerpt, [excerpt/3]).

/** <module> From a term to text for people and files */

%!  clause_text(+Clause, +Names:list, +Module, -Text:string) is det.
%
%   Clause with its period, laid out as a person would, with Module's operators.

clause_text(Clause, Names, Module, Text) :-
    written(write_clause, Clause, Names, [module(Module)], Open),
    close_clause(Open, Text).

%!  portable_text(+Clause, +Names:list, +Modules:list, -Text:string) is semidet.
%
%   Text reads back as Clause under the operators of each of Modules, and uses
%   those of the first. Fails if Clause holds what no text can, like a stream.

portable_text(Clause, Names, [Module|Others], Text) :-
    (   clause_text(Clause, Names, Module, Text)
    ;   written(write_labelled, Clause, Names, [module(Module), ignore_ops(true)], Open),
        close_clause(Open, Text)
    ),
    maplist(reads_as(Text, Clause), [Module|Others]),
    !.

reads_as(Text, Clause, Module) :-
    catch(term_string(Read, Text, [module(Module), double_quotes(string)]), error(_, _), fail),
    Read =@= Clause.

close_clause(Open, Text) :-
    sub_atom(Open, _, 1, 0, Last),
    (   char_type(Last, prolog_symbol)
    ->  string_concat(Open, " .", Text)
    ;   string_concat(Open, ".", Text)
    ).

%!  goal_text(+Goal, +Names:list, -Text:string) is det.
%
%   Without a period, with the operators of the running query.

goal_text(Goal, Names, Text) :-
    (   acyclic_term(Goal)
    ->  copy_term_nat(Goal-Names, Plain-PlainNames),
        written(write_clause, Plain, PlainNames, [module(user)], Text)
    ;   format(string(Text), "~W", [Goal, [quoted(true), cycles(true)]])
    ).

%!  brief(+Term, -Text:string) is det.
%!  brief(+Term, +Names:list, -Text:string) is det.
%
%   As goal_text/3, but short enough for a message.

brief(Term, Text) :-
    brief(Term, [], Text).

brief(Term, Names, Text) :-
    tuning(quoted_characters, Max),
    copy_term_nat(Term-Names, Plain-PlainNames),
    size_abstract_term(Max, Plain, Abstract),
    goal_text(Abstract, PlainNames, Whole),
    excerpt(Whole, Max, Text).

:- meta_predicate
    written(2, +, +, +, -).

written(Write, Term, Names, Options, Text) :-
    name_variables(Term, Names, All),
    with_output_to(string(Text),
                   \+ \+ ( label_variables(All),
                           call(Write, Term,
                                [quoted(true), spacing(next_argument), numbervars(false)|Options])
                         )).

%!  name_variables(+Term, +Names:list, -All:list) is det.
%
%   All names each variable of Term: as in Names, or else `_` if it occurs
%   once, or `_A`, `_B` and so on.

name_variables(Term, _, []) :-
    ground(Term),
    !.
name_variables(Term, Names, All) :-
    include(names_variable, Names, Given),
    term_variables(Given, Named),
    term_variables(Named-Term, Variables),
    append(Named, Unnamed, Variables),
    (   acyclic_term(Term)
    ->  term_singletons(Term, Singletons)
    ;   Singletons = []
    ),
    copy_term_nat(Unnamed-Singletons, Marks-Marked),
    maplist(=('_'), Marked),
    foldl(fresh_name(Given), Marks, 0, _),
    maplist(binding, Marks, Unnamed, Fresh),
    append(Given, Fresh, All).

names_variable(_=Value) :-
    var(Value).

binding(Name, Variable, Name=Variable).

fresh_name(_, Name, Count, Count) :-
    nonvar(Name),
    !.
fresh_name(Given, Name, Count0, Count) :-
    format(atom(Candidate), "_~W", ['$VAR'(Count0), [numbervars(true)]]),
    Next is Count0 + 1,
    (   memberchk(Candidate=_, Given)
    ->  fresh_name(Given, Name, Next, Count)
    ;   Name = Candidate,
        Count = Next
    ).

%!  label_variables(+Names:list) is det.
%
%   Gives each variable its name as an attribute, until backtracking. So writing
%   a small part of a large term need not search all of Names.

label_variables(Names) :-
    maplist(label, Names).

label(Name=Variable) :-
    put_attr(Variable, kb_printing, Name).

%!  variable_label(+Variable, -Name) is det.

variable_label(Variable, Name) :-
    get_attr(Variable, kb_printing, Name).

%!  write_labelled(+Term, +Options:list) is det.

write_labelled(Term, Options) :-
    term_variables(Term, Variables),
    (   Variables == []
    ->  write_term(Term, Options)
    ;   maplist(variable_label, Variables, Labels),
        copy_term_nat(Variables-Term, Copies-Plain),
        maplist(binding, Labels, Copies, Names),
        write_term(Plain, [variable_names(Names)|Options])
    ).

write_clause(Clause, Options) :-
    (   var(Clause)
    ->  write_labelled(Clause, Options)
    ;   Clause = (:- Directive)
    ->  write(':- '),
        write_directive(Directive, Options)
    ;   write_goal(Clause, 1200, Options)
    ).

write_directive(Directive, Options) :-
    (   compound(Directive),
        compound_name_arguments(Directive, Name, [Specs]),
        current_op(1150, fx, system:Name)
    ->  format("~w ", [Name]),
        write_goal(Specs, 1149, Options)
    ;   write_goal(Directive, 1199, Options)
    ).

% write_term/2 sets no spaces around `:-`, `=` or `->`.
write_goal(Goal, Max, Options) :-
    compound(Goal),
    compound_name_arguments(Goal, Name, [Left, Right]),
    memberchk(module(Module), Options),
    current_op(Priority, Type, Module:Name),
    Priority >= 700,
    operand_priorities(Type, Priority, LeftMax, RightMax),
    !,
    bracketed(Priority, Max,
              ( write_operand(Left, LeftMax, Options),
                write_infix(Name),
                write_operand(Right, RightMax, Options)
              )).
write_goal(Goal, Max, Options) :-
    nonvar(Goal),
    Goal = (\+ Negated),
    !,
    bracketed(900, Max,
              ( write('\\+ '),
                write_operand(Negated, 900, Options)
              )).
write_goal(Goal, Max, Options) :-
    write_labelled(Goal, [priority(Max)|Options]).

write_operand(Operand, Max, Options) :-
    (   atom(Operand),
        memberchk(module(Module), Options),
        current_op(_, _, Module:Operand)
    ->  format("(~q)", [Operand])
    ;   write_goal(Operand, Max, Options)
    ).

write_infix(',') :-
    !,
    write(', ').
write_infix('|') :-
    !,
    write(' | ').
write_infix(Name) :-
    format(" ~q ", [Name]).

operand_priorities(xfx, Priority, Below, Below) :-
    Below is Priority - 1.
operand_priorities(xfy, Priority, Below, Priority) :-
    Below is Priority - 1.
operand_priorities(yfx, Priority, Priority, Below) :-
    Below is Priority - 1.

:- meta_predicate
    bracketed(+, +, 0).

bracketed(Priority, Max, Write) :-
    (   Priority > Max
    ->  write('('),
        call(Write),
        write(')')
    ;   call(Write)
    ).

%!  predicate_text(?Predicate, ?Text:string) is det.
%
%   Name/Arity as the protocol gives it, with the name unquoted.

predicate_text(Name/Arity, Text) :-
    var(Text),
    !,
    atomics_to_string([Name, /, Arity], Text).
predicate_text(Name/Arity, Text) :-
    split_string(Text, "/", "", Parts),
    last(Parts, Digits),
    number_string(Arity, Digits),
    string_length(Digits, Length),
    After is Length + 1,
    sub_atom(Text, 0, _, After, Name).

%!  chain_text(+Terms:list, -Text:string) is det.
%
%   As in `a -> b -> a`. Of a long chain only the ends are shown.

chain_text(Terms, Text) :-
    length(Terms, Count),
    (   Count > 24
    ->  length(First, 12),
        length(Last, 4),
        append(First, Rest, Terms),
        once(append(_, Last, Rest)),
        chain_text(First, Start),
        chain_text(Last, End),
        Hidden is Count - 16,
        format(string(Text), "~w -> (~d more) -> ~w", [Start, Hidden, End])
    ;   maplist(brief, Terms, Texts),
        atomic_list_concat(Texts, ' -> ', Joined),
        atom_string(Joined, Text)
    ).
