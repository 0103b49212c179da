% The fewest imports to cut, so that no cycle is left. It needs imports/2, as from
%     plkb source add imports 'src/**' --format imports
% Each module on a cycle gets a rank. An import that does not lead to a lower rank has to go.

in_cycle(Module, Group) :- strong_component(imports/2, Group), Group = [_, _|_], member(Module, Group).

choose(rank(Module), 1..Size) :- in_cycle(Module, Group), length(Group, Size).

prefer(imports(From, To), rank(From) #> rank(To), 1) :- in_cycle(From, Group), imports(From, To), memberchk(To, Group).
