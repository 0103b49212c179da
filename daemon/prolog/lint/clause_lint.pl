:- module(kb_clause_lint,
          [ lint_clause/5               % +Form, +Term, +Names, +Text, +Syntax
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../base/hooks', []).
:- use_module('../text/printing', [brief/3]).
:- use_module('../policy/builtins', [is_built_in/1]).
:- use_module('../policy/directives', [directive_effects/2]).
:- use_module('../store/matching_rules', [matching_rule_parts/4]).
:- use_module('../eval/query_state', [warn/1]).
:- use_module(body_lint, [lint_body/3]).
:- use_module(misread_literals, [lint_literals/3]).

/** <module> Warnings for clauses that are legal, and probably not what was meant */

%!  lint_clause(+Form, +Term, +Names:list, +Text, +Syntax) is det.
%
%   Term, with the variables Names, was read from Text.

lint_clause(directive(Goal), _, _, _, _) :-
    directive_effects(Goal, Effects),
    forall(member(ignored(What), Effects),
           warn_ignored(What)).
lint_clause(fact(Head), Term, Names, Text, Syntax) :-
    forall(( limit(3, singleton(Term, Names, Name)),
             \+ kb_hooks:holds_goal(Head)
           ),
           warn_variable(Head, Names, Name)),
    (   Head = assert(Inner)
    ->  brief(Inner, Names, Meant),
        warn("This stores a fact of assert/1, and not ~w. Retract assert(_), and send the clause \c
              by itself."-[Meant])
    ;   member(Head, [dispute(Inner, _), lapse(Inner, _)]),
        compound(Inner)
    ->  functor(Head, Mark, _),
        warn("This stores an ordinary fact of ~w/2, which does nothing to the clause in it. For that, \c
              write the directive :- ~w(Clause, ...)."-[Mark, Mark])
    ;   looks_like_source(Head)
    ->  warn("This stores an ordinary fact, which reads no file. To declare a source, put :- before it.")
    ;   true
    ),
    lint_literals(Term, Text, Syntax).
lint_clause(rule(Head, Body), Term, Names, Text, Syntax) :-
    functor(Head, Functor, Arity),
    forall(limit(3, singleton(Term, Names, Name)),
           warn("~w occurs only once in a rule for ~q (a singleton variable), so it matches \c
                 anything. Check its spelling; write _~w if that is meant, or ~q for the name."-
                [Name, Functor/Arity, Name, Name])),
    lint_body(Head, Body, Names),
    lint_implication(Term, Names),
    lint_literals(Term, Text, Syntax).

looks_like_source(source(_, Pattern)) :-
    atom(Pattern),
    sub_atom(Pattern, _, _, _, *).
looks_like_source(source(Name, Pattern, Options)) :-
    is_list(Options),
    (   looks_like_source(source(Name, Pattern))
    ;   member(Option, Options),
        subsumes_term(format(_), Option)
    ).

warn_ignored(definition(Predicate)) :-
    warn("The clauses for ~q are ignored. They are its usual definition, so the built-in is used."-
         [Predicate]).
warn_ignored(directive(Name)) :-
    warn("The directive ~w is ignored: it changes no answer here."-[Name]).

% `human(X) => mortal(X)` is more often meant as an implication than as a rule for human/1.
lint_implication(Term, Names) :-
    (   matching_rule_parts(Term, Head, Guards, Body),
        maplist(is_plain_goal, [Head, Body|Guards])
    ->  Term = (Conditions => _),
        brief((Body :- Conditions), Names, Meant),
        functor(Head, Name, Arity),
        warn("A rule with => is no implication: this one defines ~q. For `if the left side holds, \c
              so does the right`, write ~w."-[Name/Arity, Meant])
    ;   true
    ).

is_plain_goal(Goal) :-
    callable(Goal),
    \+ is_built_in(Goal),
    \+ ( compound(Goal),
         arg(_, Goal, Argument),
         nonvar(Argument),
         \+ atom(Argument)
       ).

% A variable that a fact repeats, as in same(X, X), is there on purpose.
singleton(Term, Names, Name) :-
    Names \== [],
    term_singletons(Term, Singletons),
    Singletons \== [],
    copy_term_nat(Singletons-Names, Marks-Marked),
    maplist(=(singleton), Marks),
    member(Name=Mark, Marked),
    Mark == singleton,
    \+ sub_atom(Name, 0, _, _, '_').

warn_variable(Head, Names, Name) :-
    brief(Head, Names, Fact),
    downcase_atom(Name, Lower),
    memberchk(Name=Variable, Names),
    Variable = Lower,
    brief(Head, Names, Mended),
    warn("In ~w, ~w is a variable, so the fact holds for everything. For a name, write ~w, or \c
          quote it: ~q. For anything, write _."-[Fact, Name, Mended, Name]).
