% description: Meetings that overlap and share a room or a person
% tags: calendar

% meeting(Name, Room, Start, End), with times as HHMM.
meeting(standup, loft, 0900, 0915).
meeting(design, loft, 0910, 1000).
meeting(hiring, cellar, 0945, 1030).
meeting(budget, cellar, 1030, 1100).

attends(ada, standup).
attends(ada, hiring).
attends(ben, design).
attends(ben, hiring).
attends(ben, budget).

% One may start at the moment that the other ends.
overlap(A, B) :-
    meeting(A, _, StartA, EndA),
    meeting(B, _, StartB, EndB),
    A @< B,
    StartA < EndB,
    StartB < EndA.

clash(A, B, room(Room)) :- overlap(A, B), meeting(A, Room, _, _), meeting(B, Room, _, _).
clash(A, B, person(Who)) :- overlap(A, B), attends(Who, A), attends(Who, B).
