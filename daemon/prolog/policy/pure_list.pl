:- module(kb_pure_list,
          [ pure_builtins/1,            % -Predicates
            pure_library/3,             % ?Library, ?Visibility, ?Exports
            graph_predicate/1,          % ?Predicate
            takes_ugraph/2,             % ?Predicate, ?Place
            guarded/1,                  % -Predicates
            trait_of/2                  % ?Trait, -Predicates
          ]).

/** <module> The list of what a query may call

Only tables, which builtins.pl reads. Whatever SWI-Prolog defines is unsafe, unless
this file or library/c_libraries.pl lists it.
*/

%!  pure_builtins(-Predicates:list) is multi.

pure_builtins([ true/0, fail/0, false/0, repeat/0, (=)/2, (\=)/2, (==)/2, (\==)/2, (@<)/2,
                (@>)/2, (@=<)/2, (@>=)/2, (=@=)/2, (\=@=)/2, (?=)/2, compare/3, same_term/2,
                unify_with_occurs_check/2, subsumes_term/2, unifiable/3 ]).
pure_builtins([ var/1, nonvar/1, atom/1, number/1, atomic/1, compound/1, callable/1, is_list/1,
                string/1, integer/1, float/1, rational/1, rational/3, ground/1, nonground/2,
                blob/2, attvar/1, cyclic_term/1, acyclic_term/1, is_dict/1, is_dict/2,
                is_stream/1, is_most_general_term/1 ]).
pure_builtins([ (is)/2, (<)/2, (>)/2, (=<)/2, (>=)/2, (=:=)/2, (=\=)/2, succ/2, plus/3,
                between/3, divmod/4, nth_integer_root_and_remainder/4, bounded_number/3,
                float_class/2, float_parts/4, current_arithmetic_function/1 ]).
pure_builtins([ functor/3, functor/4, arg/3, (=..)/2, compound_name_arity/3,
                compound_name_arguments/3, copy_term/2, copy_term/4, copy_term_nat/2,
                copy_term_nat/4, duplicate_term/2, setarg/3, nb_setarg/3, term_variables/2,
                term_variables/3, term_attvars/2, term_singletons/2, numbervars/3, numbervars/4,
                var_number/2, term_hash/2, term_hash/4, variant_sha1/2, variant_hash/2,
                size_abstract_term/3, dcg_translate_rule/2 ]).
pure_builtins([ length/2, memberchk/2, sort/2, sort/4, msort/2, keysort/2 ]).
pure_builtins([ atom_codes/2, atom_chars/2, char_code/2, atom_length/2, atom_number/2,
                number_codes/2, number_chars/2, number_string/2, atom_string/2, name/2,
                atom_concat/3, atomic_concat/3, atomic_list_concat/2, atomic_list_concat/3,
                atomics_to_string/2, atomics_to_string/3, atom_prefix/2, sub_atom/5,
                sub_atom_icasechk/3, upcase_atom/2, downcase_atom/2, char_type/2, code_type/2,
                collation_key/2, term_to_atom/2,
                atom_to_term/3, term_string/2, string_chars/2, string_codes/2, string_code/3,
                get_string_code/3, string_bytes/3, string_concat/3, string_length/2,
                string_lower/2, string_upper/2, sub_string/5, split_string/4,
                text_to_string/2 ]).
pure_builtins([ file_base_name/2, file_directory_name/2, file_name_extension/3,
                is_absolute_file_name/1 ]).
pure_builtins([ get_dict/3, get_dict/5, put_dict/3, put_dict/4, del_dict/4, dict_pairs/3,
                dict_create/3, select_dict/3, (:<)/2, (>:<)/2 ]).
pure_builtins([ write/1, writeln/1, writeq/1, print/1, write_canonical/1, nl/0, tab/1,
                put_char/1, put_code/1, put/1, flush_output/0, ttyflush/0, current_output/1 ]).
pure_builtins([ get_time/1, statistics/2, sleep/1, stamp_date_time/3, date_time_stamp/2,
                garbage_collect/0 ]).
pure_builtins([ not/1, tnot/1, once/1, ignore/1, forall/2, findall/3, findall/4, findnsols/4,
                findnsols/5, bagof/3, setof/3, freeze/2, call_cleanup/2, setup_call_cleanup/3,
                setup_call_catcher_cleanup/4, call_residue_vars/2, call_with_depth_limit/3,
                call_with_inference_limit/3 ]).

%!  pure_library(?Library, ?Visibility, ?Exports) is nondet.
%
%   Visibility is `autoloaded` as in SWI-Prolog; `offered` where we offer what
%   SWI-Prolog needs a directive for; or `imported` where the names are too
%   common for that. Exports is `all`, except(List) or only(List).

pure_library(aggregate, autoloaded, all).
pure_library(apply, autoloaded, all).
pure_library(apply_macros, autoloaded, only([])).
pure_library(assoc, autoloaded, all).
pure_library(backcomp, autoloaded,
             only([ sumlist/2, concat_atom/2, concat_atom/3, string_to_atom/2,
                    string_to_list/2, merge_set/3 ])).
