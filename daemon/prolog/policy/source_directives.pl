:- module(kb_source_directives,
          [ source_parts/4,             % +Goal, -Name, -Pattern, -Options
            source_declaration/2        % +Goal, -Declaration
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../base/refusal', [refuse/2]).
:- use_module('../text/printing', [brief/2]).

/** <module> The directive that declares a source

The daemon reads the files. This only says what the directive means.
*/

%!  source_parts(+Goal, -Name, -Pattern, -Options) is semidet.

source_parts(Goal, Name, Pattern, Options) :-
    nonvar(Goal),
    (   Goal = source(Name, Pattern)
    ->  Options = []
    ;   Goal = source(Name, Pattern, Options)
    ).

%!  source_declaration(+Goal, -Declaration:dict) is semidet.
%
%   Fails if Goal declares no source, and refuses a malformed one.

source_declaration(Goal, _{name: NameText, root: Root, spec: Spec}) :-
    source_parts(Goal, Name, Pattern, Options),
    name_text(Name, NameText),
    pattern_text(Pattern, PatternText),
    (   is_list(Options)
    ->  maplist(option_pair(Options), Options, Pairs)
    ;   malformed(Options, "is no list of options", "Write one such as [format(imports)].")
    ),
    (   append(_, [Key-_|Later], Pairs),
        memberchk(Key-_, Later)
    ->  malformed(Key, "is given twice", "Keep one.")
    ;   dict_pairs(All, _, [pattern-PatternText|Pairs])
    ),
    (   del_dict(root, All, Root, Spec)
    ->  true
    ;   Root-Spec = null-All
    ).

name_text(Name, Text) :-
    (   atom(Name),
        atom_codes(Name, [First|Rest]),
        between(0'a, 0'z, First),
        forall(member(Code, Rest), ( Code < 128, code_type(Code, csym) )),
        atom_length(Name, Length),
        Length =< 64
    ->  atom_string(Name, Text)
    ;   malformed(Name, "cannot name a source", "Use a short word that starts with a small letter, with no arity, such as compose.")
    ).

pattern_text(Pattern, Text) :-
    (   value(text, Pattern, Text),
        Text \== ""
    ->  split_string(Text, "/", "", Names)
    ;   malformed(Pattern, "is no path", "Put it in quotes, as in 'config/*.yml'.")
    ),
    (   (   Names = [First|_],
            memberchk(First, ["", "~"])
        ;   memberchk("..", Names)
        )
    ->  refuse(path_not_allowed,
               [ detail("~w is not below the source's root"-[Text]),
                 hint("Give a path from the root, with no `..`. The root is the project's folder, else \c
                       the one that you run in, or that of `plkb-mcp --root DIR`.")
               ])
    ;   true
    ).

option_pair(Options, Option, Key-Value) :-
    (   nonvar(Option),
        Option =.. [Key|Arguments],
        option(Key, _, Type, Example)
    ->  (   (   Type == flag
            ->  Arguments == [],
                Value = true
            ;   Arguments = [Given],
                value(Type, Given, Value)
            )
        ->  true
        ;   value_advice(Key, Type, Example, Advice),
            malformed(Option, "is not a valid form of that option", Advice)
        )
    ;   options_advice(Options, Advice),
        malformed(Option, "is no option of a source", Advice)
    ).

%   option(?Key, ?Group, ?Type, ?Example)
%
%   Group stands for the formats that can use the option.

option(format, any, one_of([csv, tsv, xlsx, xls, ods, sqlite, json, jsonl, yaml, toml, lines, imports]), "format(imports)").
option(exclude, any, texts, "exclude(['tests/**'])").
option(root, any, text, "root('/srv/app')").
option(columns, tables, texts, "columns([service, team])").
option(text, tables, texts, "text([zip])").
option(row_numbers, tables, flag, "row_numbers").
option(distinct, tables, flag, "distinct").
option(header_line, with_header, line, "header_line(3)").
option(no_header, with_header, flag, "no_header").
option(decimal, delimited, one_of([point, comma]), "decimal(comma)").
option(delimiter, delimited, character, "delimiter(';')").
option(encoding, text, text, "encoding('windows-1250')").
option(sheet, workbooks, text, "sheet('Staff')").
option(table, sqlite, text, "table(users)").
option(skip_type_only, imports, flag, "skip_type_only").
option(skip_deferred, imports, flag, "skip_deferred").

in_group(any, _).
in_group(tables, Format) :- memberchk(Format, [csv, tsv, xlsx, xls, ods, sqlite]).
in_group(with_header, Format) :- memberchk(Format, [csv, tsv, xlsx, xls, ods]).
in_group(delimited, Format) :- memberchk(Format, [csv, tsv]).
in_group(text, Format) :- memberchk(Format, [csv, tsv, lines]).
in_group(workbooks, Format) :- memberchk(Format, [xlsx, xls, ods]).
in_group(sqlite, sqlite).
in_group(imports, imports).

%   With no format given, the files' names will decide it, and only the
%   daemon sees those.

options_advice(Options, "With format(~w), the other options are like these: ~w."-[Format, Listed]) :-
    option(format, _, one_of(Formats), _),
    member(Format, Formats),
    member(Option, Options),
    Option == format(Format),
    !,
    findall(Example, ( option(Key, Group, _, Example), Key \== format, in_group(Group, Format) ), Examples),
    atomic_list_concat(Examples, ', ', Listed).
options_advice(_, "The options are like these: ~w. For tables: ~w. For format(imports): ~w."-Lists) :-
    maplist(examples, [[any], [tables, with_header, delimited, text, workbooks, sqlite], [imports]], Lists).

examples(Groups, Listed) :-
    findall(Example, ( member(Group, Groups), option(_, Group, _, Example) ), Examples),
    atomic_list_concat(Examples, ', ', Listed).

value(text, Given, Text) :-
    (   atom(Given)
    ;   string(Given)
    ;   integer(Given)
    ),
    !,
    atom_string(Given, Text).
value(texts, Given, Texts) :-
    (   is_list(Given)
    ->  maplist(value(text), Given, Texts)
    ;   value(texts, [Given], Texts)
    ).
value(one_of(Choices), Given, Text) :-
    atom(Given),
    memberchk(Given, Choices),
    atom_string(Given, Text).
value(line, Line, Line) :-
    integer(Line),
    between(1, 1000000000, Line).
value(character, Given, Text) :-
    (   Given == tab
    ->  Text = "\t"
    ;   value(text, Given, Text),
        string_codes(Text, [Code]),
        Code < 128,
        \+ memberchk(Code, `"\r\n`)
    ).

value_advice(Key, one_of(Choices), _, "Use one of ~w.~w"-[Listed, Code]) :-
    !,
    atomic_list_concat(Choices, ', ', Listed),
    (   Key == format
    ->  Code = " For code in any language, use imports."
    ;   Code = ""
    ).
value_advice(_, _, Example, "Write it like ~w."-[Example]).

malformed(Term, Problem, Hint) :-
    brief(Term, Text),
    refuse(invalid_argument, [detail("~w ~w"-[Text, Problem]), hint(Hint)]).
