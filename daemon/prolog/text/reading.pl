:- module(kb_reading,
          [ read_text/5,                % +Text, +Syntax, -Term, -Names, -Ending
            read_positions/4,           % +Text, +Syntax, -Term, -Positions
            base_syntax/1,              % -Syntax
            bind_names/3,               % +Bind, +Names, -Unbound
            checked_id/2,               % +Term, -Id
            check_no_dots/2             % +Text, +Term
          ]).
:- use_module(library(apply), [exclude/3, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/host', [clause_id/3]).
:- use_module('../base/limits', [daemon_limit/2]).
:- use_module('../base/refusal', [refuse/2, refuse_syntax/2]).
:- use_module(digit_groups, [check_digit_groups/2, has_spaced_digits/1]).
:- use_module(excerpt, [line_and_column/4]).
:- use_module(operators, [operator_module/2]).
:- use_module(sole_term, [sole_term/4]).
:- use_module(foreign_names, [job_advice/2]).
:- use_module(syntax_advice, [syntax_advice/5]).

/** <module> From a caller's text to a term

Syntax is syntax(Module, Quotes): the module with the operators, and whether
"text" is a `string` or an `atom`.
*/

%!  base_syntax(-Syntax) is det.
%
%   The syntax of the clause texts that the daemon and the engine exchange.

base_syntax(syntax(Module, string)) :-
    operator_module([], Module).

%!  read_text(+Text, +Syntax, -Term, -Names:list, -Ending) is det.
%
%   Text holds just one term. Ending is `period`, or `open` if it lacks one.
%   Refuses with a place in Text.

read_text(Text, Syntax, Term, Names, Ending) :-
    catch(( read_whole(Text, Syntax, Term, [variable_names(Names)], Ending),
            (   has_spaced_digits(Text)
            ->  read_positions(Text, Syntax, _, Positions),
                check_digit_groups(Text, Positions)
            ;   true
            )
          ),
          error(Formal, Context),
          unreadable(Formal, Context, Text, Syntax)).

%!  read_positions(+Text, +Syntax, -Term, -Positions) is det.
%
%   For Text that read_text/5 has accepted.

read_positions(Text, Syntax, Term, Positions) :-
    read_whole(Text, Syntax, Term, [subterm_positions(Positions)], _).

% With no other period and no comment, nothing can follow the term. That saves
% a stream for each fact of a large file.
read_whole(Text, syntax(Module, Quotes), Term, Options, period) :-
    sub_string(Text, _, 2, 0, ")."),
    split_string(Text, ".%|", "", [_, ""]),
    catch(read_term_from_atom(Text, Term, [module(Module), double_quotes(Quotes)|Options]),
          error(syntax_error(_), _),
          fail),
    !.
% Asking for the quasi quotations keeps the reader from calling their parsers.
read_whole(Text, syntax(Module, Quotes), Term, Options, Ending) :-
    sole_term(Text, Term, [module(Module), double_quotes(Quotes), quasi_quotations(Quoted)|Options],
              Ending),
    (   Quoted == []
    ->  true
    ;   throw(error(syntax_error(quasi_quotation), _))
    ).

unreadable(syntax_error(Kind), Context, Text, syntax(Module, _)) :-
    !,
    ignore(Context = stream(_, _, _, Offset)),
    ignore(Offset = 0),
    line_and_column(Text, Offset, Line, Column),
    syntax_advice(Kind, Text, Module, Problem, Hint),
    text_around(Text, Offset, Around),
    refuse(syntax_error,
           [detail("~w, near `~w`"-[Problem, Around]), hint(Hint), line(Line), column(Column)]).
unreadable(resource_error(_), _, _, _) :-
    !,
    too_deep.
unreadable(Formal, _, _, _) :-
    refuse_syntax("the text cannot be read: ~W"-[Formal, [quoted(true), max_depth(6)]],
                  "Put text that is not a plain name or number in single quotes.").

text_around(Text, Offset, Around) :-
    string_length(Text, Length),
    From is max(0, min(Offset, Length) - 25),
    Size is min(50, Length - From),
    sub_string(Text, From, Size, _, Part),
    normalize_space(string(Around), Part).

%!  bind_names(+Bind:dict, +Names:list, -Unbound:list) is det.
%
%   Gives the variables that Bind names their values. Unbound are the others.

bind_names(Bind, Names, Unbound) :-
    exclude(bind_name(Bind), Names, Unbound).

bind_name(Bind, Name=Variable) :-
    get_dict(Name, Bind, Given),
    given_value(Given, Variable).

given_value(Given, Value) :-
    (   string(Given)
    ->  atom_string(Value, Given)
    ;   is_list(Given)
    ->  maplist(given_value, Given, Value)
    ;   is_dict(Given)
    ->  get_dict(n, Given, Digits),
        number_string(Value, Digits)
    ;   Value = Given
    ).

%!  checked_id(+Term, -Id:string) is det.
%
%   Refuses a term that nests too deeply.

checked_id(Term, Id) :-
    clause_id(Term, Id, Nesting),
    daemon_limit(maxNesting, Max),
    (   Nesting > Max
    ->  too_deep
    ;   true
    ).

too_deep :-
    daemon_limit(maxNesting, Max),
    refuse(input_too_large,
           [ detail("the term nests deeper than ~D levels (maxNesting)"-[Max]),
             hint("Use a list, whose length is not nesting, or several flat facts."),
             max(Max)
           ]).

%!  check_no_dots(+Text, +Term) is det.
%
%   SWI-Prolog reads `a.b` as a call on a dict, which its compiler rewrites.
%   Left as it is, it would silently stand for itself.

check_no_dots(Text, Term) :-
    (   once(sub_string(Text, _, _, After, ".")),
        After > 0,
        sub_term(Dot, Term),
        compound(Dot),
        compound_name_arity(Dot, '.', 2)
    ->  refuse_dot(Text, Dot)
    ;   true
    ).

refuse_dot(_, Dot) :-
    Dot =.. [_, Value, Call],
    var(Value),
    compound(Call),
    !,
    compound_name_arity(Call, Name, _),
    (   job_advice(Name, Advice)
    ->  true
    ;   Advice = "Call a predicate, with the value as one of its arguments."
    ),
    refuse(syntax_error, [detail("Prolog has no methods, such as .~w()"-[Name]), hint(Advice)]).
refuse_dot(Text, Dot) :-
    arg(2, Dot, Ending),
    atom(Ending),
    atom_concat('.', Ending, Part),
    split_string(Text, "()[]{},;= \t\n", "", Words),
    member(Whole, Words),
    split_string(Whole, "'\"", "", [_]),
    sub_string(Whole, Before, _, _, Part),
    Before > 0,
    !,
    split_string(Whole, "", ".", [Word]),
    once(sub_string(Text, Offset, _, _, Word)),
    line_and_column(Text, Offset, Line, Column),
    refuse(syntax_error,
           [ detail("~w has a period and no quotes"-[Word]),
             hint("Write '~w'. A shell removes single quotes inside single quotes, so there put double \c
                   quotes around the whole goal or clause."-[Word]),
             line(Line),
             column(Column)
           ]).
refuse_dot(_, _) :-
    refuse_syntax("a period stands between two terms, with no space after it",
                  "Quote text that has a period: 'example.com'. End a clause with a period \c
                   and a space. Read a dict with get_dict/3.").
