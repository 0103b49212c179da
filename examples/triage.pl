% description: The first step in an incident, from what is stored and what the responder sees
% tags: interview, operations

mcp_tool(triage_incident, "Find the severity of an incident in a service, and the first thing to do about it.",
         triage(Service, Severity, Action),
         [in(service, Service), out(severity, Severity), out(action, Action)]).

% What agents have asserted, such as deployed_today(checkout), is not asked.
askable(error_percent(_, _), "What percentage of requests to ~w fail?", number).
askable(loses_data(_), "Is ~w losing or corrupting data?").
askable(deployed_today(_), "Was ~w deployed today?").
askable(healthy(_), "Is ~w healthy?").
askable(exhausted(_, _), "What is ~w short of?", [nothing, memory, disk, connections]).

uses(checkout, payments).
uses(checkout, database).
uses(search, index).

triage(Service, Severity, Action) :- severity(Service, Severity), action(Service, Action).

severity(Service, Severity) :-
    (   loses_data(Service)
    ->  Severity = critical
    ;   error_percent(Service, Percent),
        (   Percent >= 25
        ->  Severity = critical
        ;   Percent >= 2
        ->  Severity = major
        ;   Severity = minor
        )
    ).

action(Service, roll_back(Service)) :- deployed_today(Service).
action(Service, page_owner_of(Other)) :- uses(Service, Other), \+ healthy(Other).
action(Service, add(Resource)) :- exhausted(Service, Resource), Resource \== nothing.
action(Service, read_logs_of(Service)).
