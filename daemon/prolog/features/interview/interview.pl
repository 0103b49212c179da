:- module(interview_interview, []).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../../api',
              [argument/4, brief/2, check_goal/1, columns/2, depends_for_reply/3, goal_depends/3,
               new_solution/2, parse_goal/5, parse_term/5, refuse/2, row/4, run_query/3,
               shown_names/2, solve/3, take_warnings/1, truth/2, value_style/2, warn/1]).
:- use_module('../explain/explanation', [explanation/5, proof_deadline/3]).
:- use_module(asking,
              [askable_predicates/2, decimal_number/2, told_program/2, unused_answers/1,
               with_answers/4]).
:- use_module(forms, []).

/** <module> The `interview` and `published` requests
*/

:- dynamic
    found_row/1.

kb_hooks:request(published, [facts], interview_interview:published).
kb_hooks:request(interview,
                 [goal, bind, tool, facts, arguments, answers, max_rows, values_as_text, depth,
                  max_steps, seconds],
                 interview_interview:interview).

published(Ns, Request, _{tools:Tools}) :-
    get_dict(facts, Request, Texts),
    maplist(described(Ns), Texts, Tools).

interview(Ns, Request, Reply) :-
    (   argument(Request, facts, [], Texts),
        get_dict(tool, Request, Name),
        Name \== null
    ->  tool_goal(Ns, Request, Name, Texts, Goal, Shown),
        depends_for_reply(Ns, Goal, Depends),
        tool_reply(Ns, Request, Goal, Shown, Found)
    ;   get_dict(goal, Request, Text),
        parse_goal(Ns, Request, Text, Goal, Names),
        check_goal(Goal),
        shown_names(Names, Shown),
        depends_for_reply(Ns, Goal, Depends),
        round(Ns, Request, Goal, Shown, Found)
    ),
    columns(Shown, Columns),
    take_warnings(Warnings),
    put_dict(_{columns:Columns, depends:Depends, warnings:Warnings}, Found, Reply).

% A goal that can reach an askable may have rows without asking. Several such rows
% are the reply; with one or none, an interview round adds the proof or the question.
tool_reply(Ns, Request, Goal, Shown, Reply) :-
    (   \+ can_ask(Ns, Goal)
    ->  get_dict(max_rows, Request, Max),
        run_query(Ns, [], findall(Row, limit(Max, new_row(Ns, set, Request, Goal, Shown, Row)), Rows)),
        Reply = _{rows:Rows}
    ;   get_dict(answers, Request, []),
        unasked_rows(Ns, Request, Goal, Shown, Rows),
        Rows = [_, _|_]
    ->  Reply = _{rows:Rows}
    ;   round(Ns, Request, Goal, Shown, Reply)
    ).

