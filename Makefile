PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# On Linux the usual PyTorch brings gigabytes of CUDA, which only an NVIDIA card can use.
ifeq ($(shell uname -s)$(shell nvidia-smi -L >/dev/null 2>&1 && echo GPU),Linux)
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
endif

.PHONY: demo test lint programs lock

demo: .venv/installed
	$(BIN)/moodwire replay --sample

test: lint programs .venv/dgl/installed
	$(BIN)/pytest

lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	npm run --silent lint

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(BIN)/pip install --quiet --no-deps --retries 0 --timeout 15 --constraint constraints.txt \
		--index-url $(TORCH_INDEX) torch 2>/dev/null || echo "PyTorch's CPU build is out of reach; taking the larger one.")
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Only to check the pages' JavaScript, which is served as it is written.
node_modules/installed: package.json package-lock.json | programs
	npm ci --silent --ignore-scripts
	touch $@

# DGL, the reference for ECRC's graph layers, needs an older setuptools than torch accepts.
.venv/dgl/installed: | .venv/installed
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/dgl dgl==1.1.3 setuptools==69.5.1
	touch $@

# The tests run against a real Redis, Chromium and Apache Kafka, whose jars Maven fetches. PROGRAM:PACKAGE
programs:
	@missing=; for pair in redis-server:redis-server chromium:chromium java:default-jre-headless mvn:maven npm:npm; do \
		command -v $${pair%:*} >/dev/null || missing="$$missing $${pair#*:}"; done; \
	if [ -z "$$missing" ]; then :; \
	elif command -v apt-get >/dev/null; then \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $$missing; \
	else echo "Install these and put them on PATH:$$missing" >&2; exit 1; fi

# Pins what .venv holds. The build tag of torch is dropped, so that the pin also fits a CUDA build.
lock:
	{ echo "# The versions that the tests run on. Written by \`make lock\`."; \
	  $(BIN)/pip list --format=freeze --exclude-editable --exclude pip | sed 's/+[a-z0-9]*$$//'; } > constraints.txt
