:- module(solve_source,
          [ set_source/2,               % +Parts, -Text
            source_id/1,                % -Id
            source_text/1,              % -Text
            source_line/2,              % +Line, -Text
            clause_text/3,              % +From, +Line, -Text
            same_part/2,                % +Line1, +Line2
            in_later_part/1,            % +Line
            line_place/2,               % +Line, -Place
            program_module/1,           % -Module
            program_predicate/1,        % ?Head
            program_clause/2            % +Ref, -Line
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [foldl/5]).
:- use_module(library(lists), [nth1/3]).

/** <module> The text of the running program

The rule bases and the code load as one source, so that a predicate can have
clauses in several. This module leads from a line of that source back to the
caller's own.
*/

:- dynamic
    source_text/1,
    part/2.                             % FirstLine, Name; the latest first

%!  source_id(-Id) is det.
%!  source_text(-Text) is semidet.
%
%   The file name that the source is loaded under, and what it holds.

source_id('/program').

%!  set_source(+Parts:list(dict), -Text) is det.
%
%   Each part has a `text`, and a `name` that is `null` for the caller's code.

set_source(Parts, Text) :-
    foldl(add_part, Parts, Texts, 1, _),
    % The separator keeps an unfinished clause from joining the first clause of the next part.
    atomic_list_concat(Texts, '\n?- true.\n', Text),
    assertz(source_text(Text)).

add_part(Part, Text, First, Next) :-
    _{name:Name, text:Whole} :< Part,
    (   Name \== null,
        early_end(Whole, End)
    ->  sub_string(Whole, 0, End, _, Text)
    ;   Text = Whole
    ),
    asserta(part(First, Name)),
    split_string(Text, "\n", "", Lines),
    length(Lines, Count),
    Next is First+Count+1.

% Where a clause `end_of_file` stands, which would end the later parts too.
% Where clauses end does not depend on the operators.
early_end(Text, End) :-
    once(sub_string(Text, _, _, _, "end_of_file")),
    open_string(Text, Stream),
    repeat,
    catch(read_term(Stream, Term, [term_position(Start), quasi_quotations(_)]),
          error(syntax_error(_), _),
          fail),
    Term == end_of_file,
    !,
    stream_position_data(char_count, Start, End),
    sub_string(Text, End, 11, _, "end_of_file").

%!  in_later_part(+Line) is semidet.

in_later_part(Line) :-
    part_of(Line, First, _),
    First > 1.

%!  source_line(+Line, -Text:string) is semidet.

source_line(Line, Text) :-
    source_text(Source),
    split_string(Source, "\n", "\r", Lines),
    nth1(Line, Lines, Text).

%!  clause_text(+From, +Line, -Text) is det.
%
%   The lines of a clause that starts at line From and cannot be read at Line. It is taken to end
%   with the next line that ends in a period.

clause_text(From, Line, Text) :-
    source_text(Source),
    split_string(Source, "\n", " \t\r", All),
    (   nth1(Last, All, Ending),
        Last >= Line,
        string_concat(_, ".", Ending)
    ->  true
    ;   length(All, Last)
    ),
    findall(Each, ( nth1(Number, All, Each), between(From, Last, Number) ), Lines),
    atomic_list_concat(Lines, '\n', Text).

%!  same_part(+Line1, +Line2) is semidet.
%
%   The separator line after a part belongs to no part.

same_part(Line1, Line2) :-
    Next is Line2+1,
    part_of(Line1, First, _),
    part_of(Next, First, _).

%!  line_place(+Line, -Place:dict) is det.
%
%   Place has the `line` within its part, and that part's name as `rule_base`.

line_place(Line, _{line:Own, rule_base:Name}) :-
    part_of(Line, First, Name),
    Own is Line-First+1.

part_of(Line, First, Name) :-
    part(Start, Called),
    Start =< max(Line, 1),
    !,
    First = Start,
    Name = Called.

%!  program_module(-Module) is det.

program_module(Module) :-
    source_id(Id),
    (   source_file_property(Id, module(Declared))
    ->  Module = Declared
    ;   Module = user
    ).

%!  program_predicate(?Head) is nondet.
%
%   The source has clauses for Head.

program_predicate(Head) :-
    source_id(Id),
    program_module(Module),
    source_file(Module:Head, Id),
    functor(Head, Name, _),
    \+ sub_atom(Name, 0, _, _, $).

%!  program_clause(+Ref, -Line) is semidet.
%
%   The clause Ref starts at Line of the source.

program_clause(Ref, Line) :-
    source_id(Id),
    clause_property(Ref, file(Id)),
    clause_property(Ref, line_count(Line)).
