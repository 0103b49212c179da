% Tests of the rules, for `plkb test`. Each can leave out the real facts and assume others.
%
% test(ui_may_not_read_db, [without(imports(_, _)), assume([imports('src/ui/a.py', 'src/db/b.py')])]) :-
%     violation(ui_reads_db(_, _)).
