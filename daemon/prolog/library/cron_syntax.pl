:- module(kb_cron_syntax,
          [ cron_schedule/2             % +Expression, -Schedule
          ]).
:- set_module(base(system)).
:- use_module(library(apply), [exclude/3, maplist/3, maplist/4]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2, nth0/3]).

/** <module> Reading a cron expression, as Linux's cron does */

%!  cron_schedule(+Expression, -Schedule) is det.
%
%   Schedule is schedule(Minutes, Hours, Months, days(Rule, Days, Weekdays)), with sorted
%   lists of numbers. Sunday is 0. Rule says whether a date must fit `both` lists, or `either`.

cron_schedule(Expression, Schedule) :-
    must_be(text, Expression),
    text_to_string(Expression, Text),
    catch(schedule(Text, Schedule),
          malformed(Format, Arguments),
          ( format(string(Reason), Format, Arguments),
            throw(error(domain_error(cron_expression, Expression), context(cron_time/4, Reason)))
          )).

schedule(Text, schedule(Minutes, Hours, Months, days(Rule, Days, Weekdays))) :-
    fields(Text, Fields),
    maplist(field_values, [minute, hour, day, month, weekday], Fields,
            [Minutes, Hours, Days, Months, Weekdays]),
    Fields = [_, _, DayField, _, WeekdayField],
    (   member(Field, [DayField, WeekdayField]),
        string_chars(Field, [First|_]),
        memberchk(First, [*, ?])
    ->  Rule = both
    ;   Rule = either
    ).

fields(Text, Fields) :-
    string_lower(Text, Lower),
    split_string(Lower, " \t\r\n", "", Pieces),
    exclude(==(""), Pieces, Words),
    (   Words = [_, _, _, _, _]
    ->  Fields = Words
    ;   Words = [Word],
        shorthand(Word, Long)
    ->  fields(Long, Fields)
    ;   throw(malformed("write five fields (minute, hour, day, month, weekday), or one of @hourly, \c
                         @daily, @weekly, @monthly and @yearly", []))
    ).

shorthand("@hourly", "0 * * * *").
shorthand("@daily", "0 0 * * *").
shorthand("@midnight", "0 0 * * *").
shorthand("@weekly", "0 0 * * 0").
shorthand("@monthly", "0 0 1 * *").
shorthand("@yearly", "0 0 1 1 *").
shorthand("@annually", "0 0 1 1 *").

% field(Kind, Lowest, Highest, Names)
field(minute, 0, 59, []).
field(hour, 0, 23, []).
field(day, 1, 31, []).
field(month, 1, 12,
      [ january, february, march, april, may, june, july, august, september, october, november,
        december ]).
field(weekday, 0, 6, [sunday, monday, tuesday, wednesday, thursday, friday, saturday]).

field_values(Kind, Field, Values) :-
    split_string(Field, ",", "", Items),
    maplist(item(Kind), Items, Ranges),
    findall(Value, ( member(Range, Ranges), range_value(Kind, Range, Value) ), Found),
    sort(Found, Values).

range_value(Kind, range(First, Last, Step), Value) :-
    Steps is (Last - First) // Step,
    between(0, Steps, Count),
    (   Kind == weekday
    ->  Value is (First + Count * Step) mod 7
    ;   Value is First + Count * Step
    ).

item(Kind, Item, range(First, Last, Step)) :-
    (   split_string(Item, "/", "", [Span, Digits])
    ->  (   whole(Digits, Step),
            Step > 0
        ->  span(Kind, Span, to_the_end, First, Last)
        ;   throw(malformed("the step in ~w must be a number from 1", [Item]))
        )
    ;   Step = 1,
        span(Kind, Item, alone, First, Last)
    ).

% Single says what one value stands for: 5/15 is 5-59/15.
span(Kind, Span, Single, First, Last) :-
    field(Kind, Lowest, Highest, _),
    (   memberchk(Span, ["*", "?"])
    ->  First-Last = Lowest-Highest
    ;   split_string(Span, "-", "", [Left, Right])
    ->  maplist(value(Kind), [Left, Right], [First, End]),
        (   First =< End
        ->  Last = End
        ;   Kind-End == weekday-0
        ->  Last = 7
        ;   throw(malformed("the range ~w runs backwards: write it as two, such as 22-23,0-2", [Span]))
        )
    ;   value(Kind, Span, First),
        (   Single == alone
        ->  Last = First
        ;   Last is max(First, Highest)
        )
    ).

value(Kind, Text, Value) :-
    field(Kind, Lowest, Highest, Names),
    (   whole(Text, Value),
        ( between(Lowest, Highest, Value) ; Kind-Value == weekday-7 )
    ->  true
    ;   string_length(Text, Length),
        Length >= 3,
        nth0(Index, Names, Name),
        string_concat(Text, _, Name)
    ->  Value is Lowest + Index
    ;   throw(malformed("the ~w ~q is not one of ~d to ~d", [Kind, Text, Lowest, Highest]))
    ).

whole(Text, Number) :-
    split_string(Text, "", "0123456789", [""]),
    number_string(Number, Text).
