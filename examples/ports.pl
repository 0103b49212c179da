% description: The lowest ports that fit every rule, by CLP(FD)
% tags: constraints

:- use_module(library(clpfd)).

taken(8000).
taken(8002).
taken(8005).

assignment([web-Web, metrics-Metrics, api-Api, admin-Admin]) :-
    Ports = [Web, Metrics, Api, Admin],
    Ports ins 8000..8010,
    all_distinct(Ports),
    findall(Port, taken(Port), Taken),
    maplist(avoids(Taken), Ports),
    Metrics #= Web + 1,
    Api mod 2 #= 0,
    Admin #> max(Metrics, Api),
    once(labeling([min(Admin)], Ports)).

avoids(Taken, Port) :- maplist(#\=(Port), Taken).
