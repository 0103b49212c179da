:- module(kb_retract_patterns,
          [ pattern_match/4,            % +Ns, +Term, +Names, -Match
            pattern_match/5,            % +Ns, +Term, +Names, +Limit, -Match
            pattern/2,                  % +Term, -Pattern
            pattern_predicate/2,        % +Pattern, -Text
            takes/3                     % +Pattern, +Form, +Term
          ]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/host', [clause_id/3]).
:- use_module('../base/memo', [memo/3]).
:- use_module('../base/refusal', [catch_refusal/3, refuse/2]).
:- use_module('../text/operators', [operator_module/2]).
:- use_module('../text/printing', [brief/2, clause_text/4, predicate_text/2]).
:- use_module('../policy/textbook', [textbook_clause/2]).
:- use_module('../store/clause_forms', [clause_form/2]).
:- use_module('../store/matching_rules', [matching_rule_parts/4]).
:- use_module('../store/store',
              [open_facts/3, part/4, segment_fact/3, segment_goal/3, stored_directive/3,
               stored_rule/5]).
:- use_module(items, [term_item/5]).

/** <module> Retract patterns

A pattern takes the clauses that are instances of it. It is head(Head) for
facts and rules, fact(Head), rule(Head, Body), directive(Goal), or
written(Head, Rule) for a rule with `-->` or `=>`.
*/

%!  pattern_match(+Ns, +Term, +Names:list, -Match:dict) is det.
%!  pattern_match(+Ns, +Term, +Names:list, +Limit, -Match:dict) is det.

pattern_match(Ns, Term, Names, Match) :-
    pattern_match(Ns, Term, Names, infinite, Match).

pattern_match(Ns, Term, Names, Limit,
              _{predicate: Predicate, ids: Ids, pattern: Text, declaration: Declaration}) :-
    pattern(Term, Pattern),
    pattern_predicate(Pattern, Predicate),
    findall(Id, limit(Limit, taken(Pattern, Ns, Id)), Ids),
    operator_module([], Base),
    clause_text(Term, Names, Base, Closed),
    sub_string(Closed, 0, _, 1, Text),
    declaration(Pattern, Declaration).

%!  pattern(+Term, -Pattern) is det.

pattern(Term, Pattern) :-
    (   nonvar(Term),
        term_pattern(Term, Pattern)
    ->  true
    ;   refuse(invalid_argument,
               [ detail("a pattern must name a predicate"),
                 hint("Write a head with _ for any value, such as likes(ann, _).")
               ])
    ).

term_pattern((:- Goal), directive(Goal)) :-
    !.
term_pattern(Clause, Directive) :-
    textbook_clause(Clause, _),
    !,
    clause_form(Clause, Directive).
term_pattern(Rule, written(Head, Rule)) :-
    matching_rule_parts(Rule, Head, _, _),
    !,
    is_head(Head).
term_pattern((Head :- Body), fact(Head)) :-
    Body == true,
    !,
    is_head(Head).
term_pattern((Head :- Body), rule(Head, Body)) :-
    !,
    is_head(Head).
term_pattern((Left --> Right), written(Head, (Left --> Right))) :-
    !,
    catch(dcg_translate_rule((Left --> []), (Head :- _)), error(_, _), fail).
term_pattern(Term, _) :-
    mistaken(Term, Detail, Hint),
    !,
    refuse(invalid_argument, [detail(Detail), hint(Hint)]).
term_pattern(Head, head(Head)) :-
    is_head(Head).

% No clause can have one of these as its head.
mistaken(Name/Arity, "a pattern is a head, and not Name/Arity", "Write ~w."-[Text]) :-
    (   atom(Name),
        integer(Arity),
        between(0, 20, Arity)
    ->  functor(Head, Name, Arity),
        brief(Head, Text)
    ;   Text = "a head with _ for any value, such as likes(_, _)"
    ).
mistaken(Call, "a pattern needs no ~w/1 around it"-[Name], "Send what is inside by itself.") :-
    compound(Call),
    compound_name_arity(Call, Name, 1),
    memberchk(Name, [retract, retractall, abolish]).
mistaken((_, _), "a pattern is one head, and not several goals",
         "Retract each by itself. To retract what a goal finds, use <<prolog_transact>> with \c
          `<<require>>` and `<<retract>>`.").

is_head(Head) :-
    callable(Head),
    \+ is_dict(Head),
    \+ functor(Head, _, 0, compound).

%!  pattern_predicate(+Pattern, -Text:string) is det.

pattern_predicate(directive(Goal), Text) :-
    !,
    (   subsumes_term(lapse(_, _), Goal)
    ->  Text = ":-lapse"
    ;   Text = ":-"
    ).
pattern_predicate(Pattern, Text) :-
    arg(1, Pattern, Head),
    functor(Head, Name, Arity),
    predicate_text(Name/Arity, Text).

declaration(Pattern, Item) :-
    (   Pattern \= directive(_),
        arg(1, Pattern, Head),
        functor(Head, Name, Arity),
        memo(declaration(Name/Arity), Found,
             catch_refusal(term_item((:- dynamic(Name/Arity)), [], [], Found, _), _, fail))
    ->  Item = Found
    ;   Item = null
    ).

taken(directive(Goal), Ns, Id) :-
    !,
    stored_directive(Atom, Ns, Stored),
    takes(directive(Goal), directive(Stored), _),
    atom_string(Atom, Id).
taken(Pattern, Ns, Id) :-
    arg(1, Pattern, Head),
    functor(Head, Name, Arity),
    part(Name, Arity, Ns, Part),
    taken_from(Part, Pattern, Ns, Id).

taken_from(rule(Atom), Pattern, Ns, Id) :-
    stored_rule(Atom, Ns, Head, _, source(Term, _, Body)),
    takes(Pattern, rule(Head, Body), Term),
    atom_string(Atom, Id).
taken_from(facts(Segment), Pattern, Ns, Id) :-
    memberchk(Pattern, [head(Head), fact(Head)]),
    functor(Head, Name, Arity),
    copy_term(Head, Probe),
    (   open_facts(Name, Arity, Ns)
    ->  segment_fact(Segment, Probe, Reference),
        functor(Fact, Name, Arity),
        segment_fact(Segment, Fact, Reference),
        subsumes_term(Head, Fact)
    ;   segment_goal(Segment, Probe, Goal),
        call(Goal),
        Fact = Probe
    ),
    clause_id(Fact, Id, _).

%!  takes(+Pattern, +Form, +Term) is semidet.

takes(head(Pattern), fact(Head), _) :-
    subsumes_term(Pattern, Head).
takes(fact(Pattern), fact(Head), _) :-
    subsumes_term(Pattern, Head).
takes(head(Pattern), rule(Head, _), Term) :-
    (   matching_rule_parts(Term, Written, _, _)
    ->  subsumes_term(Pattern, Written)
    ;   subsumes_term(Pattern, Head)
    ).
takes(rule(HeadPattern, BodyPattern), rule(Head, Body), _) :-
    subsumes_term(HeadPattern-BodyPattern, Head-Body).
takes(written(_, Pattern), rule(_, _), Term) :-
    subsumes_term(Pattern, Term).
takes(directive(Pattern), directive(Goal), _) :-
    subsumes_term(Pattern, Goal).
