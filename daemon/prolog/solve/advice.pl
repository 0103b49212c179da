:- module(solve_advice,
          [ advice/3                    % +Ball, +Context, -Advice
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../library/error_advice', [error_advice/2]).
:- use_module('../policy/meta_goals', [body_goal/2]).
:- use_module('../text/spelling', [closest/4, did_you_mean/2]).
:- use_module('../text/syntax_advice', [syntax_advice/5]).
:- use_module('../text/tokens', [text_tokens/2]).
:- use_module(libraries, [library_export/2]).
:- use_module(loops, [loop_advice/2]).
:- use_module(source, [program_module/1, program_predicate/1]).
:- use_module(stack, [raised_in/1]).

/** <module> How to mend the program that raised an error
*/

%!  advice(+Ball, +Context:dict, -Advice:string) is nondet.
%
%   The first solution is the best. Context may have the `text` that was
%   being loaded, or the `goals` of the clause that was running.

advice(Ball, Context, Advice) :-
    (   subsumes_term(error(_, _), Ball)
    ->  Ball = error(Formal, Detail),
        nonvar(Formal),
        fix(Formal, Detail, Context, Format-Arguments)
    ;   ball_fix(Ball, Format-Arguments)
    ),
    format(string(Advice), Format, Arguments).

ball_fix(time_limit_exceeded,
         'The program''s own call_with_time_limit/2 ran out. Catch `time_limit_exceeded`, or allow more time.'-[]).
ball_fix(_, 'The program threw this itself. Wrap the goal in catch/3, or mend what led to the throw.'-[]).

fix(Formal, _, _, '~w'-[Advice]) :-
    error_advice(Formal, Advice).
fix(syntax_error(_), _, Context, '`~w` is an operator only after `:- use_module(library(~w)).` \c
                                   Put that line first in the code.'-[Name, Library]) :-
    get_dict(text, Context, Text),
    missing_operator(Text, Name, Library).
fix(syntax_error(Kind), _, Context, 'The likely cause: ~w. ~w'-[Problem, Hint]) :-
    program_module(Module),
    (   get_dict(text, Context, Text)
    ->  true
    ;   Text = ""
    ),
    syntax_advice(Kind, Text, Module, Problem, Hint).
fix(Formal, _, Context,
    'A period with no space after it reads as access to a dict. Put a space or a new line after \c
     each clause''s period.'-[]) :-
    (   Formal = type_error(dict, _)
    ;   Formal = instantiation_error,
        get_dict(text, Context, Text),
        text_tokens(Text, Tokens),
        append(_, [other(')'), symbol('.'), Next|_], Tokens),
        memberchk(Next, [word(Name), functor(Name)]),
        atom_concat(').', Name, Joined),
        sub_atom(Text, _, _, _, Joined)
    ).
fix(existence_error(procedure, Qualified), _, _, Fix) :-
    strip_module(Qualified, _, Predicate),
    undefined_fix(Predicate, Fix).
fix(existence_error(source_sink, library(Name)), _, _,
    'library(~w) is another Prolog''s. Here, ~w.'-[Name, Instead]) :-
    foreign_library(Name, Instead).
fix(existence_error(source_sink, library(Name)), _, _,
    'SWI-Prolog has no library(~w) here. The constraint libraries are clpfd, clpq, clpr, clpb and chr; \c
     lists, apply and aggregate need no loading.'-[Name]).
fix(existence_error(matching_rule, Goal), _, _,
    'No `=>` rule matches ~p. Add a rule for that case.'-[Goal]).
fix(instantiation_error, Detail, Context,
    'A CLP(FD) variable has no finite domain when it is labeled. \c
     Give each one a range first, as in `Vars ins 1..9`.'-[]) :-
    calls(Context, [label/1, labeling/2, indomain/1]),
    raised_in(clpfd),
    \+ ( subsumes_term(context(_:_/2, _), Detail),
         Detail = context(_:Name/2, _),
         constraint_for(Name, _),
         calls(Context, [Name/2])
       ).
fix(instantiation_error, Detail, Context, Format-[Name]) :-
    (   raised_in(clause),
        calls(Context, [(is)/2]),
        \+ mentions(Context, [call])
    ->  Name = (is)
    ;   Detail = context(Qualified, _),
        ground(Qualified),
        strip_module(Qualified, _, Name/_)
    ),
    (   constraint_for(Name, Constraint),
        has_range(Context)
    ->  format(atom(Format), '`~~w` needs numbers, and a CLP(FD) variable has none until it is labeled. \c
                              Write `~w`, or move the goal after the one that binds its variables.', [Constraint])
    ;   constraint_for(Name, _)
    ->  Format = '`~w` needs every variable in its expressions bound to a number. Move it after the goals \c
                  that bind them and check their spelling, or use library(clpfd), whose `#=` and `#<` \c
                  work on unknowns.'
    ;   Format = '`~w` was called with an unbound input. Move it after the goal that binds that \c
                  variable, and check the variable''s spelling.'
    ).
fix(instantiation_error, _, _,
    'A variable is still unbound where a value is needed. Bind it in an earlier goal. \c
     With CLP(FD), give each variable a range before label/1.'-[]).
fix(type_error(evaluable, Name/0), _, _,
    '`~q` is an atom, not a number. Variables start with a capital letter; a named quantity must be \c
     looked up first, as in `value(~q, V), X is V + 1`.'-[Name, Name]).
fix(type_error(evaluable, '[|]'/2), _, _,
    'A list is not a number. Use sum_list/2, max_list/2 or length/2.'-[]).
fix(type_error(evaluable, Name/Arity), _, _,
    '~q is not an arithmetic function. A predicate returns nothing: call it first with one more \c
     argument for its result, and compute with that.'-[Name/Arity]).
fix(type_error(integer, Number), _, _,
    '~p is not an integer. `/` can give a float: use `//`, or round with round/1 or truncate/1.'-[Number]) :-
    number(Number).
fix(type_error(integer, List), _, Context,
    '`in` gives one variable a range. For a list, write `ins`, as in `Vars ins 1..9`.'-[]) :-
    is_list(List),
    mentions(Context, [in, clpfd_in]).
fix(type_error(Type, Value), _, _,
    'Pass a value of type ~w in place of ~W, and check the order of the arguments.'-[Type, Value, Options]) :-
    brief(Options).
fix(uninstantiation_error(Value), _, _, 'Pass a fresh variable in place of ~W.'-[Value, Options]) :-
    brief(Options).
fix(domain_error(clpfd_expression, Value), _, _,
    'CLP(FD) takes only integers and `+ - * // div mod rem ^ abs min max`, not ~W. \c
     Use `//` to divide, number the names, and use library(clpq) for fractions.'-[Value, Options]) :-
    brief(Options).
fix(domain_error(clpfd_domain, Value), _, _,
    'A CLP(FD) range has integers, `inf` or `sup` at its ends, as in `1..9`, and is not ~W.'-[Value, Options]) :-
    brief(Options).
fix(domain_error(Domain, Value), _, _,
    '~W is outside the domain ~w. Test the value before this goal, or mend the goal that made it.'-
    [Value, Options, Domain]) :-
    brief(Options).
fix(evaluation_error(zero_divisor), _, _, 'A divisor is zero. Guard the division with `Divisor =\\= 0`.'-[]).
fix(evaluation_error(float_overflow), _, _,
    'The result is too large for a float. Integers have no limit: use `^` and `//`.'-[]).
fix(evaluation_error(_), _, _,
    'The function has no value there, as for 0/0.0, sqrt(-1) or log(0). Test its argument first.'-[]).
fix(permission_error(load, file, Name), _, _, 'Write library(~w), not the bare name.'-[Name]) :-
    atom(Name),
    once(library_export(Name, _)).
fix(permission_error(_, _, _), Detail, _,
    'A program has no files, processes, threads, network or environment. Put the data in the code \c
     as facts, or in a rule base, and print results with format/2.'-[]) :-
    subsumes_term(context(_, confined), Detail).
fix(permission_error(_, _, Qualified), _, _, Fix) :-
    strip_module(Qualified, _, Name/Arity),
    protected_fix(Name/Arity, Fix).
fix(resource_error(_), Overflow, _, '~w'-[Advice]) :-
    is_dict(Overflow),
    findall(Predicate, overflow_predicate(Overflow, Predicate), Running),
    loop_advice(Running, Advice).
fix(resource_error(_), _, _,
    'The program needs more memory than a call may use. Look for a recursion with no base case, \c
     or a findall/3 over endless solutions.'-[]).
fix(format(_), _, _,
    'format/2 takes a list with one item for each `~~w`, as in `format("~~w: ~~w~~n", [A, B])`.'-[]).
fix(format_argument_type(Directive, _), _, _, '`~~~w` does not take this type. `~~w` takes any.'-[Directive]).
fix(trace_error(_), _, _, 'Run it again without `trace`.'-[]).

brief([quoted(true), max_depth(8)]).

calls(Context, Predicates) :-
    get_dict(goals, Context, Body),
    body_goal(Body, Goal),
    functor(Goal, Name, Arity),
    memberchk(Name/Arity, Predicates).

% In a clause, goal expansion has turned `in` into clpfd_in/2.
has_range(Context) :-
    mentions(Context, [in, ins, clpfd_in]).

mentions(Context, Names) :-
    get_dict(goals, Context, Body),
    sub_term(Goal, Body),
    compound(Goal),
    compound_name_arity(Goal, Name, _),
    memberchk(Name, Names).

constraint_for(is, #=).
constraint_for(<, #<).
constraint_for(>, #>).
constraint_for(=<, #=<).
constraint_for(>=, #>=).
constraint_for(=:=, #=).
constraint_for(=\=, #\=).

missing_operator(Text, Name, Library) :-
    program_module(Module),
    text_tokens(Text, Tokens),
    library_export(Library, op(_, _, Name)),
    Name \== (#),                       % more often meant to start a comment
    \+ current_op(_, _, Module:Name),
    member(Token, [word(Name), symbol(Name)]),
    memberchk(Token, Tokens).

foreign_library(clpz, 'write library(clpfd), which has the same constraints').
foreign_library(dcgs, 'grammar rules and phrase/2 are built in: leave the line out').
foreign_library(Name, 'its predicates or similar ones are built in: leave the line out') :-
    memberchk(Name, [between, format, iso_ext, freeze, charsio, si]).

undefined_fix((=>)/2, 'Prolog writes "at least" as `>=`, and "if, then" as `( If -> Then ; Else )`.'-[]).
undefined_fix(Predicate, '~q is in library(~w). Put `:- use_module(library(~w)).` first in the code.'-
                         [Predicate, Library, Library]) :-
    Predicate = Name/Arity,
    (   library_export(Library, Predicate)
    ;   Fewer is Arity-2,
        library_export(Library, Name//Fewer)
    ),
    \+ ( near_own(Predicate, _),
         \+ sub_atom(Name, 0, _, _, #)
       ).
undefined_fix(Predicate, '~q is not defined.~w'-[Predicate, Question]) :-
    near_own(Predicate, Question).
undefined_fix(Predicate, '~q is not defined.~w To define it, give it clauses or, if it may have none, add \c
                          `:- dynamic ~q.` A program sees only the predicates of the knowledge base that \c
                          `<<using>>` names.'-
                         [Predicate, Question, Predicate]) :-
    closest(Predicate, Known, common_predicate(Known), Near),
    did_you_mean(Near, Question).

near_own(Predicate, Question) :-
    findall(Name/Arity, (program_predicate(Head), functor(Head, Name, Arity)), Own),
    closest(Predicate, Other, member(Other, Own), Near),
    Near \== [],
    did_you_mean(Near, Question).

common_predicate(Predicate) :-
    member(Module, [lists, apply, aggregate, pairs, clpfd]),
    module_property(Module, exports(Exports)),
    member(Predicate, Exports).
common_predicate(Predicate) :-
    member(Predicate, [ length/2, findall/3, forall/2, between/3, msort/2, sort/2, writeln/1,
                        format/2, assertz/1, atom_length/2
                      ]).

protected_fix((',')/2, 'A comma joins two facts, or a rule lacks its `:-`. End each fact with a period.'-[]).
protected_fix(Name/Arity, Format-[Name/Arity, Argument]) :-
    functor(Head, Name, Arity),
    (   program_predicate(Head)
    ->  Format = '~q has clauses in the code, so it cannot be changed. Add `:- dynamic ~q.` above them.',
        Argument = Name/Arity
    ;   Format = '~q is built in or imported, and cannot be defined again. Give yours another name, such as ~q.',
        atom_concat(my_, Name, Argument)
    ).

overflow_predicate(Overflow, Name/Arity) :-
    member(Key, [non_terminating, cycle, stack]),
    get_dict(Key, Overflow, Frames),
    member(frame(_, _:Goal, _), Frames),
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    once(program_predicate(Head)).
