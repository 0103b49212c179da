:- module(kb_check_bind,
          [ check_bind/2                % +Ns, +Request
          ]).
:- use_module(library(lists), [list_to_set/2, member/2]).
:- use_module('../base/hooks', []).
:- use_module('../base/refusal', [catch_refusal/3, refuse/2]).
:- use_module('../base/request_keys', [argument/4]).
:- use_module('../text/reading', [read_text/5]).
:- use_module('../analyse/source_clauses', [namespace_syntax/3]).

/** <module> Each name of a request's `bind` must be a variable of its texts

A misspelt name would leave its variable unbound, so that a retract took every
clause. main.pl checks each request before it is served. The `check_bind`
request is for clauses, which reach `read` in several batches.
*/

kb_hooks:request(check_bind, [texts, bind], kb_check_bind:checked).

checked(_, _, _{}).

%!  check_bind(+Ns, +Request:dict) is det.

check_bind(Ns, Request) :-
    (   argument(Request, bind, _{}, Bind),
        once(get_dict(_, Bind, _)),
        once(request_text(Request, _)),
        namespace_syntax(Ns, string, Syntax),
        findall(Name, variable_name(Request, Syntax, Bind, Name), Names),
        get_dict(Unknown, Bind, _),
        \+ memberchk(Unknown, Names)
    ->  list_to_set(Names, Known),
        refuse_name(Unknown, Known)
    ;   true
    ).

request_text(Request, Text) :-
    member(Key, [goal, pattern, require, retract, assert, texts]),
    get_dict(Key, Request, Value),
    (   is_list(Value)
    ->  member(Text, Value)
    ;   Text = Value
    ).

% A text that cannot be read gets its syntax error later, if it seems to have the name.
variable_name(Request, Syntax, Bind, Name) :-
    request_text(Request, Text),
    (   catch_refusal(read_text(Text, Syntax, _, Variables, _), _, fail)
    ->  member(Name=_, Variables)
    ;   get_dict(Name, Bind, _),
        once(sub_atom(Text, _, _, _, Name))
    ).

refuse_name(Name, Known) :-
    (   Known == []
    ->  Hint = "Nothing was done. Put the variable in the text, starting with a capital letter."
    ;   atomic_list_concat(Known, ', ', List),
        Hint = "Nothing was done. The variables are: ~w."-[List]
    ),
    refuse(invalid_argument,
           [ detail("`<<bind>>` names ~w, and the text has no such variable"-[Name]),
             hint(Hint),
             argument(bind)
           ]).
