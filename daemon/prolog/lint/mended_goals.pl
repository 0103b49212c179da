:- module(kb_mended_goals,
          [ mended_misses/3,            % +Ns, +Goal, -Misses
            stored_value/3              % +Ns, +Goal, +Atom
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module(library(terms), [mapsubterms/3]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module('../store/path_index', [source_name/3]).
:- use_module('../store/store', [defined/2, fact_count/3, part/4, segment_fact/3]).
:- use_module('../analyse/goal_reach', [goal_depends/3]).
:- use_module(loose_proofs, [run_unchanged/2]).
:- use_module(misread_literals, [hyphenated/2]).
:- use_module(near_facts, [check_time/0]).
:- use_module(near_values, [is_text/1, other_spelling/2, same_but_for/3]).

/** <module> Running a goal again with one of its constants mended

The interpreter of loose_proofs.pl gives up on rules over many facts, and does not look inside a
document's paths. There the goal itself is run again, with a likely other form of a constant.
*/

%!  mended_misses(+Ns, +Goal, -Misses:list) is nondet.
%
%   Goal has no answer, but has one if each miss(Difference, Asked, Stored) is mended.

mended_misses(Ns, Goal, Misses) :-
    findall(Constant, limit(8, distinct(Constant, asked(Ns, Goal, Constant))), Constants),
    Constants \== [],
    goal_depends(Ns, Goal, Predicates),
    Predicates \== any,
    (   member(Asked, Constants),
        other_form(Ns, Predicates, Asked, Difference, Stored),
        Misses = [miss(Difference, Asked, Stored)]
    ;   foldl(string_as_atom, Constants, Misses, []),
        Misses = [_, _|_]
    ),
    holds_with(Misses, Ns, Goal),
    % Below a negation, any value that is not stored would do as well.
    maplist(unheard_of, Misses, Controls),
    \+ holds_with(Controls, Ns, Goal).

holds_with(Misses, Ns, Goal) :-
    check_time,
    mapsubterms(mended(Misses), Goal, Mended),
    \+ \+ run_unchanged(Ns, Mended).

unheard_of(miss(Difference, Asked, Stored), miss(Difference, Asked, Other)) :-
    (   number(Stored)
    ->  Other is Stored + 0.000123
    ;   string(Stored)
    ->  string_concat(Stored, "\u0001", Other)
    ;   Stored = external(_)
    ->  Other = external('\u0001')
    ;   atom_concat(Stored, '\u0001', Other)
    ).

mended(Misses, Term, Stored) :-
    member(miss(_, Asked, Stored), Misses),
    Asked == Term,
    !.

string_as_atom(Asked) -->
    (   { string(Asked) }
    ->  { atom_string(Stored, Asked) },
        [miss(quotes, Asked, Stored)]
    ;   []
    ).

% A constant in a call of a rule or a source.
asked(Ns, Goal, Constant) :-
    body_goal(Goal, Call),
    compound(Call),
    functor(Call, Name, Arity),
    defined(Ns, Name/Arity),
    once(( part(Name, Arity, Ns, rule(_)) ; source_name(Name, Ns, _) )),
    arg(_, Call, Argument),
    sub_term(Constant, Argument),
    Constant \== [],
    (   atomic(Constant)
    ->  true
    ;   hyphenated(Constant, _)
    ).

% Each form costs a second run, so an ordinary "no" should have none.
other_form(_, Predicates, Asked, Difference, Stored) :-
    other_spelling(Asked, Stored),
    (   atom(Stored)
    ->  ( string(Asked) -> true ; is_in_a_clause(Stored) )
    ;   string(Stored)
    ->  makes_strings(Predicates),
        atom_string(Asked, Stored)
    ;   is_text(Asked)
    ),
    same_but_for(Asked, Stored, Difference).
other_form(_, _, Asked, typo, Stored) :-
    atom(Asked),
    member(Written-Meant, ['_'-(-), (-)-'_']),
    atomic_list_concat(Words, Written, Asked),
    Words = [_, _|_],
    atomic_list_concat(Words, Meant, Stored),
    is_in_a_clause(Stored).
other_form(_, _, Asked, unquoted, Stored) :-
    hyphenated(Asked, Parts),
    atomic_list_concat(Parts, -, Stored).
other_form(Ns, Predicates, Asked, package, external(Asked)) :-
    atom(Asked),
    once(( source_facts(Ns, Predicates, Segment, Fact),
           Fact =.. [_, _, external(Asked)],
           segment_fact(Segment, Fact, _)
         )).
other_form(Ns, Predicates, Asked, folder, Stored) :-
    atom(Asked),
    file_name_extension(_, Extension, Asked),
    Extension \== '',
    findall(Segment-Head, source_facts(Ns, Predicates, Segment, Head), Sources),
    \+ file(Sources, Asked),
    file_base_name(Asked, Base),
    limit(3, distinct(Stored, ( file(Sources, Stored),
                                atom(Stored),
                                file_base_name(Stored, Base),
                                ( ends_with(Stored, Asked) ; ends_with(Asked, Stored) )
                              ))).

% SWI-Prolog counts the clauses that hold an atom, among other holders.
is_in_a_clause(Atom) :-
    '$atom_references'(Atom, Count),
    Count > 0.

makes_strings(Predicates) :-
    member(Name/_, Predicates),
    memberchk(Name, [split_string, sub_string, string_concat, string_lower, string_upper, atom_string,
                     number_string, re_matchsub, re_replace]),
    !.

%!  stored_value(+Ns, +Goal, +Atom) is semidet.
%
%   Atom is an argument of a fact that Goal can reach. Large predicates are not searched.

stored_value(Ns, Goal, Atom) :-
    is_in_a_clause(Atom),
    goal_depends(Ns, Goal, Predicates),
    once(( few_facts(Ns, Predicates, Segment, Fact),
           arg(_, Fact, Atom),
           segment_fact(Segment, Fact, _)
         )).

source_facts(Ns, Predicates, Segment, Head) :-
    few_facts(Ns, Predicates, Segment, Head),
    functor(Head, Name, _),
    once(source_name(Name, Ns, _)).

few_facts(Ns, Predicates, Segment, Head) :-
    member(Name/Arity, Predicates),
    Arity > 0,
    part(Name, Arity, Ns, facts(Segment)),
    fact_count(Segment, Arity, Count),
    tuning(compared_leaves, Max),
    Count =< Max,
    functor(Head, Name, Arity).

file(Sources, File) :-
    member(Segment-Head, Sources),
    copy_term(Head, Fact),
    arg(1, Fact, File),
    segment_fact(Segment, Fact, _).

ends_with(Path, End) :-
    atom_concat(/, End, Suffix),
    sub_atom(Path, _, _, 0, Suffix).
