:- module(kb_compile,
          [ link_sites/3,               % +Ns, +Mode, +Sites
            entry/4,                    % +Ns, +Node, +Mode, -Closure
            compile_rule/5              % +Ns, +Predicate, +Arguments, +Body, -Closure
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
:- use_module('../analyse/call_graph', [group/3, meaning/3, node_parts/3, node_predicate/2]).
:- use_module('../plan/plan', [may_lose_constraints/2, plan/5, wrapped_within/3]).
:- use_module(fd_arithmetic, [constraint_code/2]).
:- use_module(fixpoint, []).
:- use_module(tabling, [guard_suspensions/5, table_clauses/4]).
:- use_module(timeout_hint, [note_recursion/2]).
:- use_module(wrapping, [current_wrapping/1]).

/** <module> From a plan to code

A worker compiles what a goal can reach into static predicates of `kb_code`.
plan/plan.pl says how each node runs, and that takes one or more _roles_, each
a predicate of its own:

  | plain(Mode)    | its clauses as they are |
  | tabled(Kind)   | the same, tabled |
  | checked        | the same, with the ancestors of the call as a last argument |
  | sorted(Kind)   | the way into `tabled` from outside the group |
  | watched        | the way into `checked`, until the group is found to loop |
  | closure(Steps) | a graph search |
  | wrapped(Mode)  | a call of the wrapper of with_wrapped/3 |
  | searched(Kind) | in place of `sorted`, where the group has a wrapped member |

Code is kept for its _program_: program(Ns, Shape, Wrapped-Wrapper).
*/

:- set_module(kb_code:base(system)).
:- multifile
    kb_code:'$tabled'/2,
    kb_code:'$table_mode'/3,
    kb_code:'$table_update'/4.

program(Ns, program(Ns, Shape, Wrapping)) :-
    shape(Ns, Shape),
    current_wrapping(Wrapping).

program_plan(program(Ns, _, Wrapped-_), Node, Mode, Plan) :-
    plan(Ns, Wrapped, Node, Mode, Plan).

wrapper(program(_, _, Wrapped-Wrapper), Node, Wrapper) :-
    memberchk(Node, Wrapped).

in_wrapped_group(program(Ns, _, Wrapped-_), Node) :-
    group(Ns, Node, Group),
    wrapped_within(Ns, Wrapped, Group).

%!  link_sites(+Ns, +Mode, +Sites:list) is det.
%
%   Fills the holes of a goal that is not part of a rule.

link_sites(Ns, Mode, Sites) :-
    program(Ns, Program),
    maplist(link(place(Program, Mode, outside)), Sites).

%   A place is place(Program, Mode, Inside), where Inside is `outside` or
%   inside(Group, Role, Ancestors).

link(place(Program, Outer, Inside), Site) :-
    (   Site = site(What, Wanted, Via, Hole)
    ->  (   Wanted == same
        ->  Mode = Outer
        ;   Mode = Wanted
        ),
        arg(1, Program, Ns),
        once(site_code(What, Program, context(Ns, Mode, Via), Inside, Hole))
    ;   Site = support(Kind, Module)
    ->  memberchk(Kind-Module, [runtime-kb_runtime, guards-kb_guards])
    ;   true
    ).

site_code(goal(Goal, Extra), Program, Context, Inside, Code) :-
    functor(Goal, Name, Arity),
    call_code(Program, Name/Arity, Goal, Extra, Context, Inside, Code).
site_code(non_default(Goal), Program, Context, _, Code) :-
    functor(Goal, Name, Arity),
    call_code(Program, non_default(Name/Arity), Goal, 0, Context, outside, Code).
site_code(library(Module, Goal, Extra), _, _, _, Code) :-
    functor(Goal, Name, _),
    applied(Module:Name, Goal, Extra, Code).
site_code(late(Closure), _, Context, _, kb_runtime:call_late(Context, Closure)).
site_code(unsafe(Goal), _, _, _, kb_query_state:abort_unsafe(qualified(Goal))).
site_code(invalid(Goal), _, _, _, throw(error(type_error(callable, Goal), _))).

call_code(Program, Node, Goal, Extra, context(Ns, Mode, _), inside(Group, Role, Ancestors), Code) :-
    Group \== none,
    group(Ns, Node, Group),
    (   wrapper(Program, Node, _)
    ->  in_wrapped_group(Program, Node)
    ;   true
    ),
    program_plan(Program, Node, Mode, Plan),
    inner_role(Plan, Role, Inner),
    !,
    code(Program, Node, Inner, Closure),
    applied(Closure, Goal, Extra, Call),
    (   Inner == checked
    ->  Call = Module:Plain,
        extend_goal(Plain, [Ancestors], Checked),
        Code = Module:Checked
    ;   Code = Call
    ).
call_code(Program, Node, Goal, Extra, Context, Inside, Code) :-
    Context = context(_, Mode, _),
    program_entry(Program, Node, Mode, Entry),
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
inner_role(tabled(Kind), searched, searched(Kind)).
inner_role(tabled(Kind), Role, tabled(Kind)) :-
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
    program_entry(Program, Node, Mode, Closure).

program_entry(Program, Node, Mode, Closure) :-
    memo(entry(Program, Node, Mode), Closure,
         (   wrapper(Program, Node, _)
         ->  code(Program, Node, wrapped(Mode), Closure)
         ;   unwrapped_entry(Program, Node, Mode, Closure)
         )).

unwrapped_entry(Program, Node, Mode, Closure) :-
    arg(1, Program, Ns),
    node_predicate(Node, Predicate),
    meaning(Ns, Predicate, Meaning),
    meaning_entry(Meaning, Program, Node, Mode, Closure).

meaning_entry(library(Module), _, Name/Arity, _, Module:Target) :-
    !,
    (   pure_predicate(Name, Arity, _, _, kb_guards)
    ->  atom_concat(safe_, Name, Target)
    ;   Target = Name
    ).
meaning_entry(fallback(Module:Closure, _), program(Ns, _, _), _/_, _, Module:Target) :-
    !,
    extend_goal(Closure, [Ns], Target).
meaning_entry(own, Program, Node, Mode, Closure) :-
    !,
    program_plan(Program, Node, Mode, Plan),
    (   Plan = facts(Segment)
    ->  Closure = kb_data:Segment
    ;   Plan = tabled(Kind),
        in_wrapped_group(Program, Node)
    ->  code(Program, Node, searched(Kind), Closure)
    ;   entry_role(Plan, Mode, Role),
        code(Program, Node, Role, Closure)
    ).
meaning_entry(_, Program, Node, _, Closure) :-
    code(Program, Node, plain(set), Closure).

entry_role(plain, Mode, plain(Mode)).
entry_role(tabled(Kind), _, sorted(Kind)).
entry_role(closure(Steps), _, closure(Steps)).
entry_role(checked, _, watched).

% The name is known before the clauses are made, since they may call it.
code(Program, Node, Role, kb_code:Name) :-
    (   recall(code(Program, Node, Role), Known)
    ->  Name = Known
    ;   new_name(Node, Name),
        node_predicate(Node, _/Arity),
        length(Arguments, Arity),
        all_or_nothing(( remember(code(Program, Node, Role), Name),
                         define(Role, Program, Node, Name, Arguments)
                       ))
    ).

new_name(Node, Name) :-
    node_predicate(Node, Predicate),
    flag(kb_compiled, Number, Number + 1),
    internal_name(Predicate, Number, Name).

define(plain(Mode), Program, Node, Name, Arguments) :-
    define_clauses(Program, Node, Mode, plain, Name, Arguments).
define(checked, Program, Node, Name, Arguments) :-
    arg(1, Program, Ns),
    node_predicate(Node, Predicate),
    new_name(Node, Inner),
    group(Ns, Node, Group),
    Call =.. [Inner|Arguments],
    extend_goal(Call, [Ancestors], Stored),
    (   wrapped_call(Program, Node, Arguments, Wrapper, Source)
    ->  Body = call(Wrapper, around(Source, kb_code:Stored))
    ;   Body = Stored
    ),
    append(Arguments, [Above], All),
    emit(Name, All, (kb_runtime:descend(Call, Group, Predicate, Above, Ancestors), Body)),
    define_clauses(Program, Node, bag, checked, Inner, All).
define(watched, Program, Node, Name, Arguments) :-
    arg(1, Program, Ns),
    group(Ns, Node, Group),
    code(Program, Node, checked, kb_code:Checked),
    Plain =.. [Checked|Arguments],
    emit(Name, Arguments, kb_runtime:watch(Ns, Node, Group, kb_code:Plain)).
define(tabled(Kind), Program, Node, Name, Arguments) :-
    new_name(Node, Inner),
    Head =.. [Name|Arguments],
    Worker =.. [Inner|Arguments],
    (   Kind == rounds
    ->  arg(1, Program, Ns),
        group(Ns, Node, Group),
        Clauses = [(Head :- kb_fixpoint:memoized(Group, kb_code:Worker))]
    ;   new_name(Node, Table),
        table_spec(Kind, Program, Table, Arguments, Spec),
        table_clauses(Spec, Head, Worker, Clauses)
    ),
    maplist(add_static, Clauses),
    define_clauses(Program, Node, set, tabled, Inner, Arguments).
define(sorted(Kind), Program, Node, Name, Arguments) :-
    code(Program, Node, tabled(Kind), kb_code:Tabled),
    Call =.. [Tabled|Arguments],
    note_recursion(Name, tabled),
    % Not as a last call, so that its frame is there to be named at a timeout.
    emit(Name, Arguments, (kb_runtime:sorted_answer(kb_code:Call), true)).
define(closure(steps(Before, Base, After)), program(Ns, _, _), Node, Name, [From, To]) :-
    maplist(step_closure(Ns, Node), [Before, Base, After], [First, Middle, Last]),
    emit(Name, [From, To],
         (kb_closure:closure(Name, steps(First, Middle, Last), From, To), true)).
define(wrapped(Mode), Program, Node, Name, Arguments) :-
    arg(1, Program, Ns),
    wrapped_call(Program, Node, Arguments, Wrapper, Call),
    (   defined(Ns, Node)
    ->  unwrapped_entry(Program, Node, Mode, Entry),
        applied(Entry, Call, 0, Stored)
    ;   Stored = fail
    ),
    emit(Name, Arguments, call(Wrapper, around(Call, Stored))).
define(searched(Kind), Program, Node, Name, Arguments) :-
    code(Program, Node, sorted(Kind), kb_code:Sorted),
    new_name(Node, Inner),
    Answers =.. [Sorted|Arguments],
    Clauses =.. [Inner|Arguments],
    (   wrapped_call(Program, Node, Arguments, Wrapper, Call)
    ->  Missing = call(Wrapper, missing(Call))
    ;   Missing = fail
    ),
    emit(Name, Arguments, kb_runtime:search(kb_code:Answers, kb_code:Clauses, Missing)),
    define_clauses(Program, Node, set, searched, Inner, Arguments).

wrapped_call(Program, Name/Arity, Arguments, Wrapper, Call) :-
    wrapper(Program, Name/Arity, Wrapper),
    Call =.. [Name|Arguments].

step_closure(_, _, none, none).
step_closure(Ns, Predicate, step(From, To, Body), Closure) :-
    compile_rule(Ns, Predicate, [From, To], Body, Closure).

table_spec(variants, _, Table, Arguments, Table/Arity) :-
    length(Arguments, Arity).
table_spec(moded(Modes), program(Ns, _, _), Table, _, Spec) :-
    Modes =.. [_|Listed],
    maplist(table_mode(Ns), Listed, Compiled),
    Spec =.. [Table|Compiled].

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

define_clauses(Program, Node, Mode, Role, Name, Arguments) :-
    arg(1, Program, Ns),
    node_parts(Ns, Node, Parts),
    node_predicate(Node, Predicate),
    group(Ns, Node, Group),
    (   Group == none
    ->  true
    ;   note_recursion(Name, plain)
    ),
    findall(Own-Code,
            ( member(Part, Parts),
              Place = place(Program, Mode, inside(Group, Role, Ancestors)),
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
        wrapped_call(Program, Node, Arguments, Wrapper, Call),
        in_wrapped_group(Program, Node)
    ->  emit(Name, Arguments, call(Wrapper, known(Call)))
    ;   true
    ).

part_clause(rule(Id), Predicate, Place, Head, Code) :-
    Place = place(program(Ns, _, _), _, inside(Group, _, _)),
    stored_rule(Id, Ns, Head, Body, _),
    body_sites(Body, Skeleton, Sites),
    (   may_lose_constraints(Ns, Group)
    ->  convlist(recursive_hole(Ns, Group), Sites, Holes),
        guard_suspensions(Predicate, Holes, Head-Body, Skeleton, Code)
    ;   Code = Skeleton
    ),
    maplist(link(Place), Sites).

part_clause(facts(Segment), Name/Arity, place(program(Ns, _, _), _, _), Head, Code) :-
    functor(Head, Name, Arity),
    segment_goal(Segment, Head, Goal),
    tuning(inlined_facts, Max),
    (   part(Name, Arity, Ns, rule(_)),
        \+ more_facts_than(Segment, Arity, Max)
    ->  call(Goal),
        Code = true
    ;   Code = Goal
    ).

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
