:- module(checker, []).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(http/json), [json_read_dict/2]).
:- use_module(library(lists), [member/2]).

/** <module> Checks proofs against a program, with nothing of plkb's

Run as `swipl checker.pl -- PROGRAM CLAIMS`. CLAIMS is a JSON list, each with a
`goal`, the `lines` that its solutions printed, their `traces`, and the
`proof` of its explanation or null. A proof is right if each step is an
instance of a clause whose body the steps below it follow, and each leaf runs.
*/

:- initialization(main, main).

main :-
    current_prolog_flag(argv, [Program, File]),
    set_prolog_flag(optimise_unify, false),
    style_check(-singleton),
    load_files(user:Program, []),
    setup_call_cleanup(open(File, read, In), json_read_dict(In, Claims), close(In)),
    forall(member(Claim, Claims),
           (   holds(Claim)
           ->  true
           ;   format('refused: ~p~n', [Claim])
           )).

holds(Claim) :-
    term_string(Goal, Claim.goal),
    findall(Goal, user:Goal, Expected),
    maplist(term_string, Solutions, Claim.lines),
    msort(Expected, Sorted),
    msort(Solutions, Sorted),
    maplist(traced, Solutions, Claim.traces),
    (   Claim.proof == null
    ->  true
    ;   explained(Claim.proof, Node),
        follows(Goal, [Node], [])
    ).

traced(Solution, Text) :-
    term_string(Trace, Text),
    phrase(trace_nodes(Trace), Nodes),
    follows(Solution, Nodes, []).

trace_nodes(true) --> [].
trace_nodes((A,B)) --> trace_nodes(A), trace_nodes(B).
trace_nodes(proof(Goal, Body)) --> { phrase(trace_nodes(Body), Below) }, [clause(Goal, _, Below)].
trace_nodes(negation_as_failure(Goal)) --> [leaf(\+ Goal)].
trace_nodes(builtin(Goal)) --> ( { Goal == ! } -> [] ; [leaf(Goal)] ).
trace_nodes(opaque(Goal)) --> [leaf(Goal)].

explained(Json, Node) :-
    \+ get_dict(elided, Json, true),
    term_string(Goal, Json.goal),
    maplist(explained, Json.because, Below),
    (   memberchk(Json.by, ["fact", "rule"])
    ->  get_dict(source, Json, Source),
        get_dict(line, Source, Line),
        Node = clause(Goal, Line, Below)
    ;   maplist(sound, Below),
        Node = leaf(Goal)
    ).

follows(true) --> !.
follows(!) --> !.
follows((A,B)) --> !, follows(A), follows(B).
follows((If->Then;Else)) --> !, ( follows((If,Then)) ; follows((\+ If,Else)) ).
follows((A;B)) --> !, ( follows(A) ; follows(B) ).
follows(once(Goal)) --> !, follows(Goal).
follows(call(Goal)) --> !, follows(Goal).
follows(Goal) --> [Node], { arg(1, Node, Goal), sound(Node) }.

sound(clause(Goal, Line, Below)) :-
    clause(user:Goal, Body, Ref),
    clause_property(Ref, line_count(Line)),
    follows(Body, Below, []),
    !.
sound(leaf(Goal)) :-
    \+ source_file(user:Goal, _),
    \+ \+ user:Goal.
