name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false, fetch-depth: 0} # test/upgrade builds the release from the history
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod, cache-dependency-path: "**/go.sum"}
      - uses: actions/setup-node@v5
        with: {node-version: 22}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: 17}
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: make compose
      - name: Send a recording and find its session
        run: |
          key=$(sed -n 's/^SYNAPSEE_ADMIN_KEY=//p' .env)
          curl --fail-with-body --header "Authorization: Bearer $key" --header "Content-Type: application/x-protobuf" \
            --data-binary "@$(find parsers/adk/testdata/transfer -name '*traces*.pb' | head -n 1)" http://127.0.0.1:4318/v1/traces
          for _ in $(seq 60); do
            curl --silent --header "Authorization: Bearer $key" http://127.0.0.1:8080/api/v1/sessions | jq --exit-status '.items[0].id' && exit
            sleep 1
          done
          exit 1
      - if: failure()
        run: docker compose logs --tail 100
