# `make demo` shows plkb at work, and `make test` runs every check. Both install what they need.

CARGO ?= cargo
PREFIX ?= $(HOME)/.local
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
VENV := target/venv
DIST_VENV := target/dist-venv
PRECOMPILED := .cargo/include/plkb_precompiled.hpp.gch
UI_TOOLS := ui/node_modules/.package-lock.json
BARE_ROOT ?= /var/tmp/plkb-bare-root
PYTHON_SOURCE = $(shell find . -name '*.py' -not -path './target/*' -not -path './tests/*' -not -path './ui/*')
SHELL_SOURCE = $(shell grep -rlE '^.!/.*(ba|/)sh$$' .ci examples packaging scripts tests)

# Incremental compilation only slows a build from clean.
export CARGO_INCREMENTAL ?= 0

# SWIPL=/path/to/swipl builds and tests with another SWI-Prolog than the one on PATH.
ifneq ($(findstring /,$(SWIPL)),)
export PATH := $(dir $(SWIPL)):$(PATH)
endif
# The `swipl` crate, a default feature of plkbd, does not compile against 9.3.11 or later. Its bindings do.
SWIPL_FLAGS = $(shell $(or $(SWIPL),swipl) --dump-runtime-variables | \
    awk -F '"' '/^PLVERSION=/ && $$2 >= 90311 { print "--no-default-features" }')
WORKSPACE = --workspace --locked $(SWIPL_FLAGS)

.PHONY: build release install uninstall deb dist demo test lint lint-prolog test-prolog test-rust test-cases test-python
.PHONY: test-release test-dist stress bench tools test-tools dist-tools clean

release: $(PRECOMPILED) tools
	$(CARGO) build $(WORKSPACE) --bins --release

build: $(PRECOMPILED) tools
	$(CARGO) build $(WORKSPACE) --bins

install: release
	packaging/install "$(TARGET)/release" "$(DESTDIR)$(PREFIX)"

uninstall:
	packaging/uninstall "$(DESTDIR)$(PREFIX)"

deb: release
	scripts/install-tools deb
	packaging/build-deb "$(TARGET)/release" dist

dist: release dist-tools
	PATH="$(CURDIR)/$(DIST_VENV)/bin:$$PATH" packaging/build-dist "$(TARGET)/release" dist

# It builds only the programs that it shows.
demo: $(PRECOMPILED) tools
	scripts/install-tools demo
	$(CARGO) build $(WORKSPACE) --bin plkb --bin plkbd --bin plkb-mcp
	PATH="$(TARGET)/debug:$$PATH" scripts/demo

test: lint test-prolog test-rust test-python

lint: test-tools lint-prolog $(UI_TOOLS)
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(WORKSPACE) --all-targets -- -D warnings
	shellcheck $(SHELL_SOURCE)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(if $(PYTHON_SOURCE),$(VENV)/bin/mypy $(PYTHON_SOURCE))
	npm --prefix ui run --silent lint

lint-prolog: tools
	scripts/check-prolog

test-prolog: tools
	scripts/test-prolog

test-rust: test-tools build
	$(CARGO) test $(WORKSPACE) --no-fail-fast

test-cases: test-tools build
	$(CARGO) test $(WORKSPACE) --test cases

test-python: test-tools
	$(CARGO) build $(WORKSPACE) --bins --examples
	PLKB_BIN="$(TARGET)/debug" $(VENV)/bin/pytest tests/python

# What ships is optimised, and an optimiser can have faults of its own.
test-release: test-tools release
	$(CARGO) test $(WORKSPACE) --release --test cases --test logic

# Needs root or sudo, to make a bare Debian in BARE_ROOT.
test-dist: dist
	scripts/install-tools test-dist
	PATH="$(CURDIR)/$(DIST_VENV)/bin:$$PATH" packaging/check-dist dist "$(BARE_ROOT)"

stress: release
	$(CARGO) bench $(WORKSPACE) --bench stress -- $(ONLY)

# ONLY picks benchmarks by a word of their names, as in `make bench ONLY=scale`.
bench: test-tools release
	$(CARGO) bench $(WORKSPACE) --bench bench -- $(ONLY)

# With the flags that CaDiCaL's build uses, or g++ would ignore it.
$(PRECOMPILED): $(basename $(PRECOMPILED)) | tools
	c++ -std=c++17 -O2 -fPIC -o $@ $<

$(UI_TOOLS): ui/package-lock.json | test-tools
	npm ci --prefix ui --silent --no-audit --no-fund

tools:
	@scripts/install-tools build
	@scripts/refresh-bindings "$(TARGET)"

test-tools: $(PRECOMPILED) tools
	@scripts/install-tools test
	@scripts/python-env $(VENV) tests/python/requirements.txt

dist-tools:
	@scripts/install-tools dist
	@scripts/python-env $(DIST_VENV) packaging/requirements.txt

clean:
	$(CARGO) clean
	rm -f $(PRECOMPILED)
