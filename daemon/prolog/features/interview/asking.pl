:- module(interview_asking,
          [ askable_predicates/2,       % +Ns, -Predicates
            with_answers/4,             % +Ns, +Answers, +Unanswered, :Goal
            unused_answers/1,           % -Ids
            told_program/2,             % +Ns, +Question
            decimal_number/2            % +Text, -Number
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(dcg/basics), [digit//1, digits//1]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(solution_sequences), [distinct/2]).
:- use_module('../../api',
              [abort_query/1, brief/2, claimed/2, defined/2, goal_text/3, refuse/2, solve/3,
               with_wrapped/3]).
:- use_module('../explain/program', [stored_program/2]).
:- use_module(forms, [askable_parts/4, check_askable/1, text_pieces/2]).

/** <module> Askable goals, while an interview runs

A call that no stored clause answers takes the user's answer. If there is none
yet, the whole run is given up for the question, past any catch/3, findall/3 or
table of the rules. The next round starts afresh, and gets further.
*/

:- meta_predicate
    with_answers(+, +, +, 0).

kb_hooks:claims(askable(Goal, _), Goal).
kb_hooks:claims(askable(Goal, _, _), Goal).

kb_hooks:always_defined(Ns, Predicate) :-
    once(claimed(Ns, Predicate)).

%!  askable_predicates(+Ns, -Predicates:list) is det.

askable_predicates(Ns, Predicates) :-
    findall(Predicate, claimed(Ns, Predicate), Found),
    sort(Found, Predicates).

%!  with_answers(+Ns, +Answers:dict, +Unanswered, :Goal) is semidet.
%
%   Runs Goal with the answers, which are strings by question id. At a
%   question with none, question(Dict) is thrown: out of run_query/3 if
%   Unanswered is `ask`, and as any exception if it is `give_up`. If it is
%   `stop`, `unanswered` is thrown out of run_query/3, also where the question
%   cannot be put.

with_answers(Ns, Answers, Unanswered, Goal) :-
    askable_predicates(Ns, Predicates),
    trie_new(Used),
    nb_setval(interview, interview(Answers, Unanswered, Used)),
    (   Predicates == []
    ->  once(Goal)
    ;   with_wrapped(Predicates, askable_call(Ns), Goal)
    ).

%!  unused_answers(-Ids:list) is det.
%
%   The answers of the last with_answers/4 whose question never came up.

unused_answers(Ids) :-
    nb_getval(interview, interview(Answers, _, Used)),
    findall(Id, (get_dict(Id, Answers, _), \+ trie_lookup(Used, Id, _)), Ids).

askable_call(Ns, Event) :-
    on_call(Event, Ns).

on_call(around(Call, Stored), Ns) :-
    (   call(Stored)
    *-> true
    ;   told(Ns, refuse, Call)
    ).
on_call(known(Call), Ns) :-
    already_told(Ns, Call).
% A tabled recursion makes calls with unbound arguments by itself, so those are no error.
on_call(missing(Call), Ns) :-
    told(Ns, skip, Call).

already_told(Ns, Call) :-
    given_answer(Ns, Call, Id, Asked, Text, Form),
    answer(Id, Asked, Text, Form),
    Call = Asked.

given_answer(Ns, Call, Id, Asked, Text, Form) :-
    nb_getval(interview, interview(Answers, _, _)),
    distinct(Id, question(Ns, skip, Call, Id, Asked, Text, Form)),
    get_dict(Id, Answers, _).

% A call of size(large) first solves size(_), since a stored size(small) answers
% that question without asking.
told(Ns, IfUnbound, Call) :-
    distinct(Id, question(Ns, IfUnbound, Call, Id, Asked, Text, Form)),
    can_be_answered(Form, Call),
    (   Form = filled(_),
        last_argument(Call, _, Given),
        (   nonvar(Given)
        ;   attvar(Given)
        )
    ->  solve(Ns, set, Asked)
    ;   answer(Id, Asked, Text, Form)
    ),
    Call = Asked.

can_be_answered(yes_no, _).
can_be_answered(filled(How), Call) :-
    last_argument(Call, _, Given),
    (   var(Given)
    ->  true
    ;   How == number
    ->  number(Given)
    ;   How == text
    ->  atom(Given)
    ;   memberchk(Given, How)
    ).

% An askable matches Call. Asked is Call, with a fresh variable where the answer goes.
question(Ns, IfUnbound, Call, Id, Asked, Text, Form) :-
    member(Askable, [askable(Asked, _), askable(Asked, _, _)]),
    functor(Askable, askable, Arity),
    defined(Ns, askable/Arity),
    copy_term_nat(Call, Plain),
    (   Arity == 2
    ->  Asked = Plain,
        Known = Asked
    ;   last_argument(Plain, Known, _),
        last_argument(Asked, Known, _)
    ),
    solve(Ns, bag, Askable),
    abort_on_refusal(check_askable(Askable)),
    askable_parts(Askable, _, Text, Form),
    goal_text(Asked, [], Written),
    (   ground(Known)
    ->  atom_string(Id, Written)
    ;   IfUnbound == refuse,
        abort_on_refusal(refuse_unbound(Written))
    ).

% Front has Goal's name and its other arguments.
last_argument(Goal, Front, Last) :-
    (   nonvar(Goal)
    ->  Goal =.. [Name|Arguments],
        once(append(Before, [Last], Arguments)),
        Front = [Name|Before]
    ;   append(Front, [Last], Parts),
        Goal =.. Parts
    ).

refuse_unbound(Written) :-
    refuse(query_error,
           [ detail("~w cannot be asked while an argument is unbound"-[Written]),
             hint("Bind it in an earlier goal, or let the answer fill the last argument with \c
                   askable(Goal, Question, Choices).")
           ]).

:- meta_predicate
    abort_on_refusal(0).

abort_on_refusal(Goal) :-
    catch(Goal, Ball, stop(Ball)).

stop(Ball) :-
    nb_getval(interview, interview(_, Unanswered, _)),
    (   Unanswered == ask
    ->  abort_query(Ball)
    ;   Unanswered == stop
    ->  abort_query(unanswered)
    ;   throw(Ball)
    ).

answer(Id, Asked, Template, Form) :-
    nb_getval(interview, interview(Answers, _, Used)),
    question_dict(Id, Asked, Template, Form, Question),
    (   get_dict(Id, Answers, Given)
    ->  ignore(trie_insert(Used, Id, true)),
        (   answer_value(Form, Given, Value)
        ->  true
        ;   abort_on_refusal(refuse_answer(Question, Given))
        ),
        (   Form == yes_no
        ->  Value == yes
        ;   last_argument(Asked, _, Value)
        )
    ;   stop(question(Question))
    ).

question_dict(Id, Asked, Template, Form, _{id:Key, text:Text, form:Kind, choices:Choices}) :-
    atom_string(Id, Key),
    text_pieces(Template, [First|Pieces]),
    Asked =.. [_|Arguments],
    foldl(fill, Pieces, First-Arguments, Filled-_),
    atom_string(Filled, Text),
    (   choices(Form, Values)
    ->  Kind = choice,
        maplist(atom_string, Values, Choices)
    ;   Form = filled(Kind),
        Choices = []
    ).

fill(Piece, Before-[Argument|Arguments], Text-Arguments) :-
    format(string(Text), "~w~w~w", [Before, Argument, Piece]).

choices(yes_no, [yes, no]).
choices(filled(Values), Values) :-
    is_list(Values).

answer_value(Form, Given, Value) :-
    choices(Form, Values),
    (   member(Value, Values),
        atom_string(Value, Text),
        Text == Given
    ;   split_string(Given, "", " \t\r\n", [Trimmed]),
        string_lower(Trimmed, Lower),
        member(Value, Values),
        string_lower(Value, Lower)
    ;   memberchk(Given-Value, ["true"-yes, "false"-no]),
        memberchk(Value, Values)
    ).
answer_value(filled(number), Given, Value) :-
    decimal_number(Given, Value).
answer_value(filled(text), Given, Value) :-
    atom_string(Value, Given).

refuse_answer(Question, Given) :-
    _{id:Id, text:Text, choices:Choices} :< Question,
    (   Choices == []
    ->  Expected = "a number"
    ;   atomic_list_concat(Choices, ', ', Listed),
        format(string(Expected), "one of: ~w", [Listed])
    ),
    brief(Given, Shown),
    refuse(invalid_argument,
           [ detail("answers: ~w is no answer to \"~w\""-[Shown, Text]),
             hint("Give the answer with the id ~w as ~w."-[Id, Expected]),
             argument(answers)
           ]).

%!  decimal_number(+Text, -Number) is semidet.
%
%   Reads a number as JSON writes it, and none of Prolog's other forms. JSON
%   has one kind of number, so 8.0 is 8.

decimal_number(Text, Number) :-
    split_string(Text, "", " \t\r\n", [Trimmed]),
    string_codes(Trimmed, Codes),
    once(phrase(decimal, Codes)),
    catch(number_codes(Read, Codes), error(_, _), fail),
    (   float(Read),
        abs(Read) < 2**53,
        Read =:= round(Read)
    ->  Number is round(Read)
    ;   Number = Read
    ).

decimal -->
    ( "-" | [] ),
    some_digits,
    ( ".", some_digits | [] ),
    ( ( "e" | "E" ), ( "+" | "-" | [] ), some_digits | [] ).

some_digits -->
    digit(_),
    digits(_).

%!  told_program(+Ns, +Question) is nondet.
%
%   As stored_program/2, where an answer is one more clause, called `told`.
%   It comes first, since a rule may be given up for a question of its own.

told_program(Ns, clause(Goal, Body, Source)) :-
    !,
    (   Body = true,
        Source = told,
        already_told(Ns, Goal)
    ;   stored_program(Ns, clause(Goal, Body, Source))
    ).
told_program(Ns, denial(Goal, Answer)) :-
    !,
    given_answer(Ns, Goal, Id, _, _, Form),
    nb_getval(interview, interview(Answers, _, _)),
    get_dict(Id, Answers, Given),
    answer_value(Form, Given, Answer),
    !.
told_program(Ns, Question) :-
    stored_program(Ns, Question).
