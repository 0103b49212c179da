:- module(kb_vet, []).
:- use_module(library(apply), [exclude/3, include/3, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/host', [clause_id/3]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/printing', [predicate_text/2]).
:- use_module('../text/spelling', [did_you_mean/2]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module('../policy/unsafe_goals', [refuse_unsafe/1, table_detail/2]).
:- use_module('../store/clause_forms', [text_form/2]).
:- use_module('../store/store', [defined/2, stored_edges/4, with_steps/3]).
:- use_module('../analyse/call_graph', [blocked_rule/3, blocked_table/3, chance_rule/2, meaning/3]).
:- use_module('../analyse/goal_reach', [hides_library/2]).
:- use_module('../analyse/similar_names', [near_names/4]).
:- use_module('../analyse/source_clauses', [rule_text/3]).
:- use_module('../eval/query_state', [take_warnings/1, warn/1]).
:- use_module('../lint/negations', [lint_mutual_negation/3]).

/** <module> The `vet` request: what is wrong with a change in this namespace */

kb_hooks:request(vet, [change, added, defined], kb_vet:vet).

vet(Ns, Request, _{warnings: Warnings, shadows: Shadows}) :-
    argument(Request, change, [], Steps),
    argument(Request, added, [], Texts),
    maplist(text_form, Texts, Forms),
    argument(Request, defined, [], Listed),
    findall(Predicate,
            (   introduced(Listed, Forms, Predicate)
            ;   claimed_from_library(Ns, Forms, Predicate)
            ),
            Found),
    sort(Found, Introduced),
    exclude(defined(Ns), Introduced, New),
    include(given(Ns), New, Hidden),
    maplist(shadow(Ns), Hidden, Shadows),
    tuning(warnings, Max),
    forall(limit(Max, member(Predicate, New)),
           warn_if_near(Ns, Predicate)),
    findall(Fault, existing_fault(Ns, Fault), Before),
    with_steps(Ns, Steps, check_state(Ns, Forms, Before, New)),
    take_warnings(Warnings).

introduced(Listed, _, Predicate) :-
    member(Text, Listed),
    Text \== ":-",
    predicate_text(Predicate, Text).
introduced(_, Forms, Predicate) :-
    member(directive(Goal), Forms),
    directive_effects(Goal, Effects),
    member(dynamic(Predicate), Effects).

claimed_from_library(Ns, Forms, Name/Arity) :-
    member(Form, Forms),
    memberchk(Form, [fact(Head), rule(Head, _)]),
    kb_hooks:claims(Head, Goal),
    callable(Goal),
    functor(Goal, Name, Arity),
    given(Ns, Name/Arity).

given(Ns, Predicate) :-
    meaning(Ns, Predicate, Meaning),
    memberchk(Meaning, [library(_), fallback(_, _)]).

shadow(Ns, Name/Arity, _{predicate: Text, suggestion: Suggestion, callers: Callers}) :-
    predicate_text(Name/Arity, Text),
    format(string(Suggestion), "my_~w/~d", [Name, Arity]),
    findall(_{id: Id, text: Rule},
            ( stored_edges(Atom, Ns, _, Edges),
              memberchk(calls(Name/Arity, _, _), Edges),
              atom_string(Atom, Id),
              rule_text(Ns, Id, Rule)
            ),
            Callers).

warn_if_near(Ns, Predicate) :-
    near_names(Ns, Predicate, own, Found),
    exclude(numbered_alike(Predicate), Found, Near),
    (   (   Near == []
        ;   Predicate = Name/Arity,
            functor(Head, Name, Arity),
            kb_hooks:holds_goal(Head)
        )
    ->  true
    ;   did_you_mean(Near, Suggestion),
        warn("~q is a new predicate, close to one that exists.~w"-[Predicate, Suggestion])
    ).

% step1 and step2 differ on purpose.
numbered_alike(Name/_, Other/_) :-
    Name \== Other,
    split_string(Name, "", "0123456789", [Stem]),
    split_string(Other, "", "0123456789", [Stem]).

% Faults that were there before the change, as from a file edited by hand, do not block it.
existing_fault(Ns, table(Predicate)) :-
    blocked_table(Ns, _, Predicate).
existing_fault(Ns, chance(Id)) :-
    chance_rule(Ns, Id).

check_state(Ns, Forms, Before, New) :-
    forall(( member(rule(Head, Body), Forms),
             clause_id((Head :- Body), Text, _),
             atom_string(Id, Text),
             blocked_rule(Ns, Id, Culprit)
           ),
           refuse_unsafe(predicate(Culprit))),
    forall(( existing_fault(Ns, Fault),
             \+ memberchk(Fault, Before)
           ),
           refuse_fault(Fault, Ns)),
    forall(member(rule(Head, Body), Forms),
           lint_mutual_negation(Ns, Head, Body)),
    forall(( member(Predicate, New),
             hides_library(Ns, Predicate)
           ),
           warn("~q now hides the library predicate of that name, for every query and rule. \c
                 If that is not meant, use another name."-[Predicate])).

refuse_fault(table(Predicate), _) :-
    table_detail(Predicate, Detail),
    refuse(unsafe_goal,
           [ detail(Detail),
             hint("Leave out the table directive, or retract it if it is stored. The rules end on a cycle \c
                   without it, and a query warns of any answer that is neither true nor false. Only \c
                   rules with a cut or a side effect run as plain Prolog.")
           ]).
refuse_fault(chance(Id), Ns) :-
    rule_text(Ns, Id, Rule),
    refuse(unsafe_goal,
           [ detail("an integrity rule may not reach the clock or randomness, or stored_by/4: ~w"-[Rule]),
             hint("Store the time as a fact, such as today(20260301), and compare with that.")
           ]).
