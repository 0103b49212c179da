:- module(kb_store,
          [ apply_steps/2,              % +Ns, +Steps
            with_steps/3,               % +Ns, +Steps, :Goal
            step_form/2,                % +Step, -Form
            shape/2,                    % +Ns, -Shape
            shape_memo/4,               % +Ns, +Key, ?Value, :Goal
            all_or_nothing/1,           % :Goal
            defined/2,                  % +Ns, ?Predicate
            claimed/2,                  % +Ns, ?Predicate
            part/4,                     % ?Name, ?Arity, ?Ns, ?Part
            stored_rule/5,              % ?Id, ?Ns, ?Head, ?Body, ?Source
            stored_edges/4,             % ?Id, ?Ns, ?Predicate, ?Edges
            stored_directive/3,         % ?Id, ?Ns, ?Goal
            declared/5,                 % ?Name, ?Arity, ?Ns, ?What, ?Id
            setting/3,                  % ?Ns, ?Effect, ?Id
            open_facts/3,               % ?Name, ?Arity, ?Ns
            segment_goal/3,             % +Segment, +Head, -Goal
            more_facts_than/3,          % +Segment, +Arity, +Count
            namespace_operators/2       % +Ns, -Operators
          ]).
:- use_module(library(lists), [last/2, member/2]).
:- use_module(library(solution_sequences), [call_nth/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/host', [assert_plain/2, clause_id/3]).
:- use_module('../base/internal_names', [internal_name/3]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [memo/3]).
:- use_module('../base/request_keys', [check_keys/2]).
:- use_module('../text/printing', [predicate_text/2]).
:- use_module('../text/reading', [base_syntax/1]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module(clause_forms, [clause_form/2, mark_defaults/3, rule_edges/3]).
:- use_module(matching_rules, [or_no_match/3]).

/** <module> The clauses of every namespace

A predicate is a list of parts in order: rule(Id), and facts(Segment) for a
run of facts, which are the clauses of one dynamic predicate in `kb_data`.
Rules are kept as terms, and never run as they are.

A namespace's _shape_ is a value that changes with anything that compiled code
may rely on. Most facts come and go without changing it.
*/

:- meta_predicate
    with_steps(+, +, 0),
    shape_memo(+, +, ?, 0),
    all_or_nothing(0).

%!  part(?Name, ?Arity, ?Ns, ?Part) is nondet.
%!  stored_edges(?Id, ?Ns, ?Predicate, ?Edges) is nondet.
%!  stored_directive(?Id, ?Ns, ?Goal) is nondet.
%!  declared(?Name, ?Arity, ?Ns, ?What, ?Id) is nondet.
%
%   What is `dynamic` or table(Modes).

%!  setting(?Ns, ?Effect, ?Id) is nondet.
%
%   Effect is import(Library) or an op/3 term.

%!  open_facts(?Name, ?Arity, ?Ns) is nondet.
%
%   Some fact of the predicate has, or had, a variable.

:- dynamic
    part/4,
    rule_entry/5,                       % Id, Ns, Head, Body, Source
    stored_edges/4,
    stored_directive/3,
    declared/5,
    setting/3,
    open_facts/3,
    has_parts/3,                        % Name, Arity, Ns
    has_rules/3,                        % Name, Arity, Ns
    last_segment/4,                     % Head, Ns, Stored, Mixed
    current_shape/2.                    % Ns, Shape

:- set_module(kb_data:base(system)).

%!  stored_rule(?Id, ?Ns, ?Head, ?Body, ?Source) is nondet.
%
%   Body has its defaults marked. Source is source(Term, Names, PlainBody).

stored_rule(Id, Ns, Head, Body, Source) :-
    rule_entry(Id, Ns, Head, Marked, Source),
    (   Source = source((_ => _), _, _),
        functor(Head, Name, Arity),
        findall(Part, part(Name, Arity, Ns, Part), Parts),
        last(Parts, rule(Id))
    ->  or_no_match(Head, Marked, Body)
    ;   Body = Marked
    ).

%!  shape(+Ns, -Shape) is det.
%
%   No two states that differ in shape share a value, even across namespaces
%   and snapshots.

shape(Ns, Number-Epoch) :-
    get_flag(kb_epoch, Epoch),
    (   current_shape(Ns, Current)
    ->  Number = Current
    ;   Number = 0
    ).

%!  shape_memo(+Ns, +Key, ?Value, :Goal) is semidet.
%
%   As memo/3, for a value that holds as long as the shape of Ns does.

shape_memo(Ns, Key, Value, Goal) :-
    shape(Ns, Shape),
    memo(Shape-Key, Value, Goal).

%!  all_or_nothing(:Goal) is semidet.
%
%   Goal caches several entries that are only valid together. An exception, such as an inference
%   limit that the user catches, can leave some of them out. Then every shape changes, so that
%   none of the entries is used.

all_or_nothing(Goal) :-
    catch(Goal, Ball,
          ( flag(kb_epoch, Epoch, Epoch + 1),
            throw(Ball)
          )).

reshape(Ns) :-
    flag(kb_shapes, Last, Last + 1),
    Shape is Last + 1,
    retractall(current_shape(Ns, _)),
    assertz(current_shape(Ns, Shape)).

%!  defined(+Ns, ?Predicate) is nondet.
%
%   Name/Arity has clauses or is declared dynamic. Semidet if it is ground.

defined(Ns, Name/Arity) :-
    (   ground(Name/Arity)
    ->  once(( has_parts(Name, Arity, Ns)
             ; declared(Name, Arity, Ns, dynamic, _)
             ))
    ;   findall(Name/Arity,
                ( has_parts(Name, Arity, Ns)
                ; declared(Name, Arity, Ns, dynamic, _)
                ),
                Found),
        sort(Found, Predicates),
        member(Name/Arity, Predicates)
    ).

%!  claimed(+Ns, ?Predicate) is nondet.
%
%   A clause claims Name/Arity, as by kb_hooks:claims/2.

claimed(Ns, Name/Arity) :-
    kb_hooks:claims(Head, Goal),
    functor(Head, Claimer, Count),
    part(Claimer, Count, Ns, Part),
    (   ground(Name/Arity)
    ->  functor(Goal, Name, Arity)
    ;   true
    ),
    part_head(Part, Ns, Head),
    callable(Goal),
    functor(Goal, Name, Arity).

part_head(rule(Id), Ns, Head) :-
    stored_rule(Id, Ns, Head, _, _).
part_head(facts(Segment), _, Head) :-
    segment_goal(Segment, Head, Goal),
    call(Goal).

%!  namespace_operators(+Ns, -Operators:list) is det.

namespace_operators(Ns, Operators) :-
    findall(op(Priority, Type, Name), setting(Ns, op(Priority, Type, Name), _), Operators).

%!  segment_goal(+Segment, +Head, -Goal) is det.
%
%   Goal finds the facts of Segment that unify with Head.

segment_goal(Segment, Head, kb_data:Stored) :-
    Head =.. [_|Arguments],
    Stored =.. [Segment|Arguments].

%!  more_facts_than(+Segment, +Arity, +Count) is semidet.
%
%   Takes time in Count, where `number_of_clauses` would visit every clause.

more_facts_than(Segment, Arity, Count) :-
    functor(Stored, Segment, Arity),
    Nth is Count + 1,
    call_nth(kb_data:Stored, Nth),
    !.

%!  with_steps(+Ns, +Steps:list, :Goal) is semidet.
%
%   Runs Goal once with Steps in force.

with_steps(_, [], Goal) :-
    !,
    once(Goal).
with_steps(Ns, Steps, Goal) :-
    snapshot(( apply_steps(Ns, Steps),
               Goal
             )).

%!  apply_steps(+Ns, +Steps:list(dict)) is det.

apply_steps(Ns, Steps) :-
    forall(member(Step, Steps),
           apply_step(Step, Ns)).

apply_step(Step, Ns) :-
    check_keys(Step, [do, text, plain, predicate]),
    (   get_dict(plain, Step, Predicate)
    ->  predicate_text(Name/Arity, Predicate),
        functor(Head, Name, Arity),
        fact_to_add(Head, Ns, Stored),
        get_dict(text, Step, Lines),
        without_atom_collection(assert_plain(Lines, kb_data:Stored))
    ;   forall(step_form(Step, Form),
               apply_form(Form, Ns))
    ).

% A bulk load makes many atoms, and atom garbage collection would scan them again and again.
without_atom_collection(Goal) :-
    current_prolog_flag(agc_margin, Margin),
    setup_call_cleanup(set_prolog_flag(agc_margin, 0),
                       Goal,
                       set_prolog_flag(agc_margin, Margin)).

%!  step_form(+Step:dict, -Form) is nondet.
%
%   Form is add(Clause, Term, Names) or erase(Clause) for each clause of the
%   step, where Clause is from clause_form/2; or clear(Predicate), or `drop`.

step_form(Step, Form) :-
    get_dict(do, Step, Do),
    atom_string(Action, Do),
    step_form(Action, Step, Form).

step_form(add, Step, add(Clause, Term, Names)) :-
    step_term(Step, Term, Names),
    clause_form(Term, Clause).
step_form(erase, Step, erase(Clause)) :-
    step_term(Step, Term, _),
    clause_form(Term, Clause).
step_form(clear, Step, clear(Predicate)) :-
    get_dict(predicate, Step, Text),
    (   Text == ":-"
    ->  Predicate = directives
    ;   predicate_text(Predicate, Text)
    ).
step_form(drop, _, drop).

step_term(Step, Term, Names) :-
    get_dict(text, Step, Text),
    base_syntax(syntax(Module, _)),
    setup_call_cleanup(open_string(Text, In),
                       stream_term(In, Module, Term, Names),
                       close(In)).

stream_term(In, Module, Term, Names) :-
    repeat,
    read_term(In, Term, [module(Module), double_quotes(string), variable_names(Names)]),
    (   Term == end_of_file
    ->  !,
        fail
    ;   true
    ).

apply_form(add(Clause, Term, Names), Ns) :-
    add(Clause, Term, Names, Ns).
apply_form(erase(Clause), Ns) :-
    erase_clause(Clause, Ns).
apply_form(clear(Predicate), Ns) :-
    clear(Predicate, Ns),
    reshape(Ns).
apply_form(drop, Ns) :-
    forall(has_parts(Name, Arity, Ns),
           clear(Name/Arity, Ns)),
    clear(directives, Ns),
    retractall(current_shape(Ns, _)).

% Stored is Head as a clause of the segment that takes new facts.
fact_to_add(Head, Ns, Stored) :-
    (   last_segment(Head, Ns, Stored, Mixed)
    ->  true
    ;   open_segment(Head, Ns),
        last_segment(Head, Ns, Stored, Mixed)
    ),
    (   Mixed == true
    ->  reshape_if_inlined(Stored, Ns)
    ;   Mixed == claims
    ->  reshape(Ns)
    ;   true
    ).

add(fact(Head), _, _, Ns) :-
    fact_to_add(Head, Ns, Stored),
    assertz(kb_data:Stored),
    (   \+ ground(Head),
        functor(Head, Name, Arity),
        assert_new(open_facts(Name, Arity, Ns))
    ->  reshape(Ns)
    ;   true
    ).
add(rule(Head, Body), Term, Names, Ns) :-
    term_id((Head :- Body), Id),
    functor(Head, Name, Arity),
    mark_defaults(Head, Body, Marked),
    rule_edges(Head, Marked, Edges),
    assertz(rule_entry(Id, Ns, Head, Marked, source(Term, Names, Body))),
    assertz(stored_edges(Id, Ns, Name/Arity, Edges)),
    ignore(assert_new(has_rules(Name, Arity, Ns))),
    add_part(Name/Arity, Ns, rule(Id)).
add(directive(Goal), _, _, Ns) :-
    term_id((:- Goal), Id),
    directive_effects(Goal, Effects),
    assertz(stored_directive(Id, Ns, Goal)),
    forall(member(Effect, Effects),
           add_effect(Effect, Id, Ns)),
    reshape(Ns).

assert_new(Fact) :-
    \+ Fact,
    assertz(Fact).

term_id(Term, Id) :-
    clause_id(Term, Text, _),
    atom_string(Id, Text).

add_effect(dynamic(Name/Arity), Id, Ns) :-
    !,
    assertz(declared(Name, Arity, Ns, dynamic, Id)).
add_effect(table(Name/Arity, Modes), Id, Ns) :-
    !,
    assertz(declared(Name, Arity, Ns, table(Modes), Id)).
add_effect(ignored(_), _, _) :-
    !.
add_effect(Effect, Id, Ns) :-
    assertz(setting(Ns, Effect, Id)).

open_segment(Fact, Ns) :-
    functor(Fact, Name, Arity),
    free_segment(Name/Arity, Ns, Segment),
    dynamic(kb_data:Segment/Arity),
    add_part(Name/Arity, Ns, facts(Segment)),
    functor(Head, Name, Arity),
    segment_goal(Segment, Head, kb_data:Stored),
    (   \+ \+ kb_hooks:claims(Head, _)
    ->  Mixed = claims
    ;   has_rules(Name, Arity, Ns)
    ->  Mixed = true
    ;   Mixed = false
    ),
    assertz(last_segment(Head, Ns, Stored, Mixed)).

% Names are reused, since a predicate of SWI-Prolog is never freed.
free_segment(Name/Arity, Ns, Segment) :-
    findall(Used, part(Name, Arity, Ns, facts(Used)), Taken),
    length(Taken, Count),
    between(Count, inf, Number),
    internal_name(Name/Arity, Ns:Number, Segment),
    \+ memberchk(Segment, Taken),
    !.

add_part(Name/Arity, Ns, Part) :-
    close_segment(Name/Arity, Ns, _),
    assertz(part(Name, Arity, Ns, Part)),
    ignore(assert_new(has_parts(Name, Arity, Ns))),
    reshape(Ns).

close_segment(Name/Arity, Ns, Stored) :-
    functor(Head, Name, Arity),
    retractall(last_segment(Head, Ns, Stored, _)).

% A few facts among rules are compiled with them, so changing one changes the shape. The count
% is taken without the changed fact: before an add, and after an erase.
reshape_if_inlined(Stored, Ns) :-
    functor(Stored, Segment, Arity),
    tuning(inlined_facts, Max),
    (   more_facts_than(Segment, Arity, Max)
    ->  true
    ;   reshape(Ns)
    ).

erase_clause(fact(Head), Ns) :-
    functor(Head, Name, Arity),
    (   part(Name, Arity, Ns, facts(Segment)),
        segment_goal(Segment, Head, kb_data:Stored),
        variant_reference(Stored, Reference)
    ->  erase(Reference),
        (   \+ \+ kb_hooks:claims(Head, _)
        ->  reshape(Ns)
        ;   has_rules(Name, Arity, Ns)
        ->  reshape_if_inlined(Stored, Ns)
        ;   true
        ),
        drop_if_empty(Name/Arity, Ns, Segment)
    ;   true
    ).
erase_clause(rule(Head, Body), Ns) :-
    term_id((Head :- Body), Id),
    functor(Head, Name, Arity),
    forget_rule(Id, Ns),
    remove_part(Name/Arity, Ns, rule(Id)).
erase_clause(directive(Goal), Ns) :-
    term_id((:- Goal), Id),
    forget_directives(Id, Ns),
    reshape(Ns).

variant_reference(Stored, Reference) :-
    copy_term(Stored, Probe),
    clause(kb_data:Probe, true, Reference),
    clause(kb_data:Found, true, Reference),
    Found =@= Stored.

% A declared predicate keeps its empty segment, so that a queue which drains
% and fills does not change the shape each time.
drop_if_empty(Name/Arity, Ns, Segment) :-
    functor(Stored, Segment, Arity),
    (   (   declared(Name, Arity, Ns, dynamic, _)
        ;   \+ \+ kb_data:Stored
        )
    ->  true
    ;   close_segment(Name/Arity, Ns, Stored),
        remove_part(Name/Arity, Ns, facts(Segment))
    ).

remove_part(Name/Arity, Ns, Part) :-
    retractall(part(Name, Arity, Ns, Part)),
    (   part(Name, Arity, Ns, _)
    ->  (   part(Name, Arity, Ns, rule(_))
        ->  true
        ;   retractall(has_rules(Name, Arity, Ns))
        )
    ;   clear(Name/Arity, Ns)
    ),
    reshape(Ns).

forget_rule(Id, Ns) :-
    retractall(rule_entry(Id, Ns, _, _, _)),
    retractall(stored_edges(Id, Ns, _, _)).

forget_directives(Id, Ns) :-
    findall(Name/Arity, declared(Name, Arity, Ns, dynamic, Id), Undeclared),
    retractall(stored_directive(Id, Ns, _)),
    retractall(declared(_, _, Ns, _, Id)),
    retractall(setting(Ns, _, Id)),
    forall(( member(Name/Arity, Undeclared),
             part(Name, Arity, Ns, facts(Segment))
           ),
           drop_if_empty(Name/Arity, Ns, Segment)).

clear(directives, Ns) :-
    forget_directives(_, Ns).
clear(Name/Arity, Ns) :-
    forall(retract(part(Name, Arity, Ns, Part)),
           clear_part(Part, Arity, Ns)),
    close_segment(Name/Arity, Ns, _),
    retractall(has_parts(Name, Arity, Ns)),
    retractall(has_rules(Name, Arity, Ns)),
    retractall(open_facts(Name, Arity, Ns)).

clear_part(facts(Segment), Arity, _) :-
    functor(Stored, Segment, Arity),
    retractall(kb_data:Stored).
clear_part(rule(Id), _, Ns) :-
    forget_rule(Id, Ns).
