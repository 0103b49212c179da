:- module(kb_foreign_names,
          [ job_advice/2                % +Name, -Advice
          ]).
:- use_module(library(lists), [member/2]).

/** <module> What does the job here that a name does in other languages */

%!  job_advice(+Name:atom, -Advice:string) is semidet.
%
%   Name, which nothing defines, suggests a job that a built-in predicate does.

job_advice(Name, Advice) :-
    atom(Name),
    downcase_atom(Name, Lower),
    atomic_list_concat(Words, '_', Lower),
    atomic_list_concat(Words, Joined),
    job(Patterns, Advice),
    member(Pattern, Patterns),
    wildcard_match(Pattern, Joined),
    !.

%   job(?Patterns, ?Advice)
%
%   The patterns are for a name in lower case, without its underscores.

job([count, countall, sum, avg, average, mean, min, max, groupby],
    "To count, write aggregate_all(count, Goal, N). In place of count it also takes sum(X), \c
     min(X) and max(X).").
job([len, size],
    "For a length, write length(List, N) or atom_length(Text, N).").
job([startswith, endswith, hasprefix, hassuffix, like, glob, fnmatch, substring, substr],
    "To test text, write wildcard_match('start*', Text), with * for any characters.").
job([regex, regexp, 'regexmatch*', regexsearch, rematches, research],
    "For a regular expression, write re_match(Pattern, Text).").
job([split],
    "To split text into atoms, write atomic_list_concat(Parts, Separator, Text).").
job(['cron?*'],
    "cron_time(Schedule, From, To, Time) gives each time at which a cron schedule fires, in seconds \c
     since 1970. parse_time('2026-03-01', From) gives such a time.").
job([shortestpath, dijkstra],
    "shortest_path(edge/2, From, To, Cost, Nodes) finds the cheapest routes over any predicate such \c
     as edge/2, or edge/3 with a cost.").
job(['topo*', tsort],
    "topological_stage(edge/2, Node, Stage) orders the nodes of any predicate such as edge/2.").
job([scc, sccs, 'stronglyconnected*', 'findcycle*', hascycle],
    "strong_component(edge/2, Nodes) finds the cycles of any predicate such as edge/2, and \c
     cycle_breakers(edge/2, Pairs) the edges to cut.").
job(['semver*', 'compareversion*', 'version[lg][te]', versioncmp, 'versionless*', 'versiongreater*'],
    "version_compare(Order, A, B) compares two versions, with Order one of <, = and >.").
