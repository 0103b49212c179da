:- module(kb_reading,
          [ read_text/5,                % +Text, +Syntax, -Term, -Names, -Ending
            read_positions/4,           % +Text, +Syntax, -Term, -Positions
            base_syntax/1,              % -Syntax
            bind_names/3,               % +Bind, +Names, -Unbound
            checked_id/2,               % +Term, -Id
            check_no_dots/2             % +Text, +Term
          ]).
:- use_module(library(apply), [exclude/3]).
:- use_module(library(lists), [last/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../base/host', [clause_id/3]).
:- use_module('../base/limits', [daemon_limit/2]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module(digit_groups, [has_spaced_digits/1, odd_groups_at/3]).
:- use_module(foreign_syntax, [foreign_syntax/3]).
:- use_module(operators, [operator_module/2]).

/** <module> From a caller's text to a term

Syntax is syntax(Module, Quotes): the module with the operators, and whether
"text" is a `string` or an `atom`.
*/

%!  base_syntax(-Syntax) is det.
%
%   That of the text of steps and items.

base_syntax(syntax(Module, string)) :-
    operator_module([], Module).

%!  read_text(+Text, +Syntax, -Term, -Names:list, -Ending) is det.
%
%   Text holds just one term. Ending is `period`, or `open` if it lacks one.
%   Refuses with a place in Text.

read_text(Text, Syntax, Term, Names, Ending) :-
    catch(( read_whole(Text, Syntax, Term, [variable_names(Names)], Ending),
            check_digit_groups(Text, Syntax)
          ),
          error(Formal, Context),
          unreadable(Formal, Context, Text)).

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
read_whole(Text, Syntax, Term, Options, Ending) :-
    (   catch(read_only(Text, Syntax, Term, Options),
              error(syntax_error(end_of_file), _),
              fail)
    ->  Ending = period
    ;   string_concat(Text, "\n.", Closed),
        read_only(Closed, Syntax, Term, Options),
        Ending = open
    ).

read_only(Text, Syntax, Term, Options) :-
    setup_call_cleanup(open_string(Text, In),
                       read_to_end(In, Syntax, Term, Options),
                       close(In)).

% Asking for the quasi quotations keeps the reader from calling their parsers.
read_to_end(In, syntax(Module, Quotes), Term, Options) :-
    read_term(In, Term,
              [module(Module), double_quotes(Quotes), quasi_quotations(Quoted)|Options]),
    (   Quoted == []
    ->  true
    ;   throw(error(syntax_error(quasi_quotation), stream(In, 1, 0, 0)))
    ),
    (   at_end_of_stream(In)
    ->  true
    ;   check_nothing_follows(In)
    ).

check_nothing_follows(In) :-
    peek_char(In, Char),
    (   Char \== end_of_file,
        char_type(Char, space)
    ->  get_char(In, _),
        check_nothing_follows(In)
    ;   character_count(In, Offset),
        (   catch(read_term(In, Next, [quasi_quotations(_)]), error(_, _), fail),
            Next == end_of_file
        ->  true
        ;   throw(error(syntax_error(text_after_period), stream(In, _, _, Offset)))
        )
    ).

check_digit_groups(Text, Syntax) :-
    (   has_spaced_digits(Text),
        read_positions(Text, Syntax, _, Positions),
        odd_groups_at(Text, Positions, From)
    ->  throw(error(syntax_error(digit_groups), stream(_, _, _, From)))
    ;   true
    ).

unreadable(syntax_error(What), Context, Text) :-
    !,
    (   Context = stream(_, _, _, Offset),
        integer(Offset)
    ->  true
    ;   Offset = 0
    ),
    place(Text, Offset, Line, Column),
    (   \+ memberchk(What, [digit_groups, quasi_quotation]),
        foreign_syntax(Text, Problem, Hint)
    ->  true
    ;   syntax_problem(What, Problem, Hint)
    ),
    excerpt(Text, Offset, Excerpt),
    refuse(syntax_error,
           [detail("~w, near `~w`"-[Problem, Excerpt]), hint(Hint), line(Line), column(Column)]).
unreadable(resource_error(_), _, _) :-
    !,
    too_deep.
unreadable(Formal, _, _) :-
    refuse(syntax_error,
           [ detail("the text cannot be read: ~W"-[Formal, [quoted(true), max_depth(6)]]),
             hint("Put text that is not a plain name or number in single quotes."),
             line(1),
             column(1)
           ]).

place(Text, Offset, Line, Column) :-
    string_length(Text, Length),
    Before is min(Offset, Length),
    sub_string(Text, 0, Before, _, Prefix),
    split_string(Prefix, "\n", "", Lines),
    length(Lines, Line),
    last(Lines, Last),
    string_length(Last, Width),
    Column is Width + 1.

excerpt(Text, Offset, Excerpt) :-
    string_length(Text, Length),
    From is max(0, min(Offset, Length) - 25),
    Size is min(50, Length - From),
    sub_string(Text, From, Size, _, Part),
    normalize_space(string(Excerpt), Part).

syntax_problem(What, Problem, Hint) :-
    (   known_problem(What, Problem, Hint)
    ->  true
    ;   (   compound(What)
        ->  compound_name_arity(What, Name, _)
        ;   Name = What
        ),
        atomic_list_concat(Words, '_', Name),
        atomic_list_concat(Words, ' ', Problem),
        Hint = "Check the brackets and commas, and put text that is not a plain lower-case \c
                name or a number in single quotes."
    ).

known_problem(operator_expected, "an operator or a comma is missing",
              "Separate arguments and goals with commas and clauses with periods, close every \c
               bracket, leave no space before an argument list, and quote text with spaces or \c
               punctuation: 'New York'.").
known_problem(operator_clash, "operators of the same priority meet",
              "Add parentheses, or split a chain such as A < B < C into A < B, B < C.").
known_problem(operator_balance, "an operator lacks an operand",
              "Remove the stray comma or operator, or give it its operand.").
known_problem(punct(_, _), "a term is missing after a comma or a bar",
              "Remove the comma before the end or the closing bracket, or add what should follow.").
known_problem(cannot_start_term, "a term is missing, or a bracket is unmatched",
              "Close every bracket, and leave no comma before a closing bracket or the period.").
known_problem(end_of_clause, "the clause ends too early",
              "Close every bracket, and leave no comma or operator before the period.").
known_problem(end_of_clause_expected, "the term goes on after its end",
              "Check the brackets, and quote text with punctuation: 'a.b'.").
known_problem(end_of_file, "the text ends too early",
              "Close every bracket and quote.").
known_problem(end_of_file_in_quoted(_), "a quote is never closed",
              "Close it. Inside single quotes, write an apostrophe twice: 'it''s'.").
known_problem(end_of_file_in_block_comment, "a comment is never closed",
              "End it with */.").
known_problem(undefined_char_escape(_), "a backslash starts no known escape",
              "Inside quotes, write a backslash twice: 'C:\\\\temp'.").
known_problem(illegal_number, "a number is malformed",
              "Quote text that starts with a digit: '3rd'.").
known_problem(digit_groups, "a comma is missing between numbers",
              "Separate them with commas: [1, 2, 3]. Put a phone number or the like in quotes.").
known_problem(text_after_period, "there is text after the period",
              "Send one term. Join goals with a comma: a(X), b(X).").
known_problem(quasi_quotation, "quasi quotations are not supported",
              "Write the text in quotes.").

%!  bind_names(+Bind:dict, +Names:list, -Unbound:list) is det.
%
%   Gives the variables that Bind names their atoms. Unbound are the others.

bind_names(Bind, Names, Unbound) :-
    exclude(bind_name(Bind), Names, Unbound).

bind_name(Bind, Name=Variable) :-
    get_dict(Name, Bind, Text),
    atom_string(Variable, Text).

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
    ->  refuse(syntax_error,
               [ detail("a period stands between two terms, with no space after it"),
                 hint("Quote text that has a period: 'example.com'. End a clause with a period \c
                       and a space. Read a dict with get_dict/3."),
                 line(1),
                 column(1)
               ])
    ;   true
    ).
