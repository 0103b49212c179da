:- module(kb_integrity_rules,
          [ checks/3,                   % +Ns, +Skip, -Checks
            current_violations/4,       % +Ns, +Options, +Checks, -Violations
            checking/3,                 % +Ns, +Check, :Goal
            check_answers/4,            % +Check, +Seeds, +Max, -Answers
            violation_text/2,           % +Answer, -Text
            violation_texts/2           % +Answers, -Texts
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/2, list_to_set/2, member/2]).
:- use_module('../base/host', [send/1]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [memo/3]).
:- use_module('../base/refusal', [catch_refusal/3, refuse/2]).
:- use_module('../base/tries', [distinct_instances/4]).
:- use_module('../text/printing', [goal_text/3, name_variables/3]).
:- use_module('../store/store', [shape/2]).
:- use_module('../analyse/binding_modes', [steady_variables/3]).
:- use_module('../analyse/call_graph', [chance_rule/2]).
:- use_module('../analyse/source_clauses', [rule_text/3, source_clause/4, source_id/2]).
:- use_module(compile, [compile_rule/5]).
:- use_module(delta, [seedable/2]).
:- use_module(query_state, [run_query/3]).
:- use_module(runtime, [prepare/4]).

/** <module> Running integrity rules: the clauses of never/1

Each is run by itself, as check(Id, Text, Why, Steady, Body, Code), where
call(Code, Steady, Why) gives its answers. Steady is the variables that may be
bound beforehand (delta.pl), or `whole` if the rule must be run as it is.
*/

%!  current_violations(+Ns, +Options:list, +Checks:list, -Violations:list(string)) is det.
%
%   Options are for run_query/3.

current_violations(Ns, Options, Checks, Violations) :-
    maplist(first_answers(Ns, Options), Checks, Lists),
    append(Lists, Answers),
    violation_texts(Answers, Violations).

first_answers(Ns, Options, Check, Answers) :-
    Check = check(_, _, _, Steady, Body, _),
    tuning(violations, Max),
    checking(Ns, Options, Check,
             ( prepare(context(Ns, set, direct), Body, _, _),
               check_answers(Check, [Steady], Max, Answers)
             )).

%!  violation_texts(+Answers:list, -Texts:list(string)) is det.

violation_texts(Answers, Texts) :-
    maplist(violation_text, Answers, All),
    list_to_set(All, Texts).

%!  violation_text(+Answer, -Text:string) is det.

violation_text(Why, Text) :-
    (   (   atom(Why)
        ;   string(Why)
        )
    ->  atom_string(Why, Text)
    ;   name_variables(Why, [], Names),
        format(string(Text), "~W", [Why, [quoted(true), variable_names(Names)]])
    ).

%!  checks(+Ns, +Skip:list, -Checks:list) is det.
%
%   The integrity rules in force, except those whose ids are in Skip.

checks(Ns, Skip, Checks) :-
    shape(Ns, Shape),
    findall(Check,
            ( source_clause(Ns, never(Why), Body, Source),
              source_id(Source, Id),
              \+ memberchk(Id, Skip),
              memo(check(Shape, Id), Check, new_check(Ns, Source, Id, Why, Body, Check)),
              Check \== blocked
            ),
            Checks).

new_check(Ns, rule(Id), _, _, _, blocked) :-
    chance_rule(Ns, Id),
    !.
new_check(Ns, _, Id, Why, Body, check(Id, Text, Why, Steady, Body, Code)) :-
    (   rule_text(Ns, Id, Text)
    ->  true
    ;   goal_text(never(Why), [], Text)
    ),
    (   seedable(Ns, Body)
    ->  steady_variables(Ns, Body, Steady)
    ;   Steady = whole
    ),
    compile_rule(Ns, never/1, [Steady, Why], Body, Code).

%!  check_answers(+Check, +Seeds:list, +Max, -Answers:list) is det.

check_answers(Check, Seeds, Max, Answers) :-
    arg(6, Check, Code),
    distinct_instances(Answer,
                       ( member(Seed, Seeds),
                         call(Code, Seed, Why),
                         copy_term_nat(Why, Answer)
                       ),
                       Max,
                       Answers).

:- meta_predicate
    checking(+, +, 0),
    checking(+, +, +, 0).

%!  checking(+Ns, +Check, :Goal) is semidet.
%
%   Runs Goal as a query. An error or a timeout in it is blamed on Check.

checking(Ns, Check, Goal) :-
    checking(Ns, [certain], Check, Goal).

checking(Ns, Options, check(Id, Text, _, _, _, _), Goal) :-
    send(_{checking: _{id: Id, text: Text}}),
    catch_refusal(run_query(Ns, [repeatable|Options], Goal), Error, refuse_throwing(Error)).

% The daemon names the rule.
refuse_throwing(Error) :-
    get_dict(code, Error, Code),
    get_dict(detail, Error, Detail),
    refuse(Code,
           [ detail(Detail),
             hint("Fix the data that causes the error, or make the rule test its values first, \c
                   for example with number/1.")
           ]).
