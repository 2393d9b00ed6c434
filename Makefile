# Every target sets up what it needs. Go, Node and make are the only prerequisites.
PREFIX ?= $(HOME)/.local
TOOLS := $(CURDIR)/.tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-v2.15.0
GO_BUILD := CGO_ENABLED=0 go build -trimpath

.PHONY: run build install test test-all test-heavy lint proto eval bench

run: build
	@bin/synapsee up --demo

build:
	$(GO_BUILD) -o bin/synapsee ./cmd/synapsee

install: build
	install -d "$(PREFIX)/bin"
	install bin/synapsee "$(PREFIX)/bin/synapsee"
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo "Add $(PREFIX)/bin to your PATH." ;; esac

# Go's cache of results cannot see the sources of the binary that the test module builds and runs.
test:
	go test -count=1 -timeout 15m ./... ./test/...

test-all: test test-heavy

# The suites that need more than the local stack: each is a package of the test module with the build tag "heavy".
test-heavy:
	go test -count=1 -tags heavy -timeout 25m -p 2 $$(grep -rl --include='*_test.go' '^//go:build heavy' test | xargs -n 1 dirname | sort -u | sed 's|^|./|')

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./... ./test/...
	test/live/lint

$(GOLANGCI_LINT):
	GOBIN="$(TOOLS)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	mv "$(TOOLS)/golangci-lint" "$@"

proto:
	cd proto && go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate

# Scores the analysis on planted faults, and with DATA=dir on public labelled runs.
eval:
	go run ./test/eval $(if $(DATA),--data "$(DATA)") $(ARGS)

bench:
	go run ./test/bench $(ARGS)
