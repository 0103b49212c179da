:- module(kb_read, []).
:- use_module(library(apply), [foldl/5]).
:- use_module(library(lists), [append/3]).
:- use_module('../base/hooks', []).
:- use_module('../base/refusal', [catch_refusal/3]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/operators', [operator_module/2]).
:- use_module('../text/reading', [base_syntax/1, bind_names/3, check_no_dots/2, read_text/5]).
:- use_module('../store/store', [namespace_operators/2]).
:- use_module('../eval/query_state', [room_for_warning/0, take_warnings/1]).
:- use_module('../lint/clause_lint', [lint_clause/5]).
:- use_module('../lint/lossy_numbers', [lint_numbers/2]).
:- use_module(arguments, [request_quotes/2]).
:- use_module(items, [checked_form/6, file_operators/2, file_text/6, form_operators/2, with_mark/4]).

/** <module> The `read` request: from the text of clauses to items */

kb_hooks:request(read,
                 [pieces, scope, bind, strings_as_atoms, lint, operators],
                 kb_read:read_pieces).

read_pieces(Ns, Request, _{items: Items, warnings: Warnings, implied: Implied}) :-
    get_dict(pieces, Request, Pieces),
    argument(Request, scope, "call", ScopeText),
    atom_string(Scope, ScopeText),
    argument(Request, bind, _{}, Bind),
    argument(Request, lint, false, Lint),
    request_quotes(Request, Quotes),
    file_operators(Request, InFile),
    (   Scope == call
    ->  namespace_operators(Ns, Visible)
    ;   Visible = InFile
    ),
    reader(Visible, InFile, Quotes, [], Reader),
    foldl(read_piece(how(Scope, Bind, Lint)), Pieces, Items, Reader, reader(Syntax, _, _, Found)),
    (   Lint == true
    ->  lint_numbers(Pieces, Syntax)
    ;   true
    ),
    sort(Found, Implied),
    take_warnings(Warnings).

reader(Visible, InFile, Quotes, Implied,
       reader(syntax(Module, Quotes), Visible, InFile, Implied)) :-
    operator_module(Visible, Module).

read_piece(How, Piece, Item, Reader0, Reader) :-
    catch_refusal(once(piece_item(How, Piece, Item, Reader0, Reader)),
                  Error,
                  ( Item = _{error: Error},
                    Reader = Reader0
                  )).

piece_item(how(Scope, Bind, Lint), Piece, Item, Reader0, Reader) :-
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
    with_mark(Form, Names, [Id, Predicate, Kind, Text], Item),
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
