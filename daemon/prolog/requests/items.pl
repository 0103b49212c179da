:- module(kb_items,
          [ term_item/5,                % +Term, +Names, +Operators, -Item, -Implied
            checked_form/6,             % +Term, +Names, -Form, -Id, -Predicate, -Kind
            with_mark/4,                % +Form, +Names, +Bare, -Item
            file_text/6,                % +Term, +Form, +Names, +Operators, -Text, -Implied
            file_operators/2,           % +Request, -Operators
            form_operators/2            % +Form, -Operators
          ]).
:- use_module(library(apply), [include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/refusal', [refuse/2, refuse_syntax/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/operators',
              [clpfd_operator/1, operator_module/2, standard_module/1, toplevel_module/1,
               toplevel_operator/1]).
:- use_module('../text/printing', [brief/3, clause_text/4, portable_text/4, predicate_text/2]).
:- use_module('../text/reading', [checked_id/2]).
:- use_module('../policy/builtins', [pure_predicate/5]).
:- use_module('../policy/definable', [check_definable/1]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module('../policy/mark_directives', [mark_directive/3]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../policy/static_checks', [check_site/1]).
:- use_module('../store/clause_forms', [clause_form/2, text_form/2]).

/** <module> Checking a clause and writing it as an item

The keeper can apply any item without an error.
*/

%!  term_item(+Term, +Names:list, +Operators:list, -Item:list, -Implied:list) is det.
%
%   The item for a clause that is to be appended to a file with Operators.

term_item(Term, Names, Operators, Item, Implied) :-
    checked_form(Term, Names, Form, Id, Predicate, Kind),
    file_text(Term, Form, Names, Operators, Text, Implied),
    with_mark(Form, Names, [Id, Predicate, Kind, Text], Item).

%!  with_mark(+Form, +Names:list, +Bare:list, -Item:list) is det.
%
%   The item of a dispute or a lapse has a fifth part, which tells the daemon what it says.

with_mark(Form, Names, Bare, Item) :-
    (   Form = directive(Goal),
        mark_directive(Goal, Clause, Says)
    ->  checked_form(Clause, Names, _, Target, Predicate, _),
        mark(Says, Clause-Names, Target, Predicate, Mark),
        append(Bare, [Mark], Item)
    ;   Item = Bare
    ).

mark(lapse(Due), _, Target, _, _{lapse: _{target: Target, due: Due}}).
mark(dispute(Reason), Clause-Names, Target, Predicate,
     _{dispute: _{target: Target, predicate: Predicate, clause: Text, reason: Reason}}) :-
    operator_module([], Base),
    clause_text(Clause, Names, Base, Text).

%!  checked_form(+Term, +Names:list, -Form, -Id, -Predicate, -Kind) is det.
%
%   Refuses a clause that is wrong in every knowledge base.

checked_form(Term, Names, Form, Id, Predicate, Kind) :-
    catch(clause_form(Term, Form), error(Formal, _), bad_grammar(Formal)),
    check_form(Form, Names, Id, Predicate, Kind).

bad_grammar(resource_error(What)) :-
    !,
    throw(error(resource_error(What), _)).
bad_grammar(_) :-
    refuse_syntax("the grammar rule cannot be translated",
                  "Use nonterminals, lists of terminals and {Goals}: greeting --> [hello], name.").

check_form(fact(Head), Names, Id, Predicate, fact) :-
    check_head(Head, Predicate),
    checked_id(Head, Id),
    ignore(kb_hooks:check_clause(Head, true, Names)).
check_form(rule(Head, Body), Names, Id, Predicate, rule) :-
    check_head(Head, Predicate),
    checked_id((Head :- Body), Id),
    body_sites(Body, _, Sites),
    maplist(check_site, Sites),
    maplist(check_call_arity, Sites),
    ignore(kb_hooks:check_clause(Head, Body, Names)).
% The daemon writes lapses by itself, so their ids are ones that it can work out (clause/mark.rs).
check_form(directive(Goal), Names, Id, ":-lapse", lapse) :-
    mark_directive(Goal, Clause, lapse(Due)),
    !,
    checked_form(Clause, Names, _, Target, _, _),
    checked_id(lapse(Target, Due), Id).
check_form(directive(Goal), _, Id, ":-", directive) :-
    checked_id((:- Goal), Id),
    directive_effects(Goal, _).

check_head(Head, Predicate) :-
    (   Head == end_of_file
    ->  refuse_syntax("end_of_file would hide the rest of the file from Prolog",
                      "Remove it, and comment out what should not load.")
    ;   check_definable(Head),
        functor(Head, Name, Arity),
        predicate_text(Name/Arity, Predicate)
    ).

check_call_arity(Site) :-
    (   Site = site(goal(Goal, _), _, _, _),
        functor(Goal, _, Arity),
        tuning(arity, Max),
        Arity > Max
    ->  check_definable(Goal)
    ;   true
    ).

%!  file_text(+Term, +Form, +Names:list, +Operators:list, -Text, -Implied:list) is det.
%
%   Text is Term for a file with Operators. `?- Goal` is written as `:- Goal`.

file_text(Term, Form, Names, Operators, Text, Implied) :-
    (   Term = (?- Goal)
    ->  Written = (:- Goal)
    ;   Written = Term
    ),
    operator_module([], Base),
    operator_module(Operators, File),
    sort([Base, File], Readers),
    (   Form = rule(_, Body),
        uses_clpfd(Body)
    ->  Writer = Base,
        term_item((:- use_module(library(clpfd))), [], [], Directive, _),
        Implied = [Directive]
    ;   standard_module(Writer),
        Implied = []
    ),
    (   portable_text(Written, Names, [Writer|Readers], Usual),
        swipl_text(Usual, Written, Names, Operators, [Writer|Readers], Text)
    ->  true
    ;   brief(Term, Names, Brief),
        refuse(invalid_argument,
               [ detail("~w cannot be written to a file"-[Brief]),
                 hint("Store only atoms, numbers, strings and terms made of them.")
               ])
    ).

% Plain `swipl` has a few more operators, such as `$`. A text that has one must read the same
% there.
swipl_text(Usual, Term, Names, Operators, [Writer|Readers], Text) :-
    (   toplevel_operator(op(_, _, Name)),
        sub_string(Usual, _, _, _, Name)
    ->  findall(Operator, toplevel_operator(Operator), Extra),
        append(Extra, Operators, All),
        operator_module(All, InFile),
        (   standard_module(Writer)
        ->  toplevel_module(Plain)
        ;   operator_module(Extra, Plain)
        ),
        portable_text(Term, Names, [Writer, Plain, InFile|Readers], Text)
    ;   Text = Usual
    ).

uses_clpfd(Body) :-
    body_sites(Body, _, Sites),
    member(site(goal(Goal, _), _, _, _), Sites),
    functor(Goal, Name, Arity),
    pure_predicate(Name, Arity, clpfd, _, _),
    clpfd_operator(op(_, _, Name)),
    (   Name == in
    ->  arg(2, Goal, Domain),
        sub_term(Range, Domain),
        compound(Range),
        compound_name_arity(Range, '..', 2)
    ;   true
    ),
    !.

%!  file_operators(+Request:dict, -Operators:list) is det.
%
%   Those that the directives in `operators` declare.

file_operators(Request, Operators) :-
    argument(Request, operators, [], Texts),
    maplist(text_operators, Texts, Lists),
    append(Lists, Operators).

text_operators(Text, Operators) :-
    text_form(Text, Form),
    form_operators(Form, Operators).

%!  form_operators(+Form, -Operators:list) is det.

form_operators(Form, Operators) :-
    (   Form = directive(Goal)
    ->  directive_effects(Goal, Effects),
        include(subsumes_term(op(_, _, _)), Effects, Operators)
    ;   Operators = []
    ).
