:- module(kb_c_libraries,
          [ c_library/4,                % ?Library, ?Module, ?SharedObject, ?Predicates
            load_c_libraries/0
          ]).
:- set_module(base(system)).
:- use_module(library(lists), [member/2]).
:- use_module(library(shlib), [load_foreign_library/1]).

/** <module> SWI-Prolog's pure libraries that are written in C

Their Prolog parts are in the saved state. Their shared objects are not, and a
confined fork could not open what those link to. So each parent loads them.
*/

%!  c_library(?Library, ?Module, ?SharedObject, ?Predicates:list) is nondet.
%
%   A query may call Predicates. Left out are those that touch files or state, and
%   sha_hash_ctx/4, which takes a caller's string for a C structure. re_foldl/6
%   calls a goal, so it has a guard.

c_library(double_metaphone, double_metaphone, double_metaphone,
          [ double_metaphone/2, double_metaphone/3 ]).
c_library(isub, isub, isub,
          [ isub/4 ]).
c_library(md5, md5, md54pl,
          [ md5_hash/3 ]).
c_library(pcre, pcre, pcre4pl,
          [ re_compile/3, re_foldl/6, re_match/2, re_match/3, re_matchsub/3, re_matchsub/4,
            re_replace/4, re_replace/5, re_split/3, re_split/4 ]).
c_library(porter_stem, porter_stem, porter_stem,
          [ atom_to_stem_list/2, porter_stem/2, tokenize_atom/2, unaccent_atom/2 ]).
c_library(sha, crypto_hash, sha4pl,
          [ hash_atom/2, hmac_sha/4, sha_hash/3 ]).
c_library(snowball, snowball, snowball,
          [ snowball/3, snowball_current_algorithm/1 ]).
c_library(unicode, unicode, unicode4pl,
          [ unicode_map/3, unicode_nfc/2, unicode_nfd/2, unicode_nfkc/2, unicode_nfkd/2,
            unicode_property/2 ]).
c_library(uri, uri, uri,
          [ iri_normalized/2, iri_normalized/3, uri_authority_components/2, uri_authority_data/3,
            uri_components/2, uri_data/3, uri_data/4, uri_encoded/3, uri_iri/2, uri_is_global/1,
            uri_normalized/2, uri_normalized/3, uri_normalized_iri/2, uri_normalized_iri/3,
            uri_query_components/2, uri_resolve/3 ]).

%!  load_c_libraries is det.
%
%   The predicates of a library that cannot be loaded raise existence_error(library, Name).

load_c_libraries :-
    forall(c_library(Library, Module, SharedObject, Predicates),
           (   catch(( load_prolog_part(Library, Module),
                       load_foreign_library(Module:foreign(SharedObject))
                     ),
                     error(_, _),
                     fail)
           ->  true
           ;   forall(member(Predicate, Predicates),
                      define_as_missing(Library, Module, Predicate))
           )).

load_prolog_part(Library, Module) :-
    (   module_property(Module, file(_))
    ->  true
    ;   exists_source(library(Library)),
        use_module(library(Library), []),
        remove_expansions(Module)
    ).

% They only save a little time, and would rewrite the calls of a program's own isub/4.
remove_expansions(Module) :-
    module_property(Module, file(File)),
    forall(( member(Owner, [user, system]),
             clause(Owner:goal_expansion(_, _), _, Clause),
             clause_property(Clause, file(File))
           ),
           erase(Clause)).

define_as_missing(Library, Module, Name/Arity) :-
    functor(Head, Name, Arity),
    abolish(Module:Name/Arity),
    assertz(Module:(Head :- throw(error(existence_error(library, Library), context(Name/Arity, _))))).

:- forall(c_library(Library, Module, _, _), ignore(load_prolog_part(Library, Module))).
