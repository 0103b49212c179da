:- module(kb_compile,
          [ link_sites/3,               % +Ns, +Mode, +Sites
            entry/4,                    % +Ns, +Node, +Mode, -Closure
            strategy/4,                 % +Ns, +Node, +Mode, -Strategy
            compile_rule/5,             % +Ns, +Predicate, +Arguments, +Body, -Closure
            with_wrapped/3              % +Predicates, :Wrapper, :Goal
          ]).
:- use_module(library(apply), [convlist/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/internal_names', [internal_name/3]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [memo/3, recall/2, remember/2]).
:- use_module('../policy/builtins', [pure_predicate/5, swi_defines/3]).
:- use_module('../policy/meta_goals', [extend_goal/3]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../store/store',
              [all_or_nothing/1, defined/2, more_facts_than/3, part/4, segment_goal/3, shape/2,
               stored_rule/5]).
:- use_module('../analyse/call_graph',
              [explicit_table/3, group/3, group_class/3, group_members/3, meaning/3, node_parts/3,
               node_predicate/2, reach_traits/3]).
:- use_module(closure, [closure_steps/3]).
:- use_module(fd_arithmetic, [constraint_code/2]).
:- use_module(fixpoint, []).
:- use_module(tabling, [guard_suspensions/5, table_clauses/4]).
:- use_module(timeout_hint, [note_recursion/2]).

/** <module> From stored rules to code

A worker compiles what a goal can reach into static predicates of `kb_code`,
one for each _role_ that a node is needed in:

  | plain(Mode)   | its clauses as they are |
  | tabled        | the same, tabled |
  | checked       | the same, with the ancestors of the call as a last argument |
  | sorted        | the way into `tabled` from outside the group |
  | watched       | the way into `checked`, until the group is found to loop |
  | closure       | a graph search in place of `sorted` |
  | wrapped(Mode) | a call of the wrapper of with_wrapped/3 |
  | searched      | in place of `sorted`, where the group has a wrapped member |
*/

:- meta_predicate
    with_wrapped(+, 1, 0).

:- set_module(kb_code:base(system)).
:- multifile
    kb_code:'$tabled'/2,
    kb_code:'$table_mode'/3,
    kb_code:'$table_update'/4.

%!  with_wrapped(+Predicates:list, :Wrapper, :Goal) is semidet.
%
%   While Goal runs, a call of one of Predicates, also from a rule, becomes
%   call(Wrapper, around(Call, Stored)), where Stored is a goal that runs
%   Call's own clauses. Wrapper is ground, and the code is kept for its next use.
%
%   Inside a tabled recursion nobody can tell yet whether Stored has an answer.
%   There call(Wrapper, known(Call)) is one more clause, and once the table is
%   complete, call(Wrapper, missing(Call)) is run for each call that has none.

with_wrapped(Predicates, Wrapper, Goal) :-
    sort(Predicates, Sorted),
    memo(wrapping(Sorted, Wrapper), Number,
         ( flag(kb_wrappings, Number, Number + 1),
           remember(wrapping(Number), Sorted-Wrapper)
         )),
    wrapping(Outer),
    setup_call_cleanup(nb_setval(kb_wrapping, Number),
                       once(Goal),
                       nb_setval(kb_wrapping, Outer)).

wrapping(Wrapping) :-
    (   nb_current(kb_wrapping, Current)
    ->  Wrapping = Current
    ;   Wrapping = none
    ).

wrapper(Predicate, Wrapper) :-
    wrapping(Number),
    Number \== none,
    recall(wrapping(Number), Predicates-Wrapper),
    memberchk(Predicate, Predicates).

% Wrapped calls stay within such a group, where others go through their entry.
wrapped_within(Ns, Group) :-
    \+ wrapping(none),
    group_members(Ns, Group, Members),
    once(( member(Wrapped, Members),
           wrapper(Wrapped, _)
         )),
    (   group_class(Ns, Group, data)
    ->  true
    ;   forall(member(Node, Members), explicit_table(Ns, Node, _))
    ).

% All empty namespaces have the same shape, and code names its namespace.
program(Ns, Ns-Shape-Wrapping) :-
    shape(Ns, Shape),
    wrapping(Wrapping).

%!  strategy(+Ns, +Node, +Mode, -Strategy) is det.
%
%   How a call of an own predicate runs: `plain`, `tabled`, `closure`, or
%   `checked` for loops.

strategy(Ns, Node, Mode, Strategy) :-
    group(Ns, Node, Group),
    group_class(Ns, Group, Class),
    (   explicit_table(Ns, Node, Modes)
    ->  (   Class-Modes == data-all
        ->  set_strategy(Ns, Node, Strategy)
        ;   Strategy = tabled
        )
    ;   Class \== data
    ->  Strategy = plain
    ;   Mode == set
    ->  set_strategy(Ns, Node, Strategy)
    ;   Strategy = checked
    ).

set_strategy(Ns, Node, Strategy) :-
    (   wrapping(none),
        closure_steps(Ns, Node, _)
    ->  Strategy = closure
    ;   Strategy = tabled
    ).

%!  link_sites(+Ns, +Mode, +Sites:list) is det.
%
%   Fills the holes of a goal that is not part of a rule.

link_sites(Ns, Mode, Sites) :-
    maplist(link(place(Ns, Mode, outside)), Sites).

%   A place is place(Ns, Mode, Inside), where Inside is `outside` or
%   inside(Group, Role, Ancestors).

link(Place, Site) :-
    (   Site = site(What, Wanted, Via, Hole)
    ->  Place = place(Ns, Outer, Inside),
        (   Wanted == same
        ->  Mode = Outer
        ;   Mode = Wanted
        ),
        once(site_code(What, context(Ns, Mode, Via), Inside, Hole))
    ;   Site = support(Kind, Module)
    ->  memberchk(Kind-Module, [runtime-kb_runtime, guards-kb_guards])
    ;   true
    ).

site_code(goal(Goal, Extra), Context, Inside, Code) :-
    functor(Goal, Name, Arity),
    call_code(Name/Arity, Goal, Extra, Context, Inside, Code).
site_code(non_default(Goal), Context, _, Code) :-
    functor(Goal, Name, Arity),
    call_code(non_default(Name/Arity), Goal, 0, Context, outside, Code).
site_code(library(Module, Goal, Extra), _, _, Code) :-
    functor(Goal, Name, _),
    applied(Module:Name, Goal, Extra, Code).
site_code(late(Closure), Context, _, kb_runtime:call_late(Context, Closure)).
site_code(unsafe(Goal), _, _, kb_query_state:abort_unsafe(qualified(Goal))).
site_code(invalid(Goal), _, _, throw(error(type_error(callable, Goal), _))).

call_code(Node, Goal, Extra, context(Ns, Mode, _), inside(Group, Role, Ancestors), Code) :-
    Group \== none,
    group(Ns, Node, Group),
    (   wrapper(Node, _)
    ->  wrapped_within(Ns, Group)
    ;   true
    ),
    strategy(Ns, Node, Mode, Strategy),
    inner_role(Strategy, Role, Inner),
    !,
    code(Ns, Node, Inner, Closure),
    applied(Closure, Goal, Extra, Call),
    (   Inner == checked
    ->  Call = Module:Plain,
        extend_goal(Plain, [Ancestors], Checked),
        Code = Module:Checked
    ;   Code = Call
    ).
call_code(Node, Goal, Extra, Context, Inside, Code) :-
    Context = context(Ns, Mode, _),
    entry(Ns, Node, Mode, Entry),
    (   Entry = kb_guards:Name
    ->  Guard =.. [Name, Context],
        applied(kb_guards:Guard, Goal, Extra, Code)
    ;   Entry = clpfd:_,
        Extra == 0,
        Inside \== outside,
        constraint_code(Goal, Fast)
    ->  Code = Fast
    ;   applied(Entry, Goal, Extra, Code)
    ).

% A table that is not complete yet cannot be sorted.
inner_role(checked, checked, checked).
inner_role(tabled, searched, searched).
inner_role(tabled, Role, tabled) :-
    Role \== checked.

applied(Module:Closure, Goal, Extra, Code) :-
    Goal =.. [_|Arguments],
    (   Extra == 0
    ->  Given = Arguments
    ;   length(Supplied, Extra),
        once(append(Given, Supplied, Arguments))
    ),
    extend_goal(Closure, Given, Call),
    (   Module == system,
        Extra == 0,
        functor(Call, Name, Arity),
        swi_defines(Name, Arity, iso)
    ->  Code = Call
    ;   Code = Module:Call
    ).

%!  entry(+Ns, +Node, +Mode, -Closure) is det.
%
%   Closure, with a goal's arguments added, runs a call of Node.

entry(Ns, Node, Mode, Closure) :-
    program(Ns, Program),
    memo(entry(Program, Node, Mode), Closure,
         (   wrapper(Node, _)
         ->  code(Ns, Node, wrapped(Mode), Closure)
         ;   unwrapped_entry(Ns, Node, Mode, Closure)
         )).

unwrapped_entry(Ns, Node, Mode, Closure) :-
    node_predicate(Node, Predicate),
    meaning(Ns, Predicate, Meaning),
    meaning_entry(Meaning, Ns, Node, Mode, Closure).

meaning_entry(library(Module), _, Name/Arity, _, Module:Target) :-
    !,
    (   pure_predicate(Name, Arity, _, _, kb_guards)
    ->  atom_concat(safe_, Name, Target)
    ;   Target = Name
    ).
meaning_entry(fallback(Module:Closure, _), Ns, _/_, _, Module:Target) :-
    !,
    extend_goal(Closure, [Ns], Target).
meaning_entry(own, Ns, Node, Mode, Closure) :-
    !,
    strategy(Ns, Node, Mode, Strategy),
    (   Strategy == plain,
        Node = Name/Arity,
        findall(Part, part(Name, Arity, Ns, Part), [facts(Segment)])
    ->  Closure = kb_data:Segment
    ;   Strategy == tabled,
        group(Ns, Node, Group),
        wrapped_within(Ns, Group)
    ->  code(Ns, Node, searched, Closure)
    ;   entry_role(Strategy, Mode, Role),
        code(Ns, Node, Role, Closure)
    ).
meaning_entry(_, Ns, Node, _, Closure) :-
    code(Ns, Node, plain(set), Closure).

entry_role(plain, Mode, plain(Mode)).
entry_role(tabled, _, sorted).
entry_role(closure, _, closure).
entry_role(checked, _, watched).

% The name is known before the clauses are made, since they may call it.
code(Ns, Node, Role, kb_code:Name) :-
    program(Ns, Program),
    (   recall(code(Program, Node, Role), Known)
    ->  Name = Known
    ;   node_predicate(Node, Predicate),
        new_name(Predicate, Name),
        Predicate = _/Arity,
        length(Arguments, Arity),
        all_or_nothing(( remember(code(Program, Node, Role), Name),
                         define(Role, Ns, Node, Name, Arguments)
                       ))
    ).

new_name(Predicate, Name) :-
    flag(kb_compiled, Number, Number + 1),
    internal_name(Predicate, Number, Name).

define(plain(Mode), Ns, Node, Name, Arguments) :-
    define_clauses(Ns, Node, Mode, plain, Name, Arguments).
define(checked, Ns, Node, Name, Arguments) :-
    node_predicate(Node, Predicate),
    new_name(Predicate, Inner),
    group(Ns, Node, Group),
    Call =.. [Inner|Arguments],
    extend_goal(Call, [Ancestors], Stored),
    (   wrapped_call(Node, Arguments, Wrapper, Source)
    ->  Body = call(Wrapper, around(Source, kb_code:Stored))
    ;   Body = Stored
    ),
    append(Arguments, [Above], All),
    emit(Name, All, (kb_runtime:descend(Call, Group, Predicate, Above, Ancestors), Body)),
    define_clauses(Ns, Node, bag, checked, Inner, All).
define(watched, Ns, Node, Name, Arguments) :-
    group(Ns, Node, Group),
    code(Ns, Node, checked, kb_code:Checked),
    Plain =.. [Checked|Arguments],
    emit(Name, Arguments, kb_runtime:watch(Ns, Node, Group, kb_code:Plain)).
define(tabled, Ns, Node, Name, Arguments) :-
    (   explicit_table(Ns, Node, Modes),
        Modes \== all
    ->  Modes =.. [_|Listed],
        maplist(table_mode(Ns), Listed, Compiled),
        define_table(Ns, Node, Compiled, Name, Arguments)
    ;   group(Ns, Node, Group),
        posts_constraints(Ns, Node, Group)
    ->  node_predicate(Node, Predicate),
        new_name(Predicate, Inner),
        Call =.. [Inner|Arguments],
        emit(Name, Arguments, kb_fixpoint:memoized(Group, kb_code:Call)),
        define_clauses(Ns, Node, set, tabled, Inner, Arguments)
    ;   define_table(Ns, Node, all, Name, Arguments)
    ).
define(sorted, Ns, Node, Name, Arguments) :-
    code(Ns, Node, tabled, kb_code:Tabled),
    Call =.. [Tabled|Arguments],
    note_recursion(Name, tabled),
    % Not as a last call, so that its frame is there to be named at a timeout.
    emit(Name, Arguments, (kb_runtime:sorted_answer(kb_code:Call), true)).
define(closure, Ns, Node, Name, [From, To]) :-
    closure_steps(Ns, Node, steps(Before, Base, After)),
    maplist(step_closure(Ns, Node), [Before, Base, After], [First, Middle, Last]),
    emit(Name, [From, To],
         (kb_closure:closure(Name, steps(First, Middle, Last), From, To), true)).
define(wrapped(Mode), Ns, Node, Name, Arguments) :-
    wrapped_call(Node, Arguments, Wrapper, Call),
    (   defined(Ns, Node)
    ->  unwrapped_entry(Ns, Node, Mode, Entry),
        applied(Entry, Call, 0, Stored)
    ;   Stored = fail
    ),
    emit(Name, Arguments, call(Wrapper, around(Call, Stored))).
define(searched, Ns, Node, Name, Arguments) :-
    code(Ns, Node, sorted, kb_code:Sorted),
    node_predicate(Node, Predicate),
    new_name(Predicate, Inner),
    Answers =.. [Sorted|Arguments],
    Clauses =.. [Inner|Arguments],
    (   wrapped_call(Node, Arguments, Wrapper, Call)
    ->  Missing = call(Wrapper, missing(Call))
    ;   Missing = fail
    ),
    emit(Name, Arguments, kb_runtime:search(kb_code:Answers, kb_code:Clauses, Missing)),
    define_clauses(Ns, Node, set, searched, Inner, Arguments).

wrapped_call(Name/Arity, Arguments, Wrapper, Call) :-
    wrapper(Name/Arity, Wrapper),
    Call =.. [Name|Arguments].

define_table(Ns, Node, Modes, Name, Arguments) :-
    node_predicate(Node, Predicate),
    new_name(Predicate, Table),
    new_name(Predicate, Inner),
    (   Modes == all
    ->  length(Arguments, Arity),
        Spec = Table/Arity
    ;   Spec =.. [Table|Modes]
    ),
    define_clauses(Ns, Node, set, tabled, Inner, Arguments),
    Head =.. [Name|Arguments],
    Worker =.. [Inner|Arguments],
    table_clauses(Spec, Head, Worker, Clauses),
    maplist(add_static, Clauses).

% All members of a group reach the same.
posts_constraints(Ns, Node, Group) :-
    (   Group = group(Member)
    ->  true
    ;   Member = Node
    ),
    reach_traits(Ns, Member, Traits),
    memberchk(constrains, Traits).

step_closure(_, _, none, none).
step_closure(Ns, Predicate, step(From, To, Body), Closure) :-
    compile_rule(Ns, Predicate, [From, To], Body, Closure).

table_mode(Ns, Mode, Compiled) :-
    (   Mode =.. [Kind, Combiner/Arity]
    ->  functor(Goal, Combiner, Arity),
        Goal =.. [_|Arguments],
        compile_rule(Ns, Combiner/Arity, Arguments, call(Goal), kb_code:Name),
        Compiled =.. [Kind, Name/Arity]
    ;   Compiled = Mode
    ).

%!  compile_rule(+Ns, +Predicate, +Arguments:list, +Body, -Closure) is det.
%
%   Closure is a new predicate with one rule, run in set mode, which messages
%   call Predicate.

compile_rule(Ns, Predicate, Arguments, Body, kb_code:Name) :-
    new_name(Predicate, Name),
    body_sites(Body, Code, Sites),
    link_sites(Ns, set, Sites),
    emit(Name, Arguments, Code).

define_clauses(Ns, Node, Mode, Role, Name, Arguments) :-
    node_parts(Ns, Node, Parts),
    node_predicate(Node, Predicate),
    group(Ns, Node, Group),
    (   Group == none
    ->  true
    ;   note_recursion(Name, plain)
    ),
    findall(Own-Code,
            ( member(Part, Parts),
              Place = place(Ns, Mode, inside(Group, Role, Ancestors)),
              part_clause(Part, Predicate, Place, Head, Code),
              Head =.. [_|Given],
              (   Role == checked
              ->  append(Given, [Ancestors], Own)
              ;   Own = Given
              )
            ),
            Clauses),
    (   Clauses == []
    ->  emit(Name, Arguments, fail)
    ;   forall(member(Own-Code, Clauses),
               emit(Name, Own, Code))
    ),
    (   Role == tabled,
        wrapped_call(Node, Arguments, Wrapper, Call),
        wrapped_within(Ns, Group)
    ->  emit(Name, Arguments, call(Wrapper, known(Call)))
    ;   true
    ).

part_clause(rule(Id), Predicate, Place, Head, Code) :-
    Place = place(Ns, _, inside(Group, _, _)),
    stored_rule(Id, Ns, Head, Body, _),
    body_sites(Body, Skeleton, Sites),
    (   may_lose_constraints(Ns, Group)
    ->  convlist(recursive_hole(Ns, Group), Sites, Holes),
        guard_suspensions(Predicate, Holes, Head-Body, Skeleton, Code)
    ;   Code = Skeleton
    ),
    maplist(link(Place), Sites).
part_clause(facts(Segment), Name/Arity, place(Ns, _, _), Head, Code) :-
    functor(Head, Name, Arity),
    segment_goal(Segment, Head, Goal),
    tuning(inlined_facts, Max),
    (   part(Name, Arity, Ns, rule(_)),
        \+ more_facts_than(Segment, Arity, Max)
    ->  call(Goal),
        Code = true
    ;   Code = Goal
    ).

may_lose_constraints(Ns, group(Root)) :-
    posts_constraints(Ns, Root, group(Root)),
    group_members(Ns, group(Root), Members),
    member(Node, Members),
    explicit_table(Ns, Node, Modes),
    Modes \== all,
    !.

recursive_hole(Ns, Group, site(goal(Goal, _), _, _, Hole), Hole) :-
    functor(Goal, Name, Arity),
    group(Ns, Name/Arity, Group).

emit(Name, Arguments, Body) :-
    Head =.. [Name|Arguments],
    add_static((Head :- Body)).

% What assertz/1 adds inside snapshot/1 is gone afterwards. This is how the
% compiler adds a clause, and it stays.
add_static(Clause) :-
    '$record_clause'(kb_code:Clause, kb_code, kb_code:1).
