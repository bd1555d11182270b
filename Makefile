GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)

PACKAGES = $(patsubst %,./%/...,$(shell scripts/modules))
# The race detector needs a C compiler; the product does not.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build demo conformance test soak lint tidy docs bench pin dist install-check

build: ## build bin/toolports
	CGO_ENABLED=0 go build -o bin/toolports ./cmd/toolports

demo: build ## drive the binary with a real MCP client, on a copy of a Go package
	@go run ./integration/demo bin/toolports

test: ## run every module's tests
	go test $(RACE) -timeout 30m work
	go test $(RACE) -tags shell -run 'Shell|Manual' ./cmd/toolports
	go test -tags toolports_portable ./tools-fs ./tools-fs/internal/confine ./tools-fs/internal/walk

SOAK = 10m
soak: ## run the whole-set test from a new seed, for as long as SOAK says
	go test -v -timeout 0 ./integration/wholeset -run WholeSet -soak $(SOAK)

conformance: ## run the conformance suite on our families, and the example that checks another tool set
	go test -timeout 30m -run '^TestConformance' ./integration
	GOWORK=off go -C examples/conformance run .

lint: $(GOLANGCI_LINT) ## run the linters, go vet for three systems, and the dependency check
	$(GOLANGCI_LINT) run $(PACKAGES)
	$(GOLANGCI_LINT) run --build-tags shell ./cmd/toolports/...
	for os in linux darwin windows; do CGO_ENABLED=0 GOOS=$$os go vet work || exit; done
	cd examples/conformance && GOWORK=off $(abspath $(GOLANGCI_LINT)) run
	scripts/check-deps

tidy: ## tidy every go.mod
	scripts/tidy

docs: ## rewrite the generated parts of the manual
	go test ./cmd/toolports -tags shell -run Manual -update

bench: build ## time us beside ripgrep, bubblewrap and server-filesystem, on Linux
	scripts/install-node-tools
	go run ./integration/bench $(BENCH)

pin: ## make each module require its siblings as they are now, and commit that
	scripts/pin

dist: ## build release binaries, their checksums and a module proxy in dist/
	scripts/dist

install-check: ## install and use what is committed, as a user would
	scripts/install-check

.tools/golangci-lint-%:
	GOWORK=off GOBIN=$(CURDIR)/.tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
	mv .tools/golangci-lint $@
