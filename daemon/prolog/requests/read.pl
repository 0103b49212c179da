:- module(kb_read,
          [ read_pieces/3,              % +Ns, +Request, -Reply
            show/3,                     % +Ns, +Request, -Reply
            file_operators/2,           % +Request, -Operators
            term_item/5                 % +Term, +Names, +Operators, -Item, -Implied
          ]).
:- use_module(library(apply), [foldl/5, include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/refusal', [catch_refusal/3, refuse/2]).
:- use_module('../text/operators',
              [clpfd_operator/1, operator_module/2, standard_module/1, toplevel_module/1,
               toplevel_operator/1]).
:- use_module('../text/printing', [brief/3, portable_text/4, predicate_text/2]).
:- use_module('../text/reading',
              [base_syntax/1, bind_names/3, check_no_dots/2, checked_id/2, read_text/5]).
:- use_module('../policy/builtins', [pure_predicate/5]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module('../policy/error_messages', [check_definable/1]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../policy/static_checks', [check_site/1]).
:- use_module('../store/clause_forms', [clause_form/2]).
:- use_module('../store/store', [namespace_operators/2]).
:- use_module('../analyse/source_clauses', [namespace_syntax/3]).
:- use_module('../eval/query_state', [room_for_warning/0, take_warnings/1]).
:- use_module('../lint/clause_lint', [lint_clause/5]).
:- use_module(arguments, [argument/4, request_syntax/3]).

/** <module> The `read` and `show` requests

Whatever becomes an item can be applied by the keeper without fail.
*/

%!  read_pieces(+Ns, +Request:dict, -Reply:dict) is det.

read_pieces(Ns, Request, _{items: Items, warnings: Warnings, implied: Implied}) :-
    get_dict(pieces, Request, Pieces),
    argument(Request, scope, "call", ScopeText),
    atom_string(Scope, ScopeText),
    argument(Request, bind, _{}, Bind),
    argument(Request, lint, false, Lint),
    request_syntax(Ns, Request, syntax(_, Quotes)),
    file_operators(Request, InFile),
    (   Scope == call
    ->  namespace_operators(Ns, Visible)
    ;   Visible = InFile
    ),
    reader(Visible, InFile, Quotes, [], Reader),
    foldl(read_piece(how(Scope, Bind, Lint)), Pieces, Items, Reader, reader(_, _, _, Found)),
    sort(Found, Implied),
    take_warnings(Warnings).

reader(Visible, InFile, Quotes, Implied,
       reader(syntax(Module, Quotes), Visible, InFile, Implied)) :-
    operator_module(Visible, Module).

%!  file_operators(+Request:dict, -Operators:list) is det.
%
%   Those that the directives in `operators` declare.

file_operators(Request, Operators) :-
    argument(Request, operators, [], Texts),
    maplist(text_operators, Texts, Lists),
    append(Lists, Operators).

text_operators(Text, Operators) :-
    base_syntax(Syntax),
    read_text(Text, Syntax, Term, _, _),
    clause_form(Term, Form),
    form_operators(Form, Operators).

form_operators(Form, Operators) :-
    (   Form = directive(Goal)
    ->  directive_effects(Goal, Effects),
        include(subsumes_term(op(_, _, _)), Effects, Operators)
    ;   Operators = []
    ).

read_piece(How, Piece, Item, Reader0, Reader) :-
    catch_refusal(once(piece_item(How, Piece, Item, Reader0, Reader)),
                  Error,
                  ( Item = _{error: Error},
                    Reader = Reader0
                  )).

piece_item(how(Scope, Bind, Lint), Piece, [Id, Predicate, Kind, Text], Reader0, Reader) :-
    Reader0 = reader(Syntax, Visible0, InFile0, Implied0),
    read_text(Piece, Syntax, Term, All, Ending),
    bind_names(Bind, All, Names),
    checked_form(Term, Names, Form, Id, Predicate, Kind),
    check_no_dots(Piece, Term),
    (   Scope-Ending-Names == file-period-All,
        reads_alone(Piece, Syntax, Visible0, Term)
    ->  Text = null,
        Implied = Implied0
    ;   file_text(Term, Form, Names, InFile0, Text, Needed),
        append(Needed, Implied0, Implied)
    ),
    (   Lint == true,
        room_for_warning
    ->  lint_clause(Form, Term, Names, Piece, Syntax)
    ;   true
    ),
    form_operators(Form, Declared),
    (   Declared == []
    ->  Reader = reader(Syntax, Visible0, InFile0, Implied)
    ;   append(Visible0, Declared, Visible),
        append(InFile0, Declared, InFile),
        Syntax = syntax(_, Quotes),
        reader(Visible, InFile, Quotes, Implied, Reader)
    ).

reads_alone(_, syntax(_, string), [], _) :-
    !.
reads_alone(Piece, _, _, Term) :-
    base_syntax(Base),
    catch_refusal(read_text(Piece, Base, Plain, _, _), _, fail),
    Plain =@= Term.

%!  term_item(+Term, +Names:list, +Operators:list, -Item:list, -Implied:list) is det.
%
%   The item for a clause that is to be appended to a file with Operators.

term_item(Term, Names, Operators, [Id, Predicate, Kind, Text], Implied) :-
    checked_form(Term, Names, Form, Id, Predicate, Kind),
    file_text(Term, Form, Names, Operators, Text, Implied).

checked_form(Term, Names, Form, Id, Predicate, Kind) :-
    catch(clause_form(Term, Form), error(Formal, _), bad_grammar(Formal)),
    check_form(Form, Names, Id, Predicate, Kind).

bad_grammar(resource_error(What)) :-
    !,
    throw(error(resource_error(What), _)).
bad_grammar(_) :-
    refuse(syntax_error,
           [ detail("the grammar rule cannot be translated"),
             hint("Use nonterminals, lists of terminals and {Goals}: greeting --> [hello], name."),
             line(1),
             column(1)
           ]).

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
check_form(directive(Goal), _, Id, ":-", directive) :-
    checked_id((:- Goal), Id),
    directive_effects(Goal, _).

check_head(Head, Predicate) :-
    (   Head == end_of_file
    ->  refuse(syntax_error,
               [ detail("end_of_file would hide the rest of the file from Prolog"),
                 hint("Remove it, and comment out what should not load."),
                 line(1),
                 column(1)
               ])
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

% `?- Goal` is written as the directive that it is.
file_text(Term, Form, Names, Operators, Text, Implied) :-
    (   Form = directive(Goal)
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

% Only a text that has one of the operators of plain `swipl` can read otherwise there.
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

%!  show(+Ns, +Request:dict, -Reply:dict) is det.

show(Ns, Request, _{texts: Shown}) :-
    get_dict(texts, Request, Texts),
    base_syntax(Base),
    namespace_syntax(Ns, string, syntax(Module, _)),
    maplist(show_text(Base, Module), Texts, Shown).

show_text(Base, Module, Text, Shown) :-
    (   catch_refusal(read_text(Text, Base, Term, Names, _), _, fail),
        portable_text(Term, Names, [Module], Tidy)
    ->  Shown = Tidy
    ;   Shown = Text
    ).
