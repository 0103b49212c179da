:- module(kb_where,
          [ send_where/1                % +Signal
          ]).
:- use_module('../host', [send/1]).
:- use_module(origin, [source_predicate/2]).

/** <module> Where a query was when its time ran out */

%!  send_where(+Signal) is det.

send_where(_) :-
    prolog_current_frame(Frame),
    (   advice(Module, Advice),
        frame_in(Frame, 2000, Module, Predicate)
    ->  format(string(Hint), "The time ran out in ~q. ~w, or raise timeout_ms.",
               [Predicate, Advice])
    ;   Hint = "The time ran out in the goal itself. Put the most selective goals first, give \c
                a limit, or raise timeout_ms."
    ),
    send(_{where: _{hint: Hint}}).

% A rule says more than the facts that it happens to be reading.
advice(kb_code, "Check that any recursion has a way to end, bind more of its arguments").
advice(kb_data, "Bind more of its arguments, give a limit").

frame_in(Frame, Budget, Module, Predicate) :-
    (   prolog_frame_attribute(Frame, predicate_indicator, Indicator),
        Indicator = Module:Name/_,
        source_predicate(Name, Found)
    ->  Predicate = Found
    ;   succ(Left, Budget),
        prolog_frame_attribute(Frame, parent, Parent),
        frame_in(Parent, Left, Module, Predicate)
    ).
