% description: Invariants of an order's life cycle, and the states that break them
% tags: verification, graphs

initial(placed).
final(delivered).
final(cancelled).

% move(From, Event, To)
move(placed, pay, paid).
move(placed, cancel, cancelled).
move(placed, rush, packed).
move(paid, pack, packed).
move(packed, ship, shipped).
move(shipped, arrive, delivered).
move(shipped, lose, missing).
move(returned, refund, cancelled).

:- table reachable/1, can_finish/1, unpaid/1.

reachable(State) :- initial(State).
reachable(State) :- reachable(Before), move(Before, _, State).

can_finish(State) :- final(State).
can_finish(State) :- move(State, _, Next), can_finish(Next).

unpaid(State) :- initial(State).
unpaid(State) :- unpaid(Before), move(Before, Event, State), Event \== pay.

broken(unreachable(State)) :- move(State, _, _), \+ reachable(State).
broken(stuck(State)) :- reachable(State), \+ can_finish(State).
broken(shipped_unpaid) :- unpaid(shipped).
