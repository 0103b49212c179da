:- module(kb_sole_term,
          [ sole_term/4                 % +Text, -Term, +Options, -Ending
          ]).

/** <module> Reading a text that holds one term, with or without its period */

%!  sole_term(+Text, -Term, +Options:list, -Ending) is det.
%
%   Options are those of read_term/3. Ending is `period`, or `open` if Text
%   lacks one. Term is `end_of_file` if Text has only layout and comments.
%
%   @error syntax_error(text_after_period), besides those of read_term/3.

sole_term(Text, Term, Options, Ending) :-
    (   catch(read_all(Text, Term, Options), error(syntax_error(end_of_file), _), fail)
    ->  Ending = period
    ;   string_concat(Text, "\n.", Closed),
        read_all(Closed, Term, Options),
        Ending = open
    ).

read_all(Text, Term, Options) :-
    setup_call_cleanup(open_string(Text, In),
                       ( read_term(In, Term, Options),
                         check_nothing_follows(In)
                       ),
                       close(In)).

check_nothing_follows(In) :-
    peek_char(In, Char),
    (   Char == end_of_file
    ->  true
    ;   char_type(Char, space)
    ->  get_char(In, _),
        check_nothing_follows(In)
    ;   character_count(In, Offset),
        (   catch(read_term(In, Next, [quasi_quotations(_)]), error(_, _), fail),
            Next == end_of_file
        ->  true
        ;   throw(error(syntax_error(text_after_period), stream(In, _, _, Offset)))
        )
    ).
