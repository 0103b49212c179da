% This project's rules. An edit here counts from the next call on.
%
% A source keeps files as facts. Its pattern starts from the folder of plkb.json.
%
% :- source(imports, 'src/**', [format(imports)]).
% :- source(compose, 'docker-compose.yml').
%
% violation/1 says what is wrong. `plkb audit` prints each answer at its file and line.
%
% violation(ui_reads_db(A, B)) :-
%     imports(A, B),
%     wildcard_match('src/ui/*', A),
%     wildcard_match('src/db/*', B).

