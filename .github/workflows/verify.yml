name: Verify

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - id: assay
        uses: ./
      - if: always()
        env:
          OUTCOME: ${{ steps.assay.outputs.outcome }}
        run: echo "The outcome is $OUTCOME"
