#!/bin/sh
# Records rustdoc's folder and its own output. It captures what doc tests print, unless told not to.

case " $* " in *" --test "*) ;; *) exec rustdoc "$@" ;; esac
# Doc tests lie in the library's sources.
[ -f "$ASSAY_RECORD/selected" ] && ! grep -qvE '/tests/[^/]+$' "$ASSAY_RECORD/selected" && exit 0

for argument; do
  shift
  case $argument in --nocapture | --no-capture) argument= ;; esac
  set -- "$@" "$argument"
done
case " $* " in *" --format"*) ;; *) set -- "$@" --test-args --format=pretty ;; esac

record=$(mktemp "$ASSAY_RECORD/doc-XXXXXX")
pwd -P >"$record"
{
  rustdoc "$@"
  echo $? >"$record.status"
} | tee "$record.log"
exit "$(cat "$record.status")"
