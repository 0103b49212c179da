:- module(kb_evaluate,
          [ relation/3,                 % +Ns, +Key, -Relation
            answer_pages/5,             % +Id, +Inputs, +Need, +Skip, -Pages
            page_answer/2,              % +Pages, ?Outputs
            warn_of_repeat/2            % +Answer, +Template
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, nth0/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(library(varnumbers), [varnumbers/2]).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../base/evaluator', [evaluator_define/2, evaluator_rows/5]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/memo', [at_any_depth/1, memo/3, recall/2, remember/2]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../text/printing', [brief/2, chain_text/2]).
:- use_module('../store/store', [shape/2]).
:- use_module('../analyse/call_graph', [explicit_table/3, group_class/3, node_predicate/2]).
:- use_module('../plan/relations', [key_arity/2, key_group/3, key_owner/2, relation_group/3]).
:- use_module(compile, [compile_outside/5]).
:- use_module(gates, [doubt/1]).
:- use_module(query_state,
              [abort_refusing/1, first_time/1, forced_groups/1, rethrow_abort/0, warn/1]).

/** <module> Giving relations to the evaluator, and taking their answers */

%!  relation(+Ns, +Key, -Relation) is semidet.
%
%   Relation is relation(Id, Reads) for a key of plan/relations.pl. Reads has
%   facts(Template) for the facts that it reaches, the kinds of its outside goals,
%   `recurs` if it reaches a recursion, and `may_not_end` if plain Prolog may not.

relation(Ns, Key, Relation) :-
    shape(Ns, Shape),
    forced_groups(Forced),
    memo(relation(Shape, Forced, Key), Found,
         (   define(Ns, Shape-Forced, Key)
         ->  recall(relation(Shape, Forced, Key), Found)
         ;   Found = none
         )),
    Found \== none,
    Relation = Found.

define(Ns, Shape-Forced, Key) :-
    relation_group(Ns, Key, Members),
    foldl(definition(Ns, Members), Members, Definitions, Found, []),
    maplist(without_variables, Found, Ground),
    sort(Ground, Reads),
    key_group(Ns, Key, Group),
    (   Group = best(Direction)-_
    ->  Recursion = best(Direction)
    ;   memberchk(member, Reads)
    ->  Recursion = all_answers
    ;   Recursion = none
    ),
    truth(is_distinct(Ns, Forced, Group, Members), Distinct),
    truth(( Distinct == true ; group_class(Ns, Group, data) ), Sorted),
    truth(memberchk(reads_facts, Reads), Volatile),
    evaluator_define(group(Recursion, Sorted, Distinct, Volatile, Definitions), Number),
    findall(Read,
            (   member(Read, Reads),
                Read \== member
            ;   Recursion \== none,
                (   Read = recurs
                ;   \+ group_class(Ns, Group, data),
                    Read = may_not_end
                )
            ),
            Passed),
    forall(nth0(Place, Members, Member-_),
           remember(relation(Shape, Forced, Member), relation(id(Number, Place), Passed))).

without_variables(Term, Ground) :-
    copy_term(Term, Ground),
    term_variables(Ground, Variables),
    maplist(=([]), Variables).

is_distinct(Ns, Forced, Group, Members) :-
    (   memberchk(Group, Forced)
    ->  true
    ;   Members = [node(_, _)-_|_],
        forall(member(node(Node, _)-_, Members), explicit_table(Ns, Node, _))
    ).

definition(Ns, Members, Key-Rules, definition(Owner, Arity, Numbered)) -->
    { key_owner(Key, Owner),
      key_arity(Key, Arity)
    },
    foldl(rule(Ns, Members), Rules, Numbered).

rule(Ns, Members, rule(Head, Goals), Rule) -->
    foldl(goal(Ns, Members), Goals, Linked),
    { copy_term(rule(Head, Linked, Count), Rule),
      Rule = rule(OwnHead, OwnGoals, Count),
      term_variables(OwnHead-OwnGoals, Variables),
      foldl(numbered, Variables, 0, Count)
    }.

numbered(Number, Number, Next) :-
    Next is Number + 1.

goal(Ns, _, outside(Call, Inputs, Outputs), outside(Name, Inputs, Outputs)) -->
    !,
    { Call = call(Kind, _, _, _, _),
      outside_code(Ns, Call, Name)
    },
    [Kind].
goal(Ns, Members, Goal, Linked) -->
    { Goal =.. [Name|Arguments] },
    foldl(argument(Ns, Members), Arguments, New),
    { Linked =.. [Name|New] }.

argument(_, _, facts(Template), facts(Ground)) -->
    !,
    { without_variables(Template, Ground) },
    [facts(Ground)].
argument(Ns, Members, key(Key), Source) -->
    !,
    (   { nth0(Place, Members, Member-_),
          Member =@= Key
        }
    ->  { Source = member(Place) },
        [member]
    ;   { relation(Ns, Key, relation(Source, Reads)) },
        items(Reads)
    ).
argument(_, _, Argument, Argument) -->
    [].

items(Items, List, Rest) :-
    append(Items, Rest, List).

% Code that reads no facts keeps its name when the shape changes, so that the evaluator can keep
% the answers that it got from that code.
outside_code(Ns, Call, Name) :-
    Call = call(Kind, Owner, Inputs, Early-Outputs, Goal),
    (   Kind == reads_facts
    ->  shape(Ns, Shape)
    ;   Shape = any
    ),
    (   node_predicate(Owner, Predicate)
    ->  true
    ;   Predicate = goal/0
    ),
    memo(outside(Ns, Shape, Call), Name,
         compile_outside(Ns, Predicate, [Inputs, Early, Outputs], Goal, Name)).

:- public outside_solutions/4.

% Called by the evaluator. Failure makes it give up, so that Prolog meets any error in its own order.
% Early is the only outputs that are wanted, or unbound.
outside_solutions(Name, Inputs, Early, Solutions) :-
    tuning(outside_solutions, Max),
    catch(findall(Outputs, limit(Max, call(kb_code:Name, Inputs, Early, Outputs)), Solutions),
          Ball,
          ( rethrow_abort,
            Ball == inference_limit_exceeded,
            throw(Ball)
          )),
    \+ length(Solutions, Max).

%!  answer_pages(+Id, +Inputs:list, +Need, +Skip:integer, -Pages) is semidet.
%!  page_answer(+Pages, ?Outputs:list) is nondet.
%
%   The answers of a call after the first Skip. The first fails if the evaluator
%   gives up, and Prolog must find them.

answer_pages(Id, Inputs, Need, Skip, pages(Page, Next, call(Id, Inputs, Need))) :-
    evaluator_rows(Id, Inputs, Need, Skip, Outcome),
    (   Outcome = rows(Page, Next, Remarks)
    ->  at_any_depth(maplist(remark, Remarks))
    ;   Outcome = endless(Owner, Cycle),
        abort_refusing(refuse_endless(Owner, Cycle))
    ).

page_answer(pages(Page, Next, Call), Outputs) :-
    (   Next == none
    ->  member(Outputs, Page)
    ;   (   member(Outputs, Page)
        ;   Call = call(Id, Inputs, Need),
            (   answer_pages(Id, Inputs, Need, Next, Pages)
            ->  page_answer(Pages, Outputs)
            ;   throw(error(resource_error(memory), _))
            )
        )
    ).

refuse_endless(Owner, Cycle) :-
    arg(1, Owner, Predicate),
    Cycle = [First|_],
    append(Cycle, [First], Round),
    maplist(node, Round, Nodes),
    chain_text(Nodes, Text),
    refuse(query_error,
           [ detail("~q has no best value here: it gets better each time round the cycle ~w"-
                    [Predicate, Text]),
             hint("Remove an edge of the cycle, or bound the value in the recursive rule, as with \c
                   Cost < 100. shortest_cycle/3 lists the cycles of a graph.")
           ]).

node(Values, Node) :-
    (   Values = [Only]
    ->  Node = Only
    ;   Node = Values
    ).

remark(repeated(Counted, Row)) :-
    varnumbers(Counted, counted(Columns, Goal, Template)),
    append(Columns, _, Row),
    warn_of_repeat(Goal, Template).
remark(undefined(Owner, Row)) :-
    (   Owner = predicate(Name/_)
    ->  Answer =.. [Name|Row],
        brief(Answer, Text),
        doubt("~w is neither true nor false, since it rests on its own negation through a cycle. It is no \c
               answer, and neither is its negation."-[Text])
    ;   true
    ).

%!  warn_of_repeat(+Answer, +Template) is det.
%
%   An aggregate with this Template has taken Answer a second time.

warn_of_repeat(Answer, Template) :-
    functor(Template, Function, _),
    (   first_time(repeat(Function))
    ->  brief(Answer, Text),
        repeat_advice(Function, What, Advice),
        warn("The ~w took ~w more than once, because a rule proves it in more than one way. To take each \c
              answer once, ~w."-[What, Text, Advice])
    ;   true
    ).

repeat_advice(count, count, "write aggregate_all(count, distinct(Goal), N)").
repeat_advice(sum, sum, "write aggregate_all(sum(X), distinct(Goal), Sum). But if these are different \c
                         records, the sum is right, and their key belongs in the rule's head").
repeat_advice(bag, list, "use setof/3, or put distinct(Goal) in place of the goal").
