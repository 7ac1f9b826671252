# The body of a shim that hands test commands to a relay. relay.ts puts the assay_* settings above it.

# Leave PATH, so that the name means the real program from here on.
assay_path=":$PATH:"
while [ "${assay_path#*":$assay_folder:"}" != "$assay_path" ]; do
  assay_path="${assay_path%%":$assay_folder:"*}:${assay_path#*":$assay_folder:"}"
done
assay_path=${assay_path#:}
PATH=${assay_path%:}

case "${ASSAY_EVENTS:+ $* }" in
  *" test "* | *" t "*)
    # The project's options for Node are not meant for the relay, which gives them back to the tests.
    ASSAY_PROJECT_NODE_OPTIONS=$NODE_OPTIONS NODE_OPTIONS= ELECTRON_RUN_AS_NODE=1 \
      exec "$assay_node" "$assay_folder/command.cjs" "$@"
    ;;
esac
exec "$assay_program" "$@"
