
# Where a goal or a clause starts, offer the knowledge base's predicates.
_plkb_with_predicates() {
    _plkb "$@"
    local word=${COMP_WORDS[COMP_CWORD]#[\'\"]} takes_goal='^(query|why|watch|graph|audit|interview|list|log|assert|retract|schema|rename)$'
    if [[ $word != -* && ${COMP_WORDS[COMP_CWORD - 1]} =~ $takes_goal ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$("${COMP_WORDS[0]}" predicate-names 2> /dev/null)" -- "$word")
        compopt -o nospace 2> /dev/null
    fi
}
complete -F _plkb_with_predicates -o bashdefault -o default plkb
