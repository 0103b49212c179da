:- module(kb_compile,
          [ goal_code/6,                % +Ns, +Mode, +Goal, +Skeleton, +Sites, -Code
            entry/4,                    % +Ns, +Node, +Mode, -Closure
            compile_rule/5,             % +Ns, +Predicate, +Arguments, +Body, -Closure
            compile_outside/5           % +Ns, +Predicate, +Arguments, +Goal, -Name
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
              [all_or_nothing/1, defined/2, more_facts_than/3, part/4, segment_closure/2, shape/2,
               stored_rule/5]).
:- use_module('../analyse/call_graph', [group/3, meaning/3, node_parts/3, node_predicate/2]).
:- use_module('../analyse/goal_reach', [recursion_kind/3]).
:- use_module('../plan/fragments', [fragment_number/2, marked_body/5, marked_parts/4]).
:- use_module('../plan/plan', [may_lose_constraints/2, plan/5, wrapped_within/3]).
:- use_module(digit_strings, [refusing_digits/3]).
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
  | checked(Mode)  | the same, with the ancestors of the call as a last argument |
  | sorted(Kind)   | the way into `tabled` from outside the group |
  | watched(Mode)  | the way into `checked`, until the group is found to loop |
  | evaluated(Plan) | a call of the rule evaluator |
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

%!  goal_code(+Ns, +Mode, +Goal, +Skeleton, +Sites:list, -Code) is det.
%
%   The code of a goal that is not part of a rule, given its walk.

goal_code(Ns, Mode, Goal, Skeleton, Sites, Code) :-
    program(Ns, Program),
    Place = place(Program, Mode, outside),
    (   (   Sites = [site(_, same, direct, _)]
        ;   \+ acyclic_term(Goal)
        )
    ->  maplist(link(Place), Sites),
        Code = Skeleton
    ;   body_code(Place, goal, Goal, Goal, Code)
    ).

% With a wrapper in force, every call must stay a call.
body_code(Place, Owner, Outside, Body, Code) :-
    (   Place = place(program(Ns, _, []-_), _, _)
    ->  marked_body(Ns-Owner, Outside, Body, Tag, Marked)
    ;   Marked = Body
    ),
    marked_code(Place, Owner-Tag, direct, Marked, Code).

marked_code(Place, Marks, Outer, Marked, Code) :-
    body_sites(Marked, Code, Sites),
    maplist(link_marked(Place, Marks, Outer), Sites).

link_marked(Place, Owner-Tag, Outer, Site) :-
    (   Site = site(What, Wanted, Own, Hole)
    ->  (   Outer == negated
        ->  Via = negated
        ;   Via = Own
        ),
        (   What = goal('$planned'(Given, Mark, Inner), 0),
            Given == Tag
        ->  Place = place(Program, Around, Inside),
            site_mode(Wanted, Around, Mode),
            marked_code(place(Program, Mode, Inside), Owner-Tag, Via, Inner, Plain),
            mark_code(Mark, Program, Owner, Mode-Via, Plain, Hole)
        ;   link(Place, site(What, Wanted, Via, Hole))
        )
    ;   link(Place, Site)
    ).

mark_code(counted(Goal, Template), _, _, _, Plain, kb_planned:counted(Plain, Goal, Template)).
mark_code(constrained, _, _, _, Plain, kb_gates:noting_constraints(Plain)).
mark_code(remembered(Variables), _, _, _, Plain, kb_planned:remembered(Number, Variables, Plain)) :-
    flag(kb_compiled, Number, Number + 1).
mark_code(fragment(Arguments, Parameters-Goals), program(Ns, _, _), Owner, Use, Plain, Code) :-
    copy_term_nat(fragment(Ns, Owner, Use, Parameters, Goals), Fragment),
    fragment_number(Fragment, Number),
    (   Owner == goal
    ->  Call = Plain
    ;   new_name(Owner, Name),
        term_variables(Goals, Variables),
        emit(Name, [Variables], Plain),
        Own =.. [Name, Variables],
        Call = kb_code:Own
    ),
    Code = kb_planned:planned(Number, Arguments, Call).

site_mode(Wanted, Around, Mode) :-
    (   Wanted == same
    ->  Mode = Around
    ;   Mode = Wanted
    ).

%   A place is place(Program, Mode, Inside), where Inside is `outside` or
%   inside(Group, Role, Ancestors).

link(place(Program, Outer, Inside), Site) :-
    (   Site = site(What, Wanted, Via, Hole)
    ->  site_mode(Wanted, Outer, Mode),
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
    (   Role = checked(_)
    ->  program_plan(Program, Node, bag, Plan)
    ;   program_plan(Program, Node, Mode, Plan)
    ),
    inner_role(Plan, Role, Mode, Inner),
    !,
    code(Program, Node, Inner, Closure),
    applied(Closure, Goal, Extra, Call),
    (   Inner = checked(_)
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
    ;   applied(Entry, Goal, Extra, Plain),
        (   memberchk(Entry, [system:_, lists:_, backcomp:_]),
            Extra == 0,
            refusing_digits(Goal, Plain, Checked)
        ->  Code = Checked
        ;   Code = Plain
        )
    ).

% A table that is not complete yet cannot be sorted.
inner_role(checked, checked(_), Mode, checked(Mode)).
inner_role(checked, plain, Mode, plain(Mode)).
inner_role(evaluated(Plan), Role, Mode, Inner) :-
    inner_role(Plan, Role, Mode, Inner).
inner_role(tabled(Kind), searched, _, searched(Kind)).
inner_role(tabled(Kind), Role, _, tabled(Kind)) :-
    Role \= checked(_).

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
    ->  segment_closure(Segment, Closure)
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
entry_role(evaluated(Otherwise), _, evaluated(Otherwise)).
entry_role(checked, Mode, watched(Mode)).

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
define(checked(Mode), Program, Node, Name, Arguments) :-
    arg(1, Program, Ns),
    new_name(Node, Inner),
    group(Ns, Node, Group),
    Call =.. [Inner|Arguments],
    extend_goal(Call, [Ancestors], Stored),
    (   wrapped_call(Program, Node, Arguments, Wrapper, Source)
    ->  Body = call(Wrapper, around(Source, kb_code:Stored))
    ;   Body = Stored
    ),
    append(Arguments, [Above], All),
    emit(Name, All, (kb_runtime:descend(Call, loop(Ns, Group, Node, Mode), Above, Ancestors), Body)),
    define_clauses(Program, Node, Mode, checked(Mode), Inner, All).
define(watched(Mode), Program, Node, Name, Arguments) :-
    arg(1, Program, Ns),
    group(Ns, Node, Group),
    code(Program, Node, checked(Mode), kb_code:Checked),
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
define(evaluated(Otherwise), Program, Node, Name, Arguments) :-
    arg(1, Program, Ns),
    entry_role(Otherwise, set, Role),
    code(Program, Node, Role, kb_code:Fallback),
    Plain =.. [Fallback|Arguments],
    node_predicate(Node, Own/_),
    Head =.. [Own|Arguments],
    (   Node = non_default(_)
    ->  Goal = '$non_default'(Head)
    ;   Goal = Head
    ),
    compound_name_arguments(Parameters, arguments, Arguments),
    fragment_number(fragment(Ns, goal, recursion, Parameters, Goal), Number),
    emit(Name, Arguments, (kb_planned:recursion(Number, Parameters, kb_code:Plain), true)).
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
    program(Ns, Program),
    body_code(place(Program, set, outside), goal, Arguments, Body, Code),
    emit(Name, Arguments, Code).

%!  compile_outside(+Ns, +Predicate, +Arguments:list, +Goal, -Name) is det.
%
%   The same for one goal that the evaluator calls.

compile_outside(Ns, Predicate, Arguments, Goal, Name) :-
    new_name(Predicate, Name),
    program(Ns, Program),
    marked_parts(Ns-goal, Goal, Tag, Marked),
    marked_code(place(Program, set, outside), goal-Tag, direct, Marked, Code),
    emit(Name, Arguments, Code).

define_clauses(Program, Node, Mode, Role, Name, Arguments) :-
    arg(1, Program, Ns),
    node_parts(Ns, Node, Parts),
    node_predicate(Node, Predicate),
    group(Ns, Node, Group),
    (   Group == none
    ->  true
    ;   recursion_kind(Ns, Node, walks)
    ->  note_recursion(Name, walks)
    ;   note_recursion(Name, plain)
    ),
    findall(Own-Code,
            ( member(Part, Parts),
              Place = place(Program, Mode, inside(Group, Role, Ancestors)),
              part_clause(Part, Predicate, Place, Head, Code),
              Head =.. [_|Given],
              (   Role = checked(_)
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
    (   may_lose_constraints(Ns, Group)
    ->  body_sites(Body, Skeleton, Sites),
        convlist(recursive_hole(Ns, Group), Sites, Holes),
        guard_suspensions(Predicate, Holes, Head-Body, Skeleton, Code),
        maplist(link(Place), Sites)
    ;   body_code(Place, Predicate, Head, Body, Code)
    ).
part_clause(facts(Segment), Name/Arity, place(program(Ns, _, _), _, _), Head, Code) :-
    functor(Head, Name, Arity),
    segment_closure(Segment, Closure),
    applied(Closure, Head, 0, Goal),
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
