# Cargo starts each test binary through this. Results go to files, where no print of a test lands.

# Doc tests are rustdoc's to report. A custom harness lacks this setting of libtest, and its flags too.
case $1 in */rust_out) exec "$@" ;; esac
grep -q RUST_TEST_NOCAPTURE "$1" || exec "$@"

# The compiler lists a binary's sources beside it. One that holds no selected file is left out.
sources() { sed -n 's/:$//p' "$1.d" | sed 's/\\ / /g; s|.*\.\./||'; }
if [ -f "$ASSAY_RECORD/selected" ] && [ -f "$1.d" ]; then
  sources "$1" | grep -qFf - "$ASSAY_RECORD/selected" || exit 0
fi
[ -f "$ASSAY_RECORD/probed" ] && [ -f "$1.d" ] && export ASSAY_TEST_FILE="$(sources "$1" | tr '\n' '\t')"

# An earlier step of this relay, whose records end in its process id too, has run it.
for earlier in "${ASSAY_RECORD%/*}"/*-"${ASSAY_RECORD##*-}/${1##*/}.package"; do [ -f "$earlier" ] && exit 0; done

record=$ASSAY_RECORD/${1##*/}
binary=$1
shift
printf %s "$CARGO_PKG_NAME" >"$record.package"
"$binary" --list --logfile "$record.list" "$@" >/dev/null 2>&1
exec "$binary" --logfile "$record.log" "$@"
