:- module(kb_definable,
          [ check_definable/1           % +Head
          ]).
:- use_module('../base/limits', [tuning/2]).
:- use_module('../base/refusal', [refuse/2, refuse_syntax/2]).
:- use_module('../text/printing', [brief/2]).
:- use_module(builtins, [reserved/3]).

/** <module> Which heads a knowledge base may have, and what to write in place of the others */

%!  check_definable(+Head) is det.
%
%   Refuses a head that no knowledge base may have.

check_definable(Head) :-
    (   atom(Head)
    ;   compound(Head),
        \+ compound_name_arity(Head, _, 0),
        \+ compound_name_arity(Head, [], _),
        \+ is_dict(Head)
    ),
    !,
    functor(Head, Name, Arity),
    tuning(arity, Max),
    (   reserved(Name, Arity, Reason)
    ->  refuse_reserved(Name/Arity, Reason)
    ;   Arity > Max
    ->  refuse(input_too_large,
               [ detail("~q has ~D arguments, and the limit is ~D"-[Name, Arity, Max]),
                 hint("Put the values in a list."),
                 max(Max)
               ])
    ;   true
    ).
check_definable(Head) :-
    (   var(Head)
    ->  Text = "a variable"
    ;   brief(Head, Text)
    ),
    refuse_syntax("~w cannot be a fact or the head of a rule"-[Text],
                  "Start with a lower-case name, with any arguments in parentheses: \c
                   likes(ann, tea). A name with no arguments takes no parentheses.").

refuse_reserved(Predicate, _) :-
    special_head(Predicate, Detail, Hint),
    !,
    refuse(reserved_predicate, [detail(Detail), hint(Hint)]).
refuse_reserved(Name/Arity, Reason) :-
    reason_text(Reason, Why),
    (   other_name(Name, Other)
    ->  true
    ;   sub_atom(Name, 0, 1, _, First),
        char_type(First, lower)
    ->  atom_concat(my_, Name, Other)
    ;   Other = related
    ),
    refuse(reserved_predicate,
           [ detail("~q cannot be defined: it is ~w"-[Name/Arity, Why]),
             hint("Use another name, such as ~q."-[Other/Arity])
           ]).

special_head((:)/2, "a head cannot name a module",
             "Leave out the part before the colon. To keep facts apart, use a namespace.").
special_head((',')/2, "a comma joins goals, and cannot join facts",
             "End each fact with a period: a(1). b(2).").
special_head('[|]'/2, "a list is not a clause",
             "Send the clauses one after another, each with its period: a(1). b(2).").
special_head((dynamic)/1, "a declaration is not a fact",
             "Put :- before it, as in :- dynamic owner/2.").
special_head(Name/1, "~w/1 cannot be defined, and is not needed to store a clause"-[Name],
             "Send the clause by itself: likes(ann, tea).") :-
    memberchk(Name, [asserta, assertz]).
special_head(Name/1, "~w/1 cannot be defined, and storing it would remove nothing"-[Name],
             "Send what is inside to <<prolog_retract>>.") :-
    memberchk(Name, [retract, retractall]).
special_head(Name/1, "a negation cannot be stored: what is not stored is false already",
             "To ask what would hold without a fact, pass it as `<<without>>`; to remove it, use \c
              <<prolog_retract>>. To record a denial, give it a name of its own, \c
              such as is_not/1 or dislikes/2.") :-
    memberchk(Name, [\+, not]).
special_head((->)/2, "-> chooses between goals, and does not make a rule",
             "Write Conclusion :- Condition.").

reason_text(built_in, "built into Prolog").
reason_text(type_test, "one of Prolog's type tests").
reason_text(calls_goal, "a built-in that calls a goal").
reason_text(hook, "a hook that rewrites clauses").
reason_text(syntax, "part of Prolog's syntax").

other_name(member, member_of).
other_name(length, length_of).
other_name(number, number_of).
other_name(limit, limit_of).
other_name(offset, offset_of).
other_name(when, happens_at).
other_name(open, is_open).
other_name(close, is_close).
other_name(read, can_read).
other_name(write, can_write).
other_name(call, calls).
other_name(include, includes).
other_name(exclude, excludes).
other_name(between, lies_between).
other_name(not, is_not).
