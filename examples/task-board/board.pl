% A task board. The tasks themselves are facts in the layer session:board.

:- dynamic todo/1, doing/2, done/2, after/2.

% ready(Task): nobody has taken it, and all that it waits for is done.
ready(Task) :-
    todo(Task),
    forall(after(Task, Earlier), done(Earlier, _)).

% Whoever writes to the board, no task gets two workers.
never(two_workers(Task)) :-
    doing(Task, One),
    doing(Task, Other),
    One @< Other.
