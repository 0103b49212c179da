:- module(kb_textbook,
          [ textbook_clause/2           % +Clause, -Predicate
          ]).

/** <module> The usual definitions of predicates that cannot be defined

Many files start by defining member/2 or append/3. The built-in means the same,
so these clauses are accepted and ignored. Any other clause for it is refused.
*/

%!  textbook_clause(+Clause, -Predicate) is semidet.

textbook_clause(Clause, Name/Arity) :-
    (   Clause = (Head :- _)
    ->  true
    ;   Head = Clause
    ),
    compound(Head),
    compound_name_arity(Head, Name, Arity),
    definition(Name, Usual),
    Usual =@= Clause,
    !.

definition(member, member(X, [X|_])).
definition(member, (member(X, [Y|_]) :- X = Y)).
definition(member, (member(X, [Y|_]) :- Y = X)).
definition(member, (member(X, [_|T]) :- member(X, T))).
definition(member, (member(X, [Y|T]) :- X = Y ; member(X, T))).
definition(memberchk, (memberchk(X, [X|_]) :- !)).
definition(memberchk, (memberchk(X, [_|T]) :- memberchk(X, T))).
definition(memberchk, (memberchk(X, L) :- member(X, L), !)).
definition(append, append([], L, L)).
definition(append, (append([H|T], L, [H|R]) :- append(T, L, R))).
definition(length, length([], 0)).
definition(length, (length([_|T], N) :- length(T, M), N is M + 1)).
definition(length, (length([_|T], N) :- length(T, M), N is 1 + M)).
definition(is_list, is_list([])).
definition(is_list, (is_list([_|T]) :- is_list(T))).
definition(between, (between(L, H, L) :- L =< H)).
definition(between, (between(L, H, X) :- L < H, M is L + 1, between(M, H, X))).
definition(maplist, maplist(_, [])).
definition(maplist, (maplist(G, [X|Xs]) :- call(G, X), maplist(G, Xs))).
definition(maplist, maplist(_, [], [])).
definition(maplist, (maplist(G, [X|Xs], [Y|Ys]) :- call(G, X, Y), maplist(G, Xs, Ys))).
definition(not, (not(G) :- \+ G)).
definition(not, (not(G) :- G, !, fail ; true)).
definition(not, (not(G) :- call(G), !, fail ; true)).
definition(not, (not(G) :- G, !, fail)).
definition(not, (not(G) :- call(G), !, fail)).
definition(not, not(_)).
definition(once, (once(G) :- G, !)).
definition(once, (once(G) :- call(G), !)).
definition(forall, (forall(C, A) :- \+ (C, \+ A))).
