% The direction of imports among this project's Rust modules, as docs/architecture.md describes it.

:- source(imports, '{daemon,client}/src/**', [format(imports)]).

% layers(Folder, Rows): each part of the folder may import from its own row and from earlier ones.
layers('daemon/src', [[os], [clause], [error], [protocol], [store, engine, child], [kb], [features], [rpc], [server]]).
layers('daemon/src/kb', [[caller, receipt], [namespace], [parse], [sync], [namespaces], [write], [read]]).

% The parts of these folders may not import from each other in a circle.
no_circles('daemon/src').
no_circles('daemon/src/features').
no_circles('client/src').
no_circles('client/src/cli').

violation(imports_upward(From, To)) :-
    crosses(Folder, From, To, FromPart, ToPart),
    row(Folder, FromPart, Own),
    row(Folder, ToPart, Other),
    Other > Own.
violation(in_no_layer(Folder, Part)) :-
    layers(Folder, _),
    file(File),
    part(Folder, File, Part),
    \+ row(Folder, Part, _).
violation(in_a_circle(From, To)) :-
    no_circles(Folder),
    crosses(Folder, From, To, FromPart, ToPart),
    leads_to(Folder, ToPart, FromPart).
violation(unresolved(From, Text)) :-
    imports(From, unresolved(Text)),
    sub_atom(Text, 0, _, _, 'crate::').

file(File) :- imports(File, _).
file(File) :- imports(_, File), atom(File).

% part(Folder, File, Part): the file is in that module of the folder. The folder's own file is in none.
part(Folder, File, Part) :-
    atom_concat(Folder, Rest, File),
    atomic_list_concat(['', Name|_], /, Rest),
    atomic_list_concat([Part|_], '.', Name),
    \+ memberchk(Part, [mod, lib, main]).

row(Folder, Part, Number) :-
    layers(Folder, Rows),
    nth1(Number, Rows, Row),
    memberchk(Part, Row).

crosses(Folder, From, To, FromPart, ToPart) :-
    distinct(Folder, ( layers(Folder, _) ; no_circles(Folder) )),
    imports(From, To),
    atom(To),
    part(Folder, From, FromPart),
    part(Folder, To, ToPart),
    FromPart \== ToPart.

uses(Folder, A, B) :- crosses(Folder, _, _, A, B).

leads_to(Folder, A, B) :- uses(Folder, A, B).
leads_to(Folder, A, C) :- leads_to(Folder, A, B), uses(Folder, B, C).
