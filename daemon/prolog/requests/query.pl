:- module(kb_query, []).
:- use_module(library(lists), [member/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/host', [send/1]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../base/tries', [with_trie/2]).
:- use_module('../text/row_values', [columns/2, row/4, shown_names/2, value_style/2]).
:- use_module('../policy/static_checks', [check_goal/1]).
:- use_module('../store/indexes', [new_indexes/3]).
:- use_module('../store/store', [stored_edges/4]).
:- use_module('../analyse/goal_reach',
              [depends_for_reply/3, goal_depends/3, likeliest_endless/2, sites_traits/3]).
:- use_module('../eval/gates', [gate_options/4, noting_constraints/1]).
:- use_module('../eval/plan_report', [plan_report/5]).
:- use_module('../eval/query_state', [rethrow_abort/0, run_query/3, take_warnings/1]).
:- use_module('../eval/runtime', [prepare/4]).
:- use_module('../eval/solutions', [new_solution/2]).
:- use_module('../eval/timeout_hint', [suspect_hint/3]).
:- use_module('../lint/empty_answers', [lint_outcome/4, lint_variables/3]).
:- use_module('../lint/body_lint', [lint_body/3]).
:- use_module('../lint/unquoted_values', [lint_goal_literals/5]).
:- use_module(arguments, [parse_goal/5, request_quotes/2]).

/** <module> The `query` request */

% Arithmetic is compiled, since it runs for every row.
:- set_prolog_flag(optimise, true).

kb_hooks:request(query,
                 [goal, bind, strings_as_atoms, limit, offset, values_as_text, strict_negation,
                  want_depends, plan],
                 kb_query:query).

query(Ns, Request, Reply) :-
    get_dict(goal, Request, Text),
    parse_goal(Ns, Request, Text, Goal, Names),
    check_goal(Goal),
    lint_body([], Goal, Names),
    shown_names(Names, Shown),
    gate_options(Request, Goal, Names, Options),
    statistics(cputime, Start),
    Progress = progress(unannounced, 0, true),
    call_cleanup(run_query(Ns, [restart(restart)|Options],
                           send_rows(Ns, Request, Goal, Shown, Progress)),
                 send_warnings),
    statistics(cputime, End),
    Progress = progress(_, Count, Exhausted),
    request_quotes(Request, Quotes),
    (   Count == 0
    ->  Outcome = empty
    ;   Outcome = answered
    ),
    lint_goal_literals(Ns, Quotes, Text, Goal, Outcome),
    tuning(mismatch_seconds, Quick),
    (   End - Start < Quick
    ->  lint_outcome(Ns, Request, Goal, Outcome),
        (   Count > 1
        ->  lint_variables(Ns, Goal, Shown)
        ;   true
        )
    ;   true
    ),
    send_warnings,
    findall(Pair, reply_pair(Ns, Request, Goal, End - Start, Pair), Pairs),
    dict_pairs(Reply, _, [exhausted-Exhausted|Pairs]).

restart :-
    send(_{restart: true}).

send_warnings :-
    take_warnings(Warnings),
    forall(member(Warning, Warnings),
           send(_{warning: Warning})).

% Warnings go first, since a query that is killed sends nothing more.
send_rows(Ns, Request, Goal, Shown, Progress) :-
    get_time(Start),
    term_variables(Goal, Variables),
    prepare(context(Ns, set, direct), Goal, Prepared, Sites),
    sites_traits(Ns, Sites, Traits),
    (   (   memberchk(constrains, Traits)
        ;   memberchk(unknown, Traits)
        )
    ->  Every = noting_constraints(Prepared)
    ;   Every = Prepared
    ),
    (   Variables == [],
        \+ memberchk(prints, Traits),
        \+ memberchk(unknown, Traits)
    ->  Code = (Every -> true)
    ;   Code = Every
    ),
    (   arg(1, Progress, unannounced)
    ->  announce(Ns, Traits, Shown),
        nb_setarg(1, Progress, announced),
        send_warnings
    ;   true
    ),
    nb_setarg(2, Progress, 0),
    nb_setarg(3, Progress, true),
    argument(Request, offset, 0, Offset),
    argument(Request, limit, 0, Limit),
    (   Limit == 0
    ->  current_prolog_flag(max_tagged_integer, Last)
    ;   Last is Offset + Limit
    ),
    value_style(Request, Style),
    with_trie(Seen,
              catch(\+ \+ rows(Code, Variables, Seen, page(Offset, Last, Shown, Style), Progress),
                    Ball,
                    stopped(Ball, Last, Progress))),
    (   argument(Request, plan, false, true)
    ->  get_time(End),
        Seconds is End - Start,
        arg(2, Progress, Count),
        Rows is min(Count, Last),
        plan_report(Ns, Goal, Rows, Seconds, Lines),
        send(_{plan: Lines})
    ;   true
    ).

rows(Code, Variables, Seen, page(Offset, Last, Shown, Style), Progress) :-
    (   call(Code),
        rethrow_abort,
        new_solution(Seen, Variables),
        arg(2, Progress, Before),
        Count is Before + 1,
        nb_setarg(2, Progress, Count),
        Count > Offset,
        (   Count > Last
        ->  true
        ;   row(Shown, Style, Values, Constraints),
            send(_{row: Values, constraints: Constraints}),
            fail
        )
    ->  nb_setarg(3, Progress, false)
    ;   true
    ).

% An error past the rows that were asked for only cuts the search short.
stopped(Ball, Last, Progress) :-
    (   arg(2, Progress, Count),
        Count >= Last
    ->  nb_setarg(3, Progress, false)
    ;   throw(Ball)
    ).

announce(Ns, Traits, Shown) :-
    (   Traits == []
    ->  true
    ;   forall(forewarning(Ns, Traits, Event),
               send(Event))
    ),
    columns(Shown, Columns),
    send(_{columns: Columns}).

forewarning(Ns, Traits, _{tentative: true}) :-
    may_restart(Ns, Traits).
% A runaway recursion may not answer the signal at its deadline, so its hint goes in advance.
forewarning(_, Traits, _{suspect: Hint}) :-
    findall(Kind-Predicate, member(recurs(Kind, Predicate), Traits), Found),
    likeliest_endless(Found, Kind-Predicate),
    suspect_hint(Kind, Predicate, Hint).

may_restart(Ns, Traits) :-
    (   memberchk(unknown, Traits)
    ->  \+ \+ stored_edges(_, Ns, _, _)
    ;   memberchk(restarts, Traits)
    ->  true
    ;   memberchk(loops, Traits),
        memberchk(counts, Traits)
    ).

reply_pair(Ns, Request, Goal, _, depends-Depends) :-
    argument(Request, want_depends, false, true),
    depends_for_reply(Ns, Goal, Depends).
reply_pair(Ns, _, Goal, Seconds, indexes-Indexes) :-
    tuning(slow_seconds, Slow),
    Seconds > Slow,
    goal_depends(Ns, Goal, Predicates),
    new_indexes(Ns, Predicates, Indexes),
    Indexes \== [].
