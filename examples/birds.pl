% description: Names a common European bird by asking what it looks like
% tags: interview

% A species has the traits of its family, and a family those of its order.
% Plumage is that of the adult male in spring.

mcp_tool(identify_bird, "Name a common European bird that the user has seen, by asking them about it.",
         bird(Bird), [out(bird, Bird)]).

askable(bill(_), "What shape is its bill?", [flat, hooked, dagger, chisel, conical, thin]).
askable(bill_colour(_), "What colour is most of its bill?", [orange, yellow]).
askable(head(_), "What colour is most of its head?", [green, black, chestnut]).
askable(plumage(_), "What colour is most of its plumage?", [grey, white, brown, blue, green, black, pied]).
askable(cap(_), "What colour is its cap?", [blue, black]).
askable(wings(_), "What shape are its wings in flight?", [pointed, broad]).
askable(has(_), "Does it have ~w?").
askable(swims, "Does it swim?").
askable(hovers, "Does it hover over open ground?").
askable(climbs, "Does it climb tree trunks?").
askable(feeds_in_flight, "Does it catch its food in long, fast flights?").

order(waterfowl) :- bill(flat), swims.
order(owls) :- bill(hooked), has('a flat, round face').
order(falcons) :- bill(hooked), \+ order(owls), wings(pointed).
order(hawks) :- bill(hooked), \+ order(owls), wings(broad).
order(herons) :- bill(dagger), has('long legs').
order(kingfishers) :- bill(dagger), \+ has('long legs').
order(woodpeckers) :- bill(chisel), climbs.
order(songbirds) :- bill(conical) ; bill(thin).

family(swan) :- order(waterfowl), has('a very long neck').
family(duck) :- order(waterfowl), \+ has('a very long neck').
family(barn_owl) :- order(owls), has('a white, heart-shaped face').
family(true_owl) :- order(owls), \+ has('a white, heart-shaped face').
family(falcon) :- order(falcons).
family(hawk) :- order(hawks).
family(heron) :- order(herons).
family(kingfisher) :- order(kingfishers).
family(woodpecker) :- order(woodpeckers).
family(finch) :- order(songbirds), bill(conical).
family(swallow) :- order(songbirds), bill(thin), feeds_in_flight.
family(tit) :- order(songbirds), bill(thin), \+ feeds_in_flight, has('white cheeks').

bird(mute_swan) :- family(swan), bill_colour(orange).
bird(whooper_swan) :- family(swan), bill_colour(yellow).
bird(mallard) :- family(duck), head(green).
bird(tufted_duck) :- family(duck), head(black).
bird(wigeon) :- family(duck), head(chestnut).
bird(barn_owl) :- family(barn_owl).
bird(long_eared_owl) :- family(true_owl), has('ear tufts').
bird(tawny_owl) :- family(true_owl), \+ has('ear tufts').
bird(kestrel) :- family(falcon), hovers.
bird(peregrine) :- family(falcon), \+ hovers.
bird(red_kite) :- family(hawk), has('a forked tail').
bird(buzzard) :- family(hawk), \+ has('a forked tail').
bird(grey_heron) :- family(heron), plumage(grey).
bird(little_egret) :- family(heron), plumage(white).
bird(bittern) :- family(heron), plumage(brown).
bird(kingfisher) :- family(kingfisher), plumage(blue).
bird(green_woodpecker) :- family(woodpecker), plumage(green).
bird(black_woodpecker) :- family(woodpecker), plumage(black).
bird(great_spotted_woodpecker) :- family(woodpecker), plumage(pied).
bird(goldfinch) :- family(finch), has('a red face').
bird(bullfinch) :- family(finch), \+ has('a red face'), has('a pink breast and a black cap').
bird(greenfinch) :- family(finch), plumage(green).
bird(barn_swallow) :- family(swallow), has('a red face').
bird(house_martin) :- family(swallow), has('a white rump').
bird(blue_tit) :- family(tit), cap(blue).
bird(great_tit) :- family(tit), cap(black), has('a yellow belly').
