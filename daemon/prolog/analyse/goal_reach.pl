:- module(kb_goal_reach,
          [ goal_depends/3,             % +Ns, +Goal, -Predicates
            depends_for_reply/3,        % +Ns, +Goal, -Depends
            sites_traits/3,             % +Ns, +Sites, -Traits
            call_summary/3,             % +Ns, +Node, -Summary
            recursion_kind/3,           % +Ns, +Node, -Kind
            likeliest_endless/2,        % +Recursions, -Recursion
            hides_library/2,            % +Ns, +Predicate
            undefined/2,                % +Ns, +Predicate
            undefined_text/4            % +Ns, +Predicate, +Caller, -Text
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/hooks', []).
:- use_module('../text/printing', [predicate_text/2]).
:- use_module('../policy/builtins', [has_trait/3, pure_predicate/5, reserved/3, swi_defines/3]).
:- use_module('../policy/safety_walk', [body_sites/3, site_node/3]).
:- use_module('../store/path_index', [source_name/3]).
:- use_module('../store/store', [setting/3, shape_memo/4]).
:- use_module(call_graph,
              [explicit_table/3, group/3, group_class/3, group_members/3, meaning/3, node_predicate/2,
               reach/3, trait_in/3]).
:- use_module(recursion_shapes, [walks_facts/2]).
:- use_module(similar_names, [undefined_advice/3]).

/** <module> What a goal can reach through the rules */

%!  goal_depends(+Ns, +Goal, -Predicates) is det.
%
%   Predicates is the list of those that Goal can reach, or `any`.

goal_depends(Ns, Goal, Predicates) :-
    body_sites(Goal, _, Sites),
    sites_traits(Ns, Sites, Traits),
    (   memberchk(unknown, Traits)
    ->  Predicates = any
    ;   findall(Predicate,
                ( member(Site, Sites),
                  site_node(Site, Node, _),
                  reach(Ns, Node, reach(Calls, _)),
                  member(call(Reached, _, _), Calls),
                  node_predicate(Reached, Predicate)
                ),
                Found),
        sort(Found, Predicates)
    ).

%!  depends_for_reply(+Ns, +Goal, -Depends) is det.
%
%   The same as a list of texts, or `null` for any. What no knowledge base can define is left out.

depends_for_reply(Ns, Goal, Depends) :-
    goal_depends(Ns, Goal, Predicates),
    (   Predicates == any
    ->  Depends = null
    ;   findall(Text,
                ( member(Name/Arity, Predicates),
                  \+ reserved(Name, Arity, _),
                  predicate_text(Name/Arity, Text)
                ),
                Depends)
    ).

%!  sites_traits(+Ns, +Sites:list, -Traits:list) is det.
%
%   The traits of a goal and of all that it reaches. Besides those of pure_list.pl
%   and the walk, `counts` is for a call in bag mode, `loops` for recursion over
%   data, `restarts` for one that is tabled only once it loops, `tables` for a table
%   directive, and recurs(Kind, Predicate) for the recursion that is most likely not to end.

sites_traits(Ns, Sites, Traits) :-
    findall(Trait,
            ( member(Site, Sites),
              site_trait(Ns, Site, Trait)
            ),
            Traits).

site_trait(Ns, trait(Written), Trait) :-
    trait_in(Ns, Written, Trait).
site_trait(_, site(_, bag, _, _), counts).
site_trait(_, site(library(_, Goal, _), _, _, _), Trait) :-
    functor(Goal, Name, Arity),
    has_trait(Name, Arity, Trait).
site_trait(Ns, Site, Trait) :-
    site_node(Site, Node, _),
    call_summary(Ns, Node, summary(_, Traits)),
    member(Trait, Traits).

%!  call_summary(+Ns, +Node, -Summary) is det.
%
%   Summary is summary(Findings, Traits): the undefined, unsafe and hiding
%   predicates that a call of Node can reach, and the traits of all it reaches.

call_summary(Ns, Node, Summary) :-
    shape_memo(Ns, summary(Node), Summary, find_summary(Ns, Node, Summary)).

find_summary(Ns, Node, summary(Findings, Traits)) :-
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
    findall(Kind-Predicate,
            ( member(call(Reached, _, _), Calls),
              recursion_kind(Ns, Reached, Kind),
              node_predicate(Reached, Predicate)
            ),
            Recursions),
    (   likeliest_endless(Recursions, Kind-Predicate)
    ->  sort([recurs(Kind, Predicate)|Found], Traits)
    ;   sort(Found, Traits)
    ).

%!  likeliest_endless(+Recursions:list, -Recursion) is semidet.
%
%   Each is Kind-Predicate, with a Kind of recursion_kind/3.

likeliest_endless(Recursions, Kind-Predicate) :-
    once(( member(Kind, [walks, plain, tabled]),
           memberchk(Kind-Predicate, Recursions)
         )).

%!  recursion_kind(+Ns, +Node, -Kind) is semidet.
%
%   Node is recursive. Kind is `tabled` if it only passes values on, `walks` if it goes from fact
%   to fact and computes on its way, and else `plain`.

recursion_kind(Ns, Node, Kind) :-
    group(Ns, Node, Group),
    group_members(Ns, Group, Members),
    shape_memo(Ns, kind(Group), Kind,
               (   group_class(Ns, Group, data)
               ->  Kind = tabled
               ;   walks_facts(Ns, Members)
               ->  Kind = walks
               ;   Kind = plain
               )).

finding(Ns, call(Predicate, Caller, Sign), Finding) :-
    Predicate = _/_,
    meaning(Ns, Predicate, Meaning),
    (   Meaning == undefined
    ->  Finding = undefined(Predicate, Caller, Sign)
    ;   Meaning == unsafe
    ->  Finding = unsafe(Predicate)
    ;   Meaning == own,
        hides_library(Ns, Predicate),
        \+ is_harmless_source(Ns, Predicate),
        Finding = hiding(Predicate)
    ).

% A source is often named after its file, and so may hide a predicate such as compose/3 of ugraphs.
% That deserves a warning only for the libraries that most rules use.
is_harmless_source(Ns, Name/Arity) :-
    source_name(Name, Ns, _),
    pure_predicate(Name, Arity, Library, _, _),
    \+ memberchk(Library, [system, lists, apply, aggregate]).

recursion_trait(Ns, Node, Trait) :-
    group(Ns, Node, Group),
    group_class(Ns, Group, Class),
    memberchk(Class-Trait, [data-loops, computed-restarts, negating-restarts]).
recursion_trait(Ns, Node, tables) :-
    explicit_table(Ns, Node, _).

%!  hides_library(+Ns, +Predicate) is semidet.
%
%   A definition of Predicate would hide a built-in or library predicate.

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
    undefined_advice(Ns, Predicate, Suggestion),
    (   node_predicate(Caller, Rule)
    ->  format(string(Called), ", which ~q calls,", [Rule])
    ;   Called = ""
    ),
    format(string(Text), "~q~w is not defined, so it has no answers.~w",
           [Predicate, Called, Suggestion]).
