:- module(interview_forms,
          [ askable_parts/4,            % +Askable, -Goal, -Text, -Form
            check_askable/1,            % +Askable
            text_pieces/2               % +Text, -Pieces
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [is_set/1, member/2]).
:- use_module(library(occurs), [occurrences_of_var/3]).
:- use_module('../../api', [brief/2, check_goal/1, refuse/2, reserved/3]).

/** <module> The right forms of askable/2,3 and mcp_tool/4

A clause in another form is refused when it is read.
*/

kb_hooks:check_clause(askable(Goal, Text), Body, _) :-
    check_askable_clause(askable(Goal, Text), Body).
kb_hooks:check_clause(askable(Goal, Text, Form), Body, _) :-
    check_askable_clause(askable(Goal, Text, Form), Body).
kb_hooks:check_clause(mcp_tool(Name, Description, Goal, Parameters), Body, _) :-
    (   Body == true
    ->  check_tool(mcp_tool(Name, Description, Goal, Parameters))
    ;   refuse_tool("it is a rule, and only a fact publishes a tool"-[])
    ).
% With one argument too few, these are more likely mistakes than the user's own predicates.
kb_hooks:check_clause(askable(_), true, _) :-
    refuse_askable("it has no question"-[]).
kb_hooks:check_clause(mcp_tool(_, _, _), true, _) :-
    refuse_tool("it has three arguments, not four"-[]).

kb_hooks:holds_goal(askable(_, _)).
kb_hooks:holds_goal(askable(_, _, _)).
kb_hooks:holds_goal(mcp_tool(_, _, _, _)).

%!  askable_parts(+Askable, -Goal, -Text, -Form) is det.
%
%   Form is `yes_no`, or filled(How) where the answer is Goal's last argument.

askable_parts(askable(Goal, Text), Goal, Text, yes_no).
askable_parts(askable(Goal, Text, How), Goal, Text, filled(How)).

% What a rule computes is checked when it is asked.
check_askable_clause(Askable, true) :-
    !,
    check_askable(Askable).
check_askable_clause(Askable, _) :-
    arg(1, Askable, Goal),
    (   goal_fault(Goal, Fault)
    ->  refuse_askable(Fault)
    ;   true
    ).

%!  check_askable(+Askable) is det.

check_askable(Askable) :-
    askable_parts(Askable, Goal, Text, Form),
    (   askable_fault(Goal, Text, Form, Fault)
    ->  refuse_askable(Fault)
    ;   true
    ).

askable_fault(Goal, _, _, Fault) :-
    goal_fault(Goal, Fault).
askable_fault(_, Text, _, "its second argument must be the question, in quotes"-[]) :-
    \+ some_text(Text).
askable_fault(Goal, _, filled(_), "~q has no argument for the answer to fill"-[Goal]) :-
    atom(Goal).
askable_fault(_, _, filled(How), "~w is not `number`, `text` or a list of different names"-[Shown]) :-
    \+ answer_form(How),
    brief(How, Shown).
askable_fault(Goal, Text, Form, "the question has ~d of ~~w, and the goal ~d arguments for them"-[Holes, Given]) :-
    text_pieces(Text, Pieces),
    length(Pieces, Count),
    Holes is Count-1,
    functor(Goal, _, Arity),
    (   Form == yes_no
    ->  Given = Arity
    ;   Given is Arity-1
    ),
    Holes > Given.

goal_fault(Goal, "its first argument must be the goal to ask"-[]) :-
    (   \+ callable(Goal)
    ;   Goal = [_|_]
    ;   compound(Goal),
        compound_name_arity(Goal, _, 0)
    ),
    !.
goal_fault(Name/Arity, "write the goal itself, with _ for each argument, and not ~q"-[Name/Arity]) :-
    !.
goal_fault(Goal, "~q cannot be asked, as it is built in"-[Name/Arity]) :-
    functor(Goal, Name, Arity),
    (   reserved(Name, Arity, _)
    ;   Name == askable
    ).

some_text(Text) :-
    (   string(Text)
    ;   atom(Text)
    ),
    \+ normalize_space(string(""), Text).

answer_form(How) :-
    (   is_list(How)
    ->  How \== [],
        maplist(atomic, How),
        maplist(atom_string, How, Names),
        is_set(Names)
    ;   atom(How),
        memberchk(How, [number, text])
    ).

%!  text_pieces(+Text, -Pieces:list(atom)) is det.
%
%   What stands around each `~w`. No other `~` is special.

text_pieces(Text, Pieces) :-
    atomic_list_concat(Pieces, '~w', Text).

refuse_askable(Format-Arguments) :-
    refuse(invalid_argument,
           [ detail("malformed askable: ~@"-[format(Format, Arguments)]),
             hint("Write askable(eats(_), \"Does it eat ~w?\") for yes or no, \c
                   askable(size(_), \"How big is it?\", [small, large]) for a menu, or \c
                   askable(age(_), \"How old is it?\", number); `text` takes any answer.")
           ]).

check_tool(Tool) :-
    (   tool_fault(Tool, Fault)
    ->  refuse_tool(Fault)
    ;   arg(3, Tool, Goal),
        check_goal(Goal)
    ).

tool_fault(mcp_tool(Name, _, _, _), "its name must be an atom of 1 to 64 of A-Z, a-z, 0-9, _ and -"-[]) :-
    \+ plain_name(Name).
tool_fault(mcp_tool(Name, _, _, _), "the name ~q is kept for a built-in tool"-[Name]) :-
    built_in_tool(Name).
tool_fault(mcp_tool(_, Description, _, _), "its second argument must be the description, in quotes"-[]) :-
    \+ some_text(Description).
tool_fault(mcp_tool(_, _, Goal, _), "its third argument must be the goal to run"-[]) :-
    (   \+ callable(Goal)
    ;   Goal = [_|_]
    ;   Goal = _/_
    ).
tool_fault(mcp_tool(_, _, _, Parameters), "its fourth argument must be a list"-[]) :-
    \+ is_list(Parameters).
tool_fault(mcp_tool(_, _, Goal, Parameters), Format-[Shown]) :-
    member(Parameter, Parameters),
    parameter_fault(Parameter, Goal, Format),
    brief(Parameter, Shown).
tool_fault(mcp_tool(_, _, _, Parameters), "two of its `~w` have the same key or variable"-[Side]) :-
    member(Side-Place, [in-1, in-2, out-1]),
    findall(Parameters-Part,
            ( member(Parameter, Parameters),
              functor(Parameter, Side, _),
              arg(Place, Parameter, Part)
            ),
            Found),
    maplist(shared(Parameters), Found, Parts),
    \+ is_set(Parts).

% findall/3 has copied the variables.
shared(Term, Term-Part, Part).

parameter_fault(Parameter, _, "~w is not in(Key, Var), in(Key, Var, number) or out(Key, Var)") :-
    \+ ( member(Form, [in(_, _), in(_, _, number), out(_, _)]),
         subsumes_term(Form, Parameter)
       ).
parameter_fault(Parameter, _, "the key of ~w must be a plain name, and not `answers`") :-
    arg(1, Parameter, Key),
    (   \+ plain_name(Key)
    ;   Key == answers
    ).
parameter_fault(Parameter, Goal, "the second argument of ~w must be a variable of the goal") :-
    arg(2, Parameter, Variable),
    (   nonvar(Variable)
    ;   occurrences_of_var(Variable, Goal, 0)
    ).

plain_name(Name) :-
    atom(Name),
    atom_length(Name, Length),
    between(1, 64, Length),
    forall(sub_atom(Name, _, 1, _, Char),
           (   Char == (-)
           ;   char_type(Char, ascii),
               char_type(Char, csym)
           )).

built_in_tool(Name) :-
    member(Prefix, [prolog_, logic_]),
    sub_atom(Name, 0, _, _, Prefix).
built_in_tool(Name) :-
    memberchk(Name,
              [ execute_prolog, save_rule_base, list_rule_bases, get_rule_base, delete_rule_base,
                prove, 'check-well-formed', 'find-model', 'find-counterexample',
                'get-category-axioms', 'verify-commutativity', 'create-session', 'assert-premise',
                'query-session', 'retract-premise', 'list-premises', 'clear-session',
                'delete-session'
              ]).

refuse_tool(Format-Arguments) :-
    refuse(invalid_argument,
           [ detail("malformed mcp_tool: ~@"-[format(Format, Arguments)]),
             hint("Write mcp_tool(owner_of, \"Who owns this service?\", owns(Who, Service), \c
                   [in(service, Service), out(owner, Who)]). An input is an atom, or with \c
                   in(Key, Var, number) a number.")
           ]).
