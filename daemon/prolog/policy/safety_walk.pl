:- module(kb_safety_walk,
          [ body_sites/3,               % +Body, -Skeleton, -Sites
            site_node/3                 % +Site, -Node, -Via
          ]).
:- use_module(library(apply), [convlist/3, foldl/4]).
:- use_module(library(lists), [append/3]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(builtins,
              [calls_goals/3, has_trait/3, library_module/2, pure_predicate/5, reserved/3]).
:- use_module(format_spec, [format_arguments/3]).
:- use_module(meta_goals,
              [control/2, extend_goal/3, grammar_goal/2, strip_quantifiers/2, takes_goals/2]).
:- use_module(pure_list, [graph_predicate/1]).

/** <module> The safety walk: finding every call in a goal

Every goal that runs has passed through here, whether it came from a rule, a
query or a variable at run time. The walk takes apart the predicates of
meta_goals.pl. They are all reserved, so the result is the same in any namespace.

The result is a _skeleton_, which is the goal with a variable (a _hole_) in place
of each call, and a list of _sites_, one for each call. A site is
site(What, Mode, Via, Hole). The list also has trait(Trait) for a property of the
body, and support(Kind, Module) where the skeleton needs one of our own modules.

  - Mode is `set` if only the set of the call's answers matters, `bag` if
    their number or order can, and `same` if that is up to the caller.
  - Via is `direct` below `,` and `;` alone, `negated` below a negation, and
    otherwise `nested`.
  - What is one of:
    - goal(Goal, Extra): a call whose last Extra arguments a caller supplies
    - non_default(Goal): the negated goal of a default rule
    - library(Module, Goal, Extra): a call qualified with a pure library
    - late(Closure): to be walked again when it is called
    - unsafe(Goal) or invalid(Goal)
*/

%!  body_sites(+Body, -Skeleton, -Sites:list) is det.
%
%   Skeleton shares only data with Body, so that setarg/3 cannot turn a checked goal into
%   another. Once its holes are filled it has no variable that Body lacks, since bagof/3 would
%   take that for a free variable.

body_sites(Body, Skeleton, Sites) :-
    once(body(Body, Skeleton, same, direct, _, Sites, [])).

%   body(+Goal, -Skeleton, ?Mode, +Via, -Cuts)//
%
%   Cuts is bound if Goal can cut its clause. Mode may be bound afterwards,
%   since it depends on the goals that follow.

body(Goal, Hole, Mode, Via, _) -->
    { var(Goal) },
    !,
    unknown(Goal, Hole, Mode, Via).
body(Goal, Out, Mode, Via, Cuts) -->
    { control(Goal, Form) },
    !,
    form(Form, Out, Mode, Via, Cuts).
body(!, !, _, _, cuts) -->
    !,
    [trait(cuts)].
body(\+ Goal, \+ Out, _, _, _) -->
    !,
    body(Goal, Out, set, negated, _).
body(Goal, Out, Mode, Via, _) -->
    closure(Goal, 0, Out, Mode, Via).

form(and(A, B), (OutA, OutB), Mode, Via, Cuts) -->
    body(A, OutA, ModeA, Via, Cuts),
    body(B, OutB, Mode, Via, CutsB),
    { before(CutsB, Mode, ModeA, Cuts) }.
form(or(A, B), (OutA ; OutB), Mode, Via, Cuts) -->
    body(A, OutA, Mode, Via, Cuts),
    body(B, OutB, Mode, Via, Cuts).
form(if(->, If, Then), (OutIf -> OutThen), Mode, Via, Cuts) -->
    { nested(Via, Inner) },
    argument(closure(0, bag), If, OutIf, Mode, Via),
    body(Then, OutThen, Mode, Inner, Cuts).
form(if(*->, If, Then), (OutIf *-> OutThen), Mode, Via, Cuts) -->
    { nested(Via, Inner) },
    body(If, OutIf, IfMode, Inner, _),
    body(Then, OutThen, Mode, Inner, ThenCuts),
    { before(ThenCuts, Mode, IfMode, Cuts) }.
form(if(Arrow, If, Then, Else), (Out ; OutElse), Mode, Via, Cuts) -->
    { nested(Via, Inner) },
    form(if(Arrow, If, Then), Out, Mode, Via, Cuts),
    body(Else, OutElse, Mode, Inner, Cuts).

% A cut keeps the first answer of the goals before it, so their order matters.
before(Later, Mode, EarlierMode, Cuts) :-
    (   var(Later)
    ->  EarlierMode = Mode
    ;   EarlierMode = bag,
        Cuts = Later
    ).

nested(negated, negated) :-
    !.
nested(_, nested).

unknown(Closure, Hole, Mode, Via) -->
    [trait(unknown), site(late(Closure), Mode, Via, Hole)].

%   closure(+Closure, +Extra, -Out, ?Mode, +Via)//

closure(Closure, _, Hole, Mode, Via) -->
    { var(Closure) },
    !,
    unknown(Closure, Hole, Mode, Via).
closure(Module:Closure, Extra, Out, Mode, Via) -->
    !,
    qualified(Module, Closure, Extra, Out, Mode, Via).
closure(Closure, _, Hole, Mode, Via) -->
    { \+ callable(Closure) },
    !,
    [site(invalid(Closure), Mode, Via, Hole)].
closure(Closure, Extra, Out, Mode, Via) -->
    { Extra > 0,
      lambda(Closure)
    },
    !,
    lambda(Closure, Extra, Out, Mode, Via).
closure(Closure, Extra, Out, Mode, Via) -->
    { length(Arguments, Extra),
      extend_goal(Closure, Arguments, Goal)
    },
    (   { \+ has_goals_inside(Goal) }
    ->  argument_traits(Goal, Mode, Via),
        [site(goal(Goal, Extra), Mode, Via, Out)]
    ;   { Extra == 0 }
    ->  meta_call(Goal, Out, Mode, Via)
    ;   body(Goal, _, Mode, Via, _),
        [site(late(Closure), Mode, Via, Out)]
    ).

qualified(Module, Closure, _, Hole, Mode, Via) -->
    { var(Module)
    ; var(Closure),
      qualifier(_, Module)
    },
    !,
    unknown(Module:Closure, Hole, Mode, Via).
qualified(Module, Closure, Extra, Out, Mode, Via) -->
    { callable(Closure),
      length(Arguments, Extra),
      extend_goal(Closure, Arguments, Goal),
      functor(Goal, Name, Arity),
      qualifier(Library, Module),
      (   pure_predicate(Name, Arity, Library, _, _)
      ;   Library == lists,
          Name/Arity == memberchk/2
      ;   Library == yall,
          memberchk(Name, [>>, /])
      ;   Library == system,
          reserved(Name, Arity, _)
      )
    },
    !,
    % A guarded built-in must not be reached past its guard.
    (   { reserved(Name, Arity, _)
        ; pure_predicate(Name, Arity, Library, _, kb_guards)
        }
    ->  closure(Closure, Extra, Out, Mode, Via)
    ;   [site(library(Module, Goal, Extra), Mode, Via, Out)]
    ).
qualified(Module, Closure, _, Hole, Mode, Via) -->
    [site(unsafe(Module:Closure), Mode, Via, Hole)].

qualifier(system, system).
qualifier(Library, Module) :-
    library_module(Library, Module).

% apply/2 is guarded, so its goal is walked when it is called.
has_goals_inside(Goal) :-
    functor(Goal, Name, Arity),
    (   Name == call
    ->  Arity > 0
    ;   reserved(Name, Arity, Reason),
        (   Reason == calls_goal
        ->  Name \== apply
        ;   once(( Goal = _:_ ; control(Goal, _) ; takes_goals(Goal, _) ))
        )
    ).

%   meta_call(+Goal, -Out, ?Mode, +Via)//

meta_call(Goal, call(Out), Mode, Via) -->
    { control(Goal, _)
    ; Goal = (\+ _)
    },
    !,
    body(Goal, Out, Mode, Via, _).
meta_call(Module:Goal, Out, Mode, Via) -->
    !,
    closure(Module:Goal, 0, Out, Mode, Via).
meta_call(_^Goal, call(Out), Mode, Via) -->
    !,
    argument(closure(0, same), Goal, Out, Mode, Via).
meta_call('$non_default'(Goal), Hole, Mode, Via) -->
    !,
    (   { callable(Goal),
          extend_goal(Goal, [], Plain)
        }
    ->  [site(non_default(Plain), Mode, Via, Hole)]
    ;   [site(invalid(Goal), Mode, Via, Hole)]
    ).
meta_call(Goal, catch(Out, Ball, (Module:rethrow_abort, call(Handler))), Mode, Via) -->
    { Goal = catch(Tried, Ball, Recovery)
    ; Goal = catch_with_backtrace(Tried, Ball, Recovery)
    },
    !,
    [support(runtime, Module)],
    argument(closure(0, same), Tried, Out, Mode, Via),
    argument(closure(0, same), Recovery, Handler, Mode, Via).
meta_call(tnot(Goal), Out, Mode, Via) -->
    !,
    body(\+ Goal, Out, Mode, Via, _).
meta_call(assertion(Goal), Module:assured(Out, Goal), _, Via) -->
    !,
    [support(runtime, Module)],
    argument(closure(0, set), Goal, Out, set, Via).
meta_call(with_output_to(Sink, Goal), Module:output_to(Sink, Out), Mode, Via) -->
    !,
    [support(guards, Module)],
    argument(closure(0, bag), Goal, Out, Mode, Via).
meta_call(phrase(Body, List), Out, Mode, Via) -->
    !,
    meta_call(phrase(Body, List, []), Out, Mode, Via).
meta_call(phrase(Body, List, Rest), Module:parse(Out, List, Rest), Mode, Via) -->
    !,
    [support(runtime, Module)],
    argument(grammar(same), Body, Out, Mode, Via).
meta_call(call_dcg(Body, State0, State), call(Out, State0, State), Mode, Via) -->
    !,
    argument(grammar(same), Body, Out, Mode, Via).
meta_call(Goal, Out, Mode, Via) -->
    { Goal =.. [call, Closure|Arguments] },
    !,
    { length(Arguments, Extra) },
    (   { callable(Closure),
          Closure \= _:_
        }
    ->  { extend_goal(Closure, Arguments, Called),
          Out = call(Inner)
        },
        argument(closure(0, same), Called, Inner, Mode, Via)
    ;   { Out =.. [call, Inner|Arguments] },
        argument(closure(Extra, same), Closure, Inner, Mode, Via)
    ).
meta_call(Goal, Out, Mode, Via) -->
    { Goal =.. [Name, Parameters, Body|Arguments],
      memberchk(Name, [>>, /])
    },
    !,
    { Lambda =.. [Name, Parameters, Body],
      length(Arguments, Extra),
      Out =.. [call, Inner|Arguments]
    },
    lambda(Lambda, Extra, Inner, Mode, Via).
meta_call(Goal, Out, Mode, Via) -->
    { calls_goals(Goal, Module, Listed),
      aggregate_kinds(Goal, Listed, Kinds),
      Goal =.. [Name|Arguments],
      functor(Goal, Name, Arity),
      findall(trait(Trait), has_trait(Name, Arity, Trait), Traits)
    },
    list(Traits),
    (   { open_quantifier(Kinds, Arguments) }
    ->  unknown(Goal, Out, Mode, Via)
    ;   arguments(Kinds, Arguments, Outs, Mode, Via),
        checked_operands(Name, Outs, Checked),
        { Called =.. [Name|Checked] },
        library_call(Module, Called, Out)
    ).

% What an aggregate adds or compares is checked as in any arithmetic.
checked_operands(Name, [Template|Others], [Template|Checked]) -->
    { memberchk(Name, [aggregate, aggregate_all]),
      operands(Template, Formulas),
      term_variables(Formulas, Values),
      Values \== [],
      once(append(Before, [Goal, Result], Others)),
      foldl(followed_by_check(Module), Values, Goal, Both),
      append(Before, [Both, Result], Checked)
    },
    !,
    [support(runtime, Module)].
checked_operands(_, Arguments, Arguments) -->
    [].

% A template is one aggregate, or a term with one in each argument, such as r(count, sum(X)).
operands(Template, Formulas) :-
    compound(Template),
    (   operand(Template, Formula)
    ->  Formulas = [Formula]
    ;   compound_name_arguments(Template, Name, Parts),
        \+ memberchk(Name, [bag, set, count]),
        convlist(operand, Parts, Formulas)
    ).

operand(Aggregate, Formula) :-
    compound(Aggregate),
    compound_name_arguments(Aggregate, Function, [Formula|_]),
    memberchk(Function, [sum, min, max]).

followed_by_check(Module, Value, Goal, Both) :-
    (   subsumes_term(_^_, Goal)
    ->  Goal-Both = (Variables^Inner)-(Variables^Rest),
        followed_by_check(Module, Value, Inner, Rest)
    ;   Both = (Goal, ( string(Value) -> Module:numbers([Value]) ; true ))
    ).

library_call(_, aggregate_all(Template, Goal, Result), Module:aggregate_any(Template, Goal, Result)) -->
    { \+ \+ memberchk(Template, [min(_), max(_)]) },
    !,
    [support(runtime, Module)].
library_call(Module, Goal, Module:Goal) -->
    [].

list(Items, List, Rest) :-
    append(Items, Rest, List).

% A set, a maximum or a minimum is the same however often an answer comes.
aggregate_kinds(Goal, [data, Listed, data], [data, Kind, data]) :-
    (   Goal = aggregate_all(Template, _, _)
    ;   Goal = aggregate(Template, _, _)
    ),
    compound(Template),
    compound_name_arity(Template, Name, 1),
    memberchk(Name, [set, max, min]),
    !,
    (   Listed = quantified(_)
    ->  Kind = quantified(set)
    ;   Kind = closure(0, set)
    ).
aggregate_kinds(_, Kinds, Kinds).

% The variable may yet be bound to Var^Goal, which bagof/3 itself must see.
open_quantifier([Kind|Kinds], [Argument|Arguments]) :-
    (   Kind = quantified(_)
    ->  strip_quantifiers(Argument, Goal),
        var(Goal)
    ;   open_quantifier(Kinds, Arguments)
    ).

arguments([], [], [], _, _) -->
    [].
arguments([Kind|Kinds], [Argument|Arguments], [Out|Outs], Mode, Via) -->
    argument(Kind, Argument, Out, Mode, Via),
    arguments(Kinds, Arguments, Outs, Mode, Via).

argument(data, Argument, Argument, _, _) -->
    [].
argument(closure(Extra, Wanted), Closure, Out, Outer, OuterVia) -->
    { inner_place(Wanted, Outer, OuterVia, Mode, Via) },
    (   { Extra == 0 }
    ->  body(Closure, Out, Mode, Via, _)
    ;   closure(Closure, Extra, Out, Mode, Via)
    ).
argument(quantified(Wanted), Argument, Out, Mode, Via) -->
    (   { Argument = Variables^Goal }
    ->  { Out = Variables^Inner },
        argument(quantified(Wanted), Goal, Inner, Mode, Via)
    ;   argument(closure(0, Wanted), Argument, Out, Mode, Via)
    ).
argument(grammar(Wanted), Body, Module:grammar(Walker, Body), Outer, OuterVia) -->
    { inner_place(Wanted, Outer, OuterVia, Mode, Via) },
    (   { grammar_goal(Body, Goal) }
    ->  body(Goal, _, Mode, Via, _)
    ;   [trait(unknown)]
    ),
    [support(runtime, Module), site(late(call), Mode, Via, Walker)].

inner_place(none, _, _, set, negated) :-
    !.
inner_place(same, Mode, Outer, Mode, Via) :-
    !,
    nested(Outer, Via).
inner_place(Mode, _, Outer, Mode, Via) :-
    nested(Outer, Via).

lambda(_>>_).
lambda(_/_).

lambda(Free/Closure, Extra, yall:(Free/Out), Mode, Via) -->
    argument(closure(Extra, same), Closure, Out, Mode, Via).
lambda(Head>>Body, Extra, Out, Mode, Via) -->
    (   { lambda_head(Head, Copy, Taken) }
    ->  { Left is max(0, Extra - Taken),
          Out = yall:(Copy>>Inner)
        },
        argument(closure(Left, same), Body, Inner, Mode, Via)
    ;   unknown(Head>>Body, Out, Mode, Via)
    ).

lambda_head(Head, Copy, Taken) :-
    nonvar(Head),
    (   Head = Free/Parameters
    ->  Copy = Free/Fresh
    ;   Parameters = Head,
        Copy = Fresh
    ),
    is_list(Parameters),
    append(Parameters, [], Fresh),
    length(Parameters, Taken).

% Arithmetic can read the clock or throw dice, and format/2 can call goals.
argument_traits(Goal, _, _) -->
    { arithmetic(Goal) },
    !,
    (   { acyclic_term(Goal),
          sub_term(Function, Goal),
          nonvar(Function),
          chance_function(Function)
        }
    ->  [trait(chance)]
    ;   []
    ).
argument_traits(Goal, Mode, Via) -->
    { Goal = format(Format, Arguments)
    ; Goal = format(_, Format, Arguments)
    },
    !,
    (   { format_arguments(Format, Arguments, Uses) }
    ->  format_goals(Uses, Mode, Via)
    ;   { atomic(Format),
          \+ sub_atom(Format, _, _, _, @)
        }
    ->  []
    ;   [trait(unknown)]
    ).
argument_traits(Goal, _, Via) -->
    { functor(Goal, Name, Arity),
      graph_predicate(Name/Arity)
    },
    !,
    { arg(1, Goal, Edge) },
    (   { \+ ground(Edge) }
    ->  [trait(unknown_edges(Name/Arity))]
    ;   { Edge = Called/Count,
          atom(Called),
          memberchk(Count, [2, 3])
        }
    ->  { functor(Call, Called, Count),
          nested(Via, Inner)
        },
        body(Call, _, set, Inner, _)
    ;   []
    ).
argument_traits(_, _, _) -->
    [].

format_goals([], _, _) -->
    [].
format_goals([Use|Uses], Mode, Via) -->
    (   { Use = goal-Goal }
    ->  argument(closure(0, bag), Goal, _, Mode, Via)
    ;   []
    ),
    format_goals(Uses, Mode, Via).

arithmetic(_ is _).
arithmetic(_ < _).
arithmetic(_ > _).
arithmetic(_ =< _).
arithmetic(_ >= _).
arithmetic(_ =:= _).
arithmetic(_ =\= _).

chance_function(random(_)).
chance_function(random_float).
chance_function(cputime).
chance_function(realtime).

%!  site_node(+Site, -Node, -Via) is semidet.
%
%   Site calls a predicate by name. Node is as in analyse/call_graph.pl.

site_node(site(What, _, Via, _), Node, Via) :-
    (   What = goal(Goal, _)
    ->  functor(Goal, Name, Arity),
        Node = Name/Arity
    ;   What = non_default(Goal),
        functor(Goal, Name, Arity),
        Node = non_default(Name/Arity)
    ).
