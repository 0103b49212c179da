:- module(kb_runtime,
          [ solve/3,                    % +Ns, +Mode, +Goal
            prepare/4,                  % +Context, +Goal, -Code, -Sites
            call_late/2                 % +Context, +Goal
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(error), [instantiation_error/1, must_be/2, type_error/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/memo', [at_any_depth/1]).
:- use_module('../policy/meta_goals', [extend_goal/3]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../analyse/call_graph', [group_class/3, node_predicate/2]).
:- use_module(compile, [entry/4, goal_code/6]).
:- use_module(digit_strings, [refuse_digits/1]).
:- use_module(gates, [check_gate/3]).
:- use_module(goal_checks, [check_reach/2]).
:- use_module(planned, [evaluates/2]).
:- use_module(query_state,
              [first_time/1, forced_groups/1, note/2, noted/2, restart_tabled/1, rethrow_abort/0,
               run_option/1, warn/1]).

/** <module> What compiled code calls

A context is context(Ns, Mode, Via), of the site that a goal is called from.
*/

:- public
    call_late/3, call_late/4, call_late/5, call_late/6, call_late/7, call_late/8, call_late/9,
    call_late/10, grammar/4, parse/3, assured/2, aggregate_any/3, sorted_answer/1, search/3, watch/4,
    descend/4, numbers/1.

%!  solve(+Ns, +Mode, +Goal) is nondet.
%
%   Runs a user's goal, inside run_query/3. Mode is `set` or `bag`.

solve(Ns, Mode, Goal) :-
    call_late(context(Ns, Mode, direct), Goal),
    rethrow_abort.

%!  prepare(+Context, +Goal, -Code, -Sites:list) is det.
%
%   Checks and translates Goal, and warns of what it can reach.

prepare(Context, Goal, Code, Sites) :-
    Context = context(Ns, Mode, _),
    body_sites(Goal, Skeleton, Sites),
    check_reach(Context, Sites),
    check_gate(Ns, Goal, Sites),
    goal_code(Ns, Mode, Goal, Skeleton, Sites, Code).

%!  call_late(+Context, +Closure, ?Argument...) is nondet.
%
%   call/N for a goal that was not known when its caller was compiled.

call_late(Context, Goal) :-
    (   callable(Goal),
        functor(Goal, Name, Arity, _),
        Arity > 0,
        noted(target(Name, Arity, Context), Module:Target)
    ->  compound_name_arguments(Goal, _, Arguments),
        compound_name_arguments(Call, Target, Arguments),
        call(Module:Call)
    ;   at_any_depth(late_code(Context, Goal, Code)),
        call(Code)
    ).

late_code(Context, Goal, Code) :-
    prepare(Context, Goal, Code, Sites),
    (   still_unknown(Code, Goal)
    ->  instantiation_error(Goal)
    ;   note_target(Sites, Context, Goal)
    ).

% A plain call of one predicate is remembered, so that this query need not walk it again.
note_target(Sites, Context, Goal) :-
    (   Sites = [site(goal(Call, 0), _, _, _)],
        Call == Goal,
        \+ run_option(repeatable),
        functor(Goal, Name, Arity),
        Context = context(Ns, Mode, _),
        entry(Ns, Name/Arity, Mode, Module:Target),
        Module \== kb_guards,
        atom(Target)
    ->  note(target(Name, Arity, Context), Module:Target)
    ;   true
    ).

term_expansion(call_late_with_up_to(Max), Clauses) :-
    findall((Head :- extended(Closure, Arguments, Goal), call_late(Context, Goal)),
            ( between(1, Max, Count),
              length(Arguments, Count),
              Head =.. [call_late, Context, Closure|Arguments]
            ),
            Clauses).

call_late_with_up_to(8).

extended(Closure, Arguments, Goal) :-
    must_be(callable, Closure),
    (   Closure = Module:Inner
    ->  extended(Inner, Arguments, Extended),
        Goal = Module:Extended
    ;   extend_goal(Closure, Arguments, Goal)
    ).

% The walk left the whole goal for later again, so it is still not bound enough to call.
still_unknown(kb_runtime:call_late(_, _), _) :-
    !.
still_unknown(Code, Goal) :-
    compound(Code),
    compound_name_arity(Code, call, _),
    arg(1, Code, kb_runtime:call_late(_, _)),
    compound_name_arity(Goal, >>, _).

grammar(Call, Body, List, Rest) :-
    must_be(nonvar, Body),
    dcg_translate_rule((phrase --> Body), (phrase(Start, End) :- Goal)),
    (   subsumes_term(phrase(_, _, _), Goal),
        arg(1, Goal, Inner),
        Inner == Body
    ->  instantiation_error(Body)
    ;   Start = List,
        End = Rest,
        call(Call, Goal)
    ).

parse(Grammar, List, Rest) :-
    must_start_list(List),
    must_start_list(Rest),
    call(Grammar, List, Rest).

must_start_list(List) :-
    (   \+ List = [],
        \+ List = [_|_]
    ->  type_error(list, List)
    ;   true
    ).

assured(Code, Goal) :-
    (   \+ Code
    ->  throw(error(assertion_failed(Goal), _))
    ;   true
    ).

numbers(Values) :-
    refuse_digits(Values).

% If Goal has no answer, aggregate_all/3 of min or max should fail. But it succeeds if Result is
% already a number, or if the formula is one.
aggregate_any(Template, Goal, Result) :-
    (   nonvar(Template),
        Template =.. [Function, Formula],
        memberchk(Function, [min, max])
    ->  Plain =.. [Function, Value],
        aggregate_all(Plain, (Goal, Value = Formula), Best),
        Result = Best
    ;   aggregate_all(Template, Goal, Result)
    ).

% Tables cannot hold attributed variables, so a caller's constraints wake up
% only when an answer is unified.
sorted_answer(Goal) :-
    term_variables(Goal, Variables),
    copy_term_nat(Variables-Goal, Answer-Plain),
    findall(Answer, Plain, Found),
    sort(Found, Answers),
    member(Variables, Answers).

% The answers of a tabled call in a wrapped group. When they run out, its clauses are run once
% more, so that the wrapper hears of each call that has no answer.
search(Answers, Clauses, Missing) :-
    (   \+ Answers
    ->  first_search(Clauses),
        (   call(Clauses)
        ;   call(Missing)
        ),
        fail
    ;   ground(Answers)
    ->  true
    ;   call(Answers)
    ;   first_search(Clauses),
        call(Clauses),
        fail
    ).

first_search(Clauses) :-
    copy_term_nat(Clauses, Call),
    first_time(searched(Call)).

watch(Ns, Node, Group, Checked) :-
    (   forced_groups(Forced),
        memberchk(Group, Forced)
    ->  at_any_depth(entry(Ns, Node, forced, Module:Name)),
        Checked = _:Plain,
        Plain =.. [_|Arguments],
        Tabled =.. [Name|Arguments],
        call(Module:Tabled)
    ;   empty_assoc(Ancestors),
        call(Checked, Ancestors)
    ).

descend(_, _, unchecked, unchecked) :-
    !.
descend(Call, Loop, Above, Ancestors) :-
    (   ground(Call)
    ->  Key = Call
    ;   copy_term_nat(Call, Key),
        numbervars(Key, 0, _, [functor_name('$kb_variable')])
    ),
    (   get_assoc(Key, Above, _)
    ->  meet_loop(Loop, Call),
        Ancestors = unchecked
    ;   put_assoc(Key, Above, [], Ancestors)
    ).

% Succeeds if the answers seem endless, so that only plain Prolog can give the first of them.
meet_loop(loop(Ns, Group, Node, Mode), Call) :-
    node_predicate(Node, Name/Arity),
    Call =.. [_|Arguments],
    Goal =.. [Name|Arguments],
    (   (   group_class(Ns, Group, data)
        ;   first_time(looped(Group)),
            evaluates(Ns, Goal)
        )
    ->  (   Mode == bag
        ->  warn("~q runs in a circle here, and plain Prolog would never stop, so the query was run \c
                  again with it tabled. Each of its answers counts once, in the standard order."-
                 [Name/Arity])
        ;   true
        ),
        restart_tabled(Group)
    ;   true
    ).
