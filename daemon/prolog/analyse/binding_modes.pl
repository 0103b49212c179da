:- module(kb_binding_modes,
          [ relational_goal/2,          % +Ns, +Goal
            steady_variables/3,         % +Ns, +Body, -Variables
            among/2                     % +Variables, +Variable
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, include/3, maplist/2]).
:- use_module(library(lists), [append/3, intersection/3, member/2]).
:- use_module('../base/booleans', [truth/2]).
:- use_module('../policy/meta_goals', [conjuncts/2, control/2]).
:- use_module('../store/store', [defined/2, open_facts/3, shape_memo/4, stored_rule/5]).
:- use_module(call_graph,
              [explicit_table/3, group/3, group_class/3, group_members/3, meaning/3, node_edges/3,
               node_parts/3, reach_traits/3]).

/** <module> Where binding a variable early changes nothing

`\+ p(X), q(X)` means something else if X is bound beforehand; `q(X), \+ p(X)`
only loses the answers for other values. A variable is _steady_ in a body if
the first goal to mention it is sure to give it a ground value, whatever was
bound before. A predicate is _relational_ if its arguments are all steady: it
can be called in any direction. Integrity checks rely on both.
*/

%!  relational_goal(+Ns, +Goal) is semidet.

relational_goal(Ns, Goal) :-
    callable(Goal),
    \+ functor(Goal, _, 0, compound),
    functor(Goal, Name, Arity),
    shape_memo(Ns, relational(Name/Arity), Verdict, truth(relational(Ns, Name/Arity), Verdict)),
    Verdict == true.

relational(Ns, Predicate) :-
    meaning(Ns, Predicate, undefined),
    !.
relational(Ns, Name/Arity) :-
    defined(Ns, Name/Arity),
    \+ explicit_table(Ns, Name/Arity, _),
    group(Ns, Name/Arity, Group),
    (   Group == none
    ->  Members = []
    ;   group_class(Ns, Group, data),
        group_members(Ns, Group, Members)
    ),
    node_edges(Ns, Name/Arity, Edges),
    \+ memberchk(trait(cuts), Edges),
    reach_traits(Ns, Name/Arity, Traits),
    intersection([prints, chance, mutates, unknown], Traits, []),
    forall(member(Node, [Name/Arity|Members]), has_steady_heads(Ns-Members, Node)).

% The members of a recursion are relational if that holds for each, given that it does for the others.
has_steady_heads(Ns-Members, Name/Arity) :-
    \+ open_facts(Name, Arity, Ns),
    node_parts(Ns, Name/Arity, Parts),
    forall(( member(rule(Id), Parts),
             stored_rule(Id, Ns, Head, Body, _)
           ),
           ( steady(Ns-Members, Body, []-[], Steady-_),
             term_variables(Head, Variables),
             maplist(among(Steady), Variables)
           )).

%!  steady_variables(+Ns, +Body, -Variables:list) is det.
%
%   For a body without a cut.

steady_variables(Ns, Body, Steady) :-
    steady(Ns-[], Body, []-[], Steady-_).

steady(Scope, Body, State0, State) :-
    conjuncts(Body, Goals),
    foldl(steady_after(Scope), Goals, State0, State).

steady_after(Scope, Goal, Steady0-Seen0, Steady-Seen) :-
    term_variables(Goal, Variables),
    exclude(among(Seen0), Variables, New),
    append(New, Seen0, Seen),
    (   control(Goal, or(Left, Right))
    ->  steady(Scope, Left, Steady0-Seen0, InLeft-_),
        steady(Scope, Right, Steady0-Seen0, InRight-_),
        include(among(InRight), InLeft, Steady)
    ;   grounds(Scope, Goal, Steady0)
    ->  append(New, Steady0, Steady)
    ;   Steady = Steady0
    ).

grounds(Ns-Members, Goal, Steady) :-
    nonvar(Goal),
    (   (   Goal = (_ = Known)
        ;   Goal = (Known = _)
        ;   Goal = (_ is Known)
        ;   Goal = member(_, Known)
        ),
        term_variables(Known, Variables),
        maplist(among(Steady), Variables)
    ->  true
    ;   callable(Goal),
        functor(Goal, Name, Arity, _),
        memberchk(Name/Arity, Members)
    ->  true
    ;   relational_goal(Ns, Goal)
    ).

%!  among(+Variables:list, +Variable) is semidet.

among(Variables, Variable) :-
    member(Other, Variables),
    Other == Variable,
    !.
