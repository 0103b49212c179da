:- module(kb_document_paths,
          [ lint_paths/3                % +Ns, +Asker, +Body
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [exclude/3, maplist/3]).
:- use_module(library(lists), [append/3, last/2, member/2, reverse/2]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [memo/3]).
:- use_module('../text/printing', [brief/2, brief/3]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../store/path_index', [has_index/1, source_name/3]).
:- use_module('../store/store',
              [more_facts_than/3, part/4, segment_closure/2, stored_edges/4, stored_rule/5]).
:- use_module('../eval/query_state', [warn/1]).

/** <module> Warnings for a path that leads to no leaf of a document

A source has a fact Name(Document, Path, Value) only for each leaf. A path is _near_ a leaf's if
that has all its steps in order, perhaps spelt a little differently. A near path is probably a
mistake. Any other is often just what a rule or a negation hopes not to find, so it gets a warning
only where a query asks for it and has no answer.

A _source_ here is source(Ns, Name, Document).
*/

%!  lint_paths(+Ns, +Asker, +Body) is det.
%
%   Asker is a `rule`, or a query that is `empty` or `answered`.

lint_paths(Ns, Asker, Body) :-
    forall(( once(source_name(_, Ns, _)),
             body_sites(Body, _, Sites),
             member(site(goal(Call, 0), _, Via, _), Sites),
             unmatched(Ns, Call, Source, Path),
             steps(Path, Steps, End),
             (   remembered_nearest(Source, Steps, End, Mended, Leaf)
             ->  \+ is_meant(Asker, Call, Source, Leaf),
                 (   Asker == empty,
                     Via \== negated
                 ->  true
                 ;   starts_alike(Steps, Leaf)
                 ),
                 near_advice(Mended, End, Leaf, Advice)
             ;   Asker == empty,
                 Via \== negated,
                 far_advice(Source, Steps, Advice)
             )
           ),
           ( functor(Call, Name, Arity),
             brief(Path, Shown),
             warn("No leaf of ~q has the path ~w. ~w"-[Name/Arity, Shown, Advice])
           )).

unmatched(Ns, Call, source(Ns, Name, Document), Path) :-
    Call =.. [Name, Document, Path, _],
    once(source_name(Name, Ns, _)),
    acyclic_term(Path),
    tuning(searched_leaves, Max),
    forall(part(Name, 3, Ns, Part),
           ( Part = facts(Segment),
             has_index(Segment),
             \+ more_facts_than(Segment, 3, Max)
           )),
    \+ leaf(source(Ns, Name, Document), Path).

leaf(source(Ns, Name, Document), Path) :-
    part(Name, 3, Ns, facts(Segment)),
    segment_closure(Segment, Closure),
    call(Closure, Document, Path, _).

% End is `open` for [a, b|_], and else `closed`. Text such as 'a.b[0]' is taken apart.
steps(Path, Steps, End) :-
    (   var(Path)
    ->  Steps-End = []-open
    ;   Path == []
    ->  Steps-End = []-closed
    ;   Path = [Step|Rest]
    ->  Steps = [Step|Later],
        steps(Rest, Later, End)
    ;   format(string(Text), "~w", [Path]),
        split_string(Text, "./[]", "", Pieces),
        exclude(==(""), Pieces, Steps),
        End = closed
    ).

% A key that is absent at the top often occurs further down, with another meaning.
starts_alike([First|_], [Step|_]) :-
    spellings(First, Spellings),
    (   Spellings == any
    ->  true
    ;   memberchk(Step, Spellings)
    ).

% An audit asks the same at each run, and the search passes over every leaf.
remembered_nearest(Source, Steps, End, Mended, Leaf) :-
    Source = source(Ns, Name, _),
    findall(Segment-Generation,
            ( part(Name, 3, Ns, facts(Segment)),
              functor(Stored, Segment, 3),
              predicate_property(kb_data:Stored, last_modified_generation(Generation))
            ),
            State),
    (   current_transaction(_)
    ->  nearest(Source, Steps, End, Mended, Leaf)
    ;   copy_term_nat(nearest(State, Source, Steps, End), Key),
        memo(Key, Found, findall(Path-Example, nearest(Source, Steps, End, Path, Example), Found)),
        Found = [Mended-Leaf]
    ).

% The quick lookup finds the leaves inside a map or a list, however late they come in a large source.
nearest(Source, Steps, End, Mended, Leaf) :-
    maplist(spellings, Steps, Wanted),
    exclude(==(any), [[]|Wanted], Known),
    last(Known, Last),
    append(Steps, _, Inside),
    tuning(compared_leaves, Max),
    aggregate_all(min(Length, Path-Found),
                  ( (   once(leaf(Source, Inside)),
                        Found = Inside
                    ;   limit(Max, leaf(Source, Found)),
                        has_one_of(Last, Found)
                    ),
                    aligned(Wanted, Found, End, Path),
                    steps(Path, Shown, _),
                    length(Shown, Length)
                  ),
                  min(_, Mended-Leaf)).

% A quick test, which most leaves fail.
has_one_of(Spellings, Path) :-
    (   Spellings == []
    ->  true
    ;   once(( member(Step, Spellings), memberchk(Step, Path) ))
    ).

% A key may be written as a string, as a number, without its quotes, or with _ for -.
spellings(Step, Spellings) :-
    (   ground(Step)
    ->  format(atom(Written), "~w", [Step]),
        downcase_atom(Written, Lower),
        split_string(Written, "_-", "", Words),
        findall(Spelling,
                (   member(Spelling, [Step, Written, Lower])
                ;   member(Separator, ['_', -]),
                    atomic_list_concat(Words, Separator, Spelling)
                ;   catch(atom_number(Written, Spelling), error(_, _), fail)
                ),
                All),
        sort(All, Spellings)
    ;   Spellings = any
    ).

% Mended is a pattern for the Leaf's path, with a variable for each index that was not asked for.
aligned([], Leaf, End, Mended) :-
    (   Leaf-End == []-closed
    ->  Mended = []
    ;   true
    ).
aligned([Wanted|Later], [Step|Leaf], End, [Shown|Mended]) :-
    (   Wanted == any
    ->  aligned(Later, Leaf, End, Mended)
    ;   memberchk(Step, Wanted)
    ->  Shown = Step,
        aligned(Later, Leaf, End, Mended)
    ;   aligned([Wanted|Later], Leaf, End, Mended),
        (   integer(Step)
        ->  true
        ;   Shown = Step
        )
    ).

% A test for an empty list or map is meant to find no other.
is_meant(_, Call, _, _) :-
    arg(3, Call, Value),
    ( Value == [] ; Value == {} ).
% Files of one kind can have several layouts, and rules that allow for them have a path for each.
is_meant(rule, _, source(Ns, Name, _), Leaf) :-
    stored_edges(Id, Ns, _, Edges),
    memberchk(calls(Name/3, _, _), Edges),
    stored_rule(Id, Ns, _, Body, _),
    body_goal(Body, Call),
    compound(Call),
    compound_name_arguments(Call, Name, [_, Path, _]),
    is_list(Path),
    Path = Leaf.

near_advice(Mended, End, Leaf, Advice) :-
    brief(Leaf, Example),
    (   End == closed,
        \+ is_list(Mended)
    ->  steps(Mended, Steps, _),
        append(Steps, Rest, Open),
        brief(Open, ['Rest'=Rest], Shown),
        format(string(Advice),
               "A map or a list has no fact of its own, only the leaves inside it, such as ~w. For all of \c
                them, write ~w.", [Example, Shown])
    ;   brief(Mended, Shown),
        format(string(Advice), "Did you mean ~w?", [Shown])
    ).

far_advice(source(Ns, Name, Document), _, Advice) :-
    \+ leaf(source(Ns, Name, Document), _),
    !,
    once(leaf(source(Ns, Name, Other), _)),
    maplist(brief, [Document, Other], Shown),
    format(string(Advice), "It has no document ~w, but others such as ~w.", Shown).
% One leaf for each key that can follow the longest start of the path that exists.
far_advice(Source, Steps, Advice) :-
    findall(Start, append(Start, _, Steps), Starts),
    reverse(Starts, LongestFirst),
    member(Start, LongestFirst),
    append(Start, [Next|_], Leaf),
    findall(Text, ( limit(6, distinct(Next, leaf(Source, Leaf))), brief(Leaf, Text) ), Texts),
    Texts \== [],
    !,
    atomic_list_concat(Texts, ', ', Listed),
    format(string(Advice), "Paths near it: ~w.", [Listed]).
