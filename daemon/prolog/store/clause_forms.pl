:- module(kb_clause_forms,
          [ clause_form/2,              % +Term, -Form
            mark_defaults/3,            % +Head, +Body, -Marked
            is_default/1,               % +Marked
            rule_edges/3,               % +Head, +Marked, -Edges
            text_form/2                 % +Text, -Form
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [occurrences_of_var/3]).
:- use_module('../text/reading', [base_syntax/1, read_text/5]).
:- use_module('../policy/builtins', [has_trait/3, reserved/3]).
:- use_module('../policy/meta_goals', [conjuncts/2, negation/2]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../policy/textbook', [textbook_clause/2]).
:- use_module(matching_rules, [translate_matching_rule/2]).

/** <module> The form of one clause, and what it calls */

%!  clause_form(+Term, -Form) is det.
%
%   Form is fact(Head), rule(Head, Body) or directive(Goal). A rule with `=>`
%   is translated, and so is a grammar rule, which may raise an error. A textbook
%   clause of a built-in becomes a directive with no effect.

clause_form(Term, fact(Term)) :-
    var(Term),
    !.
clause_form(Clause, directive('$textbook'(Clause))) :-
    textbook_clause(Clause, _),
    !.
clause_form((Written :- Body), Form) :-
    !,
    plain_head(Written, Head),
    (   Body == true
    ->  Form = fact(Head)
    ;   Form = rule(Head, Body)
    ).
clause_form((Left => Body), Form) :-
    !,
    translate_matching_rule((Left => Body), Clause),
    clause_form(Clause, Form).
clause_form((:- Goal), directive(Goal)) :-
    !.
clause_form((?- Goal), directive(Goal)) :-
    !.
clause_form((Head --> Body), Form) :-
    !,
    dcg_translate_rule((Head --> Body), Clause),
    clause_form(Clause, Form).
clause_form(Written, fact(Head)) :-
    plain_head(Written, Head).

% SWI-Prolog takes `go()` for `go`.
plain_head(Written, Head) :-
    (   compound(Written),
        compound_name_arity(Written, Name, 0)
    ->  Head = Name
    ;   Head = Written
    ).

%!  mark_defaults(+Head, +Body, -Marked) is det.
%
%   Marked is Body with '$non_default'/1 around each negated goal that makes the rule a default:
%   a negation of the rule's own predicate, as in `tier(X, basic) :- user(X), \+ tier(X, _)`.

mark_defaults(Head, Body, Marked) :-
    mark_defaults(Body, Head, Head-Body, Marked).

mark_defaults(Goal, _, _, Goal) :-
    var(Goal),
    !.
mark_defaults((A, B), Head, Clause, (MarkedA, MarkedB)) :-
    !,
    mark_defaults(A, Head, Clause, MarkedA),
    mark_defaults(B, Head, Clause, MarkedB).
mark_defaults(Negation, Head, Clause, \+ '$non_default'(Goal)) :-
    negation(Negation, Goal),
    Negation \= tnot(_),
    compound(Goal),
    compound(Head),
    Goal \== Head,
    compound_name_arguments(Goal, Name, Arguments),
    compound_name_arguments(Head, Name, Own),
    maplist(kept_or_free(Clause), Arguments, Own),
    !.
mark_defaults(Goal, _, _, Goal).

kept_or_free(_, Argument, Own) :-
    Argument == Own,
    !.
kept_or_free(Clause, Argument, _) :-
    var(Argument),
    occurrences_of_var(Argument, Clause, 1).

%!  is_default(+Marked) is semidet.

is_default(Marked) :-
    conjuncts(Marked, Goals),
    member(Goal, Goals),
    subsumes_term(\+ '$non_default'(_), Goal),
    !.

%!  rule_edges(+Head, +Marked, -Edges:list) is det.
%
%   Edges are trait(Trait) and calls(Node, Via, Arguments), where Node is
%   Name/Arity or non_default(Name/Arity) and Arguments is `flat` or
%   `compound`. Reserved predicates leave only their traits.

rule_edges(Head, Body, Edges) :-
    body_sites(Body, _, Sites),
    (   argument_shape(Head, compound)
    ->  Found = [trait(compound_head)|Rest]
    ;   Found = Rest
    ),
    foldl(site_edges, Sites, Rest, []),
    sort(Found, Edges).

site_edges(support(_, _)) -->
    [].
site_edges(trait(Trait)) -->
    [trait(Trait)].
site_edges(site(What, Mode, Via, _)) -->
    (   { Mode == bag }
    ->  [trait(counts)]
    ;   []
    ),
    call_edges(What, Via).

call_edges(goal(Goal, _), Via) -->
    !,
    { functor(Goal, Name, Arity) },
    (   { reserved(Name, Arity, _) }
    ->  traits(Name, Arity)
    ;   { argument_shape(Goal, Shape) },
        [calls(Name/Arity, Via, Shape)]
    ).
call_edges(non_default(Goal), Via) -->
    !,
    { functor(Goal, Name, Arity) },
    [calls(non_default(Name/Arity), Via, flat)].
call_edges(library(_, Goal, _), _) -->
    !,
    { functor(Goal, Name, Arity) },
    traits(Name, Arity).
call_edges(_, _) -->
    [].

traits(Name, Arity, Edges, Rest) :-
    findall(trait(Trait), has_trait(Name, Arity, Trait), Edges, Rest).

argument_shape(Goal, Shape) :-
    (   compound(Goal),
        arg(_, Goal, Argument),
        compound(Argument)
    ->  Shape = compound
    ;   Shape = flat
    ).

%!  text_form(+Text, -Form) is det.
%
%   The form of an item's text.

text_form(Text, Form) :-
    base_syntax(Syntax),
    read_text(Text, Syntax, Term, _, _),
    clause_form(Term, Form).
