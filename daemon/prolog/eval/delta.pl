:- module(kb_delta,
          [ steps_changes/3,            % +Ns, +Steps, -Changes
            seedable/2,                 % +Ns, +Body
            may_change/3,               % +Ns, +Changes, +Body
            rule_seeds/5                % +Ns, +Changes, +Steady, +Body, -Seeds
          ]).
:- use_module(library(apply), [include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, nth0/3, select/3]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module('../base/evaluator', [evaluator_accepts/3, evaluator_change/1]).
:- use_module('../base/hooks', []).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/tries', [distinct_instances/4]).
:- use_module('../policy/builtins', [pure_predicate/5, swi_defines/3]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module('../policy/meta_goals', [conjuncts/2, extend_goal/3]).
:- use_module('../policy/safety_walk', [body_sites/3, site_node/3]).
:- use_module('../store/store', [defined/2, part/4, step_form/2, stored_rule/5]).
:- use_module('../analyse/binding_modes', [relational_goal/2]).
:- use_module('../analyse/call_graph',
              [explicit_table/3, group/3, group_class/3, meaning/3, node_parts/3, node_predicate/2,
               reach/3]).
:- use_module('../analyse/goal_reach', [call_summary/3, goal_depends/3, sites_traits/3]).
:- use_module('../plan/changed_values', [changed_facts/2]).
:- use_module(compile, [entry/4]).
:- use_module(evaluate, [answer_pages/5, page_answer/2, relation/3]).

/** <module> Where a change can give a rule new answers

Run a body before and after a change, and the two runs are the same up to the
first call whose answers differ. That call unifies with a changed fact, and
the goals before it hold in both states. So unifying each call with each
changed fact, and joining the goals before it, covers every way in which the
body can differ, through negation and aggregation too. For a rule in between,
that gives _patterns_: heads that stand for its changed calls. For the rule to
be checked it gives _seeds_: values for its steady variables (binding_modes.pl).

For a recursion the patterns bind one variable of the call (plan/changed_values.pl).
Whatever is too hard gets the pattern that matches all. At worst the one seed
binds nothing, and the check is from scratch.
*/

%!  steps_changes(+Ns, +Steps:list, -Changes) is det.
%
%   Before Steps are applied. Changes is `all`, or changes(Heads, Owned): for
%   each predicate the facts that come or go, where a bare head stands for any
%   other change; and which of the libraries' names Ns defines among them.

steps_changes(Ns, Steps, Changes) :-
    findall(Change,
            ( member(Step, Steps),
              step_form(Step, Form),
              form_change(Form, Change)
            ),
            Found),
    (   memberchk(all, Found)
    ->  Changes = all
    ;   keysort(Found, Sorted),
        group_pairs_by_key(Sorted, Heads),
        owned(Ns, Heads, Owned),
        Changes = changes(Heads, Owned)
    ).

form_change(add(Clause, _, _), Change) :-
    clause_change(Clause, Change).
form_change(erase(Clause), Change) :-
    clause_change(Clause, Change).
form_change(clear(directives), all).
form_change(clear(Name/Arity), Change) :-
    any_change(Name/Arity, Change).
form_change(drop, all).

clause_change(fact(Head), Name/Arity-Head) :-
    functor(Head, Name, Arity).
clause_change(rule(Head, _), Change) :-
    functor(Head, Name, Arity),
    any_change(Name/Arity, Change).
clause_change(directive(Goal), Change) :-
    directive_effects(Goal, Effects),
    member(Effect, Effects),
    (   Effect = dynamic(Predicate)
    ->  given_name(Predicate),
        any_change(Predicate, Change)
    ;   Change = all
    ).

any_change(Name/Arity, Name/Arity-Head) :-
    functor(Head, Name, Arity).

owned(Ns, Heads, Owned) :-
    findall(Predicate,
            ( member(Predicate-_, Heads),
              given_name(Predicate),
              defined(Ns, Predicate)
            ),
            Owned).

given_name(Name/Arity) :-
    (   swi_defines(Name, Arity, _)
    ;   pure_predicate(Name, Arity, _, _, _)
    ;   kb_hooks:fallback(Name/Arity, _, _)
    ),
    !.

%!  may_change(+Ns, +Changes, +Body) is semidet.
%
%   Body can reach something that Changes touch.

may_change(Ns, Changes, Body) :-
    (   Changes = changes(Heads, Owned),
        owned(Ns, Heads, Owned),
        goal_depends(Ns, Body, Predicates),
        Predicates \== any
    ->  once(( member(Predicate-_, Heads),
               memberchk(Predicate, Predicates)
             ))
    ;   true
    ).

%!  rule_seeds(+Ns, +Changes, +Steady:list, +Body, -Seeds:list) is det.
%
%   For a seedable Body, with the change in force, inside run_query/3. Each new
%   answer of Body is found with Steady bound to one of Seeds.

rule_seeds(Ns, Changes, Steady, Body, Seeds) :-
    (   Changes = changes(Heads, Owned),
        owned(Ns, Heads, Owned),
        trie_new(Known),
        catch(bounded(Steady, divergence(state(Ns, Heads, Known), Body, checked), Found),
              error(_, _),
              fail),
        worth_seeding(Found, Steady, Body)
    ->  Seeds = Found
    ;   copy_term(Steady, Free),
        Seeds = [Free]
    ).

%!  seedable(+Ns, +Body) is semidet.
%
%   A part of Body's search gives the same answers alone as within the whole.
%   Not so if a cut or a side effect links the parts, or if a loop in one would
%   have them all run again tabled.

seedable(Ns, Body) :-
    body_sites(Body, _, Sites),
    \+ memberchk(trait(cuts), Sites),
    sites_traits(Ns, Sites, Traits),
    \+ memberchk(unknown, Traits),
    \+ memberchk(mutates, Traits),
    \+ ( memberchk(restarts, Traits),
         memberchk(counts, Traits)
       ),
    \+ ( memberchk(loops, Traits),
         memberchk(counts, Traits)
       ).

% Each seed that leaves the first goal unbound would scan it once more.
worth_seeding(Seeds, Steady, Body) :-
    conjuncts(Body, [First|_]),
    term_variables(First, Variables),
    include(leaves_unbound(Steady, Variables), Seeds, Scans),
    (   Variables == []
    ->  true
    ;   Scans \= [_, _|_]
    ).

leaves_unbound(Steady, Variables, Seed) :-
    \+ \+ ( Steady = Seed,
            maplist(var, Variables)
          ).

:- meta_predicate
    bounded(?, 0, -).

% The distinct instances of Template. Fails if there are too many.
bounded(Template, Goal, Instances) :-
    tuning(changed_facts, Max),
    distinct_instances(Template, Goal, Max, Instances),
    \+ length(Instances, Max).

% Only new answers of the checked rule matter, so there the changed goal must hold too.
divergence(State, Body, Role) :-
    State = state(Ns, _, _),
    conjuncts(Body, Goals),
    append(Before, [Goal|_], Goals),
    body_sites(Goal, _, Sites),
    member(Site, Sites),
    site_node(Site, Node, _),
    Site = site(What, _, Via, _),
    arg(1, What, Call),
    (   recursion_patterns(State, Node, Call, Role-Via, Found)
    ->  Patterns = Found
    ;   patterns(State, Node, Patterns)
    ),
    Patterns \== [],
    (   Role == checked
    ->  include(is_joinable(Ns), [Goal|Before], Joinable)
    ;   include(is_joinable(Ns), Before, Joinable)
    ),
    maplist(with_variables, Joinable, Pending),
    member(Pattern, Patterns),
    unify_with_occurs_check(Call, Pattern),
    join(Pending, Ns).

% A recursion would be searched from each pattern, at more cost than the seeds that it saves.
is_joinable(Ns, Goal) :-
    relational_goal(Ns, Goal),
    functor(Goal, Name, Arity),
    call_summary(Ns, Name/Arity, summary(_, Traits)),
    \+ memberchk(loops, Traits).

% Only new facts are followed. Facts that are gone can be ignored only if the checked rule calls the
% recursion directly, since there fewer answers mean fewer violations.
recursion_patterns(state(Ns, Heads, _), Name/Arity, Call, Place, Patterns) :-
    group(Ns, Name/Arity, Group),
    group_class(Ns, Group, data),
    goal_depends(Ns, Call, Reached),
    is_list(Reached),
    include(changes_one_of(Reached), Heads, Changes),
    Changes \== [],
    ground(Changes),
    \+ ( member(Own/Count-_, Changes),
         part(Own, Count, Ns, rule(_))
       ),
    (   Place == checked-direct
    ->  true
    ;   forall(( member(_-Facts, Changes), member(Fact, Facts) ), holds(Ns, Fact))
    ),
    maplist(give_facts(Ns), Changes, Predicates),
    Call =.. [_|Arguments],
    term_variables(Arguments, Variables),
    member(Variable, Variables),
    findall(Column, ( nth0(Column, Arguments, Argument), Argument == Variable ), Columns),
    Columns \== [],
    length(Pattern, Arity),
    relation(Ns, changed(node(Name/Arity, Pattern), Columns, Predicates), relation(Id, _)),
    evaluator_accepts(Id, 0, any_order),
    answer_pages(Id, [], any_order, 0, Pages),
    bounded(Call, page_answer(Pages, [Variable]), Found),
    !,
    sort(Found, Patterns).

changes_one_of(Predicates, Predicate-_) :-
    memberchk(Predicate, Predicates).

give_facts(Ns, Predicate-Facts, Predicate) :-
    changed_facts(Predicate, Template),
    findall(Row, ( member(Fact, Facts), holds(Ns, Fact), Fact =.. [_|Row] ), Rows),
    evaluator_change(set(Template, Rows)).

holds(Ns, Goal) :-
    once(call_goal(Ns, Goal)).

call_goal(Ns, Goal) :-
    Goal =.. [Name|Arguments],
    length(Arguments, Arity),
    entry(Ns, Name/Arity, set, Module:Closure),
    extend_goal(Closure, Arguments, Call),
    call(Module:Call).

with_variables(Goal, Goal-Variables) :-
    term_variables(Goal, Variables).

% A goal is joined only through a variable that has a value, so nothing is scanned.
join(Pending, Ns) :-
    (   select(Goal-Variables, Pending, Others),
        member(Variable, Variables),
        ground(Variable)
    ->  call_goal(Ns, Goal),
        join(Others, Ns)
    ;   true
    ).

patterns(State, Node, Patterns) :-
    State = state(_, _, Known),
    (   trie_lookup(Known, Node, Found)
    ->  Patterns = Found
    ;   find_patterns(State, Node, Patterns),
        trie_insert(Known, Node, Patterns)
    ).

find_patterns(State, Node, Patterns) :-
    State = state(Ns, Heads, _),
    node_predicate(Node, Name/Arity),
    functor(Head, Name, Arity),
    reach(Ns, Node, reach(Calls, _)),
    (   \+ ( member(call(Reached, _, _), Calls),
             node_predicate(Reached, Predicate),
             memberchk(Predicate-_, Heads)
           )
    ->  Patterns = []
    ;   group(Ns, Node, none),
        \+ explicit_table(Ns, Node, _),
        \+ meaning(Ns, Name/Arity, fallback(_, _)),
        bounded(Head, changed_call(State, Node, Head), Found),
        \+ ( member(Pattern, Found),
             Pattern =@= Head
           )
    ->  Patterns = Found
    ;   Patterns = [Head]
    ).

changed_call(state(_, Heads, _), Node, Head) :-
    node_predicate(Node, Predicate),
    memberchk(Predicate-Changed, Heads),
    member(Head, Changed).
changed_call(State, Node, Head) :-
    State = state(Ns, _, _),
    node_parts(Ns, Node, Parts),
    member(rule(Id), Parts),
    stored_rule(Id, Ns, Head, Body, _),
    divergence(State, Body, between).
