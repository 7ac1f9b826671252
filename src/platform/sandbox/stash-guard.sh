#!/bin/sh
# Stands in for git, and refuses to change the stash of the repository at ASSAY_GIT_FOLDER.

# The real git is the next one on PATH.
set -f
IFS=:
for folder in $PATH; do
  [ -f "$folder/git" ] && [ -x "$folder/git" ] || continue
  case $folder in */stash-guard) continue ;; esac
  git=$folder/git
  break
done
unset IFS

changes_stash() (
  while [ $# -gt 0 ]; do
    case $1 in
      -C) cd "$2" 2>/dev/null && shift || exit 1 ;;
      -c | --git-dir | --work-tree | --namespace) shift ;;
      -*) ;;
      *) break ;;
    esac
    shift
  done
  [ "$1" = stash ] && [ "$2" != list ] && [ "$2" != show ] &&
    [ "$("$git" rev-parse --git-common-dir 2>/dev/null)" -ef "$ASSAY_GIT_FOLDER" ]
)

if changes_stash "$@"; then
  echo "git stash is refused here: the stash is shared with the Owner. Copy the files, or use git diff and git apply -R." >&2
  exit 1
fi
exec "${git:?git is not on PATH}" "$@"
