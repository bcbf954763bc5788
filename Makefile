PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install -qq --disable-pip-version-check
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal
COMPILE := $(BIN)/python -m compileall -q build

# Commands are started often, here and in the tests, and compiling them each time doubles the wait.
unexport PYTHONDONTWRITEBYTECODE

# The editable install is a tree of links, so it is made again when a file is added or removed.
SOURCES := $(sort $(shell find errors.py __init__.pyi cli formats ledger migrations observers projections report schemas server \
	-type f -not -name '*.pyc'))
LAYOUT := $(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: install demo test lint wheel-test generate slow-test live-test kill-test mutation-test bench clean

install: $(VENV)/.linked-$(LAYOUT)

demo: install
	@$(BIN)/evidence-ledger demo

test: lint
	$(PYTEST) $(PYTEST_FLAGS)

lint: $(VENV)/.dev install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel is built from the sdist, so a file that either leaves out is missed here.
wheel-test: $(VENV)/.dev
	rm -rf dist
	$(BIN)/python -m build --quiet
	PYTHON=$(PYTHON) .ci/try-install "file://$$(echo "$$PWD"/dist/*.whl)"

generate: install
	$(BIN)/python -m evidence_ledger.projections.json_schema schemas/json
	$(BIN)/python -m evidence_ledger.cli.reference docs/reference

# The long stories, and every rig and layout on each real runner. `.ci/run` shows how to install those.
slow-test: $(VENV)/.dev $(VENV)/frameworks install
	$(PYTEST) -m slow $(PYTEST_FLAGS)

# The real agent clients, against a scripted model and off the network. It needs npm, unshare and ip.
CLIENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 @github/copilot@1.0.102

live-test: $(VENV)/.dev install
	npm install --silent --ignore-scripts --no-audit --no-fund --prefix $(VENV)/clients $(CLIENTS)
	LIVE_CLIENTS=$(abspath $(VENV))/clients $(BIN)/pytest -q -rs tests/live

kill-test: $(VENV)/.dev install
	KILL_ROUNDS=500 CHAOS_FAULTS=10000 $(BIN)/pytest -q -s tests/faults/test_kills.py tests/faults/test_chaos.py
	FOLLOWER_KILLS=200 $(BIN)/pytest -q -s -m slow tests/faults/test_follower_kills.py

MUTATE ?= projections ledger/audit ledger/tlog
TESTS ?= tests/projections tests/ledger tests/cli/audit tests/test_format_1.py
WORKERS ?= 1

mutation-test: $(VENV)/.mutation install
	nice -n 19 $(BIN)/python tests/mutate.py $(MUTATE) --tests $(TESTS) --workers $(WORKERS)

bench: $(VENV)/.bench install
	$(BIN)/python benchmarks/run.py $(BENCH_FLAGS)

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/.created:
	$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	@touch $@

$(VENV)/.linked-$(LAYOUT): pyproject.toml $(VENV)/.created
	$(PIP) --editable '.[report]'
	@$(COMPILE)
	@rm -f $(VENV)/.linked-* && touch $@

$(VENV)/.dev: pyproject.toml $(VENV)/.created
	$(PIP) --editable '.[all]' --group dev
	@$(COMPILE)
	@rm -f $(VENV)/.linked-* && touch $@ $(VENV)/.linked-$(LAYOUT)

$(VENV)/.bench: $(VENV)/.dev
	$(PIP) --group bench
	@touch $@

# They lie apart, since one of them brings a plug-in that every pytest in the tests would load.
$(VENV)/frameworks: pyproject.toml $(VENV)/.created
	rm -rf $@
	$(PIP) --target $@ --group examples

$(VENV)/.mutation: $(VENV)/.dev
	$(PIP) --group mutation
	@touch $@
