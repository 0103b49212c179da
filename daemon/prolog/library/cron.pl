:- module(kb_cron,
          [ cron_time/4                 % +Expression, +From, +To, ?Time
          ]).
:- set_module(base(system)).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module(cron_syntax, [cron_schedule/2]).

/** <module> The times at which a cron schedule fires, in UTC */

%!  cron_time(+Expression, +From, +To, ?Time) is nondet.
%
%   Time is a second since the epoch, in ascending order, with From =< Time < To.
%   To may be `inf`. Only the months and hours that the schedule names are visited.

cron_time(Expression, From, To, Time) :-
    cron_schedule(Expression, Schedule),
    must_be_time(From),
    (   To == inf
    ->  End is inf
    ;   must_be(number, To),
        End = To
    ),
    (   var(Time)
    ->  ever_fires(Schedule),
        firing(Schedule, From, End, Time)
    ;   must_be_time(Time),
        From =< Time,
        Time < End,
        fires_at(Schedule, Time)
    ).

% SWI-Prolog's calendar takes floats, which count each second up to here.
must_be_time(Time) :-
    must_be(number, Time),
    (   abs(Time) < 10**15
    ->  true
    ;   domain_error(seconds_since_1970, Time)
    ).

fires_at(schedule(Minutes, Hours, Months, Days), Time) :-
    Whole is floor(Time),
    Time =:= Whole,
    Whole mod 60 =:= 0,
    stamp_date_time(Whole, date(_, Month, Day, Hour, Minute, _, _, _, _), 0),
    memberchk(Minute, Minutes),
    memberchk(Hour, Hours),
    memberchk(Month, Months),
    fires_on(Days, Day, Whole).

% A date that exists falls on each day of the week in some year. 2000 has every date.
ever_fires(schedule(_, _, Months, days(Rule, [FirstDay|_], _))) :-
    (   Rule == either
    ->  true
    ;   member(Month, Months),
        month(2000, Month, _, Length),
        FirstDay =< Length
    ->  true
    ).

firing(schedule(Minutes, Hours, Months, Days), From, End, Time) :-
    First is ceiling(From),
    stamp_date_time(First, date(FirstYear, _, _, _, _, _, _, _, _), 0),
    year_before(End, FirstYear, Year),
    member(Month, Months),
    month(Year, Month, MonthStart, Length),
    overlaps(MonthStart, Length * 86400, First, End),
    between(1, Length, Day),
    Midnight is MonthStart + (Day - 1) * 86400,
    overlaps(Midnight, 86400, First, End),
    fires_on(Days, Day, Midnight),
    member(Hour, Hours),
    HourStart is Midnight + Hour * 3600,
    overlaps(HourStart, 3600, First, End),
    member(Minute, Minutes),
    Time is HourStart + Minute * 60,
    overlaps(Time, 1, First, End).

year_before(End, First, Year) :-
    month_start(First, 1, Start),
    Start < End,
    (   Year = First
    ;   Next is First + 1,
        year_before(End, Next, Year)
    ).

overlaps(Start, Seconds, First, End) :-
    Start < End,
    Start + Seconds > First.

month(Year, Month, Start, Days) :-
    month_start(Year, Month, Start),
    NextYear is Year + Month // 12,
    NextMonth is Month mod 12 + 1,
    month_start(NextYear, NextMonth, Next),
    Days is (Next - Start) // 86400.

month_start(Year, Month, Start) :-
    date_time_stamp(date(Year, Month, 1, 0, 0, 0, 0, -, -), Stamp),
    Start is integer(Stamp).

% 1 January 1970 was a Thursday.
fires_on(days(Rule, Days, Weekdays), Day, Time) :-
    Weekday is (Time div 86400 + 4) mod 7,
    (   memberchk(Day, Days)
    ->  ( Rule == either -> true ; memberchk(Weekday, Weekdays) )
    ;   Rule == either,
        memberchk(Weekday, Weekdays)
    ).
