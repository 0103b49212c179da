:- module(kb_same_heads, []).
:- use_module(library(apply), [convlist/3, maplist/3]).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../base/hooks', []).
:- use_module('../store/clause_forms', [text_form/2]).

/** <module> The `same_heads` request: which other rules a call could use beside the new ones */

kb_hooks:request(same_heads, [rules, others], kb_same_heads:same_heads).

same_heads(_, Request, _{same: Same}) :-
    _{rules: Rules, others: Others} :< Request,
    convlist(head, Rules, Heads),
    maplist(unifies_with(Heads), Others, Same).

head(Text, Head) :-
    text_form(Text, rule(Head, _)).

unifies_with(Heads, Text, Same) :-
    truth(( head(Text, Head), memberchk(Head, Heads) ), Same).
