# The body of Bun's shim. relay.ts puts the assay_* settings above it.

assay_whole_path=$PATH
assay_path=":$PATH:"
while [ "${assay_path#*":$assay_folder:"}" != "$assay_path" ]; do
  assay_path="${assay_path%%":$assay_folder:"*}:${assay_path#*":$assay_folder:"}"
done
assay_path=${assay_path#:}
PATH=${assay_path%:}

for assay_word in "$@"; do
  case $assay_word in -*) ;; *) break ;; esac
done
if [ -n "$ASSAY_EVENTS" ] && [ "$assay_word" = test ]; then
  ASSAY_PROJECT_NODE_OPTIONS=$NODE_OPTIONS NODE_OPTIONS= ELECTRON_RUN_AS_NODE=1 \
    exec "$assay_node" "$assay_folder/command.cjs" "$@"
fi

# Bun also runs the script that calls `bun test`, which must find this shim again. A version manager may
# look for the system's program on that PATH, so the real one is asked where it is.
assay_real=$(bun --config=/dev/null --print process.execPath 2>/dev/null) || exec bun "$@"
PATH=$assay_whole_path exec "$assay_real" "$@"
