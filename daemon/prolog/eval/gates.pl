:- module(kb_gates,
          [ gate_options/4,             % +Request, +Goal, +Names, -Options
            is_yes_or_no/2,             % +Goal, +Names
            check_gate/3,               % +Ns, +Goal, +Sites
            noting_constraints/1,       % :Goal
            doubt/1                     % +Template
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/pending_constraints', [pending_advice/2, pending_constraints/2]).
:- use_module('../text/row_values', [shown_names/2]).
:- use_module('../policy/meta_goals', [control/2]).
:- use_module('../policy/safety_walk', [body_sites/3, site_node/3]).
:- use_module('../store/store', [stored_rule/5]).
:- use_module('../analyse/binding_modes', [among/2]).
:- use_module('../analyse/call_graph', [node_parts/3, reach/3]).
:- use_module('../analyse/goal_reach', [call_summary/3, undefined/2]).
:- use_module('../plan/flat_rules', [bindable_variables/2]).
:- use_module(goal_checks, [refuse_undefined/3]).
:- use_module(query_state, [abort_refusing/1, first_time/1, note/2, noted/2, run_option/1, warn/1]).

/** <module> Gates: goals of which only the outcome is read

Nobody sees a gate's warnings, so what could have turned "no" into "yes" is an
error there. A call is _tested_ if the goal around it can succeed because the call
has no answer: in a negation, an aggregate or a condition, or before a cut.
*/

:- meta_predicate
    noting_constraints(0).

%!  gate_options(+Request:dict, +Goal, +Names:list, -Options:list) is det.
%
%   The options of run_query/3 for a goal that has these variables.

gate_options(Request, Goal, Names, Options) :-
    (   argument(Request, strict_negation, false, false)
    ->  Options = []
    ;   is_yes_or_no(Goal, Names)
    ->  Options = [strict_negation([]), gate]
    ;   Options = [strict_negation([])]
    ).

%!  is_yes_or_no(+Goal, +Names:list) is semidet.
%
%   Goal can give a value to none of the variables that its rows show.

is_yes_or_no(Goal, Names) :-
    shown_names(Names, Shown),
    (   Shown == []
    ->  true
    ;   acyclic_term(Goal),
        bindable_variables(Goal, Bindable),
        \+ ( member(_=Variable, Shown),
             among(Bindable, Variable)
           )
    ).

%!  doubt(+Template) is det.
%
%   Warns that an answer may be wrong. In a gate, or with the run option `certain`, that
%   is an error.

doubt(Template) :-
    (   ( run_option(gate) ; run_option(certain) )
    ->  abort_refusing(refuse(query_error, [detail(Template)]))
    ;   warn(Template)
    ).

%!  noting_constraints(:Goal) is nondet.
%
%   Calls Goal, and doubts a solution that rests on pending constraints.

noting_constraints(Goal) :-
    call_residue_vars(Goal, Constrained),
    (   Constrained \== [],
        \+ noted(pending_constraints, _),
        pending_constraints(Constrained, Pending)
    ->  note(pending_constraints, true),
        pending_advice(Pending, Advice),
        doubt(Advice)
    ;   true
    ).

%!  check_gate(+Ns, +Goal, +Sites:list) is det.
%
%   In a gate, refuses a Goal that can test an undefined predicate. Once it may
%   test a goal that is found at run time, all such goals count as tested.

check_gate(Ns, Goal, Sites) :-
    (   run_option(gate)
    ->  forall(( noted(tests_unknown_goal, _),
                 member(Site, Sites)
               ),
               check_tested(Ns, Site)),
        forall(( reached_body(Ns, Goal, Sites, Body),
                 tested_site(Body, Site)
               ),
               check_tested(Ns, Site))
    ;   true
    ).

reached_body(_, Goal, _, Goal).
reached_body(Ns, _, Sites, Body) :-
    member(Site, Sites),
    site_node(Site, Node, _),
    first_time(gate_call(Node)),
    call_summary(Ns, Node, summary(Findings, Traits)),
    once(( memberchk(undefined(_, _, _), Findings)
         ; memberchk(unknown, Traits)
         )),
    reach(Ns, Node, reach(Calls, _)),
    member(call(Reached, _, _), Calls),
    first_time(gate_rules(Reached)),
    node_parts(Ns, Reached, Parts),
    member(rule(Id), Parts),
    stored_rule(Id, Ns, _, Body, _).

tested_site(Body, Site) :-
    body_sites(Body, _, Sites),
    member(Site, Sites),
    Site = site(_, Mode, _, _),
    Mode \== same.
% The mode does not show that the condition of a soft cut is tested.
tested_site(Body, Site) :-
    acyclic_term(Body),
    sub_term(Goal, Body),
    control(Goal, if(*->, Condition, _, _)),
    body_sites(Condition, _, Sites),
    member(Site, Sites).

check_tested(Ns, Site) :-
    (   site_node(Site, Node, _),
        first_time(gate_tested(Node))
    ->  call_summary(Ns, Node, summary(Findings, Traits)),
        forall(memberchk(unknown, Traits), note(tests_unknown_goal, true)),
        forall(( member(undefined(Predicate, _, _), Findings),
                 undefined(Ns, Predicate),
                 run_option(strict_negation(Except)),
                 \+ memberchk(Predicate, Except)
               ),
               refuse_undefined(Ns, Predicate, "an aggregate or a condition would find nothing in it"))
    ;   Site = site(late(_), _, _, _)
    ->  note(tests_unknown_goal, true)
    ;   true
    ).
