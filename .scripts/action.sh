#!/usr/bin/env bash
# The Verify step of action.yml. Its inputs arrive as INPUT_* variables.
set -euo pipefail

finish() {
  local outcomes=(pass fail error review inconclusive)
  echo "outcome=${outcomes[$1]:-error}" >>"$GITHUB_OUTPUT"
  exit "$1"
}

refuse() {
  printf '### No verdict\n\n%s\n' "$1" >>"$GITHUB_STEP_SUMMARY"
  echo "$1" >&2
  finish "$2"
}

if [[ "$(git rev-parse --is-shallow-repository)" == true ]]; then
  refuse "This clone is shallow. Check out with \`fetch-depth: 0\`, or run \`git fetch --unshallow origin\`." 2
fi

# A runner's checkout has other branches only under `origin/`.
in_clone() {
  local name
  for name in "$1" "refs/remotes/origin/${1#refs/heads/}"; do
    if git rev-parse -q --verify --end-of-options "$name^{commit}" 2>/dev/null; then return; fi
  done
  return 1
}

commit="$(in_clone "${INPUT_COMMIT:-HEAD}")" ||
  refuse "The input \`commit\` names nothing in this clone. Check the name, and fetch it." 2
flags=("--commit=$commit")
if [[ -n "$INPUT_BASE" ]]; then
  target="$(in_clone "$INPUT_BASE")" ||
    refuse "The input \`base\` names nothing in this clone. Check the name, and fetch it." 2
  base="$(git merge-base "$target" "$commit")" ||
    refuse "The base and the commit have no merge base in this clone. Check both names, and fetch them." 2
  flags+=("--base=$base")
fi
while IFS= read -r check; do
  if [[ "$check" =~ [^[:space:]] ]]; then flags+=("--check=${check%$'\r'}"); fi
done <<<"$INPUT_CHECKS"
add_flag() {
  if [[ -n "$2" ]]; then flags+=("--$1=$2"); fi
}
add_flag_for_each() {
  local word
  while IFS= read -r word; do add_flag "$1" "$word"; done < <(tr -s ',[:space:]' '\n' <<<"$2")
}
add_flag_for_each accept "$INPUT_ACCEPT"
add_flag_for_each require "$INPUT_REQUIRE"
add_flag plan "$INPUT_PLAN"
add_flag mutate "$INPUT_MUTATE"
add_flag challenge "$INPUT_CHALLENGE"
add_flag judge-model "$INPUT_JUDGE_MODEL"
add_flag base-url "$INPUT_BASE_URL"
if [[ "$INPUT_ALLOW_REQUESTS" == true ]]; then flags+=(--allow-requests); fi

# The log quotes the pull request, and the runner must not take any of that for a workflow command.
token="$(node -p 'crypto.randomUUID()')"
echo "::stop-commands::$token"
status=0
annotations="$(mktemp)"
trap 'rm -f "$annotations"' EXIT
flags+=(--markdown --details "--annotations=$annotations")
receipt="$(node "$GITHUB_ACTION_PATH/dist/cli.js" verify "${flags[@]}")" || status=$?
printf '%s\n::%s::\n' "$receipt" "$token"

if [[ -z "$receipt" ]]; then
  refuse "Assay could not verify this change. The step's log has the cause and the next step." $((status == 2 ? 2 : 70))
fi
cat "$annotations"
echo "$receipt" >>"$GITHUB_STEP_SUMMARY"
finish "$status"
