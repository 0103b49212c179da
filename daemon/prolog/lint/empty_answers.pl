:- module(kb_empty_answers,
          [ lint_outcome/4,             % +Ns, +Request, +Goal, +Outcome
            lint_variables/3            % +Ns, +Goal, +Shown
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [occurrences_of_var/3]).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/refusal', [is_refusal/2, sentence/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/printing', [brief/2]).
:- use_module('../policy/meta_goals', [negation/2]).
:- use_module('../policy/safety_walk', [body_sites/3, site_node/3]).
:- use_module('../store/path_index', [source_name/3]).
:- use_module('../store/store', [defined/2, part/4, shape_memo/4, stored_edges/4, stored_rule/5]).
:- use_module('../analyse/call_graph', [reach/3]).
:- use_module('../eval/query_state', [run_query/3, warn/1]).
:- use_module(document_paths, [lint_paths/3]).
:- use_module(foreign_habits, [lint_failed_habits/2]).
:- use_module(loose_proofs, [prove//3, run_unchanged/2]).
:- use_module(mended_goals, [mended_misses/3, stored_value/3]).
:- use_module(misread_literals, [warn_literal/2]).
:- use_module(near_facts, [start_search/3]).
:- use_module(text_patterns, [lint_patterns/1, takes_pattern/2]).

/** <module> Warnings for an empty answer, or a negation, that hangs on a likely mistake

The goal is tried again, briefly, by an interpreter to which "Oslo" and oslo, 2 and 2.0, or
alcie and alice are the same, and then with its constants mended. The warning names the constants
that made the difference. If there are none, the paths and the patterns in the goal and in its
rules are looked at.
*/

:- meta_predicate
    misses(+, +, +, +, 3, -).

%!  lint_outcome(+Ns, +Request:dict, +Goal, +Outcome) is det.
%
%   Goal, which is as it was read from Request, has run. Outcome is `answered`, `empty`, or
%   `passed` if it is empty and its author hopes so, as for a rule of an audit.

lint_outcome(Ns, Request, Goal, Outcome) :-
    (   Outcome == answered
    ->  Answers = answered
    ;   Answers = empty
    ),
    (   Answers == answered,
        \+ rests_on_absence(Ns, Goal)
    ->  true
    ;   (   misses(Ns, Goal, Answers, mismatch_inferences, search(Answers), Misses)
        ;   Answers == empty,
            misses(Ns, Goal, Answers, mending_inferences, mended_misses, Misses)
        )
    ->  forall(member(Miss, Misses),
               warn_of(Miss, Request, Answers))
    ;   Outcome == passed
    ->  lint_text(Ns, rule, Goal)
    ;   Outcome == empty
    ->  lint_failed_habits(Ns, Goal),
        lint_text(Ns, empty, Goal)
    ;   lint_text(Ns, answered, Goal)
    ).

%!  lint_variables(+Ns, +Goal, +Shown:list) is det.
%
%   Goal has many answers. A variable that it has once, and whose name is a value that would give
%   an answer too, was probably meant as that value.

lint_variables(Ns, Goal, Shown) :-
    forall(( member(Name=Variable, Shown),
             \+ atom_length(Name, 1),
             stored_value(Ns, Goal, Name),
             acyclic_term(Goal),
             occurrences_of_var(Variable, Goal, 1),
             Variable = Name,
             misses(Ns, Goal, empty, mending_inferences, unchanged, _)
           ),
           warn("~w starts with a capital, so it is a variable and matches any value. For that one \c
                 value, write ~q."-[Name, Name])).

unchanged(Ns, Goal, []) :-
    run_unchanged(Ns, Goal).

lint_text(Ns, Asker, Goal) :-
    forall(( Own-Body = Asker-Goal
           ; Own = rule,
             reached_body(Ns, Goal, Body)
           ),
           ( lint_paths(Ns, Own, Body),
             lint_patterns(Body)
           )).

% Only the rules that can have a path or a pattern.
reached_body(Ns, Goal, Body) :-
    body_sites(Goal, _, Sites),
    member(Site, Sites),
    site_node(Site, Node, _),
    shape_memo(Ns, readers(Node), Ids, rules_that_read_text(Ns, Node, Ids)),
    member(Id, Ids),
    stored_rule(Id, Ns, _, Body, _).

rules_that_read_text(Ns, Node, Ids) :-
    reach(Ns, Node, reach(Calls, _)),
    findall(Id,
            ( member(call(Name/Arity, _, _), Calls),
              part(Name, Arity, Ns, rule(Id)),
              stored_edges(Id, Ns, _, Edges),
              member(calls(Called/_, _, _), Edges),
              ( takes_pattern(Called, _) ; source_name(Called, Ns, _) )
            ),
            Found),
    sort(Found, Ids).

% Goal may hold because another has no answer: in a negation, an aggregate or a condition.
rests_on_absence(Ns, Goal) :-
    body_sites(Goal, _, Sites),
    member(Site, Sites),
    site_node(Site, Node, Via),
    (   Via \== direct
    ;   memberchk(Node, [(\=)/2, (\==)/2])
    ;   defined(Ns, Node),
        shape_memo(Ns, negates(Node), Negates, negates(Ns, Node, Negates)),
        Negates == true
    ),
    !.

negates(Ns, Node, Negates) :-
    reach(Ns, Node, reach(Calls, _)),
    truth(memberchk(call(_, _, negated), Calls), Negates).

misses(Ns, Goal, Outcome, Limit, Search, Misses) :-
    tuning(Limit, Budget),
    copy_term_nat(Goal, Copy),
    catch(run_query(Ns, [quiet],
                    ( start_search(Ns, Copy, Outcome),
                      call_with_inference_limit(call(Search, Ns, Copy, Found), Budget, _)
                    )),
          Ball,
          given_up(Ball)),
    nonvar(Found),
    sort(Found, Misses).

given_up(Ball) :-
    Ball \== search_given_up,
    \+ is_refusal(Ball, _),
    throw(Ball).

search(Outcome, Ns, Goal, Misses) :-
    (   Outcome == empty
    ->  prove(loose, Ns, Goal, [], Misses)
    ;   negation(Goal, Negated)
    ->  prove(loose, Ns, Negated, [], Misses)
    ;   prove(exact, Ns, Goal, [], Misses)
    ),
    Misses \== [],
    !.

% In the words of lint_goal_literals/5, so that a slip which both find is told once.
warn_of(miss(unquoted, _, Stored), _, _) :-
    !,
    warn_literal(name, Stored).
warn_of(miss(Difference, Asked, Stored), Request, Outcome) :-
    maplist(shown(Difference), [Asked, Stored], [AskedText, StoredText]),
    once(fix(Difference, Asked, Stored-StoredText, Request, Template)),
    sentence(Template, Fix),
    reason(Difference, Reason),
    (   Outcome == empty
    ->  warn("There would be an answer if ~w matched ~w, but ~w. ~w"-
             [AskedText, StoredText, Reason, Fix])
    ;   warn("This answer rests on ~w not matching ~w: ~w. ~w"-
             [AskedText, StoredText, Reason, Fix])
    ).

reason(quotes, "text in double quotes is a string, which never equals an atom").
reason(case, "letter case counts").
reason(unicode, "they are different Unicode forms of one text").
reason(number, "numbers of different types never match").
reason(digits, "text never equals a number").
reason(package, "what is imported from outside the project is external(Package)").
reason(folder, "a file is named by its whole path from the source's root").
reason(typo, "they are spelt differently").

fix(_, Asked, Stored-Text, Request, "<<bind>> gives text: use <<bind_json>> ~w=~w."-[Name, Text]) :-
    number(Stored),
    bound_to(Request, Asked, Name).
% Here the caller has no way to write a string.
fix(_, Asked, Stored-_, Request,
    "No string can be given here: put a variable S in its place, after atom_string(~w, S); or \c
     store the atom."-[Text]) :-
    string(Stored),
    (   argument(Request, strings_as_atoms, false, true)
    ;   bound_to(Request, Asked, _)
    ),
    atom_string(Atom, Stored),
    brief(Atom, Text).
fix(typo, _, _-Text, _, "Did you mean ~w?"-[Text]).
fix(number, _, _-Text, _, "Write ~w, or compare with =:=."-[Text]).
fix(digits, _, _-Text, _, "Write ~w, or convert with atom_number/2."-[Text]).
fix(unicode, _, _-Text, _, "Write ~w, or bring both to one form with unicode_nfkc/2."-[Text]).
fix(_, _, _-Text, _, "Write ~w."-[Text]).

bound_to(Request, Value, Name) :-
    argument(Request, bind, _{}, Bind),
    atom(Value),
    atom_string(Value, Text),
    get_dict(Name, Bind, Text).

% Two Unicode forms look alike, unless all but ASCII is written as escapes.
shown(unicode, Value, Text) :-
    !,
    (   atom(Value)
    ->  Quote = "'"
    ;   Quote = "\""
    ),
    string_codes(Value, Codes),
    maplist(escaped, Codes, Pieces),
    atomics_to_string(Pieces, Inner),
    atomics_to_string([Quote, Inner, Quote], Text).
shown(_, Value, Text) :-
    brief(Value, Text).

escaped(Code, Piece) :-
    (   between(32, 126, Code),
        \+ memberchk(Code, `'"\\`)
    ->  char_code(Piece, Code)
    ;   format(string(Piece), "\\x~16R\\", [Code])
    ).
