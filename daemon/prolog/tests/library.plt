:- use_module(library(plunit)).
:- use_module('../library/c_libraries', [c_library/4, load_c_libraries/0]).
:- use_module('../library/cron', [cron_time/4]).
:- use_module('../library/version_order', [version_compare/3]).

ascending(['0.9', '1.0.0-1', '1.0.0-alpha', '1.0.0-alpha.1', '1.0.0-alpha.beta', '1.0.0-beta',
           '1.0.0-beta.2', '1.0.0-beta.11', '1.0.0-rc.1', '1.0.0-rc2', '1.0.0-rc10', '1.0.0',
           '1.0.0.1', '1.9', '1.10', 2, '10.0', '99999999999999999999.1', '1:0.1']).
ascending(['1.0.dev1', '1.0a1.dev1', '1.0a1', '1.0a12', '1.0b2', '1.0rc1', '1.0rc1.post1', '1.0',
           '1.0.post1', '1.0.post2', '1.1.dev0', '1!0.1']).
ascending(['1.1.1~rc1', '1.1.1', '1.1.1a', '1.1.1k', '1.1.2', '1.8.0_92', '1.8.0_292', '9.3', '9.3p1']).
ascending(['5.3.0.M1', '5.3.0.RC1', '5.3.0.RELEASE', '5.3.1-SNAPSHOT', '5.3.1']).

equal(['v1.2', '1.2.0', "V1.2", ' 1.2.0+build.5 ', '1.02', '0:1.2', '1.2.Final']).
equal(['2.0-rc1', '2.0.0-RC.1', '2.0rc1', '2.0.0-rc1+abc']).

% A field as text, with the test that it stands for, and whether it starts with a star.
random_field(Lowest, Highest, Text, Value^Test, Star) :-
    random_between(Lowest, Highest, A),
    random_between(A, Highest, B),
    random_between(1, 9, Step),
    random_member(Parts-Test-Star,
                  [ [*]-true-true,
                    [*, /, Step]-((Value - Lowest) mod Step =:= 0)-true,
                    [A]-(Value =:= A)-false,
                    [B, ',', A]-memberchk(Value, [A, B])-false,
                    [A, -, B]-between(A, B, Value)-false,
                    [A, -, B, /, Step]-(between(A, B, Value), (Value - A) mod Step =:= 0)-false
                  ]),
    atomic_list_concat(Parts, Text).

fits(Value^Test, Given) :-
    \+ \+ ( Value = Given, Test ).

fires([Minutes, Hours, Days, Months, Weekdays], [_, _, DayStar, _, WeekdayStar], Time) :-
    stamp_date_time(Time, date(Year, Month, Day, Hour, Minute, _, _, _, _), 'UTC'),
    maplist(fits, [Minutes, Hours, Months], [Minute, Hour, Month]),
    day_of_the_week(date(Year, Month, Day), FromMonday),
    Weekday is FromMonday mod 7,
    include([Field-Value]>>fits(Field, Value), [Days-Day, Weekdays-Weekday], Fitting),
    (   memberchk(true, [DayStar, WeekdayStar])
    ->  Fitting = [_, _]
    ;   Fitting \== []
    ).

times(Expression, Times) :-
    findall(Time, cron_time(Expression, 0, 40000000, Time), Times).

:- begin_tests(library).

test(versions_in_order, forall(( ascending(All), append(_, [A|Later], All), member(B, Later) ))) :-
    version_compare(<, A, B),
    version_compare(>, B, A).
test(equal_versions, forall(( equal(All), member(A, All), member(B, All) ))) :-
    version_compare(=, A, B).
test(no_version, [ forall(member(Text, ['', latest, '^1.2', '1.2.x', '1.*', '1.2-', '1.2 3'])),
                   error(domain_error(version, Text))
                 ]) :-
    version_compare(_, Text, '1').

test(cron_agrees_with_a_test_of_each_minute, [forall(between(1, 60, Seed)), Found == Expected]) :-
    set_random(seed(Seed)),
    pairs_keys_values(Ranges, [0, 0, 1, 1, 0], [59, 23, 31, 12, 6]),
    maplist([Low-High, Text, Test-Star]>>random_field(Low, High, Text, Test, Star), Ranges, Texts, Fields),
    pairs_keys_values(Fields, Tests, Stars),
    atomic_list_concat(Texts, ' ', Expression),
    random_between(-1000000000, 4000000000, Start),
    ( cron_time(Expression, Start, inf, Next) -> true ; Next = Start ),
    From is Next - random(100000),
    To is From + 150000,
    First is ceiling(From / 60),
    Last is ceiling(To / 60) - 1,
    findall(Time, ( between(First, Last, Minute), Time is Minute * 60, fires(Tests, Stars, Time) ), Expected),
    findall(Time, cron_time(Expression, From, To, Time), Found),
    forall(( between(0, 20, Hours), Time is Next + Hours * 7200 ),
           (   cron_time(Expression, Next, inf, Time)
           ->  fires(Tests, Stars, Time)
           ;   \+ fires(Tests, Stars, Time)
           )).
test(cron_forms, [ forall(member(A-B, [ '@daily'-'0 0 * * *', "@Weekly"-'0 0 * * 7', '@yearly'-'0 0 1 JAN ?',
                                        '0 0 * * fri-sun'-'0 0 * * 0,5,6', '0 0 * * 5-7'-'0 0 * * 0,5,6',
                                        ' 00\t0  * March Monday'-'0 0 * 3 1', '5/20 0 1 * *'-'5,25,45 0 1 * *'
                                      ])),
                   TimesA == TimesB
                 ]) :-
    times(A, TimesA),
    TimesA \== [],
    times(B, TimesB).
test(a_date_that_never_comes, fail) :-
    cron_time('0 0 30 2 *', 0, inf, _).
test(no_cron, [ forall(member(Text, ['', '* * * *', '0 * * * * *', '@reboot', '60 * * * *', '* * 0 * *',
                                     '* * * * 8', '*/0 * * * *', '1,,2 * * * *', '* 22-2 * * *',
                                     '* * L * *', '* * * * mon#2', '* * * mon *', '1-2-3 * * * *'])),
                error(domain_error(cron_expression, Text))
              ]) :-
    cron_time(Text, 0, 0, _).

test(each_listed_predicate_exists, forall(( c_library(_, Module, _, All), member(Predicate, All) ))) :-
    current_predicate(Module:Predicate).
test(a_missing_shared_object, error(existence_error(library, md5))) :-
    unload_foreign_library(foreign(md54pl)),
    retractall(user:file_search_path(foreign, _)),
    load_c_libraries,
    pcre:re_match(a, a),
    md5:md5_hash(a, _, []).

:- end_tests(library).
