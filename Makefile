# `make demo` shows plkb at work, and `make test` runs every check. Both install what they need.

CARGO ?= cargo
PREFIX ?= $(HOME)/.local
VENV := target/venv
PYTHON_SOURCE = $(shell find . -name '*.py' -not -path './target/*' -not -path './tests/*')

.PHONY: build release install uninstall deb demo test lint test-prolog test-rust test-python test-release stress bench tools test-tools clean

release: tools
	$(CARGO) build --workspace --locked --release

build: tools
	$(CARGO) build --workspace --locked --bins --examples

install: release
	packaging/install target/release "$(DESTDIR)$(PREFIX)"

uninstall:
	packaging/uninstall "$(DESTDIR)$(PREFIX)"

deb: release
	scripts/install-tools deb
	packaging/build-deb target/release dist

demo: build
	scripts/install-tools demo
	PATH="$(CURDIR)/target/debug:$$PATH" scripts/demo

test: lint test-prolog test-rust test-python

lint: test-tools
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --locked --all-targets -- -D warnings
	scripts/check-prolog
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(if $(PYTHON_SOURCE),$(VENV)/bin/mypy $(PYTHON_SOURCE))

test-prolog: tools
	scripts/test-prolog

test-rust: test-tools build
	$(CARGO) test --workspace --locked --no-fail-fast

test-python: test-tools build
	PLKB_BIN="$(CURDIR)/target/debug" $(VENV)/bin/pytest tests/python

# What ships is optimised, and an optimiser can have faults of its own.
test-release: test-tools release
	$(CARGO) test --workspace --locked --release --test cases --test logic

stress: release
	$(CARGO) bench --workspace --locked --bench stress -- $(ONLY)

# ONLY picks benchmarks by a word of their names, as in `make bench ONLY=scale`.
bench: test-tools release
	scripts/install-tools bench
	$(CARGO) bench --workspace --locked --bench bench -- $(ONLY)

tools:
	@scripts/install-tools build

test-tools: tools
	@scripts/install-tools test
	@scripts/python-env $(VENV) tests/python/requirements.txt

clean:
	$(CARGO) clean
