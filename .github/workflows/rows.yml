# Scores the rows that a pull request adds under submissions/. docs/standards.md has the steps.
name: Score submitted rows

on:
  pull_request:
    paths: ["submissions/**"]

permissions:
  contents: read

jobs:
  score:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The code, judges and boards are those of the base branch. The request gives only its rows.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: request
          sparse-checkout: submissions
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: pip install --index-url https://download.pytorch.org/whl/cpu torch && pip install .
      - name: Score each new or changed row
        shell: bash
        run: |
          for row in request/submissions/*.json; do
            cmp -s "$row" "${row#request/}" && continue
            if ! jq --exit-status '.private != true and (.task | startswith("gyafc") | not)' "$row"; then
              echo "A private row must not be published. Close this request and delete its branch."
              exit 1
            fi
            harness import --precision float32 -- "$row"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: leaderboards
          path: leaderboards
