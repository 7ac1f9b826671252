# `go test` starts each package's test binary through this, in the package's folder.

record=$(mktemp "$ASSAY_RECORD/binary-XXXXXX")
pwd -P >"$record"
[ -f "$ASSAY_RECORD/probed" ] && export ASSAY_TEST_FILE="$(pwd -P)"
binary=$1
shift

case " $* " in *" -test.v=test2json "*)
  # After one line with the framing mark, Go takes no unmarked line for a result.
  printf '\026=== NAME  \n'
  # The command's own -v would turn the marks off.
  for argument; do
    shift
    case $argument in -test.v | -test.v=true | -test.v=false) ;; *) set -- "$@" "$argument" ;; esac
  done
  ;;
esac

# The testing package completes this log only when it has run every test.
exec "$binary" "-test.testlogfile=$record.log" "$@"
