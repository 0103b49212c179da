% When a release may go out. Load it with: plkb load policy.pl --as core/deploy.pl
% CI, reviewers and whoever is on call each assert what they know:
%
%   author(Release, Person).       tests(Release, passed).
%   approved(Release, Person).     embargo(Environment, Reason).

:- dynamic author/2, tests/2, approved/2, embargo/2, deployed/2.

environment(staging).
environment(production).

% may_deploy(Release, Environment): nothing stands in the way.
may_deploy(Release, Environment) :-
    \+ obstacle(Release, Environment, _).

% obstacle(Release, Environment, Why): one reason to hold the release back.
obstacle(_, Environment, unknown_environment) :-
    \+ environment(Environment).
obstacle(Release, _, tests_not_passed) :-
    \+ tests(Release, passed).
obstacle(_, Environment, under_embargo(Reason)) :-
    embargo(Environment, Reason).
obstacle(Release, production, not_tried_in_staging) :-
    \+ deployed(Release, staging).
obstacle(Release, production, not_approved) :-
    \+ approved(Release, _).

never(self_approval(Release, Person)) :-
    author(Release, Person),
    approved(Release, Person).