pure_library(base64, autoloaded, all).
pure_library(charsio, autoloaded,
             only([atom_to_chars/2, number_to_chars/2, write_to_chars/2])).
pure_library(clpb, offered, all).
pure_library(clpfd, autoloaded, all).
pure_library(clpq, offered, all).
pure_library(clpr, imported, all).
pure_library(ctypes, autoloaded, all).
pure_library(date, autoloaded, all).
pure_library(dcg/basics, offered, all).
pure_library(dcg/high_order, offered, all).
pure_library(debug, autoloaded, only([])).
pure_library(dicts, autoloaded, except([dict_fill/4])).
pure_library(dif, autoloaded, all).
pure_library(error, autoloaded, except([current_type/3])).
pure_library(hashtable, autoloaded, all).
pure_library(heaps, autoloaded, all).
pure_library(listing, autoloaded, only([portray_clause/1])).
pure_library(lists, autoloaded, all).
pure_library(nb_rbtrees, autoloaded, all).
pure_library(nb_set, autoloaded, all).
pure_library(occurs, autoloaded, all).
pure_library(option, autoloaded, except([meta_options/3])).
pure_library(ordsets, autoloaded, all).
pure_library(oset, autoloaded, all).
pure_library(pairs, autoloaded, all).
pure_library(prolog_code, autoloaded, only([comma_list/2, semicolon_list/2])).
pure_library(random, autoloaded, except([setrand/1, getrand/1])).
pure_library(rbtrees, autoloaded, all).
pure_library(simplex, imported, all).
pure_library(solution_sequences, autoloaded, all).
pure_library(sort, autoloaded, all).
pure_library(strings, autoloaded, only([string_lines/2, dedent_lines/3, indent_lines/3])).
pure_library(tabling, autoloaded, only([])).
pure_library(terms, autoloaded, all).
pure_library(ugraphs, autoloaded, all).
pure_library(utf8, autoloaded, all).
pure_library(varnumbers, autoloaded, all).
pure_library(when, autoloaded, all).
pure_library(writef, autoloaded, all).
pure_library(yall, autoloaded, only([is_lambda/1])).

%!  graph_predicate(?Predicate) is nondet.
%
%   Ours, in eval/graphs.pl. Each calls the predicate that its first argument names.

graph_predicate(cycle_breakers/2).
graph_predicate(shortest_cycle/3).
graph_predicate(shortest_path/5).
graph_predicate(strong_component/2).
graph_predicate(topological_stage/3).

%!  takes_ugraph(?Predicate, ?Place) is nondet.
%
%   Those of library(ugraphs) whose names people also give to their own predicates, each with
%   the place of a graph. They are guarded, to tell when one is called as if it were stored.

takes_ugraph(compose/3, 2).
takes_ugraph(edges/2, 1).
takes_ugraph(neighbors/3, 2).
takes_ugraph(neighbours/3, 2).
takes_ugraph(reachable/3, 2).

%!  guarded(-Predicates:list) is det.
%
%   Pure for some arguments only, or in need of the namespace. A call goes to
%   the predicate of guards.pl whose name has `safe_` in front.

guarded([ apply/2, b_getval/2, b_setval/2, clause/2, copy_term/3, current_op/3,
          current_predicate/1, current_predicate/2, flush_output/1, format/1, format/2,
          format/3, format_time/3, format_time/4, frozen/2, nl/1, normalize_space/2,
          portray_clause/2, print/2, put_char/2, re_foldl/6, read_term_from_atom/3, tab/2,
          term_string/3, throw/1, wildcard_match/2, wildcard_match/3, write/2,
          write_canonical/2, write_length/3, write_term/2, write_term/3, writeln/2, writeq/2 ]).

%!  trait_of(?Trait, -Predicates:list) is nondet.
%
%   What tabling and integrity rules must know of a predicate. library(Name)
%   stands for all of a library. `tables` is for one that keeps a table of its own, as pcre
%   does of its compiled patterns.

trait_of(computes,
         [ (is)/2, '#='/2 ]).
trait_of(prints,
         [ write/1, write/2, writeln/1, writeln/2, writeq/1, writeq/2, print/1, print/2,
           write_canonical/1, write_canonical/2, write_term/2, write_term/3, nl/0, nl/1, tab/1,
           tab/2, put_char/1, put_char/2, put_code/1, put/1, format/1, format/2, format/3,
           portray_clause/1, portray_clause/2, writef/1, writef/2 ]).
trait_of(constrains,
         [ dif/2, freeze/2, when/2, library(clpfd), library(clpb), library(clpq),
           library(clpr) ]).
trait_of(chance,
         [ get_time/1, statistics/2, random_labeling/2, library(random) ]).
trait_of(sleeps,
         [ sleep/1 ]).
trait_of(mutates,
         [ setarg/3, nb_setarg/3, b_setval/2, library(nb_set), library(nb_rbtrees),
           library(hashtable) ]).
trait_of(tables,
         [ library(pcre) ]).
trait_of(unknown,
         [ apply/2, clause/2, current_predicate/1, current_predicate/2, re_foldl/6 ]).
