% description: Personal data that reaches a third party with no agreement
% tags: privacy, graphs

personal(email).
personal(address).

collects(shop, email).
collects(shop, address).
collects(shop, basket).

sends(shop, warehouse).
sends(shop, analytics).
sends(warehouse, courier).
sends(analytics, ad_network).

% The system removes this field from all that it sends.
strips(warehouse, email).
strips(analytics, address).

third_party(courier).
third_party(ad_network).

agreement(courier, address).

:- table holds/2.
holds(System, Field) :- collects(System, Field).
holds(System, Field) :- sends(From, System), holds(From, Field), \+ strips(From, Field).

leak(Field, Party) :-
    personal(Field),
    third_party(Party),
    holds(Party, Field),
    \+ agreement(Party, Field).
