:- module(kb_unquoted_values,
          [ lint_goal_literals/5,       % +Ns, +Quotes, +Text, +Goal, +Outcome
            lint_arithmetic/3           % +Ns, +Fact, +Names
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(terms), [same_functor/2]).
:- use_module('../text/printing', [brief/2]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../store/store', [defined/2, part/4, segment_goal/3, stored_rule/5]).
:- use_module('../analyse/call_graph', [node_predicate/2, reach/3]).
:- use_module('../analyse/source_clauses', [namespace_syntax/3]).
:- use_module('../eval/query_state', [warn/1]).
:- use_module(lossy_numbers, [lint_numbers/2]).
:- use_module(misread_literals, [may_misread_compound/2, misread_compounds/3, warn_literal/2]).

/** <module> Warnings for unquoted dates and names, such as 2026-03-01 or web-1

`a-b` may be a pair and `1+2` an expression, so they get a warning only where the stored facts
have no term of that form.
*/

%!  lint_goal_literals(+Ns, +Quotes, +Text, +Goal, +Outcome) is det.
%
%   Warns of unquoted dates, names and versions in Goal, which was read from Text with "text"
%   as Quotes: an `atom` or a `string`. Outcome is `empty` or `answered`: a goal that has
%   answers is checked only if it has a negation or an aggregate, which could hide the mistake.

lint_goal_literals(Ns, Quotes, Text, Goal, Outcome) :-
    (   sub_string(Text, _, _, _, ".")
    ->  namespace_syntax(Ns, Quotes, Syntax),
        lint_numbers([Text], Syntax)
    ;   true
    ),
    (   may_misread_compound(Goal, Text),
        body_sites(Goal, _, Sites),
        (   Outcome == empty
        ;   member(site(_, _, Via, _), Sites),
            Via \== direct
        )
    ->  namespace_syntax(Ns, Quotes, Syntax),
        misread_compounds(Text, Syntax, Found),
        forall(( member(misread(Kind, Source, Term), Found),
                 once(misplaced(Ns, Sites, Kind, Source, Term))
               ),
               warn_literal(Kind, Source))
    ;   true
    ).

misplaced(Ns, Sites, Kind, Source, Term) :-
    (   Sought = Term
    ;   compared(Sites, Term, Sought)
    ),
    member(site(goal(Goal, _), _, _, _), Sites),
    compound(Goal),
    functor(Goal, Name, Arity, _),
    defined(Ns, Name/Arity),
    place(Goal, Sought, Probe, Hole),
    same_functor(Term, Hole),
    \+ stored_fact(Ns, Probe),
    (   part(Name, Arity, Ns, rule(_))
    ->  rules_want_text(Ns, Name/Arity, Kind, Source, Hole)
    ;   true
    ).

compared(Sites, Term, Variable) :-
    member(site(goal(Test, _), _, _, _), Sites),
    compound(Test),
    compound_name_arguments(Test, Name, [Variable, Other]),
    memberchk(Name, [=, \=, ==, \==, @<, @>, @=<, @>=]),
    var(Variable),
    Other == Term.

% Probe is Term with Hole in place of Sought, and a fresh variable for each other argument.
place(Term, Sought, Probe, Hole) :-
    (   Term == Sought
    ->  Probe = Hole
    ;   compound(Term),
        Term \= [_|_],
        same_functor(Term, Probe),
        arg(Index, Term, Argument),
        arg(Index, Probe, Inner),
        place(Argument, Sought, Inner, Hole)
    ).

% A rule may expect a compound. So warn only if a fact has the same text in quotes, or if it is
% a date and no rule takes such a term apart.
rules_want_text(Ns, Predicate, Kind, Source, Skeleton) :-
    findall(Each, reached(Ns, Predicate, Each), Found),
    sort(Found, Reached),
    \+ in_a_fact(Ns, Reached, Skeleton),
    (   atom_string(Atom, Source),
        in_a_fact(Ns, Reached, Atom)
    ->  true
    ;   Kind \== name,
        \+ ( member(Name/Arity, Reached),
             part(Name, Arity, Ns, rule(Id)),
             stored_rule(Id, Ns, Head, Body, _),
             sub_term(Part, [Head, Body]),
             subsumes_term(Skeleton, Part)
           )
    ).

reached(_, Predicate, Predicate).
reached(Ns, Predicate, Reached) :-
    reach(Ns, Predicate, reach(Calls, _)),
    member(call(Node, _, _), Calls),
    node_predicate(Node, Reached).

in_a_fact(Ns, Predicates, Value) :-
    member(Name/Arity, Predicates),
    Arity > 0,
    functor(Probe, Name, Arity),
    arg(_, Probe, Value),
    stored_fact(Ns, Probe).

stored_fact(Ns, Head) :-
    functor(Head, Name, Arity),
    part(Name, Arity, Ns, facts(Segment)),
    segment_goal(Segment, Head, Goal),
    call(Goal).

%!  lint_arithmetic(+Ns, +Fact, +Names:list) is det.
%
%   Warns of a sum or the like in Fact that has the value of one of Names.

lint_arithmetic(Ns, Fact, Names) :-
    forall(unevaluated(Ns, Fact, Names, Expression),
           ( brief(Fact, FactText),
             brief(Expression, Text),
             warn("~w is stored as it is: ~w is not worked out. Compute it in `<<require>>`, as in \c
                   M is N + 1, and assert M."-[FactText, Text])
           )).

% X-Y and X/Y are also usual pairs, so they count only in the place of a number.
unevaluated(Ns, Fact, Names, Expression) :-
    compound(Fact),
    arg(Index, Fact, Expression),
    compound(Expression),
    arithmetic(Expression),
    once(( member(_=Value, Names),
           number(Value),
           sub_term(Value, Expression)
         )),
    same_functor(Fact, Probe),
    arg(Index, Probe, Stored),
    \+ ( same_functor(Expression, Stored),
         stored_fact(Ns, Probe)
       ),
    (   stored_fact(Ns, Probe)
    ->  number(Stored)
    ;   Expression \= _-_,
        Expression \= _/_
    ).

arithmetic(Term) :-
    (   compound(Term)
    ->  compound_name_arguments(Term, Name, [Left, Right]),
        memberchk(Name, [+, -, *, /, //, mod, max, min]),
        maplist(arithmetic, [Left, Right])
    ;   number(Term)
    ).
