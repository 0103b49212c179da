:- module(kb_meta_goals,
          [ control/2,                  % +Goal, -Form
            takes_goals/2,              % +Goal, -Roles
            role_mode/2,                % ?Role, ?Mode
            subgoal/4,                  % +Goal, ?Role, -Subgoal, -Given
            body_goal/2,                % +Body, -Goal
            has_unknown_goal/1,         % +Body
            negation/2,                 % +Goal, -Negated
            called_goal/2,              % +Call, -Goal
            grammar_goal/2,             % +Body, -Goal
            map_body/3,                 % :Map, +Body, -Mapped
            extend_goal/3,              % +Closure, +Arguments, -Goal
            strip_quantifiers/2,        % +Quantified, -Goal
            conjuncts/2                 % +Body, -Goals
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [append/3, same_length/2]).

/** <module> The predicates that take goals

This is the only list of them. The safety walk, the proof recorder, the
analyses and the lints all read it, so they agree on what a body calls.

To run a body, match on control/2. To search one, use subgoal/4 or body_goal/2.
To rewrite one, use map_body/3. None of them binds a variable of the body.
*/

:- meta_predicate
    map_body(2, +, -).

%!  control(+Goal, -Form) is semidet.
%
%   Goal is a construct that a cut passes through. Form is and(A, B), or(A, B),
%   if(Arrow, If, Then) or if(Arrow, If, Then, Else), where Arrow is `->` or `*->`.

control(Goal, Form) :-
    nonvar(Goal),
    construct(Goal, Form).

construct((A, B), and(A, B)).
construct((If -> Then), if(->, If, Then)).
construct((If *-> Then), if(*->, If, Then)).
construct('|'(A, B), Form) :-
    construct((A ; B), Form).
construct((A ; B), Form) :-
    (   control(A, if(Arrow, If, Then))
    ->  Form = if(Arrow, If, Then, B)
    ;   Form = or(A, B)
    ).

%!  takes_goals(+Goal, -Roles:list) is semidet.
%
%   Goal is no control construct, and calls some of its arguments. Each of Roles
%   is `data`, a role of role_mode/2, or ^(Role) for a goal that may start with
%   `Variables^`. call/N and lambdas take any number of arguments, so they are
%   in called_goal/2 and subgoal/4.

takes_goals(Goal, Roles) :-
    compound(Goal),
    compound_name_arity(Goal, Name, Arity),
    compound_name_arity(Row, Name, Arity),
    row(Row),
    compound_name_arguments(Row, _, Roles),
    term_variables(Roles, Others),
    maplist(=(data), Others).

%!  role_mode(?Role, ?Mode) is nondet.
%
%   Mode says what matters of the answers of a goal in this Role: their number
%   and order (`bag`), only their `set`, only whether there are `none`, or the
%   `same` as matters of the call around it.

role_mode(called, same).                % its answers are the call's answers
role_mode(picked, bag).                 % some of its answers are
role_mode(negated, none).
role_mode(collected, bag).              % its answers are gathered, and its bindings undone
role_mode(collected_set, set).
role_mode(repeated, same).              % runs for each answer of the goal before it
role_mode(handler, same).               % runs when something happens, such as an exception
role_mode(cleanup, bag).
role_mode(mapped(_Extra), same).        % a closure, given Extra more arguments
role_mode(closure(_Extra), bag).
role_mode(grammar, bag).

row(\+ negated).
row(not(negated)).
row(tnot(negated)).
row(forall(negated, negated)).
row(foreach(collected_set, repeated)).
row(assertion(collected_set)).

row(_ ^ called).
row(catch(called, _, handler)).
row(catch_with_backtrace(called, _, handler)).
row(call_cleanup(called, cleanup)).
row(setup_call_cleanup(picked, called, cleanup)).
row(setup_call_catcher_cleanup(picked, called, _, cleanup)).
row(call_residue_vars(called, _)).
row(freeze(_, handler)).
row(when(_, handler)).

row(once(picked)).
row(ignore(picked)).
row(with_output_to(_, picked)).
row(call_with_depth_limit(picked, _, _)).
row(call_with_inference_limit(picked, _, _)).
row(call_nth(picked, _)).
row(limit(_, picked)).
row(offset(_, picked)).
row(distinct(called)).
row(distinct(_, picked)).
row(reduced(picked)).
row(reduced(_, picked, _)).
row(order_by(_, called)).

row(findall(_, collected, _)).
row(findall(_, collected, _, _)).
row(findnsols(_, _, collected, _)).
row(findnsols(_, _, collected, _, _)).
row(bagof(_, ^(collected), _)).
row(setof(_, ^(collected_set), _)).
row(group_by(_, _, collected, _)).
row(aggregate(_, ^(collected), _)).
row(aggregate(_, _, ^(collected_set), _)).
row(aggregate_all(_, collected, _)).
row(aggregate_all(_, _, collected_set, _)).

row(maplist(mapped(1), _)).
row(maplist(mapped(2), _, _)).
row(maplist(mapped(3), _, _, _)).
row(maplist(mapped(4), _, _, _, _)).
row(foldl(mapped(3), _, _, _)).
row(foldl(mapped(4), _, _, _, _)).
row(foldl(mapped(5), _, _, _, _, _)).
row(foldl(closure(6), _, _, _, _, _, _)).
row(scanl(closure(3), _, _, _)).
row(scanl(closure(4), _, _, _, _)).
row(scanl(closure(5), _, _, _, _, _)).
row(scanl(closure(6), _, _, _, _, _, _)).
row(include(closure(1), _, _)).
row(exclude(closure(1), _, _)).
row(partition(closure(1), _, _, _)).
row(partition(closure(2), _, _, _, _)).
row(convlist(closure(2), _, _)).
row(max_member(closure(2), _, _)).
row(min_member(closure(2), _, _)).
row(predsort(closure(3), _, _)).
row(map_list_to_pairs(closure(2), _, _)).
row(map_assoc(closure(1), _)).
row(map_assoc(closure(2), _, _)).
row(rb_map(_, closure(1))).
row(rb_map(_, closure(2), _)).
row(rb_apply(_, _, closure(2), _)).
row(rb_partial_map(_, _, closure(2), _)).
row(rb_fold(closure(3), _, _, _)).
row(mapargs(closure(2), _, _)).
row(mapsubterms(closure(2), _, _)).
row(mapsubterms_var(closure(2), _, _)).
row(foldsubterms(closure(3), _, _, _)).
row(foldsubterms(closure(4), _, _, _, _)).
row(dicts_to_same_keys(_, closure(3), _)).
row(dicts_to_compounds(_, _, closure(3), _)).

row(phrase(grammar, _)).
row(phrase(grammar, _, _)).
row(call_dcg(grammar, _, _)).
row(optional(grammar, grammar, _, _)).
row(foreach(collected, grammar, _, _)).
row(foreach(collected, grammar, grammar, _, _)).
row(sequence(closure(3), _, _, _)).
row(sequence(closure(3), grammar, _, _, _)).
row(sequence(grammar, closure(3), grammar, grammar, _, _, _)).

%!  subgoal(+Goal, ?Role, -Subgoal, -Given) is nondet.
%
%   Goal calls Subgoal directly, in Role: one of role_mode/2, or `conjunct`,
%   `alternative`, `condition` or `branch`. A closure comes with its extra
%   arguments, and a grammar body translated. Subgoal is a variable if it is only
%   known at run time. Goal may bind the variables of Given before Subgoal starts.

subgoal(Goal, Role, Subgoal, Given) :-
    (   control(Goal, Form)
    ->  form_part(Form, Role, Subgoal, Given)
    ;   takes_goals(Goal, Roles)
    ->  Goal =.. [_|Arguments],
        argument_part(Roles, Arguments, Role, Subgoal, []-[], Given)
    ;   compound(Goal),
        compound_name_arguments(Goal, Name, Arguments),
        applies(Name, Arguments, Role, Closure, Extra, Given),
        applied(Closure, Extra, Subgoal)
    ).

form_part(and(A, _), conjunct, A, []).
form_part(and(A, B), conjunct, B, A).
form_part(or(A, _), alternative, A, []).
form_part(or(_, B), alternative, B, []).
form_part(if(_, If, _), condition, If, []).
form_part(if(_, If, Then), branch, Then, If).
form_part(if(Arrow, If, Then, _), Role, Part, Given) :-
    form_part(if(Arrow, If, Then), Role, Part, Given).
form_part(if(_, _, _, Else), alternative, Else, []).

argument_part([Listed|_], [Argument|_], Role, Subgoal, Goals-Data, Given) :-
    role_goal(Listed, Argument, Role, Subgoal),
    (   Role == handler
    ->  Given = Goals-Data
    ;   Given = Goals
    ).
argument_part([Listed|Roles], [Argument|Arguments], Role, Subgoal, Goals-Data, Given) :-
    (   Listed == data
    ->  Passed = Goals-[Argument|Data]
    ;   Passed = [Argument|Goals]-Data
    ),
    argument_part(Roles, Arguments, Role, Subgoal, Passed, Given).

role_goal(Listed, Argument, Role, Goal) :-
    (   Listed = ^(Inner)
    ->  Role = Inner,
        strip_quantifiers(Argument, Goal)
    ;   Listed \== data,
        Role = Listed,
        (   memberchk(Role, [mapped(Count), closure(Count)])
        ->  length(Extra, Count),
            applied(Argument, Extra, Goal)
        ;   Role == grammar,
            nonvar(Argument)
        ->  ignore(grammar_goal(Argument, Goal))
        ;   Goal = Argument
        )
    ).

applies(call, [Closure|Extra], called, Closure, Extra, []).
applies(apply, [Closure, Extra], called, Closure, Extra, []).
applies(/, [_, Closure|Extra], closure(0), Closure, Extra, []).
applies(>>, [Head, Closure|Values], closure(0), Closure, Extra, Head) :-
    (   subsumes_term(_/_, Head)
    ->  Head = _/Parameters
    ;   Parameters = Head
    ),
    (   is_list(Parameters),
        same_length(Parameters, Taken),
        append(Taken, Left, Values)
    ->  Extra = Left
    ;   Extra = []
    ).

applied(Closure, Extra, Goal) :-
    (   \+ is_list(Extra)
    ->  true
    ;   subsumes_term(_:_, Closure)
    ->  Closure = Module:Inner,
        Goal = Module:Extended,
        applied(Inner, Extra, Extended)
    ;   callable(Closure),
        \+ is_dict(Closure)
    ->  extend_goal(Closure, Extra, Goal)
    ;   Goal = Closure
    ).

%!  body_goal(+Body, -Goal:callable) is nondet.
%
%   Body calls Goal, at any depth. Control constructs are left out. Any other
%   goal that takes goals comes after those inside it.

% A control construct leaves no choice behind, or each goal of a long body would return through all.
body_goal(Body, Goal) :-
    (   control(Body, Form)
    ->  form_part(Form, _, Part, _),
        body_goal(Part, Goal)
    ;   subgoal(Body, _, Subgoal, _),
        body_goal(Subgoal, Goal)
    ;   callable(Body),
        Goal = Body
    ).

%!  has_unknown_goal(+Body) is semidet.
%
%   Body calls a goal that is only known at run time, as in call(G, X).

has_unknown_goal(Body) :-
    (   var(Body)
    ->  true
    ;   subgoal(Body, _, Subgoal, _),
        has_unknown_goal(Subgoal)
    ->  true
    ).

%!  negation(+Goal, -Negated) is semidet.

negation(Goal, Negated) :-
    compound(Goal),
    compound_name_arity(Goal, _, 1),
    takes_goals(Goal, [negated]),
    arg(1, Goal, Negated).

%!  called_goal(+Call, -Goal) is semidet.
%
%   Call is call/N or apply/2 of a known closure with no module, and runs Goal.

called_goal(Call, Goal) :-
    compound(Call),
    compound_name_arguments(Call, Name, Arguments),
    applies(Name, Arguments, called, Closure, Extra, _),
    !,
    callable(Closure),
    Closure \= _:_,
    \+ is_dict(Closure),
    is_list(Extra),
    extend_goal(Closure, Extra, Goal).

%!  grammar_goal(+Body, -Goal) is semidet.
%
%   Goal runs the grammar body Body. Fails if Body is malformed, or is still too
%   unbound to translate, as `lists:X` is.

grammar_goal(Body, Goal) :-
    nonvar(Body),
    catch(dcg_translate_rule((phrase --> Body), (_ :- Goal)), error(_, _), fail),
    \+ ( subsumes_term(phrase(_, _, _), Goal),
         arg(1, Goal, Inner),
         Inner == Body
       ).

%!  map_body(:Map, +Body, -Mapped) is det.
%
%   Mapped has the control constructs of Body, with `;` for `|`, and
%   call(Map, Goal, New) applied to each goal between them.

map_body(Map, Body, Mapped) :-
    (   control(Body, Form)
    ->  map_form(Form, Map, Mapped)
    ;   call(Map, Body, Mapped)
    ).

map_form(and(A, B), Map, (NewA, NewB)) :-
    map_body(Map, A, NewA),
    map_body(Map, B, NewB).
map_form(or(A, B), Map, (NewA ; NewB)) :-
    map_form(and(A, B), Map, (NewA, NewB)).
map_form(if(Arrow, If, Then), Map, Mapped) :-
    map_form(and(If, Then), Map, (NewIf, NewThen)),
    Mapped =.. [Arrow, NewIf, NewThen].
map_form(if(Arrow, If, Then, Else), Map, (Conditional ; NewElse)) :-
    map_form(if(Arrow, If, Then), Map, Conditional),
    map_body(Map, Else, NewElse).

%!  extend_goal(+Closure:callable, +Arguments:list, -Goal) is det.
%
%   Goal is a new term, and `name()` becomes `name`.

extend_goal(Closure, Arguments, Goal) :-
    (   compound(Closure)
    ->  compound_name_arguments(Closure, Name, Given),
        append(Given, Arguments, All),
        Goal =.. [Name|All]
    ;   Goal =.. [Closure|Arguments]
    ).

%!  strip_quantifiers(+Quantified, -Goal) is det.

strip_quantifiers(Quantified, Goal) :-
    (   nonvar(Quantified),
        Quantified = _^Inner
    ->  strip_quantifiers(Inner, Goal)
    ;   Goal = Quantified
    ).

%!  conjuncts(+Body, -Goals:list) is det.

conjuncts(Body, Goals) :-
    conjuncts(Body, Goals, []).

conjuncts(Body, Goals, Rest) :-
    (   nonvar(Body),
        Body = (A, B)
    ->  conjuncts(A, Goals, Middle),
        conjuncts(B, Middle, Rest)
    ;   Goals = [Body|Rest]
    ).
