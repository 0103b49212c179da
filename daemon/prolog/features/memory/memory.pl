:- module(memory_memory, []).
:- use_module(library(apply), [maplist/3]).
:- use_module('../../api', [term_value/2, text_form/2]).
:- use_module(relations, []).

/** <module> Typed memory's part in the knowledge base

The daemon keeps an index of the typed facts and answers most of memory's calls
from it. It parses no Prolog, so it has the clauses taken apart here, by the requests
`fields` and `names`.
*/

kb_hooks:always_defined(_, Predicate) :-
    typed(Predicate).

kb_hooks:fallback(reachable/4, memory_relations:reachable, [relation/3]).
kb_hooks:fallback(path/5, memory_relations:path, [relation/3]).
kb_hooks:fallback(neighbors/4, memory_relations:neighbors, [relation/3]).
kb_hooks:fallback(memory_graph/3, memory_relations:graph_pattern, [relation/3]).

kb_hooks:request(fields, [texts], memory_memory:fields).
kb_hooks:request(names, [texts], memory_memory:names).

fields(_, Request, _{fields: Fields}) :-
    each_text(Request, fact_values, Fields).

names(_, Request, _{names: Names}) :-
    each_text(Request, constraint_name, Names).

typed(entity/1).
typed(attribute/3).
typed(relation/3).
typed(metric/3).
typed(tag/2).
typed(context/2).
typed(statement/1).

:- meta_predicate
    each_text(+, 2, -).

each_text(Request, Describe, Results) :-
    get_dict(texts, Request, Texts),
    maplist(text_form, Texts, Forms),
    maplist(Describe, Forms, Results).

fact_values(fact(Head), Values) :-
    Head =.. [_|Arguments],
    maplist(term_value, Arguments, Values).

constraint_name(directive(_), null).
constraint_name(fact(Head), Name) :-
    clause_name(Head, true, Name).
constraint_name(rule(Head, Body), Name) :-
    clause_name(Head, Body, Name).

% A new constraint replaces the one of the same name, so never(X-low) and never(X-high) must not
% both be called `-`.
clause_name(Head, Body, Name) :-
    (   Head \= never(_)
    ->  functor(Head, Atom, _, _)
    ;   Head = never(Why),
        has_own_name(Why)
    ->  functor(Why, Atom, _, _)
    ;   variant_sha1(Head-Body, Hash),
        sub_atom(Hash, 0, 12, _, Digits),
        atom_concat(never_, Digits, Atom)
    ),
    atom_string(Atom, Name).

has_own_name(Why) :-
    atom(Why),
    !.
has_own_name(Why) :-
    compound(Why),
    compound_name_arity(Why, Name, Arity),
    atom(Name),
    sub_atom(Name, 0, 1, _, First),
    char_type(First, csym),
    \+ ( Arity == 2,
         current_op(_, Type, system:Name),
         memberchk(Type, [xfx, xfy, yfx])
       ).
