:- module(audit_audit, []).
:- use_module(library(apply), [maplist/3, maplist/5]).
:- use_module(library(lists), [append/3, list_to_set/2, member/2, nextto/3]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module('../../api',
              [argument/4, check_goal/1, control/2, goal_text/3, noting_constraints/1, parse_goal/5,
               run_query/3, shown_names/2, solve/3, source_name/3, take_warnings/1,
               violation_text/2, warn/1]).
:- use_module('../../proof/justify', [justifier/3, proof_clause/3]).
:- use_module('../explain/explanation', [proof_deadline/3, top_steps/5]).
:- use_module('../explain/lines', [clause_key/2]).
:- use_module('../explain/program', [stored_program/2]).
:- use_module(idle_rules, [require_rules/2, says_what/2, has_clause/2, warn_of_idle_rules/5]).

/** <module> The `audit` request: each answer of a goal, with the clauses of its proof */

% A proof is followed this far in search of facts.
followed_clauses(1000).
% The time for the related places of all violations together.
related_seconds(1).

kb_hooks:request(audit, [goal, limit, seconds], audit_audit:audit).

audit(Ns, Request, _{violations: Violations, total: Total, warnings: Warnings}) :-
    subjects(Ns, Request, Subjects),
    get_time(Start),
    run_query(Ns, [strict_negation([]), gate, all_defined],
              findall(Found, violation(Ns, Subjects, Found), All)),
    length(All, Total),
    warn_of_idle_rules(Ns, Request, Start, Subjects, All),
    (   argument(Request, limit, 0, Limit),
        Limit > 0
    ->  findall(Found, limit(Limit, member(Found, All)), Shown)
    ;   Shown = All
    ),
    proof_deadline(Request, Start, Deadline),
    with_output_to(string(_), run_query(Ns, [quiet], with_clauses(Ns, Deadline, Shown, Violations))),
    (   member(Violation, Violations),
        _{facts: [], rules: []} :< Violation,
        get_time(Now),
        Now > Deadline
    ->  run_query(Ns, [], warn("Every violation is listed, but time ran out before all were placed. Raise <<timeout_ms>>."))
    ;   true
    ),
    take_warnings(Warnings).

%   subjects(+Ns, +Request, -Subjects): each is What-Goal. Of several goals, only the values are shown.
subjects(Ns, Request, [What-Goal]) :-
    argument(Request, goal, none, Text),
    string(Text),
    !,
    parse_goal(Ns, Request, Text, Goal, Names),
    check_goal(Goal),
    (   nonvar(Goal),
        says_what(Goal, What)
    ->  require_rules(Ns, [What-Goal])
    ;   control(Goal, _),
        shown_names(Names, Shown),
        Shown \== []
    ->  What = '$bindings'(Shown)
    ;   What = Goal
    ).
subjects(Ns, _, Subjects) :-
    findall(What-Goal, ( says_what(Goal, What), has_clause(Ns, Goal) ), Subjects),
    require_rules(Ns, Subjects).

violation(Ns, Subjects, found(Text, Call, Answer)) :-
    distinct(Text,
             ( member(What-Goal, Subjects),
               copy_term(Goal, Call),
               noting_constraints(solve(Ns, set, Goal)),
               copy_term_nat(What-Goal, Shown-Answer),
               what_text(Shown, Text)
             )).

what_text(What, Text) :-
    (   subsumes_term('$bindings'(_), What)
    ->  arg(1, What, Bindings),
        maplist(binding_text, Bindings, Texts),
        atomic_list_concat(Texts, ', ', Joined),
        atom_string(Joined, Text)
    ;   violation_text(What, Text)
    ).

binding_text(Name=Value, Text) :-
    goal_text(Value, [], Written),
    format(string(Text), "~w = ~w", [Name, Written]).

% Every violation gets its first place before any gets its related places, which can take far longer.
with_clauses(Ns, Deadline, Found, Violations) :-
    justifier(stored_program(Ns), [deadline(Deadline)], Justifier),
    maplist(proof_clauses(Ns, Justifier, Deadline, gives_place(Ns)), Found, Firsts),
    get_time(Now),
    related_seconds(Seconds),
    Soon is min(Deadline, Now + Seconds),
    justifier(stored_program(Ns), [deadline(Soon)], Hasty),
    maplist(proof_clauses(Ns, Hasty, Soon, ==(none)), Found, Others),
    maplist(described, Found, Firsts, Others, Violations).

gives_place(Ns, fact(Name, _)) :-
    (   source_name(_, Ns, _)
    ->  source_name(Name, Ns, _)
    ;   true
    ).

described(found(Text, _, _), First, Others, _{what: Text, facts: Facts, rules: Rules}) :-
    append(First, Others, All),
    list_to_set(All, Clauses),
    clause_ids(fact(_, _), Clauses, Facts),
    clause_ids(rule(_), Clauses, Rules).

% Clauses are those of the proof, up to the first for which IsLast holds. The answer is tried before the
% goal as it was asked, which would have to go through all earlier answers again.
proof_clauses(Ns, Justifier, Deadline, IsLast, found(_, Call, Answer), Clauses) :-
    (   get_time(Now),
        Now < Deadline,
        member(Asked, [Answer, Call]),
        catch(findall(Clause, clause_until(Ns, Justifier, IsLast, Asked-Answer, Clause), Clauses), error(_, _), fail),
        Clauses \== []
    ->  true
    ;   Clauses = []
    ).

clause_until(Ns, Justifier, IsLast, Asked-Answer, Clause) :-
    copy_term(Asked, Call),
    top_steps(stored_program(Ns), Call, Answer, set, Steps),
    followed_clauses(Max),
    limit(Max, followed_clause(Ns, Justifier, Steps, Clause)),
    (   call(IsLast, Clause)
    ->  !
    ;   true
    ).

% A graph predicate is one step of a proof, so the edges of its answer are proved here.
followed_clause(Ns, Justifier, Steps, Clause) :-
    proof_clause(Justifier, Steps, Found),
    (   Found = builtin(Goal)
    ->  graph_edge(Goal, Edge),
        once(( solve(Ns, set, Edge),
               copy_term(Edge, Call),
               top_steps(stored_program(Ns), Call, Edge, set, Below)
             )),
        followed_clause(Ns, Justifier, Below, Clause)
    ;   Clause = Found
    ).

graph_edge(Goal, Edge) :-
    graph_answer(Goal, Name/Arity, From-To),
    functor(Edge, Name, Arity),
    arg(1, Edge, From),
    arg(2, Edge, To).

graph_answer(shortest_path(Edges, _, _, _, Nodes), Edges, From-To) :-
    nextto(From, To, Nodes).
graph_answer(shortest_cycle(Edges, _, Nodes), Edges, From-To) :-
    nextto(From, To, Nodes).
graph_answer(cycle_breakers(Edges, Pairs), Edges, Pair) :-
    member(Pair, Pairs).
graph_answer(strong_component(Edges, [From|Others]), Edges, From-To) :-
    member(To, [From|Others]).

clause_ids(Source, Clauses, Ids) :-
    findall(Id, ( member(Source, Clauses), clause_key(Source, Id) ), Ids).
