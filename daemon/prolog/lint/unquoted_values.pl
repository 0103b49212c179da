:- module(kb_unquoted_values,
          [ lint_goal_literals/5,       % +Ns, +Quotes, +Text, +Goal, +Outcome
            lint_arithmetic/3           % +Ns, +Fact, +Names
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../text/printing', [brief/2]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../store/store', [defined/2, part/4, segment_goal/3, stored_rule/5]).
:- use_module('../analyse/call_graph', [node_predicate/2, reach/3]).
:- use_module('../analyse/source_clauses', [namespace_syntax/3]).
:- use_module('../eval/query_state', [warn/1]).
:- use_module(clause_lint, [compound_slips/3, may_slip_to_compound/2, warn_literal/2]).

/** <module> Warnings for a compound where the stored facts have none

`a-b` may be a pair and `1+2` an expression, so only the facts can tell a slip.
*/

%!  lint_goal_literals(+Ns, +Quotes, +Text, +Goal, +Outcome) is det.
%
%   Warns of unquoted dates and names in Goal, which was read from Text with "text"
%   as Quotes: an `atom` or a `string`. Outcome is `empty` or `answered`: an answer hides a slip only below a negation or
%   an aggregate.

lint_goal_literals(Ns, Quotes, Text, Goal, Outcome) :-
    (   may_slip_to_compound(Goal, Text),
        body_sites(Goal, _, Sites),
        (   Outcome == empty
        ;   member(site(_, _, Via, _), Sites),
            Via \== direct
        )
    ->  namespace_syntax(Ns, Quotes, Syntax),
        compound_slips(Text, Syntax, Slips),
        forall(( member(slip(Kind, Source, Term), Slips),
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

% Probe is the way down to Sought in Term, with Hole in its place and nothing beside it.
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

same_functor(Term, Skeleton) :-
    compound_name_arity(Term, Name, Arity),
    compound_name_arity(Skeleton, Name, Arity).

% A rule may take any term. So this needs the text itself in a fact, or a date
% that no rule takes apart.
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
             warn("~w is stored as it is: ~w is not worked out. Compute it in `require`, as in \c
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
