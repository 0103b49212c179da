:- module(kb_rename, []).
:- use_module(library(apply), [foldl/4, maplist/3, partition/4]).
:- use_module(library(lists), [member/2, nth1/3, nth1/4, reverse/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/refusal', [catch_refusal/3, in_argument/2, refuse/2]).
:- use_module('../text/operators', [operator_module/2]).
:- use_module('../text/printing', [brief/3, portable_text/4, predicate_text/2]).
:- use_module('../text/reading', [base_syntax/1, read_positions/4, read_text/5]).
:- use_module('../policy/definable', [check_definable/1]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module('../policy/mark_directives', [mark_directive/3]).
:- use_module('../policy/safety_walk', [body_sites/3, site_node/3]).
:- use_module('../store/clause_forms', [clause_form/2]).
:- use_module('../eval/query_state', [take_warnings/1, warn/1]).
:- use_module(arguments, [parse_predicate/4, parse_term/5]).
:- use_module(items, [file_operators/2]).

/** <module> The `rename` request: the text of clauses, with another name for a predicate

The same word may be data, or name a predicate of another arity. To tell, each place
is tried with a name that nothing else has: if the clause then defines, calls or
declares a predicate of that name and the right arity, the place is renamed.
*/

kb_hooks:request(rename, [from, to, pieces, operators], kb_rename:rename).

rename(Ns, Request, _{from: From, to: To, texts: Texts, warnings: Warnings}) :-
    get_dict(from, Request, Given),
    in_argument(predicate, parse_predicate(Ns, Request, Given, Old/Arity)),
    in_argument(name, new_name(Ns, Request, Old/Arity, New)),
    predicate_text(Old/Arity, From),
    predicate_text(New/Arity, To),
    file_operators(Request, Operators),
    operator_module(Operators, Module),
    get_dict(pieces, Request, Pieces),
    maplist(renamed(Old/Arity, New, syntax(Module, string)), Pieces, Texts),
    take_warnings(Warnings).

new_name(Ns, Request, Old/Arity, New) :-
    get_dict(to, Request, Text),
    parse_term(Ns, Request, Text, Term, _),
    (   ground(Term),
        ( Term = New/Arity ; Term = New ),
        atom(New),
        New \== Old
    ->  functor(Head, New, Arity),
        check_definable(Head)
    ;   refuse(invalid_argument,
               [ detail("~w is not a new name for ~q"-[Text, Old/Arity]),
                 hint("Write another name, such as depends_on. The number of arguments stays.")
               ])
    ).

% A piece may have been read before its file declared an operator.
renamed(Old/Arity, New, InFile, Piece, Text) :-
    base_syntax(Base),
    member(Syntax, [InFile, Base]),
    catch_refusal(read_text(Piece, Syntax, Term, Names, _), _, fail),
    !,
    read_positions(Piece, Syntax, _, Positions),
    findall(Span-Path, place(Positions, Term, Old, Span, Path), Places),
    partition(names_predicate(Term, Arity), Places, Uses, Others),
    warn_of_data(Others, Term, Names, Old/Arity),
    (   Uses == []
    ->  Text = null
    ;   foldl(rename_place(New), Uses, Term, Wanted),
        respelt(Piece, Uses, New, Respelt),
        (   catch_refusal(read_text(Respelt, Syntax, Read, _, _), _, fail),
            Read =@= Wanted
        ->  Text = Respelt
        ;   Syntax = syntax(Module, _),
            portable_text(Wanted, Names, [Module], Text)
        )
    ).
renamed(_, _, _, Piece, _) :-
    refuse(conflict,
           [ detail("a clause does not read alike under all of its file's operators: ~w"-[Piece]),
             hint("Nothing was changed. Rename it in an editor.")
           ]).

%   place(+Positions, +Term, +Name, -Span, -Path) is nondet.
%
%   Name stands in the text at Span, and in Term at the end of Path, a list of argument numbers.

place(From-To, Term, Name, From-To, []) :-
    Term == Name.
place(parentheses_term_position(_, _, Inner), Term, Name, Span, Path) :-
    place(Inner, Term, Name, Span, Path).
place(brace_term_position(_, _, Inner), {Term}, Name, Span, [1|Path]) :-
    place(Inner, Term, Name, Span, Path).
place(term_position(_, _, From, To, _), Term, Name, From-To, []) :-
    compound_name_arity(Term, Name, _).
place(term_position(_, _, _, _, Arguments), Term, Name, Span, [Number|Path]) :-
    nth1(Number, Arguments, Inner),
    arg(Number, Term, Argument),
    place(Inner, Argument, Name, Span, Path).
place(list_position(_, _, [First|_], _), [Item|_], Name, Span, [1|Path]) :-
    place(First, Item, Name, Span, Path).
place(list_position(From, To, [_|Others], Tail), [_|Rest], Name, Span, [2|Path]) :-
    (   Others == []
    ->  place(Tail, Rest, Name, Span, Path)
    ;   place(list_position(From, To, Others, Tail), Rest, Name, Span, Path)
    ).

rename_place(New, _-Path, Term, Renamed) :-
    rename_at(Path, New, Term, Renamed).

rename_at([], New, Term, Renamed) :-
    (   atom(Term)
    ->  Renamed = New
    ;   compound_name_arguments(Term, _, Arguments),
        compound_name_arguments(Renamed, New, Arguments)
    ).
rename_at([Number|Path], New, Term, Renamed) :-
    compound_name_arguments(Term, Name, Arguments),
    nth1(Number, Arguments, Argument, Others),
    rename_at(Path, New, Argument, Changed),
    nth1(Number, All, Changed, Others),
    compound_name_arguments(Renamed, Name, All).

names_predicate(Term, Arity, Place) :-
    Probe = plkb_name_on_trial,
    rename_place(Probe, Place, Term, Tried),
    \+ \+ catch_refusal(catch(has_predicate(Tried, Probe/Arity), error(_, _), fail), _, fail).

has_predicate(Clause, Predicate) :-
    clause_form(Clause, Form),
    form_has(Form, Predicate).

form_has(fact(Head), Name/Arity) :-
    (   functor(Head, Name, Arity)
    ;   kb_hooks:holds_goal(Head),
        arg(_, Head, Goal),
        ( compound(Goal) ; arg(1, Head, First), First == Goal, kb_hooks:claims(Head, _) ),
        calls(Goal, Name/Arity)
    ).
form_has(rule(Head, Body), Predicate) :-
    (   form_has(fact(Head), Predicate)
    ;   calls(Body, Predicate)
    ).
form_has(directive(Goal), Name/Arity) :-
    (   mark_directive(Goal, Clause, _)
    ->  has_predicate(Clause, Name/Arity)
    ;   directive_effects(Goal, Effects),
        sub_term(Part, Goal-Effects),
        (   Part == Name/Arity
        ;   Rest is Arity - 2,
            Part == Name//Rest
        ;   compound(Part),
            compound_name_arity(Part, Name, Arity)
        )
    ).

calls(Body, Predicate) :-
    body_sites(Body, _, Sites),
    member(Site, Sites),
    (   site_node(Site, Predicate, _)
    ;   Site = site(goal(stored_by(Clause, _, _, _), _), _, _, _),
        nonvar(Clause),
        has_predicate(Clause, Predicate)
    ).

% Data that looks like a call of the predicate, or like a closure for it, may be called when the rule runs.
warn_of_data(Others, Term, Names, Name/Arity) :-
    (   Arity > 0,
        member(_-Path, Others),
        foldl(arg, Path, Term, Part),
        functor(Part, Name, Arity, _)
    ->  brief(Term, Names, Text),
        warn("~q stands as data in this clause, and keeps its name there: ~w"-[Name/Arity, Text])
    ;   Term \= (:- _),
        member(Place, Others),
        may_be_closure(Term, Name/Arity, Place)
    ->  brief(Term, Names, Text),
        warn("~q stands as data in this clause, and keeps its name there. If it is called, change \c
              it by hand: ~w"-[Name, Text])
    ;   true
    ).

may_be_closure(Term, Name/Arity, Span-Path) :-
    foldl(arg, Path, Term, Part),
    functor(Part, Name, Given, _),
    Given =< Arity,
    Most is Arity + 8,
    \+ ( between(0, Most, Other),
         names_predicate(Term, Other, Span-Path)
       ).

respelt(Piece, Uses, New, Text) :-
    format(string(Spelling), "~q", [New]),
    keysort(Uses, Sorted),
    reverse(Sorted, LastFirst),
    foldl(respell(Spelling), LastFirst, Piece, Text).

respell(Spelling, (From-To)-_, Text0, Text) :-
    sub_string(Text0, 0, From, _, Before),
    sub_string(Text0, To, _, 0, After),
    atomics_to_string([Before, Spelling, After], Text).
