:- module(kb_show, []).
:- use_module(library(apply), [maplist/3]).
:- use_module('../base/hooks', []).
:- use_module('../base/refusal', [catch_refusal/3]).
:- use_module('../text/printing', [portable_text/4]).
:- use_module('../text/reading', [base_syntax/1, read_text/5]).
:- use_module('../analyse/source_clauses', [namespace_syntax/3]).

/** <module> The `show` request: clauses written with the namespace's operators */

kb_hooks:request(show, [texts], kb_show:show).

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
