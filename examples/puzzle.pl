% description: Four neighbours, four floors and four instruments
% tags: puzzle

% Ada, Ben, Cleo and Dev live on floors 1 to 4, and each plays one instrument.
%   1. The drummer lives on the first floor.
%   2. Ada lives just above the cellist.
%   3. Ben lives above Ada, and does not play the flute.
%   4. Cleo is not the drummer.
% Who plays the harp?

house(House) :-
    House = [lives(1, _, drums), lives(2, _, _), lives(3, _, _), lives(4, _, _)],
    nextto(lives(_, _, cello), lives(AdaFloor, ada, _), House),
    member(lives(BenFloor, ben, BenPlays), House),
    BenFloor > AdaFloor,
    member(lives(_, cleo, CleoPlays), House),
    member(lives(_, dev, _), House),
    member(lives(_, _, flute), House),
    member(lives(_, _, harp), House),
    BenPlays \== flute,
    CleoPlays \== drums.

plays(Who, Instrument) :- house(House), member(lives(_, Who, Instrument), House).
