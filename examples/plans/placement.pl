% Which machine runs each service? Rent the cheapest machines that have room, and keep replicas apart.

% service(Name, Cores, Gigabytes)
service(web1, 2, 4). service(web2, 2, 4). service(db1, 4, 16). service(db2, 4, 16).
service(cache, 1, 8). service(queue, 2, 2). service(search, 4, 8).
replicas(web1, web2). replicas(db1, db2).

% machine(Name, Cores, Gigabytes, Price)
machine(large1, 16, 32, 70). machine(large2, 16, 32, 70). machine(medium, 8, 32, 45.5). machine(small, 4, 8, 20).

choose(host(S), Machines) :- service(S, _, _), findall(M, machine(M, _, _, _), Machines).
choose(rented(M), 0..1) :- machine(M, _, _, _).

must(cores(M), sum(C * count(host(S) #= M, true), service(S, C, _)) #=< Cores * rented(M)) :- machine(M, Cores, _, _).
must(memory(M), sum(G * count(host(S) #= M, true), service(S, _, G)) #=< Room * rented(M)) :- machine(M, _, Room, _).
must(apart(A, B), host(A) #\= host(B)) :- replicas(A, B).

prefer(cache_beside_web, host(cache) #= host(web1), 5).

objective(min(sum(Price * rented(M), machine(M, _, _, Price)))).
