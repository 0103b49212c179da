:- module(kb_infinite_answers,
          [ generates/2                 % +Ns, +Members
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [contains_var/2]).
:- use_module('../policy/meta_goals', [conjuncts/2, control/2]).
:- use_module('../store/store', [defined/2, part/4, segment_goal/3, stored_rule/5]).

/** <module> Recursion with infinitely many answers

Recursion with no compound arguments is usually tabled. Two forms are not: a grammar that reads
input before it recurses, and a rule that builds ever larger values, such as `nat(N) :- nat(M),
succ(M, N)`. They have infinitely many answers, so a table would never complete. They run as
plain Prolog.
*/

%!  generates(+Ns, +Members:list) is semidet.
%
%   The group of Members should run as plain Prolog.

generates(Ns, Members) :-
    (   forall(member(Member, Members),
               is_consuming_grammar(Ns, Members, Member))
    ->  true
    ;   Members = [Predicate],
        rule(Ns, Predicate, _, Head, Body),
        always_grows(Ns, Head, Body)
    ->  true
    ).

is_consuming_grammar(Ns, Members, Name/Arity) :-
    forall(rule(Ns, Name/Arity, Term, _, _),
           ( Term = (Head --> Body),
             Head \= (_, _),
             reads_first(Ns, Members, Body)
           )).

rule(Ns, Name/Arity, Term, Head, Body) :-
    part(Name, Arity, Ns, rule(Id)),
    stored_rule(Id, Ns, Head, Body, source(Term, _, _)).

% The grammar body calls none of Members before it has read a terminal.
reads_first(Ns, Members, Body) :-
    nonvar(Body),
    (   Body = (First, Rest)
    ->  reads_first(Ns, Members, First),
        (   reads(Ns, [], First)
        ->  true
        ;   reads_first(Ns, Members, Rest)
        )
    ;   choice(Body, Left, Right)
    ->  reads_first(Ns, Members, Left),
        reads_first(Ns, Members, Right)
    ;   Body = {Goal}
    ->  \+ ( member(Name/_, Members),
             mentions_name(Goal, Name)
           )
    ;   \+ ( nonterminal(Body, Predicate),
             memberchk(Predicate, Members)
           )
    ).

mentions_name(Term, Name) :-
    compound(Term),
    (   compound_name_arity(Term, Name, _)
    ;   arg(_, Term, Argument),
        mentions_name(Argument, Name)
    ).

% The grammar body matches no empty text. Above has the nonterminals that led here.
reads(Ns, Above, Body) :-
    nonvar(Body),
    (   Body = [_|_]
    ->  true
    ;   string(Body)
    ->  Body \== ""
    ;   Body = (First, Rest)
    ->  once(( reads(Ns, Above, First)
             ; reads(Ns, Above, Rest)
             ))
    ;   choice(Body, Left, Right)
    ->  reads(Ns, Above, Left),
        reads(Ns, Above, Right)
    ;   nonterminal(Body, Predicate),
        \+ memberchk(Predicate, Above),
        length(Above, Depth),
        Depth < 4,
        nonterminal_reads(Ns, [Predicate|Above], Predicate)
    ).

nonterminal_reads(Ns, Above, Name/Arity) :-
    (   defined(Ns, Name/Arity)
    ->  forall(part(Name, Arity, Ns, Part),
               part_reads(Part, Ns, Above, Name/Arity))
    ;   memberchk(Name/Arity, [blank/2, white/2, digit/3, nonblank/3, integer/3, number/3])
    ).

part_reads(rule(Id), Ns, Above, _) :-
    stored_rule(Id, Ns, _, _, source((Head --> Body), _, _)),
    Head \= (_, _),
    reads(Ns, Above, Body).
part_reads(facts(Segment), _, _, Name/Arity) :-
    functor(Head, Name, Arity),
    segment_goal(Segment, Head, Fact),
    Head =.. [_|Arguments],
    append(_, [Input, _], Arguments),
    forall(Fact, subsumes_term([_|_], Input)).

choice(Body, Left, Right) :-
    control(Body, Form),
    (   Form = if(_, If, Then, Right)
    ->  Left = (If, Then)
    ;   Form = or(Left, Right)
    ).

nonterminal(Body, Name/Arity) :-
    callable(Body),
    functor(Body, Name, Given, _),
    Arity is Given + 2.

% The rule builds a larger value at each level of its recursion, and has no test that could stop
% it.
always_grows(Ns, Head, Body) :-
    compound(Head),
    conjuncts(Body, Goals),
    (   Goals = [Call|Others],
        From-To = Call-Head
    ;   append(Others, [Call], Goals),
        From-To = Head-Call
    ),
    compound(Call),
    compound_name_arity(Head, Name, Arity),
    compound_name_arity(Call, Name, Arity),
    Others \== [],
    arg(Place, From, Part),
    arg(Place, To, Whole),
    foldl(step(Ns, From), Others, Part-copied, Last-built),
    Last == Whole.

% Each goal makes a new variable's value from that of the one before.
step(Ns, Given, Goal, Part-How, Whole-Next) :-
    var(Part),
    compound(Goal),
    compound_name_arity(Goal, Name, Arity),
    \+ defined(Ns, Name/Arity),
    builds(Goal, Parts, Whole),
    var(Whole),
    \+ contains_var(Whole, Given),
    contains_var(Part, Parts),
    (   Name == (=),
        var(Parts)
    ->  Next = How
    ;   Next = built
    ).

builds(Whole = Parts, Parts, Whole).
builds(Parts = Whole, Parts, Whole).
builds(succ(Part, Whole), Part, Whole).
builds(plus(A, B, Whole), A-B, Whole).
builds(atom_concat(A, B, Whole), A-B, Whole).
builds(string_concat(A, B, Whole), A-B, Whole).
