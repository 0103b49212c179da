:- module(kb_arguments,
          [ request_quotes/2,           % +Request, -Quotes
            parse_goal/5,               % +Ns, +Request, +Text, -Goal, -Names
            parse_predicate/4,          % +Ns, +Request, +Text, -Predicate
            parse_term/5                % +Ns, +Request, +Text, -Term, -Names
          ]).
:- use_module('../base/limits', [daemon_limit/2, tuning/2]).
:- use_module('../base/refusal', [refuse/2, refuse_syntax/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/reading', [bind_names/3, check_no_dots/2, checked_id/2, read_text/5]).
:- use_module('../policy/definable', [check_definable/1]).
:- use_module('../analyse/source_clauses', [namespace_syntax/3]).

/** <module> The arguments that several requests share */

%!  request_quotes(+Request:dict, -Quotes) is det.
%
%   Whether "text" reads as an `atom` or a `string`.

request_quotes(Request, Quotes) :-
    (   argument(Request, strings_as_atoms, false, true)
    ->  Quotes = atom
    ;   Quotes = string
    ).

%!  parse_term(+Ns, +Request:dict, +Text, -Term, -Names:list) is det.
%
%   Reads Text as the request's `bind` and `strings_as_atoms` say. Names has
%   Name=Variable for the variables that stay unbound.

parse_term(Ns, Request, Text, Term, Names) :-
    request_quotes(Request, Quotes),
    namespace_syntax(Ns, Quotes, Syntax),
    read_text(Text, Syntax, Term, All, _),
    (   Term == end_of_file
    ->  refuse(invalid_argument,
               [ detail("the text holds no term"),
                 hint("Send a term such as likes(ann, X).")
               ])
    ;   true
    ),
    string_length(Text, Length),
    daemon_limit(maxNesting, Max),
    (   Length > Max
    ->  checked_id(Term, _)
    ;   true
    ),
    check_no_dots(Text, Term),
    argument(Request, bind, _{}, Bind),
    bind_names(Bind, All, Names).

%!  parse_goal(+Ns, +Request:dict, +Text, -Goal, -Names:list) is det.
%
%   As parse_term/5, without a leading `?-`.

parse_goal(Ns, Request, Text, Goal, Names) :-
    parse_term(Ns, Request, Text, Term, Names),
    (   subsumes_term((?- _), Term)
    ->  Term = (?- Goal)
    ;   subsumes_term((_ :- _), Term)
    ->  refuse_syntax("this is a rule, and a goal was expected",
                      "Store the rule with <<prolog_assert>>, or pass it as `<<assume>>`; then ask for \c
                       its head.")
    ;   Goal = Term
    ).

%!  parse_predicate(+Ns, +Request:dict, +Text, -Predicate) is det.
%
%   Text is Name/Arity, of a predicate that a knowledge base may define.

parse_predicate(Ns, Request, Text, Name/Arity) :-
    parse_term(Ns, Request, Text, Term, _),
    tuning(arity, Max),
    (   Term = Name/Arity,
        atom(Name),
        integer(Arity),
        between(0, Max, Arity)
    ->  functor(Head, Name, Arity),
        check_definable(Head)
    ;   refuse(invalid_argument,
               [ detail("~w does not name a predicate"-[Text]),
                 hint("Write its name and its number of arguments, as in imports/2. Quote a name that \c
                       starts with a capital.")
               ])
    ).
