% description: Where each alert goes, with email as the default
% tags: defaults, alerts

% For the knowledge base only: in plain Prolog the last rule would call itself for ever.

alert(disk_full, critical, database).
alert(login_spike, warning, security).
alert(slow_report, warning, analytics).
alert(key_leaked, critical, security).

route(Alert, pager) :- alert(Alert, critical, _).
route(Alert, security_chat) :- alert(Alert, _, security).
route(Alert, email) :- alert(Alert, _, _), \+ route(Alert, _).
