% description: Services in waves, each after all that it needs
% tags: dependencies, ordering

service(database).
service(queue).
service(auth).
service(worker).
service(api).
service(web).

needs(auth, database).
needs(worker, database).
needs(worker, queue).
needs(api, auth).
needs(api, queue).
needs(web, api).

% Fails if the needs form a cycle.
waves(Waves) :- findall(Service, service(Service), All), waves(All, Waves).

waves([], []).
waves(Waiting, [Ready|Later]) :-
    partition(ready(Waiting), Waiting, Ready, Rest),
    Ready \== [],
    waves(Rest, Later).

ready(Waiting, Service) :- forall(needs(Service, Other), \+ memberchk(Other, Waiting)).
