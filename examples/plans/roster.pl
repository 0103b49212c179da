% Who is on call each day of a week? Two people a day, one of them senior, and nobody two days running.

person(ann). person(ben). person(cleo). person(dev). person(eli).
senior(ann). senior(ben). senior(cleo).
day(D) :- between(1, 7, D).
away(ann, 1). away(ben, 6). away(ben, 7). away(eli, 3).
dislikes(dev, 6, 3). dislikes(dev, 7, 3). dislikes(cleo, 7, 1). dislikes(ann, 6, 2).

choose(on_call(P, D), 0..1) :- person(P), day(D).

must(covered(D), sum(on_call(P, D), person(P)) #= 2) :- day(D).
must(has_senior(D), sum(on_call(P, D), senior(P)) #>= 1) :- day(D).
must(away(P, D), on_call(P, D) #= 0) :- away(P, D).
must(rest(P, D), on_call(P, D) + on_call(P, Next) #=< 1) :- person(P), day(D), Next is D + 1, day(Next).
must(fair(P), sum(on_call(P, D), day(D)) #=< 3) :- person(P).

objective(min(sum(Cost * on_call(P, D), dislikes(P, D, Cost)))).
