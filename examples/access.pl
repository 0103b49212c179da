% description: Who can reach a permission that none of their own roles grants
% tags: security, roles

has_role(ada, admin).
has_role(ben, developer).
has_role(cleo, support).

grants(admin, read(secrets)).
grants(admin, edit(pipeline)).
grants(developer, edit(pipeline)).
grants(deployer, read(secrets)).
grants(support, read(tickets)).

% Whoever edits the thing can make it act with this role.
runs_as(pipeline, deployer).

:- table acts_as/2.
acts_as(User, Role) :- has_role(User, Role).
acts_as(User, Role) :- acts_as(User, Held), grants(Held, edit(Thing)), runs_as(Thing, Role).

granted(User, Permission) :- has_role(User, Role), grants(Role, Permission).

escalation(User, Permission) :-
    acts_as(User, Role),
    grants(Role, Permission),
    \+ granted(User, Permission).
