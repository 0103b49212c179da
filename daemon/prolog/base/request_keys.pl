:- module(kb_request_keys,
          [ check_keys/2,               % +Message, +Keys
            argument/4                  % +Request, +Key, +Default, -Value
          ]).
:- set_module(base(system)).

/** <module> The keys of a request from the daemon */

%!  check_keys(+Message:dict, +Keys:list(atom)) is det.
%
%   Message has no key but Keys. A misspelt key would otherwise take its default.
%
%   @error existence_error(request_key, Key)

check_keys(Message, Keys) :-
    (   get_dict(Key, Message, _),
        \+ memberchk(Key, Keys)
    ->  throw(error(existence_error(request_key, Key), _))
    ;   true
    ).

%!  argument(+Request:dict, +Key, +Default, -Value) is det.
%
%   Value is Default if Key is absent or `null`.

argument(Request, Key, Default, Value) :-
    (   get_dict(Key, Request, Given),
        Given \== null
    ->  Value = Given
    ;   Value = Default
    ).
