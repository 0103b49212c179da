:- module(kb_where,
          [ send_where/1                % +Signal
          ]).
:- use_module('../host', [send/1]).
:- use_module(origin, [source_predicate/2]).

/** <module> Where a query was when its time ran out */

%!  send_where(+Signal) is det.

send_where(_) :-
    prolog_current_frame(Frame),
    (   running(Frame, 2000, Predicate)
    ->  format(string(Hint),
               "The time ran out in ~q. Check that its recursion has a way to end, bind more of \c
                its arguments, or raise timeout_ms.",
               [Predicate])
    ;   Hint = "The time ran out in the goal itself. Put the most selective goals first, give \c
                a limit, or raise timeout_ms."
    ),
    send(_{where: _{hint: Hint}}).

% A rule says more than the facts that it happens to be reading.
running(Frame, Budget, Predicate) :-
    (   frame_in(Frame, Budget, kb_code, Predicate)
    ->  true
    ;   frame_in(Frame, Budget, kb_data, Predicate)
    ).

frame_in(Frame, Budget, Module, Predicate) :-
    (   prolog_frame_attribute(Frame, predicate_indicator, Indicator),
        Indicator = Module:Name/_,
        source_predicate(Name, Found)
    ->  Predicate = Found
    ;   succ(Left, Budget),
        prolog_frame_attribute(Frame, parent, Parent),
        frame_in(Parent, Left, Module, Predicate)
    ).
