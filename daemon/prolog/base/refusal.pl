:- module(kb_refusal,
          [ refuse/2,                   % +Code, +Fields
            refuse_syntax/2,            % +Detail, +Hint
            throw_refusal/1,            % +Error
            catch_refusal/3,            % :Goal, -Error, :Recovery
            is_refusal/2,               % +Ball, -Error
            in_argument/2,              % +Argument, :Goal
            sentence/2                  % +Template, -Text
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).

/** <module> Refusing a request

A refusal is an exception that carries the reply's `error` object.
*/

:- meta_predicate
    catch_refusal(0, -, 0),
    in_argument(+, 0).

%!  refuse(+Code:atom, +Fields:list)
%
%   Throws a refusal. Fields are Key(Value); the value of `detail` and `hint`
%   is a template for sentence/2.

refuse(Code, Fields) :-
    maplist(field_pair, Fields, Pairs),
    dict_pairs(Error, error, [code-Code|Pairs]),
    throw_refusal(Error).

field_pair(Field, Key-Value) :-
    Field =.. [Key, Given],
    (   memberchk(Key, [detail, hint])
    ->  sentence(Given, Value)
    ;   Value = Given
    ).

%!  refuse_syntax(+Detail, +Hint)
%
%   A syntax error of a whole term, so it is placed at the term's start.

refuse_syntax(Detail, Hint) :-
    refuse(syntax_error, [detail(Detail), hint(Hint), line(1), column(1)]).

%!  sentence(+Template, -Text:string) is det.
%
%   Template is text, or Format-Arguments.

sentence(Format-Arguments, Text) :-
    !,
    format(string(Text), Format, Arguments).
sentence(Plain, Text) :-
    text_to_string(Plain, Text).

%!  throw_refusal(+Error:dict)
%!  catch_refusal(:Goal, -Error:dict, :Recovery)

throw_refusal(Error) :-
    throw('$kb_refusal'(Error)).

catch_refusal(Goal, Error, Recovery) :-
    catch(Goal, '$kb_refusal'(Error), Recovery).

%!  is_refusal(+Ball, -Error:dict) is semidet.

is_refusal(Ball, Error) :-
    subsumes_term('$kb_refusal'(_), Ball),
    Ball = '$kb_refusal'(Error),
    is_dict(Error),
    forall(member(Key, [code, detail]),
           get_dict(Key, Error, _)).

%!  in_argument(+Argument:atom, :Goal)
%
%   A refusal by Goal names the argument of the call that is at fault.

in_argument(Argument, Goal) :-
    catch_refusal(Goal, Error,
                  ( put_dict(argument, Error, Argument, Placed),
                    throw_refusal(Placed)
                  )).
