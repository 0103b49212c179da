:- module(kb_text_patterns,
          [ lint_patterns/1,            % +Body
            takes_pattern/2             % ?Name, ?Kind
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../text/printing', [brief/2]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module('../eval/query_state', [warn/1]).
:- use_module(near_values, [is_text/1]).

/** <module> Warnings for wildcards and regular expressions that fail with no error */

%!  lint_patterns(+Body) is det.

lint_patterns(Body) :-
    forall(( body_goal(Body, Goal),
             compound(Goal),
             compound_name_arguments(Goal, Name, [First, Second|Others]),
             mistake(Name, First, Second, Others, Body, Warning)
           ),
           warn(Warning)).

mistake(Name, First, Second, _, _,
        "~w takes the pattern first and the text second, but its second argument ~w looks like the \c
         pattern. Swap the two."-[Name, Shown]) :-
    takes_pattern(Name, Kind),
    looks_like(Kind, Second),
    \+ looks_like(Kind, First),
    brief(Second, Shown).
mistake(get_dict, Key, _, [_], Body,
        "The group (?<~w>...) has the name ~w, since its ending only sets its type. Write \c
         get_dict(~q, ...)."-[Key, Name, Name]) :-
    atom(Key),
    wildcard_match('?*_[A-Z]', Key),
    atomic_list_concat(['<', Key, '>'], Group),
    once(( body_goal(Body, Goal),
           compound(Goal),
           compound_name_arguments(Goal, re_matchsub, [Pattern|_]),
           has_text(Pattern, Group)
         )),
    sub_atom(Key, 0, _, 2, Name).

%!  takes_pattern(?Name, ?Kind) is nondet.

takes_pattern(wildcard_match, wildcard).
takes_pattern(re_match, regex).
takes_pattern(re_matchsub, regex).

% These marks are usual in a pattern, and rare in the text that it is matched against. '^1.2' is
% a range of versions.
looks_like(wildcard, Term) :-
    has_text(Term, *).
looks_like(regex, Term) :-
    once(( member(Mark, ['.*', '.+', '(?', ']+', ']*', '\\d', '\\w', '\\s', '\\.']),
           has_text(Term, Mark)
         ; is_text(Term),
           wildcard_match('^*', Term),
           \+ wildcard_match('^[0-9]*', Term)
         )).

has_text(Term, Part) :-
    is_text(Term),
    once(sub_atom(Term, _, _, _, Part)).
