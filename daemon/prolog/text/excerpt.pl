:- module(kb_excerpt,
          [ excerpt/3,                  % +Text, +Max, -Excerpt
            line_and_column/4           % +Text, +Offset, -Line, -Column
          ]).
:- use_module(library(lists), [last/2]).

/** <module> Quoting a text in a message, and pointing into it */

%!  excerpt(+Text, +Max, -Excerpt:string) is det.
%
%   Text, cut after Max characters with `...` if it is longer.

excerpt(Text, Max, Excerpt) :-
    (   sub_string(Text, 0, Max, After, Start),
        After > 0
    ->  string_concat(Start, "...", Excerpt)
    ;   Excerpt = Text
    ).

%!  line_and_column(+Text, +Offset, -Line, -Column) is det.
%
%   Both count from 1. An Offset past the end stands for the end.

line_and_column(Text, Offset, Line, Column) :-
    (   sub_string(Text, 0, Offset, _, Before)
    ->  true
    ;   Before = Text
    ),
    split_string(Before, "\n", "", Lines),
    length(Lines, Line),
    last(Lines, Last),
    string_length(Last, Width),
    Column is Width + 1.
