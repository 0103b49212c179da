:- module(kb_find, []).
:- use_module('../base/hooks', []).
:- use_module('../base/request_keys', [argument/4]).
:- use_module(arguments, [parse_term/5]).
:- use_module(retract_patterns, [pattern_match/5]).

/** <module> The `find` and `find_first` requests: the stored clauses that a retract pattern takes */

kb_hooks:request(find, [pattern, bind], kb_find:find).
kb_hooks:request(find_first, [pattern, limit], kb_find:find).

find(Ns, Request, Match) :-
    get_dict(pattern, Request, Text),
    parse_term(Ns, Request, Text, Term, Names),
    argument(Request, limit, infinite, Limit),
    pattern_match(Ns, Term, Names, Limit, Match).