% The rows that come before any question. A table meets its questions before
% its first row, where plain recursion may not.
unasked_rows(Ns, Request, Goal, Shown, Rows) :-
    member(Mode, [set, bag]),
    catch(with_answers(Ns, _{}, stop, run_query(Ns, [], find_rows(Ns, Mode, Request, Goal, Shown))),
          unanswered,
          Stopped = true),
    findall(Row, retract(found_row(Row)), Rows),
    (   Stopped == true
    ->  Rows \== [],
        warn("The search stopped at a goal that only the user could settle, so there may be \c
              more solutions."-[])
    ;   true
    ),
    !.

find_rows(Ns, Mode, Request, Goal, Shown) :-
    get_dict(max_rows, Request, Max),
    retractall(found_row(_)),
    forall(limit(Max, new_row(Ns, Mode, Request, Goal, Shown, Row)),
           assertz(found_row(Row))).

round(Ns, Request, Goal, Shown, Reply) :-
    get_dict(answers, Request, Given),
    foldl(put_answer, Given, _{}, Answers),
    % A table would be completed, with all its questions, before the first solution.
    (   can_ask(Ns, Goal)
    ->  Use-Mode = sequence-bag
    ;   Use-Mode = set-set
    ),
    copy_term(Goal, Call),
    get_time(Start),
    catch(( with_answers(Ns, Answers, ask, run_query(Ns, [], solve(Ns, Mode, Goal)))
          ->  Outcome = holds(Call, Goal, Use)
          ;   Outcome = fails(Call, Use)
          ),
          question(Question),
          Outcome = asks(Question)),
    unused_answers(Unused),
    forall(member(Id, Unused),
           warn_unused(Id)),
    (   Outcome = asks(Question)
    ->  Reply = _{question:Question}
    ;   findall(Row, (Outcome = holds(_, _, _), shown_row(Request, Shown, Row)), Rows),
        _{depth:Depth, max_steps:Size} :< Request,
        proof_deadline(Request, Start, Deadline),
        Options = [depth(Depth), steps(Size), deadline(Deadline)],
        with_answers(Ns, Answers, give_up,
                     explanation(Ns, told_program(Ns), Outcome, Options, Explanation)),
        Reply = _{rows:Rows, explanation:Explanation}
    ).

% A later answer corrects an earlier one.
put_answer([Id, Answer], Answers0, Answers) :-
    atom_string(Key, Id),
    put_dict(Key, Answers0, Answer, Answers).

warn_unused(Id) :-
    brief(Id, Shown),
    warn("No question so far has the id ~w, so that answer was not used."-[Shown]).

new_row(Ns, Mode, Request, Goal, Shown, Row) :-
    term_variables(Goal, Variables),
    trie_new(Seen),
    solve(Ns, Mode, Goal),
    new_solution(Seen, Variables),
    shown_row(Request, Shown, Row).

shown_row(Request, Shown, _{row:Values, constraints:Constraints}) :-
    value_style(Request, Style),
    row(Shown, Style, Values, Constraints).

can_ask(Ns, Goal) :-
    askable_predicates(Ns, Askable),
    Askable \== [],
    goal_depends(Ns, Goal, Reached),
    (   Reached == any
    ->  true
    ;   member(Predicate, Askable),
        memberchk(Predicate, Reached)
    ->  true
    ).

described(Ns, Text, Tool) :-
    parse_term(Ns, _{}, Text, mcp_tool(Name, Description, Goal, Parameters), _),
    findall([Key, IsNumber],
            ( input(Parameters, Input, _, IsNumber),
              atom_string(Input, Key)
            ),
            Inputs),
    findall(Key, (member(out(Output, _), Parameters), atom_string(Output, Key)), Outputs),
    truth(can_ask(Ns, Goal), Asks),
    maplist(atom_string, [Name, Description], [Called, About]),
    Tool = _{name:Called, description:About, inputs:Inputs, outputs:Outputs, asks:Asks}.

input(Parameters, Key, Variable, IsNumber) :-
    member(Parameter, Parameters),
    memberchk(Parameter-IsNumber, [in(Key, Variable)-false, in(Key, Variable, number)-true]).

tool_goal(Ns, Request, Called, Texts, Goal, Shown) :-
    atom_string(Name, Called),
    (   member(Text, Texts),
        parse_term(Ns, _{}, Text, mcp_tool(Name, _, Goal, Parameters), _)
    ->  get_dict(arguments, Request, Arguments),
        foldl(parameter(Arguments), Parameters, Shown, [])
    ;   brief(Name, Quoted),
        refuse(unknown_tool,
               [ detail("no tool named ~w is published"-[Quoted]),
                 hint("A tool is an mcp_tool/4 fact in the core layer of the default namespace.")
               ])
    ).

parameter(_, out(Key, Variable)) -->
    !,
    [Key=Variable].
parameter(Arguments, Parameter) -->
    { input([Parameter], Key, Variable, IsNumber),
      atom_string(Key, Wanted),
      (   memberchk([Wanted, Given], Arguments),
          input_value(IsNumber, Given, Value)
      ->  Variable = Value
      ;   refuse(invalid_argument,
                 [ detail("~w is required, as the type that the tool's schema gives"-[Key]),
                   argument(Wanted)
                 ])
      )
    }.

input_value(false, Text, Atom) :-
    atom_string(Atom, Text).
input_value(true, Text, Number) :-
    decimal_number(Text, Number).
