# The body of a shim. runner.ts puts the assay_* settings above it.

if [ -n "$ASSAY_EVENTS" ]; then
  eval "assay_current=\$$assay_variable"
  case $assay_current in
    *"$assay_value"*) ;;
    *) export "$assay_variable=${assay_current:+$assay_current$assay_separator}$assay_value" ;;
  esac
fi

# Leave PATH, or a version manager that looks for the system's program would come back here for ever.
assay_path=":$PATH:"
while [ "${assay_path#*":$assay_folder:"}" != "$assay_path" ]; do
  assay_path="${assay_path%%":$assay_folder:"*}:${assay_path#*":$assay_folder:"}"
done
assay_path=${assay_path#:}
PATH=${assay_path%:}
exec "$assay_program" "$@"
