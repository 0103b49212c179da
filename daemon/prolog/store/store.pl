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
            segment_closure/2,          % +Segment, -Closure
            segment_fact/3,             % +Segment, ?Head, -Reference
            fact_count/3,               % +Segment, +Arity, -Count
            more_facts_than/3,          % +Segment, +Arity, +Count
            namespace_operators/2       % +Ns, -Operators
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/evaluator', [evaluator_change/1]).
:- use_module('../base/hooks', []).
:- use_module('../base/host', [clause_id/3]).
:- use_module('../base/memo', [memo/3]).
:- use_module('../base/request_keys', [check_keys/2]).
:- use_module('../text/printing', [predicate_text/2]).
:- use_module('../text/reading', [base_syntax/1]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module(clause_forms, [clause_form/2, mark_defaults/3, rule_edges/3, text_form/2]).
:- use_module(matching_rules, [or_no_match/3]).
:- use_module(parts,
              [ add_part/3, all_or_nothing/1, changing/2, fact_to_add/3, facts_erased/3,
                flatten_overlays/1, forget_shape/1, has_parts/3, insert_as_overlay/3,
                insert_before/4, last_part/3, part/4, remove_part/3, reshape/0, shape/2,
                take_parts/3
              ]).
:- use_module(path_index, [has_index/1, source_name/3]).
:- use_module(segments,
              [ add_fact/1, add_plain_facts/2, erase_fact/1, fact_count/3, free_segment/3,
                more_facts_than/3, segment_closure/2, segment_fact/3, segment_goal/3,
                variant_fact/3
              ]).

/** <module> The clauses of every namespace

The daemon's steps change them. Rules are kept as terms, and never run as they
are. parts.pl has the order of a predicate's clauses, and segments.pl its facts.
*/

:- meta_predicate
    with_steps(+, +, 0),
    shape_memo(+, +, ?, 0).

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
    rule_entry/5,                       % Id, Ns, Head, Body, Source
    stored_edges/4,
    stored_directive/3,
    declared/5,
    setting/3,
    open_facts/3.

%!  stored_rule(?Id, ?Ns, ?Head, ?Body, ?Source) is nondet.
%
%   Body has its defaults marked. Source is source(Term, Names, PlainBody).

stored_rule(Id, Ns, Head, Body, Source) :-
    rule_entry(Id, Ns, Head, Marked, Source),
    (   Source = source((_ => _), _, _),
        last_part(Head, Ns, rule(Id))
    ->  or_no_match(Head, Marked, Body)
    ;   Body = Marked
    ).

%!  shape_memo(+Ns, +Key, ?Value, :Goal) is semidet.
%
%   As memo/3, for a value that holds as long as the shape of Ns does.

shape_memo(Ns, Key, Value, Goal) :-
    shape(Ns, Shape),
    memo(Shape-Key, Value, Goal).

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

%!  with_steps(+Ns, +Steps:list, :Goal) is semidet.
%
%   Runs Goal once with Steps in force.

with_steps(_, [], Goal) :-
    !,
    once(Goal).
with_steps(Ns, Steps, Goal) :-
    setup_call_cleanup(ignore(evaluator_change(begin_trial)),
                       snapshot(( apply_steps(Ns, Steps),
                                  Goal
                                )),
                       ignore(evaluator_change(end_trial))).

%!  apply_steps(+Ns, +Steps:list(dict)) is det.
%
%   Atom collection is off meanwhile, since it would search the new atoms for
%   garbage again and again.

apply_steps(Ns, Steps) :-
    current_prolog_flag(agc_margin, Margin),
    setup_call_cleanup(set_prolog_flag(agc_margin, 0),
                       changing(Ns, ( flatten_overlays(Ns),
                                      forall(member(Step, Steps), apply_step(Step, Ns))
                                    )),
                       set_prolog_flag(agc_margin, Margin)).

apply_step(Step, Ns) :-
    check_keys(Step, [do, text, plain, before, predicate]),
    (   get_dict(before, Step, Text)
    ->  text_form(Text, Next),
        insert(Next, Step, Ns)
    ;   get_dict(do, Step, "erase")
    ->  erase_all(Step, Ns)
    ;   apply_at_end(Step, Ns)
    ).

apply_at_end(Step, Ns) :-
    (   get_dict(plain, Step, Predicate),
        predicate_text(Name/Arity, Predicate),
        functor(Head, Name, Arity),
        fact_to_add(Head, Ns, Stored),
        functor(Stored, Segment, _),
        \+ has_index(Segment)
    ->  get_dict(text, Step, Lines),
        add_plain_facts(Lines, Stored)
    ;   forall(step_form(Step, Form),
               apply_form(Form, Ns))
    ).

% Each segment is looked at once, afterwards: in a snapshot, a look passes over all its erased facts.
erase_all(Step, Ns) :-
    findall(Shrunk,
            ( step_form(Step, erase(Clause)),
              erase_clause(Clause, Ns, Shrunk)
            ),
            Found),
    sort(Found, Segments),
    forall(( member((Name/Arity)-Segment, Segments),
             part(Name, Arity, Ns, facts(Segment))
           ),
           ( facts_erased(Name/Arity, Ns, Segment),
             drop_if_empty(Name/Arity, Ns, Segment)
           )).

insert(rule(Head, Body), Step, Ns) :-
    term_id((Head :- Body), Id),
    functor(Head, Name, Arity),
    insert_before(Name/Arity, Ns, rule(Id), apply_at_end(Step, Ns)).
insert(fact(Next), Step, Ns) :-
    (   current_transaction(_),
        findall(Clause, step_form(Step, add(Clause, _, _)), Clauses),
        maplist(fact_head, Clauses, Facts),
        insert_as_overlay(Ns, Next, Facts)
    ->  forall(member(Fact, Facts), note_if_open(Fact, Ns))
    ;   functor(Next, Name, Arity),
        insert_before(Name/Arity, Ns, fact(Next), apply_at_end(Step, Ns))
    ).

fact_head(fact(Head), Head).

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
apply_form(clear(Predicate), Ns) :-
    clear(Predicate, Ns),
    reshape.
apply_form(drop, Ns) :-
    forall(has_parts(Name, Arity, Ns),
           clear(Name/Arity, Ns)),
    clear(directives, Ns),
    forget_shape(Ns).

add(fact(Head), _, _, Ns) :-
    fact_to_add(Head, Ns, Stored),
    add_fact(Stored),
    note_if_open(Head, Ns).
add(rule(Head, Body), Term, Names, Ns) :-
    term_id((Head :- Body), Id),
    functor(Head, Name, Arity),
    mark_defaults(Head, Body, Marked),
    rule_edges(Head, Marked, Edges),
    assertz(rule_entry(Id, Ns, Head, Marked, source(Term, Names, Body))),
    assertz(stored_edges(Id, Ns, Name/Arity, Edges)),
    add_part(Name/Arity, Ns, rule(Id)).
add(directive(Goal), _, _, Ns) :-
    term_id((:- Goal), Id),
    directive_effects(Goal, Effects),
    assertz(stored_directive(Id, Ns, Goal)),
    forall(member(Effect, Effects),
           add_effect(Effect, Id, Ns)),
    reshape.

note_if_open(Head, Ns) :-
    (   \+ ground(Head),
        functor(Head, Name, Arity),
        \+ open_facts(Name, Arity, Ns)
    ->  assertz(open_facts(Name, Arity, Ns)),
        reshape
    ;   true
    ).

term_id(Term, Id) :-
    clause_id(Term, Text, _),
    atom_string(Id, Text).

add_effect(dynamic(Name/Arity), Id, Ns) :-
    !,
    assertz(declared(Name, Arity, Ns, dynamic, Id)).
add_effect(table(Name/Arity, Modes), Id, Ns) :-
    !,
    assertz(declared(Name, Arity, Ns, table(Modes), Id)).
add_effect(source(Name), Id, Ns) :-
    !,
    assertz(source_name(Name, Ns, Id)).
add_effect(ignored(_), _, _) :-
    !.
add_effect(Effect, Id, Ns) :-
    assertz(setting(Ns, Effect, Id)).

% Shrunk is the predicate and the segment that lost a fact, or `none`.
erase_clause(fact(Head), Ns, (Name/Arity)-Segment) :-
    functor(Head, Name, Arity),
    once(( part(Name, Arity, Ns, facts(Segment)),
           variant_fact(Segment, Head, Reference)
         )),
    erase_fact(Reference).
erase_clause(rule(Head, Body), Ns, none) :-
    term_id((Head :- Body), Id),
    functor(Head, Name, Arity),
    drop_part(Name/Arity, Ns, rule(Id)).
erase_clause(directive(Goal), Ns, none) :-
    term_id((:- Goal), Id),
    forget_directives(Id, Ns),
    reshape.

% A declared predicate keeps its empty segment, so that a queue which drains
% and fills does not change the shape each time.
drop_if_empty(Name/Arity, Ns, Segment) :-
    functor(Stored, Segment, Arity),
    (   (   declared(Name, Arity, Ns, dynamic, _)
        ;   \+ \+ kb_data:Stored
        )
    ->  true
    ;   drop_part(Name/Arity, Ns, facts(Segment))
    ).

drop_part(Name/Arity, Ns, Part) :-
    remove_part(Name/Arity, Ns, Part),
    free_part(Part, Name/Arity, Ns),
    (   has_parts(Name, Arity, Ns)
    ->  true
    ;   retractall(open_facts(Name, Arity, Ns))
    ).

free_part(facts(Segment), Predicate, Ns) :-
    free_segment(Ns, Predicate, Segment).
free_part(rule(Id), _, Ns) :-
    retractall(rule_entry(Id, Ns, _, _, _)),
    retractall(stored_edges(Id, Ns, _, _)).

forget_directives(Id, Ns) :-
    findall(Name/Arity, declared(Name, Arity, Ns, dynamic, Id), Undeclared),
    retractall(stored_directive(Id, Ns, _)),
    retractall(declared(_, _, Ns, _, Id)),
    retractall(setting(Ns, _, Id)),
    retractall(source_name(_, Ns, Id)),
    forall(( member(Name/Arity, Undeclared),
             part(Name, Arity, Ns, facts(Segment))
           ),
           drop_if_empty(Name/Arity, Ns, Segment)).

clear(directives, Ns) :-
    forget_directives(_, Ns).
clear(Name/Arity, Ns) :-
    take_parts(Name/Arity, Ns, Parts),
    forall(member(Part, Parts),
           free_part(Part, Name/Arity, Ns)),
    retractall(open_facts(Name, Arity, Ns)).
