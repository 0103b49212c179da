:- module(kb_offered,
          [ offered_predicate/2         % ?Predicate, ?Module
          ]).
:- set_module(base(system)).
:- use_module(cron, []).
:- use_module(version_order, []).

/** <module> The predicates that plkb adds to SWI-Prolog's, for queries and programs alike */

%!  offered_predicate(?Predicate, ?Module) is nondet.
%
%   Each is pure, and gives way to a user's own predicate of that name.

offered_predicate(cron_time/4, kb_cron).
offered_predicate(version_compare/3, kb_version_order).
