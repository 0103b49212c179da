:- module(kb_match, []).
:- use_module(library(apply), [maplist/3]).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/refusal', [catch_refusal/3]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/reading', [base_syntax/1, read_text/5]).
:- use_module('../store/clause_forms', [clause_form/2]).
:- use_module(arguments, [parse_term/5]).
:- use_module(retract_patterns, [pattern/2, pattern_predicate/2, takes/3]).

/** <module> The `match` request: which of some texts a retract pattern takes */

kb_hooks:request(match, [pattern, texts], kb_match:match).

match(Ns, Request, _{predicate: Predicate, matches: Matches}) :-
    get_dict(pattern, Request, Text),
    parse_term(Ns, Request, Text, Term, _),
    pattern(Term, Pattern),
    pattern_predicate(Pattern, Predicate),
    argument(Request, texts, [], Texts),
    base_syntax(Syntax),
    maplist(matches(Pattern, Syntax), Texts, Matches).

matches(Pattern, Syntax, Text, Matches) :-
    truth(( catch_refusal(read_text(Text, Syntax, Term, _, _), _, fail),
            clause_form(Term, Form),
            takes(Pattern, Form, Term)
          ),
          Matches).
