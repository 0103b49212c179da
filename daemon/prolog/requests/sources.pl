:- module(kb_sources, []).
:- use_module(library(apply), [exclude/3, maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module('../base/hooks', []).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../policy/source_directives', [source_declaration/2, source_parts/4]).
:- use_module('../store/clause_forms', [text_form/2]).
:- use_module(items, [term_item/5]).

/** <module> The `declarations` and `complete_source` requests: reading and rewriting a source's directive */

kb_hooks:request(declarations, [texts], kb_sources:declarations).
kb_hooks:request(complete_source, [text, root, columns], kb_sources:complete_source).

declarations(_, Request, _{sources: Declarations}) :-
    get_dict(texts, Request, Texts),
    maplist(declaration, Texts, Declarations).

declaration(Text, Declaration) :-
    (   text_form(Text, directive(Goal)),
        source_declaration(Goal, Found)
    ->  Declaration = Found
    ;   Declaration = null
    ).

complete_source(_, Request, _{item: Item}) :-
    get_dict(text, Request, Text),
    text_form(Text, directive(Goal)),
    source_parts(Goal, Name, Pattern, Given),
    exclude(==(columns([])), Given, Kept),
    findall(Option, new_option(Request, Option), New),
    append(Kept, New, Options),
    term_item((:- source(Name, Pattern, Options)), [], [], Item, _).

new_option(Request, columns(Columns)) :-
    argument(Request, columns, [], Texts),
    Texts \== [],
    maplist(atom_string, Columns, Texts).
new_option(Request, root(Root)) :-
    argument(Request, root, none, Text),
    string(Text),
    atom_string(Root, Text).
