:- module(kb_changed_values,
          [ changed_rules/5,            % +Key, +Columns, +Predicates, :RulesOf, -Rules
            changed_facts/2             % +Predicate, -Template
          ]).
:- use_module(library(apply), [include/3, maplist/3]).
:- use_module(library(lists), [append/3, member/2, nth0/3]).
:- use_module(library(occurs), [contains_var/2]).
:- use_module('../base/internal_names', [internal_name/3, source_predicate/2]).

/** <module> Which values new facts can bring to a column of a recursion

The answers that one new edge adds to a closure can be quadratic in number, but
each starts at a node that leads to the edge, and ends at one that the edge leads
to. So each column is followed by itself. The result has every value of a new
answer, and perhaps more. Only a value that is in both columns can lie on a new cycle.
*/

:- meta_predicate
    changed_rules(+, +, +, 2, -).

%!  changed_facts(+Predicate, -Template) is det.
%
%   The evaluator must be given the new facts of Predicate under this name.

changed_facts(Name/Arity, Template) :-
    internal_name(Name/Arity, changed, Internal),
    functor(Template, Internal, Arity).

%!  changed_rules(+Key, +Columns:list, +Predicates:list, :RulesOf, -Rules) is semidet.
%
%   The flat rules of changed(Key, Columns, Predicates). Fails if a new fact of
%   Predicates could also take an answer of Key away, as through a negation.

changed_rules(Key, [Column], Predicates, RulesOf, Rules) :-
    !,
    call(RulesOf, Key, Own),
    Changes = changes(Predicates, RulesOf),
    \+ ( member(rule(_, Goals), Own),
         member(Goal, Goals),
         Goal \= call(_, _),
         reads_change(Changes, [], Goal)
       ),
    findall(Column-Rule-Place,
            ( member(Rule, Own),
              Rule = rule(_, Goals),
              nth0(Place, Goals, Goal),
              reads_change(Changes, [], Goal)
            ),
            Ways),
    maplist(changed_rule(Predicates), Ways, Rules).
changed_rules(Key, Columns, Predicates, _, [rule([v(Value)], Goals)]) :-
    maplist(column_call(Key, Predicates, v(Value)), Columns, Goals).

column_call(Key, Predicates, Slot, Column, call(key(changed(Key, [Column], Predicates)), [Slot])).

reads_change(_, _, outside(call(reads_facts, _, _, _, _), _, _)) :-
    !.
reads_change(Changes, Above, Goal) :-
    Changes = changes(Predicates, RulesOf),
    once(( arg(_, Goal, Source),
           memberchk(Source, [facts(_), key(_)])
         )),
    (   Source = facts(Template)
    ->  stored_predicate(Template, Predicate),
        memberchk(Predicate, Predicates)
    ;   Source = key(Key),
        \+ ( member(Seen, Above),
             Seen =@= Key
           ),
        call(RulesOf, Key, Rules),
        once(( member(rule(_, Goals), Rules),
               member(Inner, Goals),
               reads_change(Changes, [Key|Above], Inner)
             ))
    ).

stored_predicate(Template, Predicate) :-
    functor(Template, Segment, _),
    source_predicate(Segment, Predicate).

changed_rule(Predicates, Column-rule(Head, Goals)-Place, rule([Slot], [Call|Joined])) :-
    nth0(Column, Head, Slot),
    length(Before, Place),
    append(Before, [call(Source, Slots)|After], Goals),
    append(Before, After, Others),
    (   (   Slot = c(_)
        ;   member(Own, Slots),
            Own == Slot
        )
    ->  Joined = []
    ;   include(is_relational, Others, Joined)
    ),
    changed_call(Source, Slots, Slot-Joined, Predicates, Call).

is_relational(call(_, _)).
is_relational(unify(_, _)).
is_relational(compound(_, _, _)).

changed_call(facts(Template), Slots, _, _, call(facts(Changed), Slots)) :-
    stored_predicate(Template, Predicate),
    changed_facts(Predicate, Changed).
changed_call(key(Key), Slots, Wanted, Predicates, Call) :-
    (   nth0(Column, Slots, Slot),
        Slot = v(Variable),
        contains_var(Variable, Wanted)
    ->  true
    ;   Column-Slots = 0-[Slot|_]
    ),
    column_call(Key, Predicates, Slot, Column, Call).
