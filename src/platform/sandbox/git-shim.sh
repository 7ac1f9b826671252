#!/bin/sh
# Stands in for git. In the repository at ASSAY_GIT_FOLDER it refuses to change the stash and, where ASSAY_GIT_INDEX
# is set, works on a copy of the index. In any other repository it is plain git.

# The real git is the next one on PATH.
set -f
IFS=:
for folder in $PATH; do
  [ -f "$folder/git" ] && [ -x "$folder/git" ] || continue
  case $folder in */git-shim) continue ;; esac
  git=$folder/git
  break
done
unset IFS
set +f
: "${git:?git is not on PATH}"

# Leaves only the words of a command, in the place that its options name, and passes them to the function $1.
with_command() (
  next=$1
  shift
  while [ $# -gt 0 ]; do
    case $1 in
      -C) cd "$2" 2>/dev/null && shift || exit 1 ;;
      --git-dir) export GIT_DIR="$2" && shift ;;
      --git-dir=*) export GIT_DIR="${1#*=}" ;;
      -c | --work-tree | --namespace) shift ;;
      -*) ;;
      *) break ;;
    esac
    shift
  done
  "$next" "$@"
)

is_ours() {
  [ "$("$git" rev-parse --git-common-dir 2>/dev/null)" -ef "$ASSAY_GIT_FOLDER" ]
}

changes_stash() {
  [ "$1" = stash ] && [ "$2" != list ] && [ "$2" != show ] && is_ours
}

# A checkout of a branch would change the files and then fail to move HEAD, so only one of paths counts.
changes_index() {
  case $1 in
    restore | mv | rm) return 0 ;;
    checkout) shift ;;
    *) return 1 ;;
  esac
  case " $* " in *" -- "?*) return 0 ;; *" -"[bB]* | *" --orphan"*) return 1 ;; esac
  for last; do :; done
  ! "$git" rev-parse --quiet --verify "$last^{commit}" >/dev/null 2>&1 &&
    "$git" ls-files --error-unmatch -- "$last" >/dev/null 2>&1
}

has_copy() {
  set -- "$ASSAY_GIT_INDEX"-*
  [ -e "$1" ]
}

# Prints the path of the copy. It is named after its source, so that it is left behind once Assay commits.
own_index() {
  case $1 in
    status | diff | ls-files | grep | clean) has_copy ;;
    *) changes_index "$@" ;;
  esac && is_ours || return
  real=$("$git" rev-parse --path-format=absolute --git-path index) && sum=$(cksum <"$real") || return
  copy=$ASSAY_GIT_INDEX-${sum%% *}
  # git rereads files that are as new as the index, so the copy must not look newer.
  [ -e "$copy" ] || { changes_index "$@" && cp "$real" "$copy" && touch -r "$real" "$copy"; } || return
  case "$* " in "rm "*"--cached "*)
    echo "This does not last: Assay commits every tracked file that is still there." >&2 ;;
  esac
  printf %s "$copy"
}

if with_command changes_stash "$@"; then
  echo "git stash is refused here: the stash is shared with the user's checkout. Copy the files, or use git diff and git apply -R." >&2
  exit 1
fi
if [ -n "$ASSAY_GIT_INDEX" ] && [ -z "$GIT_INDEX_FILE" ] && index=$(with_command own_index "$@"); then
  # A split index keeps its other part in git's directory.
  GIT_INDEX_FILE=$index exec "$git" -c core.splitIndex=false "$@"
fi
exec "$git" "$@"
