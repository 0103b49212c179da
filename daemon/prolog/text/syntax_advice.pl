:- module(kb_syntax_advice,
          [ syntax_advice/5             % +Kind, +Text, +Module, -Problem, -Hint
          ]).
:- use_module(library(apply), [exclude/3]).
:- use_module(library(dcg/basics), [whites//0]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module(library(solution_sequences), [distinct/2, limit/2]).
:- use_module('../base/refusal', [sentence/2]).
:- use_module(tokens, [text_tokens/2]).

/** <module> What caused a syntax error, and how to mend it

Queries, stored clauses and one-off programs all get their advice here.
*/

%!  syntax_advice(+Kind, +Text, +Module, -Problem:string, -Hint:string) is det.
%
%   Reading Text with the operators of Module raised syntax_error(Kind).
%   What Text itself shows, such as another language's syntax or a bracket left open, says more
%   than Kind does, so it comes first.

syntax_advice(Kind, Text, Module, Problem, Hint) :-
    once(( \+ memberchk(Kind, [missing_comma_between_numbers, quasi_quotation, list_as_query]),
           foreign_syntax(Kind, Text, Module, Found, Advice)
         ; memberchk(Kind, [operator_expected, cannot_start_term, end_of_clause, end_of_clause_expected]),
           text_tokens(Text, Tokens),
           missing_mark(Tokens, Module, Found, Advice)
         ; error_kind(Kind, Found, Advice)
         )),
    sentence(Found, Problem),
    sentence(Advice, Hint).

foreign_syntax(_, Text, _, "a code fence is not Prolog", "Leave out the lines with ```.") :-
    sub_atom(Text, _, _, _, '```').
foreign_syntax(_, Text, _, "this is SQL, and not Prolog",
               "A table is a predicate with an argument for each column. For SELECT name FROM host \c
                WHERE cpu > 4, write host(Name, Cpu, _), Cpu > 4.") :-
    string_lower(Text, Lower),
    text_tokens(Lower, [word(First)|Tokens]),
    memberchk(First-Later, [select-from, insert-into, delete-from, update-set]),
    memberchk(word(Later), Tokens).
% The hint covers the first few mistakes, since who makes one often makes more.
foreign_syntax(Kind, Text, Module, Problem, Hint) :-
    text_tokens(Text, Tokens),
    findall(Found-Sentence,
            limit(3, distinct(Sentence, ( foreign_tokens(Kind, Tokens, Module, Found, Advice),
                                          sentence(Advice, Sentence)
                                        ))),
            Mistakes),
    pairs_keys_values(Mistakes, [Problem|_], Sentences),
    atomic_list_concat(Sentences, ' ', Joined),
    Hint = "~w"-[Joined].

foreign_tokens(Kind, Tokens, Module, Problem, Hint) :-
    append(_, [Before|From], [newline|Tokens]),
    (   mistake(From, Before, Problem, Hint)
    ;   foreign_operator(From, Before, Written, Meaning),
        (   Written == (=>)
        ->  Kind == operator_clash,
            memberchk(symbol(:-), Tokens)
        ;   \+ current_op(_, _, Module:Written)
        ),
        Problem = "`~w` is not Prolog here"-[Written],
        meaning(Meaning, _, Hint)
    ).

missing_mark(Tokens, _, Problem, Hint) :-
    unmatched_bracket(Tokens, [], Problem, Hint).
missing_mark(Tokens, Module, "a period or a comma is missing at the end of the line before `~w`"-[Name],
             "End that line with a period if its clause ends there, and else with a comma.") :-
    exclude(subsumes_term(comment(_)), Tokens, Code),
    append(_, [Last, newline|Later], Code),
    (   Last = word(Word)
    ->  \+ current_op(_, _, Module:Word)
    ;   memberchk(Last, [other(')'), other(']'), quoted, symbol(!)])
    ),
    once(( member(First, Later), First \== newline )),
    memberchk(First, [word(Name), functor(Name)]),
    \+ current_op(_, _, Module:Name).

% Open has Closer-Description for each bracket that is open, the innermost first.
unmatched_bracket([], [Closer-Opener|_], "~w is never closed"-[Opener], "Add its `~w`."-[Closer]).
unmatched_bracket([Token|Tokens], Open, Problem, Hint) :-
    (   opens(Token, Bracket)
    ->  unmatched_bracket(Tokens, [Bracket|Open], Problem, Hint)
    ;   Token = other(Closer),
        memberchk(Closer, [')', ']', '}'])
    ->  (   Open = [Closer-_|Outer]
        ->  unmatched_bracket(Tokens, Outer, Problem, Hint)
        ;   Open == []
        ->  Problem = "a `~w` closes no bracket"-[Closer],
            Hint = "Remove it, or add the bracket that it should close."
        ;   unmatched_bracket([], Open, Problem, Hint)
        )
    ;   unmatched_bracket(Tokens, Open, Problem, Hint)
    ).

opens(other('('), ')'-"a `(`").
opens(other('['), ']'-"a `[`").
opens(other('{'), '}'-"a `{`").
opens(functor(Name), ')'-Opener) :-
    format(string(Opener), "the `(` after `~w`", [Name]).

%   mistake(+Tokens, +Before, -Problem, -Hint) is semidet.
%
%   Tokens start with a mistake. Before is the token before them.

mistake([symbol(Symbol)|_], Before, "~w does not start a comment"-[Mark],
        "Start a comment with %, or put it in /* */.") :-
    (   sub_atom(Symbol, 0, _, _, //)
    ->  Mark = (//),
        memberchk(Before, [newline, symbol('.'), other(','), symbol(:-)])
    ;   Symbol-Mark = '#'-'#',
        memberchk(Before, [newline, symbol('.')])
    ).
mistake([comment(Codes)|_], Before, "% starts a comment, which hides the rest of its line",
        "For a remainder, write `mod`.") :-
    memberchk(Before, [word(_), other(')')]),
    phrase(operand, Codes, _).
mistake([symbol(Symbol), Next|_], _, "a backslash and an n stand where a line break was meant",
        "Escape the text once, not twice.") :-
    sub_atom(Symbol, _, _, 0, \),
    memberchk(Next, [word(Word), functor(Word)]),
    sub_atom(Word, 0, _, _, n).
mistake([word(Word), symbol('.'), other(Next)|_], _, "a period stands inside the term",
        "Quote text that has a period: '~w.'. Otherwise remove it: a period ends only the whole \c
         clause."-[Word]) :-
    memberchk(Next, [')', ']', ',']).
mistake([functor(Name)|_], _, "~w starts with a capital, so it is a variable and takes no arguments"-[Name],
        "Start a predicate's name in lower case: ~w~w(...)."-[Lower, Rest]) :-
    sub_atom(Name, 0, 1, After, First),
    downcase_atom(First, Lower),
    Lower \== First,
    sub_atom(Name, 1, After, 0, Rest).
mistake([symbol(Mark), word(Name)|_], Before, "~w~w is not a variable"-[Mark, Name],
        "A variable starts with a capital, and has no mark before it: ~w."-[Capital]) :-
    memberchk(Mark, [?, @]),
    memberchk(Before, [other(','), functor(_)]),
    upcase_atom(Name, Capital).
mistake([symbol(!), functor(Name)|_], _, "`!` does not mean not", "Write `\\+` for not: \\+ ~w(...)."-[Name]).
mistake([other(Char)|_], _, "curly quotes do not quote",
        "Use straight quotes: 'New York' for a name, \"text\" for a string.") :-
    memberchk(Char, ['\u2018', '\u2019', '\u201C', '\u201D']).

% As in `% 2` and `% N,`, and not `% Note`.
operand -->
    whites,
    [First],
    (   { code_type(First, digit) }
    ->  []
    ;   { code_type(First, upper) },
        \+ ( [Next], { code_type(Next, lower) } )
    ).

foreign_operator([Token|_], _, Written, Meaning) :-
    memberchk(Token, [symbol(Written), other(Written)]),
    meaning(Meaning, Spellings, _),
    memberchk(Written, Spellings).
% A word is an operator only between operands: `and` is a name in `gate(and, 1)`.
foreign_operator([word(Written), Next|_], Before, Written, Meaning) :-
    downcase_atom(Written, Lower),
    meaning(Meaning, Spellings, _),
    memberchk(Lower, Spellings),
    memberchk(Next, [word(_), functor(_), quoted, newline, other('(')]),
    (   Lower == not
    ->  true
    ;   memberchk(Before, [word(_), other(')'), other(']'), quoted, newline])
    ).

%   meaning(?Meaning, ?Spellings, ?Hint)
%
%   How other languages write an operator, and how Prolog does.

meaning(at_most, [<=, '\u2264'], "Write `=<` for at most, and `:-` between a rule's head and body.").
meaning(at_least, [=>, '\u2265'], "Write `>=` for at least, and a rule as Conclusion :- Condition.").
meaning(equal, [===], "Write `==`, or `=:=` between numbers.").
meaning(unequal, ['!=', '!==', <>, =/=, /=, '\u2260'], "Write `\\==`, or `=\\=` between numbers.").
meaning(fd_at_most, [#<=], "Write `#=<` for at most.").
meaning(fd_at_least, [#=>], "Write `#>=` for at least, and `#==>` for an implication.").
meaning(fd_unequal, ['#!='], "Write `#\\=` for not equal.").
meaning(not, [not, '\u00AC'], "Write `\\+` for not: \\+ p(X).").
meaning(and, [and, &&, &, '\u2227'], "Join goals with a comma: a, b.").
meaning(or, [or, '||', '\u2228'], "Write `;` for or: (a ; b).").
meaning(if, [if, <-, '\u2190', '\u2192'],
        "Write a rule as Head :- Body, and a choice as (If -> Then ; Else).").
meaning(arithmetic, ['\u00D7', '\u00F7', '\u2212'], "Write arithmetic with `*`, `/` and `-`.").

error_kind(operator_expected, "an operator or a comma is missing",
           "Two terms stand side by side. Separate arguments and goals with commas and clauses \c
            with periods, close every bracket, leave no space before an argument list, and quote \c
            text with spaces or punctuation: 'New York'.").
error_kind(operator_clash, "operators of the same priority meet",
           "Add parentheses, or split a chain such as A < B < C into A < B, B < C.").
error_kind(operator_balance, "an operator lacks an operand",
           "Remove the stray comma or operator, or give it its operand.").
error_kind(punct(_, _), "a term is missing after a comma or a bar",
           "Remove the comma before the end or the closing bracket, or add what should follow.").
error_kind(cannot_start_term, "a term is missing, or a bracket is unmatched",
           "Close every bracket, and leave no comma before a closing bracket or the period.").
error_kind(end_of_clause, "the clause ends too early",
           "Close every bracket, and leave no comma or operator before the period.").
error_kind(end_of_clause_expected, "the term goes on after its end",
           "Check the brackets, and quote text with punctuation: 'a.b'.").
error_kind(end_of_file, "the text ends too early",
           "Close every bracket and quote, and end the last clause with a period.").
error_kind(end_of_file_in_quoted(_), "a quote is never closed",
           "Close it. Inside single quotes, write an apostrophe twice: 'it''s'.").
error_kind(end_of_file_in_block_comment, "a comment is never closed",
           "End it with */.").
error_kind(undefined_char_escape(_), "a backslash starts no known escape",
           "Inside quotes, write a backslash twice: 'C:\\\\temp'.").
error_kind(illegal_number, "a number is malformed",
           "Quote text that starts with a digit: '3rd'.").
error_kind(missing_comma_between_numbers, "a comma is missing between numbers",
           "Separate them with commas: [1, 2, 3]. Put a phone number or the like in quotes.").
error_kind(text_after_period, "there is text after the period",
           "Send one term. Join goals with a comma: a(X), b(X).").
error_kind(quasi_quotation, "quasi quotations are not supported",
           "Write the text in quotes.").
error_kind(list_as_query, "a list, or text in backticks, is not a goal",
           "Send the goal itself, with no backticks or brackets around it. To see a list, write \c
            L = [1, 2].").
error_kind(Kind, Problem,
           "Check the brackets and commas, and put text that is not a plain lower-case name or a \c
            number in single quotes.") :-
    functor(Kind, Name, _),
    atomic_list_concat(Words, '_', Name),
    atomic_list_concat(Words, ' ', Problem).
