name: Assay verify
description: Verifies a pull request against its base, writes the receipt to the job summary, and annotates the changed lines that no test holds.

inputs:
  base:
    description: The branch or commit that the work goes into. The comparison starts at their merge base.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  commit:
    description: The commit to verify.
    default: ${{ github.event.pull_request.head.sha || github.sha }}
  checks:
    description: Commands that must pass, one a line.
  plan:
    description: A Markdown plan with the criteria.
  require:
    description: The least that every criterion must reach, proven or self-tested. Add held for every changed line.
  mutate:
    description: The time for finding changed lines that no test holds, such as 5m, or off.
    default: auto
  challenge:
    description: With on, the judge model writes tests against the change.
    default: "off"
  judge-model:
    description: The model of the evaluator and the Challenger, as PROVIDER/NAME. Give its key in the step's env.
  base-url:
    description: The address of that model's server.
  accept:
    description: Ids of findings to clear, separated by spaces, commas or line breaks.
  allow-requests:
    description: Whether to approve the files, variables and addresses that the config asks for.
    default: "false"

outputs:
  outcome:
    description: pass, fail, review, inconclusive or error.
    value: ${{ steps.verify.outputs.outcome }}

runs:
  using: composite
  steps:
    - name: Build Assay
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --ignore-scripts --no-audit --no-fund && node esbuild.mjs

    - name: Install the sandbox
      if: runner.os == 'Linux'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.scripts/action-sandbox.sh"

    - name: Verify
      id: verify
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_MUTATE: ${{ inputs.mutate }}
        INPUT_CHALLENGE: ${{ inputs.challenge }}
        INPUT_JUDGE_MODEL: ${{ inputs.judge-model }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_ALLOW_REQUESTS: ${{ inputs.allow-requests }}
      run: bash "$GITHUB_ACTION_PATH/.scripts/action.sh"
