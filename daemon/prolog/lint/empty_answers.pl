:- module(kb_empty_answers,
          [ explain_empty/3             % +Ns, +Goal, +Quotes
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3]).
:- use_module(library(lists), [append/3, intersection/3, member/2, select/4]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/refusal', [catch_refusal/3]).
:- use_module('../text/printing', [brief/2]).
:- use_module('../policy/meta_goals', [control/2, strip_quantifiers/2, subgoal/4]).
:- use_module('../policy/safety_walk', [body_sites/3]).
:- use_module('../store/store', [defined/2, stored_rule/5]).
:- use_module('../analyse/call_graph', [node_parts/3]).
:- use_module('../analyse/goal_reach', [sites_traits/3]).
:- use_module('../eval/query_state', [run_query/3, warn/1]).
:- use_module('../eval/runtime', [prepare/4]).

/** <module> Answers that are empty only because of quotes or letter case

The goal is tried again, for a bounded time, by an interpreter to which "Oslo",
'Oslo' and oslo are the same. If that finds an answer, the warning names the texts that it had
to treat as equal.
*/

%!  explain_empty(+Ns, +Goal, +Quotes) is det.
%
%   Quotes says whether "text" in Goal was read as an `atom` or a `string`.

explain_empty(Ns, Goal, Quotes) :-
    tuning(mismatch_inferences, Budget),
    (   catch_refusal(
            run_query(Ns, [quiet],
                      call_with_inference_limit(mismatches(Ns, Goal, Pairs), Budget, _)),
            _,
            fail),
        nonvar(Pairs)
    ->  forall(member(Asked-Stored, Pairs),
               warn_of(Asked, Stored, Quotes))
    ;   true
    ).

mismatches(Ns, Goal, Pairs) :-
    copy_term(Goal, Copy),
    called(Copy, Ns, 8, [], Found),
    Found \== [],
    !,
    sort(Found, Pairs).

% Where "text" reads as an atom, the caller has no way to write the string itself.
warn_of(Asked, Stored, atom) :-
    string(Stored),
    !,
    atom_string(Atom, Stored),
    maplist(brief, [Asked, Stored, Atom], [AskedText, StoredText, AtomText]),
    warn("There would be an answer if ~w matched the stored string ~w, but in this tool double \c
          quotes make an atom. Put a variable S in its place, after atom_string(~w, S); or store \c
          the atom."-[AskedText, StoredText, AtomText]).
warn_of(Asked, Stored, _) :-
    brief(Asked, AskedText),
    brief(Stored, StoredText),
    (   atom_string(Asked, Text),
        atom_string(Stored, Text)
    ->  Why = "text in double quotes is a string, which never equals an atom"
    ;   Why = "letter case counts"
    ),
    warn("There would be an answer if ~w matched ~w, but ~w. Write ~w."-
         [AskedText, StoredText, Why, StoredText]).

%   called(+Goal, +Ns, +Depth)//
%
%   As call/1: a cut in Goal stays inside.

called(Goal, Ns, Depth) -->
    { prolog_current_choice(Choice) },
    loosely(Goal, Ns, Depth, Choice).

%   loosely(+Goal, +Ns, +Depth, +Choice)//

loosely(Goal, _, _, _) -->
    { \+ callable(Goal) },
    !,
    { fail }.
loosely(!, _, _, Choice) -->
    !,
    { prolog_cut_to(Choice) }.
loosely(Goal, Ns, Depth, Choice) -->
    { control(Goal, Form),
      arg(1, Form, First),
      First \== (*->)
    },
    !,
    form_loosely(Form, Ns, Depth, Choice).
loosely(Asked = Stored, _, _, _) -->
    !,
    similar(Stored, Asked).
loosely(Stored == Asked, _, _, _) -->
    { ground(Stored-Asked) },
    !,
    similar(Asked, Stored).
loosely(member(Asked, List), _, _, _) -->
    { is_list(List) },
    !,
    { member(Stored, List) },
    similar(Asked, Stored).
loosely(Goal, Ns, Depth, _) -->
    { comes_to(Goal, Simpler) },
    !,
    called(Simpler, Ns, Depth).
loosely(Goal, Ns, Depth, _) -->
    { collects(Goal, Template, Quantified, Results, Finish) },
    !,
    { strip_quantifiers(Quantified, Inner),
      quantifiers(Quantified, Bound),
      bagof(Template-Found, Bound^called(Inner, Ns, Depth, [], Found), Both),
      pairs_keys_values(Both, Results, Lists),
      call(Finish)
    },
    foldl(append, Lists).
loosely(Goal, Ns, Depth, _) -->
    { functor(Goal, Name, Arity, _),
      defined(Ns, Name/Arity)
    },
    !,
    { succ(Deeper, Depth),
      node_parts(Ns, Name/Arity, Parts),
      prolog_current_choice(Choice),
      member(Part, Parts)
    },
    part_loosely(Part, Goal, Ns, Deeper, Choice).
loosely(Goal, Ns, _, _) -->
    { harmless(Ns, Goal),
      prepare(context(Ns, set, direct), Goal, Code, _),
      call(Code)
    }.

form_loosely(and(A, B), Ns, Depth, Choice) -->
    loosely(A, Ns, Depth, Choice),
    loosely(B, Ns, Depth, Choice).
form_loosely(or(A, B), Ns, Depth, Choice) -->
    (   loosely(A, Ns, Depth, Choice)
    ;   loosely(B, Ns, Depth, Choice)
    ).
form_loosely(if(Arrow, If, Then), Ns, Depth, Choice) -->
    form_loosely(if(Arrow, If, Then, fail), Ns, Depth, Choice).
form_loosely(if(_, If, Then, Else), Ns, Depth, Choice) -->
    (   called(If, Ns, Depth)
    ->  loosely(Then, Ns, Depth, Choice)
    ;   loosely(Else, Ns, Depth, Choice)
    ).

% The first goal has an answer if the second has one.
comes_to(once(Goal), (Goal, !)).
comes_to(memberchk(Element, List), (member(Element, List), !)).
comes_to(distinct(_, Goal), Goal).
comes_to(limit(_, Goal), Goal).
comes_to(Call, Goal) :-
    subgoal(Call, called, Goal, []).

collects(bagof(Template, Goal, List), Template, Goal, List, true).
collects(setof(Template, Goal, Set), Template, Goal, List, sort(List, Set)).

quantifiers(Quantified, Bound) :-
    (   subsumes_term(_^_, Quantified)
    ->  Quantified = Variables^Inner,
        Bound = [Variables|More],
        quantifiers(Inner, More)
    ;   Bound = []
    ).

part_loosely(rule(Id), Goal, Ns, Depth, Choice) -->
    { stored_rule(Id, Ns, Head, Body, _) },
    similar(Goal, Head),
    loosely(Body, Ns, Depth, Choice).
part_loosely(facts(Segment), Goal, _, _, _) -->
    { Goal =.. [_|Asked],
      length(Asked, Arity),
      length(Stored, Arity),
      Fact =.. [Segment|Stored],
      tuning(mismatch_facts, Few),
      (   (   Stored = Asked
          ;   select(Text, Asked, Other, Stored),
              other_spelling(Text, Other)
          ),
          kb_data:Fact
      ;   member(Text, Asked),
          is_text(Text)
      ->  limit(Few, kb_data:Fact),
          \+ Asked = Stored
      )
    },
    foldl(similar, Asked, Stored).

% The likely spellings are looked up through the index, on any number of facts.
other_spelling(Asked, Other) :-
    is_text(Asked),
    string_lower(Asked, Lower),
    string_upper(Asked, Upper),
    sub_string(Upper, 0, 1, _, Initial),
    sub_string(Lower, 1, _, 0, Rest),
    string_concat(Initial, Rest, Capitalised),
    atom_string(Asked, Same),
    sort([Same, Lower, Upper, Capitalised], Spellings),
    member(Spelling, Spellings),
    (   atom_string(Other, Spelling)
    ;   Other = Spelling
    ),
    Other \== Asked.

similar(Asked, Stored, Pairs0, Pairs) :-
    (   Asked = Stored
    ->  Pairs = Pairs0
    ;   is_text(Asked)
    ->  is_text(Stored),
        string_lower(Asked, Lower),
        string_lower(Stored, Lower),
        Pairs = [Asked-Stored|Pairs0]
    ;   compound(Asked),
        compound(Stored),
        compound_name_arguments(Asked, Name, AskedArguments),
        compound_name_arguments(Stored, Name, StoredArguments),
        foldl(similar, AskedArguments, StoredArguments, Pairs0, Pairs)
    ).

is_text(Term) :-
    (   atom(Term)
    ->  true
    ;   string(Term)
    ).

% Goal is safe to run again: it prints nothing, and has no table for the inference limit to
% interrupt.
harmless(Ns, Goal) :-
    body_sites(Goal, _, Sites),
    sites_traits(Ns, Sites, Traits),
    intersection([prints, sleeps, chance, unknown, loops, tables], Traits, []).
