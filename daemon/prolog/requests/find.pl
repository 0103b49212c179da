:- module(kb_find, []).
:- use_module('../base/hooks', []).
:- use_module(arguments, [parse_term/5]).
:- use_module(retract_patterns, [pattern_match/4]).

/** <module> The `find` request: the stored clauses that a retract pattern takes */

kb_hooks:request(find, [pattern, bind], kb_find:find).

find(Ns, Request, Match) :-
    get_dict(pattern, Request, Text),
    parse_term(Ns, Request, Text, Term, Names),
    pattern_match(Ns, Term, Names, Match).
