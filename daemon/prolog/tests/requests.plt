:- use_module(library(plunit)).
:- use_module('../main', [handle/2]).

detail(Request, Detail) :-
    handle(Request, Reply),
    get_dict(error, Reply, Error),
    get_dict(code, Error, internal),
    get_dict(detail, Error, Detail).

:- begin_tests(requests).

test(known_keys, Predicates == []) :-
    handle(_{op: "schema", ns: "none", steps: []}, Reply),
    get_dict(predicates, Reply, Predicates).
test(an_unknown_key, forall(kb_hooks:request(Op, _, _))) :-
    atom_string(Op, Text),
    detail(_{op: Text, limt: 1}, Detail),
    once(sub_string(Detail, _, _, _, "request_key, limt")).
test(an_unknown_key_of_a_step) :-
    detail(_{op: "apply", steps: [_{do: "drop", txt: ""}]}, Detail),
    once(sub_string(Detail, _, _, _, "request_key, txt")).
test(an_unknown_operation) :-
    detail(_{op: "qurey"}, Detail),
    once(sub_string(Detail, _, _, _, "request, qurey")).

:- end_tests(requests).
