# .ci/run on every change; .ci/full every week, for a release, and on request.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  schedule:
    - cron: "0 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      # LeakSanitizer traces its own process.
      options: --init --cap-add SYS_PTRACE
    steps:
      - &install-git
        name: Install git, without which the checkout is no repository
        run: |
          apt-get -qq update
          apt-get -qq install --yes --no-install-recommends ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
      - run: .ci/run

  full:
    if: github.ref_type == 'tag' || github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    container:
      image: debian:12
      # The part `debian` mounts file systems.
      options: --init --privileged
    steps:
      - *install-git
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The part `released` reads earlier commits.
      - name: Install micromamba, which fetches Go, vcpkg and actionlint
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/full
