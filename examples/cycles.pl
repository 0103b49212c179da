% description: Which modules depend on themselves, and by what path
% tags: graphs, dependencies

imports(api, auth).
imports(api, orders).
imports(auth, config).
imports(orders, billing).
imports(billing, mailer).
imports(mailer, orders).
imports(mailer, config).

% Tabling makes this recursion end. The knowledge base tables it by itself; a one-off program needs the directive.
:- table depends/2.
depends(A, B) :- imports(A, B).
depends(A, C) :- imports(A, B), depends(B, C).

in_cycle(Module) :- depends(Module, Module).

% Each cycle once, from its first module in alphabetical order.
cycle([Start|Path]) :- way_back(Start, Start, [], Path).

way_back(Start, Here, _, []) :- imports(Here, Start).
way_back(Start, Here, Seen, [Next|Path]) :-
    imports(Here, Next),
    Next @> Start,
    \+ memberchk(Next, Seen),
    way_back(Start, Next, [Next|Seen], Path).
