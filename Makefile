# The linters and Flink are found on PATH or in TOOLS, where `make tools` and `make flink` put them.
TOOLS ?= $(CURDIR)/.tools
FLINK_LIB ?= $(TOOLS)/flink/pyflink/lib
export PATH := $(TOOLS)/lint/bin:$(PATH)
export FLINK_LIB

# The race detector needs a C compiler.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build console console-if-possible fpga fpga-check demo test test-flink test-console lint lint-console bench tools flink clean
.PHONY: cluster test-cluster compiled test-programs test-packages dist test-dist vuln soak wide

build: console-if-possible
	CGO_ENABLED=0 go build -o bin/ ./cmd/qmd ./cmd/qmctl

# The web console, which qmd embeds. It needs Node.js 20.19 or later.
WEB := layers/console/web
BUNDLE := layers/console/built/bundle
PACKAGES := $(WEB)/node_modules/.package-lock.json

console: $(BUNDLE)/index.html

console-if-possible:
	@command -v npm >/dev/null && $(MAKE) -s console || echo "The web console was not built; it needs Node.js 20.19 or later, and npm."

$(BUNDLE)/index.html: $(PACKAGES) $(WEB)/index.html $(WEB)/vite.config.ts $(shell find $(WEB)/src)
	cd $(WEB) && npm run --silent build

$(PACKAGES): $(WEB)/package-lock.json
	cd $(WEB) && npm ci --loglevel=error

# The simulated device. It needs verilator, yosys and a C++ compiler.
CORE := plugins/fpga/core

fpga: bin/qmcorrelator fpga-check
	CGO_ENABLED=0 go build -o bin/ ./cmd/qmdevice

fpga-check:
	yosys -q -s $(CORE)/check.ys

# In a folder of its own, as the tests of several packages may ask for it at once.
bin/qmcorrelator: $(CORE)/correlator.v $(CORE)/harness.cpp
	mkdir -p bin && work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && cp $^ "$$work" && \
	(cd "$$work" && verilator --cc --exe --build -j 2 -Wall -CFLAGS -std=c++17 -MAKEFLAGS '-s OPT_GLOBAL=-O0' $(^F)) && \
	mv "$$work/obj_dir/Vcorrelator" $@.$$$$ && mv $@.$$$$ $@

demo: build
	@go build -o bin/ ./examples/priority/demo
	@echo
	@echo "Over a minute, a burst of ticks overloads the exact correlation and passes. While it runs, try"
	@echo "editing this line, say to default = 3, and see the policy wait for a worse overload:"
	@echo
	@grep -Hn 'overload_above = ' scripts/overload.lua
	@echo
	@bin/demo --fresh --scripts scripts --progress 2s

# ZooKeeper, three NATS servers, two hosts and three workers on loopback, until Ctrl-C.
PROJECT = examples/cluster

cluster: build
	@CGO_ENABLED=0 go build -o bin/cluster ./test/cluster/local
	@bin/cluster "$(PROJECT)"

# Everything is compiled in two ways and no more: with the race detector, which the linter shares, and without cgo.
# Doing that first keeps the compiler from starving tests that run in real time.
compiled:
	GOGC=400 CGO_ENABLED=0 go build ./cmd/... $(if $(RACE),&& GOGC=400 go build -race ./...)

# The tests of programs mostly wait, so those of packages run beside them.
test: console-if-possible compiled
	@$(MAKE) --no-print-directory --keep-going --jobs 2 test-programs test-packages

PROGRAMS = $(filter-out %/bench %/wide %/connectors,$(shell go list ./test/...))
# These compute for long and share nothing between goroutines, so the race detector would only slow them.
SEQUENTIAL = $(shell go list ./engine/... ./scripts ./cmd/internal/manual ./cmd/internal/simulation ./layers/adaptation/scenario/... \
	./layers/execution/operator ./plugins/correlation ./plugins/sentiment ./test/bench ./test/wide)
CONCURRENT = $(filter-out $(PROGRAMS) $(SEQUENTIAL),$(shell go list ./...))

# Never from the cache, which cannot see what a test builds. `make lint` does the vetting.
# Tests build without cgo, and no process waits a second as it exits.
GO_TEST := go test -count=1 -vet=off -timeout 18m -exec 'env MAKEFLAGS= CGO_ENABLED=0 GORACE=atexit_sleep_ms=0'

test-programs:
	@$(GO_TEST) $(RACE) -p 1 $(PROGRAMS)

test-packages:
	@$(GO_TEST) $(RACE) $(CONCURRENT); concurrent=$$?; CGO_ENABLED=0 $(GO_TEST) $(SEQUENTIAL) && exit $$concurrent

# The part of `make test` that drives Chromium.
test-console: console-if-possible
	go test -count=1 -vet=off -v ./test/console

# The part of `make test` that is about Flink, after installing it.
test-flink: flink
	go test $(RACE) -count=1 -vet=off ./layers/target/flink/...
	go test $(RACE) -count=1 -vet=off -v -run 'Flink|Conforms' ./test

# The part of `make test` that needs ZooKeeper. With ALL=1, every fault meets every change.
test-cluster:
	CGO_ENABLED=0 $(GO_TEST) -v ./test/cluster $(if $(ALL),-faults.all)

lint-console: $(PACKAGES)
	mkdir -p $(WEB)/generated && CGO_ENABLED=0 go run ./cmd/internal/openapi > $(WEB)/generated/openapi.json
	cd $(WEB) && npm run --silent lint

lint: lint-console
	GOGC=300 GOFLAGS="$$(go env GOFLAGS) $(RACE)" golangci-lint run
	luacheck --quiet .
	lua-language-server --check . --checklevel Warning --logpath "$(TOOLS)/lua-log"

# PARTS names some of the benchmarks; docs/performance.md lists them.
bench: build flink
	go run ./test/bench -qmd bin/qmd -flink "$(FLINK_LIB)" $(PARTS)

# Every part at three sizes. PARTS names some of its groups.
wide: build
	CGO_ENABLED=0 go run ./test/wide -bin bin $(PARTS)

# An hour under changing load, or as long as FOR says.
soak: build
	CGO_ENABLED=0 go run ./test/soak -bin bin $(if $(FOR),-for $(FOR))

# Archives and Debian packages, in dist/. VERSION replaces the commit's, and PLATFORMS is as in linux/amd64.
dist: console
	cmd/deploy/dist.sh

test-dist: dist
	go test -count=1 -vet=off -timeout 30m -v ./test/dist -release "$(CURDIR)/dist"

# No part of `make test`, as it needs the network and its verdict changes from day to day.
vuln: $(TOOLS)/bin/govulncheck
	@CGO_ENABLED=0 $< ./cmd/...; status=$$?; case $$status in 0 | 3) ;; *) \
	echo "Nothing was checked. govulncheck needs to reach vuln.go.dev; its own message is above." >&2;; esac; exit $$status

$(TOOLS)/bin/govulncheck:
	GOBIN="$(@D)" go install golang.org/x/vuln/cmd/govulncheck@v1.10.0

tools: $(TOOLS)/lint/bin/golangci-lint

flink: $(FLINK_LIB)

$(TOOLS)/lint/bin/golangci-lint:
	micromamba create -qy -p "$(TOOLS)/lint" -c conda-forge golangci-lint=2.12.2 lua-language-server=3.17.1

$(FLINK_LIB):
	micromamba create -qy -p "$(TOOLS)/flink" -c conda-forge --no-deps apache-flink-libraries=2.2.0

clean:
	rm -rf bin dist .cluster .cluster.lock $(BUNDLE) examples/*/out examples/*/.qm
