GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF ?= .tools/apidiff-$(APIDIFF_VERSION)
RUFF_VERSION := 0.17.8
MYPY_VERSION := 2.5.0
PYTHON_LINTERS := .tools/ruff-$(RUFF_VERSION)-mypy-$(MYPY_VERSION)

PACKAGES = $(patsubst %,./%/...,$(shell scripts/modules workspace))
APART = $(shell scripts/modules apart)
# The race detector needs a C compiler; the product does not.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# Most of a cold run is spent compiling a few huge dependencies, and Go compiles
# them again for each new set of flags. So every go command below, and every one
# that a test starts, gets the same flags. CONTRIBUTING.md explains them.
SDKS := github.com/anthropics github.com/openai google.golang.org
ENGINES := github.com/ncruces/go-sqlite3-wasm github.com/tetratelabs/wazero/internal/engine modernc.org
# Any package may supply the program's one copy of a generic function, such as sync.Map's.
# With its atomic operations inlined, the detector would miss them and report false races.
NO_RACE := -race=false -d=ssa/intrinsics/off
OWN_FLAGS := $(shell go env GOFLAGS)
export GOFLAGS := $(OWN_FLAGS) -trimpath -gcflags=all=-dwarf=false \
	$(foreach path,$(SDKS),'-gcflags=$(path)/...=-dwarf=false $(NO_RACE) -N -l') \
	$(foreach path,$(ENGINES),'-gcflags=$(path)/...=-dwarf=false $(NO_RACE)')
# What is shipped or timed is built without them.
dist bench: export GOFLAGS := $(OWN_FLAGS)
# The linters read compiled packages, so they take those that the tests compiled.
AS_TESTED = GOFLAGS="$$GOFLAGS $(RACE)"
# Our code is vetted by make lint. Here, vet would analyse every dependency again.
BUILD = CGO_ENABLED=0 go build -o bin/toolports ./cmd/toolports
TEST = go test -vet=off -timeout 30m

.PHONY: build demo test soak conformance conformance-example lint lint-python lint-js vet-systems api api-record api-test tidy docs bench pin dist install-check

build: ## build bin/toolports
	$(BUILD)

# The first go command fetches the dependencies without a line for each. The next reports any failure.
demo: ## drive the binary with a real MCP client, on a copy of a Go package
	@echo "Building bin/toolports, which takes a few minutes the first time."
	@CGO_ENABLED=0 go list -deps ./cmd/toolports ./integration/demo >/dev/null 2>&1 || true
	@$(BUILD)
	@CGO_ENABLED=0 go run ./integration/demo bin/toolports

test: ## run every module's tests, the conformance suite among them
	$(TEST) $(RACE) work
	for module in $(APART); do (cd $$module && $(TEST) $(RACE) ./...) || exit; done
	$(TEST) $(RACE) -tags shell -run 'Shell|Manual' ./cmd/toolports
	CGO_ENABLED=0 $(TEST) -tags toolports_portable ./tools-fs ./tools-fs/internal/confine ./tools-fs/internal/walk

SOAK = 10m
soak: ## run the whole-set test from a new seed, for as long as SOAK says
	CGO_ENABLED=0 $(TEST) -v -timeout 0 ./integration/wholeset -run WholeSet -soak $(SOAK)

conformance: conformance-example ## run the conformance suite alone, on our families and in the example
	CGO_ENABLED=0 $(TEST) -run '^TestConformance' ./integration

conformance-example: ## run the example that checks another tool set
	$(AS_TESTED) GOWORK=off go -C examples/conformance run .

# The shell tag is in GOFLAGS because --build-tags would start golangci-lint's cache afresh.
lint: $(GOLANGCI_LINT) api vet-systems lint-python lint-js ## run the linters, and check the released API and the dependencies
	$(AS_TESTED) $(GOLANGCI_LINT) run $(PACKAGES)
	GOFLAGS="$$GOFLAGS $(RACE) -tags=shell" $(GOLANGCI_LINT) run ./cmd/toolports/...
	for module in $(APART); do (cd $$module && $(AS_TESTED) $(abspath $(GOLANGCI_LINT)) run) || exit; done
	cd examples/conformance && $(AS_TESTED) GOWORK=off $(abspath $(GOLANGCI_LINT)) run
	CGO_ENABLED=0 go run ./integration/onestep $(shell scripts/modules) scripts
	scripts/check-deps

# Each script is checked alone, since they share a name. The libraries that they drive are not installed.
lint-python: $(PYTHON_LINTERS) ## lint and type-check our Python
	$(PYTHON_LINTERS)/bin/ruff check --no-cache $$(git ls-files '*.py')
	for script in $$(git ls-files '*.py'); do \
		PYTHONPATH=$(PYTHON_LINTERS) python3 -m mypy --cache-dir .tools/mypy-cache --disallow-untyped-defs --ignore-missing-imports $$script || exit; \
	done

lint-js: ## lint and type-check our JavaScript
	scripts/lint-js

vet-systems: ## vet the code that golangci-lint does not see on this system
	scripts/vet-systems

api: $(APIDIFF) ## check that nothing in the record of the last release is broken
	$(AS_TESTED) APIDIFF=$(abspath $(APIDIFF)) scripts/api check

RELEASE = HEAD
api-record: $(APIDIFF) ## rewrite that record from the commit that RELEASE names
	$(AS_TESTED) APIDIFF=$(abspath $(APIDIFF)) scripts/api record $(RELEASE)

api-test: $(APIDIFF) ## show that the check fails on deliberate breaks, in a copy of this tree
	$(AS_TESTED) APIDIFF=$(abspath $(APIDIFF)) scripts/api-test

tidy: ## tidy every go.mod
	scripts/tidy

docs: ## rewrite the generated parts of the manual
	CGO_ENABLED=0 $(TEST) ./cmd/toolports -tags shell -run Manual -update

bench: build ## time us beside ripgrep, bubblewrap, server-filesystem and Playwright, on Linux
	scripts/install-node-tools
	scripts/install-browser-tools peer
	go run ./integration/bench $(BENCH)

pin: ## raise the siblings that each module needs raised, and commit that
	scripts/pin

dist: ## build release binaries, their checksums and a module proxy in dist/
	scripts/dist

install-check: ## install and use what is committed, as a user would
	scripts/install-check

.tools/golangci-lint-%:
	CGO_ENABLED=0 GOWORK=off GOBIN=$(CURDIR)/.tools go install -ldflags=-w github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
	mv .tools/golangci-lint $@

$(PYTHON_LINTERS):
	python3 -m pip --disable-pip-version-check --quiet install --root-user-action ignore --only-binary :all: --target $@ ruff==$(RUFF_VERSION) mypy==$(MYPY_VERSION)

.tools/apidiff-%:
	CGO_ENABLED=0 GOWORK=off GOBIN=$(CURDIR)/.tools go install -ldflags=-w golang.org/x/exp/cmd/apidiff@$*
	mv .tools/apidiff $@
