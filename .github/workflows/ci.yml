name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the modules pin each other by commit
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          cache-dependency-path: "**/go.sum"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2 # for the debuggers
      - name: Allow the user namespaces that the sandbox needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the programs that the tests drive, and run every make target
        run: bash .ci/run

  # This job has never been run on either system, so it may fail without failing
  # the workflow. Remove continue-on-error once it has passed.
  other-systems:
    name: ${{ matrix.system }} (never run)
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    continue-on-error: true
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Check files out with the line endings that they have
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          cache-dependency-path: "**/go.sum"
      - name: Test every module
        env:
          CI: "" # the databases and Node tools are not installed, so their tests are skipped
        run: |
          status=0
          for module in $(scripts/modules); do
            go test "./$module/..." || status=1
          done
          exit $status
