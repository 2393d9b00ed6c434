version: "2"
run:
  build-tags: [heavy]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nilerr, unconvert, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    # The layers of docs/architecture.md. Of this module, a folder may import only what its rule allows.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["**/internal/base/**", "!$test"]
          deny: &module
            - {pkg: github.com/synapsee/synapsee/, desc: see the layers in docs/architecture.md}
          allow:
            - github.com/synapsee/synapsee/internal/base
        telemetry:
          list-mode: lax
          files: ["**/internal/telemetry/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/proto
        run:
          list-mode: lax
          files: ["**/internal/run/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/internal/run
            - github.com/synapsee/synapsee/proto
            - github.com/synapsee/synapsee/parsers
        apitypes:
          list-mode: lax
          files: ["**/internal/apitypes/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/internal/run
            - github.com/synapsee/synapsee/internal/apitypes
            - github.com/synapsee/synapsee/proto
            - github.com/synapsee/synapsee/parsers
        analysis:
          list-mode: lax
          files: ["**/internal/analysis/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/internal/run
            - github.com/synapsee/synapsee/internal/apitypes
            - github.com/synapsee/synapsee/internal/analysis
            - github.com/synapsee/synapsee/proto
            - github.com/synapsee/synapsee/parsers
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/internal/run
            - github.com/synapsee/synapsee/internal/engine
            - github.com/synapsee/synapsee/proto
            - github.com/synapsee/synapsee/migrations
        client:
          list-mode: lax
          files: ["**/internal/client/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/internal/run
            - github.com/synapsee/synapsee/internal/apitypes
            - github.com/synapsee/synapsee/internal/analysis
            - github.com/synapsee/synapsee/internal/client
            - github.com/synapsee/synapsee/proto
            - github.com/synapsee/synapsee/parsers
        app:
          list-mode: lax
          files: ["**/internal/app/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/internal/run
            - github.com/synapsee/synapsee/internal/apitypes
            - github.com/synapsee/synapsee/internal/analysis
            - github.com/synapsee/synapsee/internal/engine
            - github.com/synapsee/synapsee/internal/client
            - github.com/synapsee/synapsee/internal/app
            - github.com/synapsee/synapsee/proto
            - github.com/synapsee/synapsee/parsers
        parsers:
          list-mode: lax
          files: ["**/parsers/**", "!**/parsertest/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/parsers
            - github.com/synapsee/synapsee/proto
        services:
          list-mode: lax
          files: ["**/services/**", "!$test"]
          deny: *module
          allow:
            - github.com/synapsee/synapsee/internal/base
            - github.com/synapsee/synapsee/internal/telemetry
            - github.com/synapsee/synapsee/internal/run
            - github.com/synapsee/synapsee/internal/apitypes
            - github.com/synapsee/synapsee/internal/analysis
            - github.com/synapsee/synapsee/internal/engine
            - github.com/synapsee/synapsee/internal/client
            - github.com/synapsee/synapsee/internal/app
            - github.com/synapsee/synapsee/parsers
            - github.com/synapsee/synapsee/proto
            - github.com/synapsee/synapsee/web
formatters:
  enable: [gofmt]
