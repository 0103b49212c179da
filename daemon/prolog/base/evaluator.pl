:- module(kb_evaluator,
          [ evaluator_start/1,          % +MaxBytes
            evaluator_fact_changed/2,   % +Fact, +Copies
            evaluator_change/1,         % +Change
            evaluator_has_facts/1,      % +Template
            evaluator_define/2,         % +Group, -Number
            evaluator_accepts/3,        % +Id, +InputCount, +Need
            evaluator_estimate/4,       % +Id, +InputCount, -Answers, -Cost
            evaluator_rows/5,           % +Id, +Inputs, +Need, +Skip, -Outcome
            evaluator_work/1,           % -Work
            evaluator_running/1,        % -Label
            evaluator_end_query/0,
            evaluator_is_bloated/0,
            evaluator_graph/2,          % +Edges, -Number
            evaluator_graph_answer/3,   % +Number, +Question, -Answer
            bound_mask/2                % +Arguments, -Mask
          ]).

/** <module> The rule evaluator, which is written in Rust

It lives in the same process, and forks inherit its state. The host defines
these predicates once the saved state is loaded. Each fails for what the
evaluator does not support, such as a dict, and Prolog then does the work.

A predicate of the evaluator has the Id id(GroupNumber, MemberNumber). A call
binds its first columns. Need is `any_order`, `set` (in Prolog's order) or `bag`
(in that order, and once for each proof).
*/

term_expansion(foreign(Head), [(:- dynamic(host_foreign:Name/Arity)), (Head :- host_foreign:Head)]) :-
    functor(Head, Name, Arity).

%!  evaluator_start(+MaxBytes:integer) is det.
%
%   MaxBytes bounds one set of rows, and all that are kept between queries.

foreign(evaluator_start(_)).

%!  evaluator_fact_changed(+Fact, +Copies:integer) is det.
%
%   The evaluator copies a predicate of `kb_data` when it first reads it, and must
%   hear of each change after that. Copies is 1 if Fact was added, and 0 if erased.

foreign(evaluator_fact_changed(_, _)).

%!  evaluator_change(+Change) is semidet.
%
%   A Template is a fact with any arguments. Change is one of:
%
%     - forget(Template), after any other change to those facts
%     - `begin_trial` and `end_trial`, around changes that are taken back
%     - copy(Template): copy now, if all arguments are atoms and numbers
%     - set(Template, Rows): facts that only the evaluator has
%     - `restart`: forget everything, in a process that has defined no group

foreign(evaluator_change(_)).

%!  evaluator_has_facts(+Template) is semidet.

foreign(evaluator_has_facts(_)).

%!  evaluator_define(+Group, -Number:integer) is semidet.
%
%   Group is group(Recursion, Sorted, Distinct, Volatile, Members), where a
%   member is definition(Label, Arity, Rules) and a rule is rule(Head, Goals,
%   VariableCount). rules/src/program.rs says what the parts mean, and
%   plan/flat_rules.pl has the goals.

foreign(evaluator_define(_, _)).

%!  evaluator_accepts(+Id, +InputCount, +Need) is semidet.

foreign(evaluator_accepts(_, _, _)).

%!  evaluator_estimate(+Id, +InputCount, -Answers:float, -Cost:float) is semidet.
%
%   Cost is about the number of rows that plain Prolog would look at.

foreign(evaluator_estimate(_, _, _, _)).

%!  evaluator_rows(+Id, +Inputs:list, +Need, +Skip:integer, -Outcome) is semidet.
%
%   Outcome is rows(Page, Next, Remarks), where Next is the Skip for the next
%   page or `none`; or endless(Label, Cycle) if there is no best value.

foreign(evaluator_rows(_, _, _, _, _)).

%!  evaluator_work(-Work:list) is det.
%
%   work(Label, Method, Joins, Rows, Seconds) for each predicate of this query.

foreign(evaluator_work(_)).

%!  evaluator_running(-Label) is semidet.

foreign(evaluator_running(_)).

%!  evaluator_end_query is det.

foreign(evaluator_end_query).

%!  evaluator_is_bloated is semidet.
%
%   Most of the evaluator's memory holds terms that nothing uses any more.

foreign(evaluator_is_bloated).

%!  evaluator_graph(+Edges:list, -Number) is semidet.
%!  evaluator_graph_answer(+Number, +Question, -Answer) is semidet.
%
%   An edge is [From, To] or [From, To, Cost]. eval/graphs.pl has the questions.

foreign(evaluator_graph(_, _)).
foreign(evaluator_graph_answer(_, _, _)).

%!  bound_mask(+Arguments:callable, -Mask:integer) is semidet.
%
%   Mask has a bit for each ground argument, and the others are all different
%   variables with no constraints.

foreign(bound_mask(_, _)).
