:- module(compatibility_compatibility, []).
:- use_module('../../base/hooks', []).

/** <module> Harmless predicates that older programs call

Their library is not pure as a whole, so they are offered one by one. A
namespace's own predicate of the same name takes their place.
*/

:- public
    succeed/1,
    power/4.

kb_hooks:fallback(otherwise/0, compatibility_compatibility:succeed, []).
% Tables last for one query, so there is never a stale one to abolish.
kb_hooks:fallback(abolish_all_tables/0, compatibility_compatibility:succeed, []).
kb_hooks:fallback(pow/3, compatibility_compatibility:power, []).

succeed(_Ns).

power(_Ns, Base, Exponent, Power) :-
    Power is Base ** Exponent.
