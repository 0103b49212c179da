:- module(kb_growth,
          [ generates/3                 % +Ns, +Members, +Calls
          ]).
:- use_module(library(apply), [exclude/3]).
:- use_module(library(lists), [append/3, member/2, select/3]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(ugraphs), [top_sort/2, vertices_edges_to_ugraph/3]).
:- use_module(policy, [pure_predicate/5]).
:- use_module(store).
:- use_module(walk, [body_sites/3]).

/** <module> Recursion that makes its values, and does not find them

A grammar, or `nat(N) :- nat(M), succ(M, N)`, has flat heads and calls, and yet
is no recursion over data: it may have endless answers, which a table would
wait for. Where plain Prolog would loop and a table can end, it stays one.
*/

%!  generates(+Ns, +Members:list, +Calls:list) is semidet.
%
%   The group of Members should run as plain Prolog. Calls are as from reach/3.

generates(Ns, Members, Calls) :-
    member(Predicate, Members),
    rule(Ns, Predicate, Term, Head, Goals),
    member(Call, Goals),
    calls_one_of(Members, Call),
    (   Term = (_ --> _),
        member(call(Reached, _, _), Calls),
        has_terminals(Ns, Reached)
    ->  \+ left_recursive(Ns, Members)
    ;   grows(Ns, Members, Head, Goals, Call)
    ),
    !.

rule(Ns, Name/Arity, Term, Head, Goals) :-
    part(Name, Arity, Ns, rule(Id)),
    stored_rule(Id, Ns, Head, Body, source(Term, _, _)),
    body_sites(Body, _, Sites),
    direct_goals(Sites, Goals).

direct_goals([], []).
direct_goals([Site|Sites], Goals) :-
    (   Site = site(goal(Goal, 0), _, direct, _)
    ->  Goals = [Goal|Rest]
    ;   Goals = Rest
    ),
    direct_goals(Sites, Rest).

calls_one_of(Predicates, Goal) :-
    functor(Goal, Name, Arity),
    memberchk(Name/Arity, Predicates).

has_terminals(Ns, Name/Arity) :-
    (   defined(Ns, Name/Arity)
    ->  (   open_facts(Name, Arity, Ns)
        ;   rule(Ns, Name/Arity, _, Head, Goals),
            member(Goal, [Head|Goals]),
            sub_term(Cell, Goal),
            subsumes_term([_|_], Cell)
        )
    ;   pure_predicate(Name, Arity, dcg/_, _, _)
    ).

% Some nonterminal comes back to itself with the input that it was given.
left_recursive(Ns, Members) :-
    findall(Predicate-Name/Arity,
            ( member(Predicate, Members),
              rule(Ns, Predicate, (_ --> _), Head, Goals),
              member(Call, Goals),
              calls_one_of(Members, Call),
              input(Head, Input),
              input(Call, Same),
              Same == Input,
              functor(Call, Name, Arity)
            ),
            Edges),
    vertices_edges_to_ugraph([], Edges, Graph),
    \+ top_sort(Graph, _).

input(Nonterminal, Input) :-
    Nonterminal =.. [_|Arguments],
    append(_, [Input, _], Arguments).

% An argument of the head is built from one of the recursive call, or the
% reverse, and nothing holds it to finitely many values.
grows(Ns, Members, Head, Goals, Call) :-
    exclude(calls_one_of(Members), Goals, Others),
    \+ ( Goals = [First|_],
         First == Call,
         argument(Call, Joined),
         member(Goal, Others),
         looks_up(Ns, Goal, Joined)
       ),
    member(From-To, [Call-Head, Head-Call]),
    argument(From, Part),
    flows(Ns, Others, Part, Whole, built),
    argument(To, Argument),
    Argument == Whole,
    \+ ( mentions(To, Part),
         mentions(From, Whole)
       ).

argument(Goal, Variable) :-
    term_variables(Goal, Variables),
    member(Variable, Variables).

mentions(Term, Variable) :-
    argument(Term, Other),
    Other == Variable,
    !.

% Breadth first, so that a body full of aliases takes no longer than its square.
flows(Ns, Goals, From, To, How) :-
    \+ bounded(Ns, Goals, From),
    spread([From-copied], Goals, Ns, Goals, Reached),
    member(To-How, Reached).

spread([], _, _, _, []).
spread([From-How|Waiting], Unused, Ns, Goals, [From-How|Reached]) :-
    (   select(Goal, Unused, Left),
        step(Goal, From, To, How, Next),
        \+ bounded(Ns, Goals, To)
    ->  append(Waiting, [To-Next], Later),
        spread([From-How|Later], Left, Ns, Goals, [_|Reached])
    ;   spread(Waiting, Unused, Ns, Goals, Reached)
    ).

step(Left = Right, From, To, How, Next) :-
    !,
    member(To-Source, [Left-Right, Right-Left]),
    var(To),
    mentions(Source, From),
    (   var(Source)
    ->  Next = How
    ;   Next = built
    ).
step(Goal, From, To, _, built) :-
    builds(Goal, Parts, To),
    var(To),
    mentions(Parts, From).

builds(Whole =.. Parts, Parts, Whole).
builds(succ(Part, Whole), Part, Whole).
builds(plus(A, B, Whole), A-B, Whole).
builds(append(A, B, Whole), A-B, Whole).
builds(append(Parts, Whole), Parts, Whole).
builds(atom_concat(A, B, Whole), A-B, Whole).
builds(string_concat(A, B, Whole), A-B, Whole).
builds(atomic_concat(A, B, Whole), A-B, Whole).
builds(atomic_list_concat(Parts, Whole), Parts, Whole).
builds(atomic_list_concat(Parts, _, Whole), Parts, Whole).
builds(atomics_to_string(Parts, Whole), Parts, Whole).
builds(compound_name_arguments(Whole, _, Parts), Parts, Whole).

bounded(Ns, Goals, Variable) :-
    member(Goal, Goals),
    (   looks_up(Ns, Goal, Variable)
    ;   bounds(Goal, Bounded),
        mentions(Bounded, Variable)
    ),
    !.

looks_up(Ns, Goal, Variable) :-
    functor(Goal, Name, Arity),
    defined(Ns, Name/Arity),
    mentions(Goal, Variable).

bounds(A < B, A-B).
bounds(A > B, A-B).
bounds(A =< B, A-B).
bounds(A >= B, A-B).
bounds(between(_, _, Value), Value).
bounds(member(Value, _), Value).
bounds(memberchk(Value, _), Value).
bounds(atom_length(Value, _), Value).
bounds(string_length(Value, _), Value).
bounds(length(Value, _), Value).
