:- module(kb_hooks, []).

/** <module> Where requests and features plug into the knowledge base

A module adds clauses to these, as in `kb_hooks:request(...)`. What a feature may
call is in api.pl.
*/

%!  request(?Op:atom, ?Keys:list(atom), ?Handler) is nondet.
%
%   A request whose `op` is Op may have Keys, besides `op`, `ns` and `steps`.
%   call(Handler, Ns, Request, Reply) serves it, with its `steps` in force.

%!  always_defined(+Ns, +Predicate) is semidet.
%
%   Name/Arity is not reported as undefined when it has no clauses.

%!  claims(?Head, ?Goal) is nondet.
%
%   A clause with this Head makes Goal's name the namespace's own, so that it
%   no longer means a library's predicate.

%!  holds_goal(?Fact) is nondet.
%
%   Fact holds a goal, so its variables are meant, and get no warning.

%!  fallback(?Predicate, ?Closure, ?Dependencies:list) is nondet.
%
%   Where a namespace does not define Name/Arity, a call of it runs the
%   qualified Closure, with the namespace before the call's own arguments.
%   Dependencies are the predicates that it reads, and trait(Trait) for each of its traits.

%!  check_clause(+Head, +Body, +Names:list) is semidet.
%
%   Called for each clause that is read, to refuse a malformed one with refuse/2. Also give
%   the daemon a `Declaration` of the name, or its plain facts are loaded without this
%   check. Whether it succeeds is ignored. Keep Head indexable: this runs for every fact.

%!  proof_text(+Ns, +Goal, -Text:string) is semidet.
%
%   The steps below Goal in its proof, each after a line break, for a `constraint_violation`.

:- multifile
    request/3,
    always_defined/2,
    claims/2,
    holds_goal/1,
    fallback/3,
    check_clause/3,
    proof_text/3.
