# The linters and Flink are found on PATH or in TOOLS, where `make tools` and `make flink` put them.
TOOLS ?= $(CURDIR)/.tools
FLINK_LIB ?= $(TOOLS)/flink/pyflink/lib
export PATH := $(TOOLS)/lint/bin:$(PATH)
export FLINK_LIB

# The race detector needs a C compiler.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build console console-if-possible fpga fpga-check demo test test-flink test-console lint lint-console bench tools flink clean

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

# Never from the cache, which cannot see that the tests in test/ build the binaries. `make lint` does the vetting.
test: console-if-possible
	go test $(RACE) -count=1 -vet=off -timeout 18m ./...

# The part of `make test` that drives Chromium.
test-console: console-if-possible
	go test -count=1 -vet=off -v ./test/console

# The part of `make test` that is about Flink, after installing it.
test-flink: flink
	go test $(RACE) -count=1 -vet=off ./layers/target/flink/...
	go test $(RACE) -count=1 -vet=off -v -run 'Flink|Conforms' ./test

lint-console: $(PACKAGES)
	mkdir -p $(WEB)/generated && go run ./cmd/internal/openapi > $(WEB)/generated/openapi.json
	cd $(WEB) && npm run --silent lint

lint: lint-console
	golangci-lint run
	luacheck --quiet .
	lua-language-server --check . --checklevel Warning --logpath "$(TOOLS)/lua-log"

# PARTS names some of the benchmarks; docs/performance.md lists them.
bench: build flink
	go run ./test/bench -qmd bin/qmd -flink "$(FLINK_LIB)" $(PARTS)

tools: $(TOOLS)/lint/bin/golangci-lint

flink: $(FLINK_LIB)

$(TOOLS)/lint/bin/golangci-lint:
	micromamba create -qy -p "$(TOOLS)/lint" -c conda-forge golangci-lint=2.12.2 lua-language-server=3.17.1

$(FLINK_LIB):
	micromamba create -qy -p "$(TOOLS)/flink" -c conda-forge --no-deps apache-flink-libraries=2.2.0

clean:
	rm -rf bin $(BUNDLE) examples/*/out examples/*/.qm
