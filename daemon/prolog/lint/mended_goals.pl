:- module(kb_mended_goals,
          [ mended_misses/3             % +Ns, +Goal, -Misses
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module(library(terms), [mapsubterms/3]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module('../store/path_index', [source_name/3]).
:- use_module('../store/store', [defined/2, more_facts_than/3, part/4, segment_fact/3]).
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
    (   member(Asked, Constants),
        other_form(Ns, Goal, Asked, Difference, Stored),
        Misses = [miss(Difference, Asked, Stored)]
    ;   foldl(string_as_atom, Constants, Misses, []),
        Misses = [_, _|_]
    ),
    check_time,
    mapsubterms(mended(Misses), Goal, Mended),
    \+ \+ run_unchanged(Ns, Mended).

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

% An atom that is no number has no other form here, so that an ordinary "no" costs no second run.
other_form(_, _, Asked, quotes, Stored) :-
    string(Asked),
    atom_string(Stored, Asked).
other_form(_, _, Asked, digits, Stored) :-
    (   number(Asked)
    ->  true
    ;   is_text(Asked),
        catch(atom_number(Asked, _), error(_, _), fail)
    ),
    other_spelling(Asked, Stored),
    same_but_for(Asked, Stored, digits).
other_form(_, _, Asked, unquoted, Stored) :-
    hyphenated(Asked, Parts),
    atomic_list_concat(Parts, -, Stored).
other_form(Ns, Goal, Asked, folder, Stored) :-
    atom(Asked),
    file_name_extension(_, Extension, Asked),
    Extension \== '',
    goal_depends(Ns, Goal, Predicates),
    findall(Segment-Head, source_facts(Ns, Predicates, Segment, Head), Sources),
    \+ file(Sources, Asked),
    file_base_name(Asked, Base),
    limit(3, distinct(Stored, ( file(Sources, Stored),
                                atom(Stored),
                                file_base_name(Stored, Base),
                                ( ends_with(Stored, Asked) ; ends_with(Asked, Stored) )
                              ))).

source_facts(Ns, Predicates, Segment, Head) :-
    Predicates \== any,
    member(Name/Arity, Predicates),
    Arity > 0,
    once(source_name(Name, Ns, _)),
    part(Name, Arity, Ns, facts(Segment)),
    tuning(compared_leaves, Max),
    \+ more_facts_than(Segment, Arity, Max),
    functor(Head, Name, Arity).

file(Sources, File) :-
    member(Segment-Head, Sources),
    copy_term(Head, Fact),
    arg(1, Fact, File),
    segment_fact(Segment, Fact, _).

ends_with(Path, End) :-
    atom_concat(/, End, Suffix),
    sub_atom(Path, _, _, 0, Suffix).
