:- module(kb_best_values,
          [ best_rules/6                % +Rules, +Columns, +Direction, :IsMember, :Evaluable, -Best
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2, nth0/3, select/3]).
:- use_module(library(occurs), [free_of_var/2, occurrences_of_var/3]).
:- use_module(library(terms), [mapsubterms/3]).
:- use_module(projections, [slots_at/3, used_column/3]).

/** <module> Taking a `min` or a `max` inside the rules

The cheapest route goes on by the cheapest route, so a recursion needs to keep
only the best value of each answer, and then ends on cyclic data. That holds where
a call's value is used for nothing but the head's, through one of `+`, `min` and
`max`, or through `*` with no negative factor.
*/

:- meta_predicate
    best_rules(+, +, +, 1, 1, -).

%!  best_rules(+Rules, +Columns, +Direction, :IsMember, :Evaluable, -Best) is semidet.
%
%   Best is the flat Rules with only Columns, the value last, and with best/3 keys for
%   the calls that give that value. Those must be all the calls whose key IsMember accepts. If
%   there are none, it fails unless some other call leads to a recursion.

best_rules(Rules, Columns, Direction, IsMember, Evaluable, Best) :-
    (   member(rule(_, Goals), Rules),
        member(call(key(Key), _), Goals),
        call(IsMember, Key)
    ->  maplist(best_rule(Columns, carrier(Direction, member(IsMember), [+, min, max, *])), Rules, Best),
        \+ ( member(rule(_, Left), Best),
             member(Goal, Left),
             arg(1, Goal, key(Other)),
             Other \= best(_, _, _),
             call(IsMember, Other)
           )
    ;   maplist(best_rule(Columns, carrier(Direction, other(Evaluable), [+, min, max])), Rules, Best),
        once(( member(rule(_, Changed), Best),
               member(call(key(best(_, _, _)), _), Changed)
             ))
    ).

best_rule(Columns, Carrier, rule(Head, Goals), rule(NewHead, NewGoals)) :-
    slots_at(Head, Columns, Kept),
    once(append(Keys, [Value], Kept)),
    inlined(Value, Keys, Goals, Formula, Others),
    as_sum(Formula, Expression),
    Carrier = carrier(_, _, Operators),
    (   Expression =.. [Operator, _, _],
        memberchk(Operator, Operators)
    ->  phrase(operands(Operator, Expression), Operands)
    ;   Operands = [Expression]
    ),
    foldl(carry(Carrier, Keys-Expression), Operands, Others, Carried),
    append(Keys, [v(Best)], NewHead),
    append(Carried, [is(v(Best), Expression)], NewGoals).

% A value that is worked out in several steps becomes one formula.
inlined(Formula, Keys, Goals, Whole, Others) :-
    (   select(Goal, Goals, Rest),
        defines(Goal, Variable, Part),
        occurrences_of_var(Variable, Formula, 1),
        free_of_var(Variable, Keys-Rest-Part)
    ->  mapsubterms(replaced(Variable, Part), Formula, Larger),
        inlined(Larger, Keys, Rest, Whole, Others)
    ;   Whole-Others = Formula-Goals
    ).

defines(is(v(Variable), Formula), Variable, Formula).
defines(unify(v(Variable), Slot), Variable, Slot).
defines(unify(Slot, v(Variable)), Variable, Slot).

replaced(Variable, Part, Slot, Part) :-
    Slot == v(Variable).

as_sum(Formula, Sum) :-
    (   Formula = Left - Right
    ->  as_sum(Left, First),
        Sum = First + (c(0) - Right)
    ;   Formula = Left + Right
    ->  as_sum(Left, First),
        Sum = First + Right
    ;   Sum = Formula
    ).

operands(Operator, Expression) -->
    (   { Expression =.. [Operator, Left, Right] }
    ->  operands(Operator, Left),
        operands(Operator, Right)
    ;   [Expression]
    ).

carry(carrier(Direction, Accepts, _), Outside, Operand, Goals, Carried) :-
    (   Operand = v(Variable),
        occurrences_of_var(Variable, Outside-Goals, 2),
        append(Before, [call(key(Key), Slots)|After], Goals),
        nth0(Column, Slots, Slot),
        Slot == Operand,
        findall(Other, ( used_column(Slots, Outside-Goals, Other), Other =\= Column ), Keys),
        append(Keys, [Column], Columns),
        Best = best(Key, Columns, Direction),
        accepts(Accepts, Key, Best)
    ->  slots_at(Slots, Columns, Reordered),
        append(Before, [call(key(Best), Reordered)|After], Carried)
    ;   Carried = Goals
    ).

accepts(member(IsMember), Key, _) :-
    call(IsMember, Key).
accepts(other(Evaluable), _, Best) :-
    call(Evaluable, Best).
