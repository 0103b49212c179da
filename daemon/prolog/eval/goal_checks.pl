:- module(kb_goal_checks,
          [ admit_sites/2,              % +Context, +Sites
            check_site/1,               % +Site
            site_node/3,                % +Site, -Node, -Via
            sites_traits/3,             % +Ns, +Sites, -Traits
            undefined/2,                % +Ns, +Predicate
            undefined_text/4,           % +Ns, +Predicate, +Caller, -Text
            hides_library/2             % +Ns, +Predicate
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/memo', [memo/3]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../text/printing', [brief/2]).
:- use_module('../text/spelling', [did_you_mean/2]).
:- use_module('../policy/builtins', [has_trait/3, pure_predicate/5, reserved/3, swi_defines/3]).
:- use_module('../policy/error_messages', [refuse_unsafe/1]).
:- use_module('../store/store', [more_facts_than/3, part/4, setting/3, shape/2]).
:- use_module('../analyse/call_graph',
              [explicit_table/3, group/3, group_class/3, meaning/3, node_predicate/2, reach/3]).
:- use_module('../analyse/similar_names', [near_names/4]).
:- use_module(query_state,
              [abort_refusing/1, abort_unsafe/1, first_time/1, rethrow_abort/0, room_for_warning/0,
               run_option/1, warn/1]).

/** <module> The checks on a goal before it runs

Unsafe calls are refused. Undefined predicates that the goal can reach, and
those that hide a library's, are reported.
*/

%!  admit_sites(+Context, +Sites:list) is det.

admit_sites(Context, Sites) :-
    maplist(admit(Context), Sites).

admit(context(Ns, _, Outer), Site) :-
    (   site_node(Site, Node, Via)
    ->  (   memberchk(negated, [Outer, Via])
        ->  Sign = negated
        ;   Sign = plain
        ),
        (   first_time(admitted(Node, Sign))
        ->  admit_node(Ns, Node, Sign)
        ;   rethrow_abort
        )
    ;   Site = site(unsafe(Goal), _, _, _)
    ->  abort_unsafe(qualified(Goal))
    ;   Site = site(invalid(Goal), _, _, _)
    ->  throw(error(type_error(callable, Goal), _))
    ;   Site = site(library(_, Goal, _), _, _, _)
    ->  functor(Goal, Name, Arity),
        findall(Trait, has_trait(Name, Arity, Trait), Traits),
        check_repeatable(Traits)
    ;   Site = trait(Trait)
    ->  check_repeatable([Trait])
    ;   true
    ).

admit_node(Ns, Node, Sign) :-
    outlook(Ns, Node, outlook(Findings, Traits)),
    check_repeatable(Traits),
    maplist(report(Ns, Sign), Findings).

check_repeatable(Traits) :-
    (   memberchk(chance, Traits),
        run_option(repeatable)
    ->  abort_refusing(refuse(unsafe_goal, [detail("never/1 reaches the clock or randomness")]))
    ;   true
    ).

report(_, _, unsafe(Predicate)) :-
    abort_unsafe(predicate(Predicate)).
report(Ns, Outer, undefined(Predicate, Caller, Sign)) :-
    (   \+ undefined(Ns, Predicate)
    ->  true
    ;   run_option(strict_negation(Except)),
        (   memberchk(Predicate, Except)
        ->  true
        ;   memberchk(negated, [Outer, Sign]),
            abort_refusing(refuse_negated(Ns, Predicate))
        )
    ->  true
    ;   room_for_warning,
        first_time(reported(Predicate))
    ->  undefined_text(Ns, Predicate, Caller, Text),
        warn(Text)
    ;   true
    ).
report(Ns, _, hiding(Predicate)) :-
    (   has_clauses(Ns, Predicate)
    ->  warn("~q is the knowledge base's own here, and hides the library predicate of that name."-
             [Predicate])
    ;   warn("~q has no clauses, but its declaration hides the library predicate of that name. To \c
              get that back, retract :- dynamic ~q."-[Predicate, Predicate])
    ).

has_clauses(Ns, Name/Arity) :-
    part(Name, Arity, Ns, Part),
    (   Part = facts(Segment)
    ->  more_facts_than(Segment, Arity, 0)
    ;   true
    ).

refuse_negated(Ns, Predicate) :-
    near_names(Ns, Predicate, library, Near),
    did_you_mean(Near, Suggestion),
    refuse(undefined_predicate,
           [ detail("~q is not defined, so its negation would hold whatever the facts are"-
                    [Predicate]),
             hint("If it just has no facts yet, assert :- dynamic ~q.~w"-[Predicate, Suggestion])
           ]).

%!  site_node(+Site, -Node, -Via) is semidet.

site_node(site(What, _, Via, _), Node, Via) :-
    (   What = goal(Goal, _)
    ->  functor(Goal, Name, Arity),
        Node = Name/Arity
    ;   What = non_default(Goal),
        functor(Goal, Name, Arity),
        Node = non_default(Name/Arity)
    ).

%!  check_site(+Site) is det.
%
%   Refuses a call that is wrong in every knowledge base.

check_site(site(unsafe(Goal), _, _, _)) :-
    !,
    refuse_unsafe(qualified(Goal)).
check_site(site(invalid(Goal), _, _, _)) :-
    !,
    brief(Goal, Text),
    refuse(syntax_error,
           [ detail("~w stands where a goal should"-[Text]),
             hint("A goal starts with a lower-case name, as in likes(ann, X), or is a test such \c
                   as X > 3."),
             line(1),
             column(1)
           ]).
check_site(Site) :-
    site_node(Site, Name/Arity, _),
    reserved(Name, Arity, _),
    \+ pure_predicate(Name, Arity, _, _, _),
    !,
    (   not_a_goal(Name/Arity, Detail, Hint)
    ->  refuse(syntax_error, [detail(Detail), hint(Hint), line(1), column(1)])
    ;   refuse_unsafe(predicate(Name/Arity))
    ).
check_site(_).

not_a_goal((=>)/2, "=> is not a comparison or an implication",
           "Write >= for at least, and forall(A, B) for `A implies B`.").
not_a_goal((:-)/1, "a goal does not start with :-",
           "Leave out the :-. Store a directive, such as :- dynamic p/1, with prolog_assert.").
not_a_goal((-->)/2, "this is a grammar rule, and a goal was expected",
           "Store the rule with prolog_assert, and call it with phrase/2.").

%!  sites_traits(+Ns, +Sites:list, -Traits:list) is det.
%
%   The traits of a goal and of all that it reaches. Besides those of pure_list.pl
%   and the walk, `counts` is for a call in bag mode, `loops` for recursion over
%   data, `tables` for a table directive, and recurs(Predicate) for the recursion
%   that is most likely not to end.

sites_traits(Ns, Sites, Traits) :-
    findall(Trait,
            ( member(Site, Sites),
              site_trait(Ns, Site, Trait)
            ),
            Traits).

site_trait(_, trait(Trait), Trait).
site_trait(_, site(_, bag, _, _), counts).
site_trait(_, site(library(_, Goal, _), _, _, _), Trait) :-
    functor(Goal, Name, Arity),
    has_trait(Name, Arity, Trait).
site_trait(Ns, Site, Trait) :-
    site_node(Site, Node, _),
    outlook(Ns, Node, outlook(_, Traits)),
    member(Trait, Traits).

%   outlook(+Ns, +Node, -Outlook) is det.
%
%   Outlook is outlook(Findings, Traits): what to report of a call of Node, and
%   the traits of all it reaches.

outlook(Ns, Node, Outlook) :-
    shape(Ns, Shape),
    memo(outlook(Shape, Node), Outlook, find_outlook(Ns, Node, Outlook)).

find_outlook(Ns, Node, outlook(Findings, Traits)) :-
    reach(Ns, Node, reach(Calls, Own)),
    findall(Finding,
            ( member(Call, Calls),
              finding(Ns, Call, Finding)
            ),
            Findings),
    findall(Trait,
            ( member(call(Reached, _, _), Calls),
              recursion_trait(Ns, Reached, Trait)
            ),
            Found,
            Own),
    (   suspect(Ns, Calls, Predicate)
    ->  sort([recurs(Predicate)|Found], Traits)
    ;   sort(Found, Traits)
    ).

suspect(Ns, Calls, Predicate) :-
    member(Classes, [[other, negating], [data]]),
    member(call(Node, _, _), Calls),
    group(Ns, Node, Group),
    Group \== none,
    group_class(Ns, Group, Class),
    memberchk(Class, Classes),
    node_predicate(Node, Predicate).

finding(Ns, call(Predicate, Caller, Sign), Finding) :-
    Predicate = _/_,
    meaning(Ns, Predicate, Meaning),
    (   Meaning == undefined
    ->  Finding = undefined(Predicate, Caller, Sign)
    ;   Meaning == unsafe
    ->  Finding = unsafe(Predicate)
    ;   Meaning == own,
        hides_library(Ns, Predicate),
        Finding = hiding(Predicate)
    ).

recursion_trait(Ns, Node, loops) :-
    group(Ns, Node, Group),
    group_class(Ns, Group, data).
recursion_trait(Ns, Node, tables) :-
    explicit_table(Ns, Node, _).

%!  hides_library(+Ns, +Predicate) is semidet.
%
%   A definition of Predicate takes the place of one that users may know.

hides_library(Ns, Name/Arity) :-
    (   swi_defines(Name, Arity, system)
    ;   pure_predicate(Name, Arity, Library, Visibility, _),
        (   Visibility == autoloaded
        ;   setting(Ns, import(Library), _)
        )
    ),
    !.

%!  undefined(+Ns, +Predicate) is semidet.

undefined(Ns, Predicate) :-
    meaning(Ns, Predicate, undefined),
    \+ kb_hooks:always_defined(Ns, Predicate).

%!  undefined_text(+Ns, +Predicate, +Caller, -Text:string) is det.
%
%   Caller is a node, or `goal`.

undefined_text(Ns, Predicate, Caller, Text) :-
    near_names(Ns, Predicate, library, Near),
    did_you_mean(Near, Suggestion),
    (   node_predicate(Caller, Rule)
    ->  format(string(Called), ", which ~q calls,", [Rule])
    ;   Called = ""
    ),
    format(string(Text), "~q~w is not defined, so it has no answers.~w",
           [Predicate, Called, Suggestion]).
