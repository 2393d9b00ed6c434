# Every target sets up what it needs. Go, Node and make are enough to run and test; CONTRIBUTING.md has what the rest needs.
PREFIX ?= $(HOME)/.local
TOOLS := $(CURDIR)/.tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-v2.15.0
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
GO_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags "-X main.version=$(VERSION)"

.PHONY: run build web browser install dist compose deploy-tools test test-all test-heavy test-faults test-collector test-bench test-live lint proto prices eval bench

run: build
	@bin/synapsee up --demo

# With the flags of the build that follows, or else of the tests, so that nothing is compiled twice.
GO_RUN := go run
build: GO_RUN := CGO_ENABLED=0 go run -trimpath
build: web
	$(GO_BUILD) -o bin/synapsee ./cmd/synapsee

web: web/static/app/index.html

web/static/app/index.html: web/src/api/schema.d.ts web/index.html web/vite.config.ts $(shell find web/src)
	cd web && npm run --silent build -- --logLevel warn

web/src/api/schema.d.ts: web/openapi.json web/node_modules/.package-lock.json
	cd web && npm run --silent generate

# Its time changes only with its content, so that other changes to Go code do not build the dashboard again.
web/openapi.json: FORCE
	@[ -e $@ ] || echo "Compiling Synapsee. The first time, that takes a few minutes."
	@$(GO_RUN) ./cmd/synapsee openapi > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund

FORCE:

install: build
	install -d "$(PREFIX)/bin"
	install bin/synapsee "$(PREFIX)/bin/synapsee"
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo "Add $(PREFIX)/bin to your PATH." ;; esac

# The platforms for which the local engines exist.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64

dist: web
	VERSION=$(VERSION) deploy/dist $(PLATFORMS)

compose:
	@VERSION=$(VERSION) deploy/compose-up

# Go's cache of results cannot see the sources of the binary that the test module builds and runs.
# Most of the tests' time goes into waiting for the engines, so more packages run at once than a small machine has cores.
test:
	go test -count=1 -vet=off -timeout 30m -p 4 ./... ./test/...

test-all: test test-heavy test-faults test-collector test-bench test-live

# The suites that need more than the local stack: each is a package of the test module with the build tag "heavy".
test-heavy: browser deploy-tools
	go test -count=1 -vet=off -tags heavy -timeout 25m -p 2 $$(grep -rl --include='*_test.go' '^//go:build heavy' test | xargs -n 1 dirname | sort -u | grep -vx -e test/live -e test/faults -e test/collector -e test/bench | sed 's|^|./|')

# Kills, outages, full disks and power cuts. With the rest it would not fit in CI's half hour.
test-faults:
	go test -count=1 -tags heavy -timeout 60m ./test/faults $(ARGS)

# The examples for the OpenTelemetry Collector. Building it takes five minutes, which CI cannot spare.
test-collector:
	go test -count=1 -tags heavy -timeout 20m ./test/collector

# Plays the benchmark's scripts once, to keep them in step with the product. It too would take CI past half an hour.
test-bench: browser
	go test -count=1 -tags heavy -timeout 20m ./test/bench

# Runs the real agent runtimes, and so installs some gigabytes of their packages. CI runs their recordings instead.
test-live:
	go test -count=1 -tags heavy -timeout 60m ./test/live $(ARGS)

deploy-tools:
	@test/deploy/tools >/dev/null

# What the browser tests need. CHROMIUM names a browser that is not on the PATH as chromium.
browser: web test/browser/node_modules/.package-lock.json
	@[ -n "$$CHROMIUM" ] || command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } \
		|| { echo "Install Chromium, or set CHROMIUM to its path." >&2; exit 1; }

lint: $(GOLANGCI_LINT) web/src/api/schema.d.ts
	$(GOLANGCI_LINT) run ./... ./test/...
	test/live/lint
	cd web && npm run --silent lint

$(GOLANGCI_LINT):
	GOBIN="$(TOOLS)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	mv "$(TOOLS)/golangci-lint" "$@"

proto:
	cd proto && go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate

# Writes the built-in prices from LiteLLM's: the current release, then one that still has the retired models. Needs pip.
LITELLM ?= 1.115.1 1.74.0
prices:
	for version in $(LITELLM); do python3 -m pip download --quiet --no-deps --only-binary :all: --dest $(TOOLS)/litellm litellm==$$version || exit; done
	go run ./test/prices $(LITELLM:%=$(TOOLS)/litellm/litellm-%-*.whl) > $(TOOLS)/prices.csv
	mv $(TOOLS)/prices.csv internal/run/pricing/prices.csv

# Scores the analysis on planted faults, and with DATA=dir on public labelled runs.
eval:
	go run ./test/eval $(if $(DATA),--data "$(DATA)") $(ARGS)

bench: browser
	go run ./test/bench $(ARGS)
