:- module(kb_source_clauses,
          [ source_clause/4,            % +Ns, +Head, -Body, -Source
            source_id/2,                % +Source, -Id
            rule_text/3,                % +Ns, +Id, -Text
            namespace_syntax/3          % +Ns, +Quotes, -Syntax
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/host', [clause_id/3]).
:- use_module('../text/operators', [operator_module/2]).
:- use_module('../text/printing', [clause_text/4]).
:- use_module('../store/store', [namespace_operators/2, segment_fact/3, stored_rule/5]).
:- use_module(call_graph, [goal_node/3, node_parts/3]).

/** <module> A namespace's clauses as their authors wrote them */

%!  source_clause(+Ns, +Head, -Body, -Source) is nondet.
%
%   The clauses in force whose head unifies with Head, in order. In Body, the
%   negated goal of a default rule is inside '$non_default'/1; as Head, such a
%   goal gives the clauses that are not defaults. Source is rule(Id) or
%   fact(Name, Reference), for source_id/2.

source_clause(Ns, Goal, Body, Source) :-
    goal_node(Goal, Head, Node),
    node_parts(Ns, Node, Parts),
    member(Part, Parts),
    part_clause(Part, Ns, Head, Body, Source).

part_clause(rule(Id), Ns, Head, Body, rule(Id)) :-
    stored_rule(Id, Ns, Head, Body, _).
part_clause(facts(Segment), _, Head, true, fact(Name, Reference)) :-
    functor(Head, Name, _),
    segment_fact(Segment, Head, Reference).

%!  source_id(+Source, -Id:string) is det.

source_id(rule(Atom), Id) :-
    atom_string(Atom, Id).
source_id(fact(Name, Reference), Id) :-
    clause(kb_data:Stored, true, Reference),
    Stored =.. [_|Arguments],
    Fact =.. [Name|Arguments],
    clause_id(Fact, Id, _).

%!  rule_text(+Ns, +Id, -Text:string) is semidet.

rule_text(Ns, Id, Text) :-
    atom_string(Atom, Id),
    stored_rule(Atom, Ns, _, _, source(Term, Names, _)),
    namespace_syntax(Ns, string, syntax(Module, _)),
    clause_text(Term, Names, Module, Text),
    !.

%!  namespace_syntax(+Ns, +Quotes, -Syntax) is det.

namespace_syntax(Ns, Quotes, syntax(Module, Quotes)) :-
    namespace_operators(Ns, Operators),
    operator_module(Operators, Module).
