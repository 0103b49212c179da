:- module(kb_matching_rules,
          [ matching_rule_parts/4,      % +Rule, -Head, -Guards, -Body
            translate_matching_rule/2,  % +Rule, -Clause
            or_no_match/3               % +Head, +Body, -Closed
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [contains_var/2]).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module('../policy/meta_goals', [conjuncts/2]).

/** <module> Rules written `Head, Guard => Body`

Such a rule takes a call only if Head matches it without binding the caller's
variables. Then no later rule is tried, and a call that no rule takes is an error.
An ordinary clause can say the same, so nothing else needs to know these rules:

    size([_|T], N) => Body.       size(L, N) :- nonvar(L), L = [_|T], !, Body.

A stored rule's id comes from this translation, so it must never change.
*/

%!  matching_rule_parts(+Rule, -Head, -Guards:list, -Body) is semidet.

matching_rule_parts(Rule, Head, Guards, Body) :-
    nonvar(Rule),
    Rule = (Left => Body),
    conjuncts(Left, [Head|Guards]).

%!  translate_matching_rule(+Rule, -Clause) is semidet.

translate_matching_rule(Rule, (General :- Translated)) :-
    matching_rule_parts(Rule, Head, Guards, Body),
    (   compound(Head)
    ->  compound_name_arguments(Head, Name, Patterns),
        phrase(( matches(Patterns, Arguments, [], Seen),
                 guards(Guards, Patterns, Seen, Later)
               ),
               Tests, Later),
        compound_name_arguments(General, Name, Arguments)
    ;   General-Tests = Head-Guards
    ),
    append(Tests, [!, Body], Goals),
    comma_list(Translated, Goals).

%   matches(+Patterns, -Values, +Seen0, -Seen)//
%
%   The tests that each of Values is an instance of its pattern. Seen has the
%   variables that the patterns so far have given a value.

matches([], [], Seen, Seen) -->
    [].
matches([Pattern|Patterns], [Value|Values], Seen0, Seen) -->
    (   { var(Pattern),
          \+ contains_var(Pattern, Seen0)
        }
    ->  { Value = Pattern,
          Seen1 = [Pattern|Seen0]
        }
    ;   match(Pattern, Value, Seen0, Seen1)
    ),
    matches(Patterns, Values, Seen1, Seen).

match(Pattern, Value, Seen0, Seen) -->
    (   { compound(Pattern),
          \+ ground(Pattern)
        }
    ->  { compound_name_arguments(Pattern, Name, Patterns) },
        [nonvar(Value), Value = Skeleton],
        matches(Patterns, Values, Seen0, Seen),
        { compound_name_arguments(Skeleton, Name, Values) }
    ;   [Value == Pattern],
        { Seen = Seen0 }
    ).

% Among a guard's first unifications, SWI-Prolog makes `Argument = Term` part of
% the head, so that it only matches. Later has the other goals.
guards([Guard|Guards], Arguments, Seen0, Later) -->
    { nonvar(Guard),
      Guard = (Left = Right)
    },
    !,
    (   { member(Variable-Pattern, [Left-Right, Right-Left]),
          var(Variable),
          nonvar(Pattern),
          member(Argument, Arguments),
          Argument == Variable
        }
    ->  match(Pattern, Variable, Seen0, Seen),
        { Later = Rest }
    ;   { Seen = Seen0,
          Later = [Guard|Rest]
        }
    ),
    guards(Guards, Arguments, Seen, Rest).
guards(Guards, _, _, Guards) -->
    [].

%!  or_no_match(+Head, +Body, -Closed) is det.
%
%   Closed is the translated Body of a predicate's last rule, which raises the
%   error if the call gets past it.

or_no_match(Head, Body, (Body ; throw(error(existence_error(matching_rule, Head), _)))).
