# Needs only Python 3.11+, make and Node 20+. Everything else is installed into this folder.

ifeq ($(OS),Windows_NT)
PYTHON ?= python
SCRIPTS := Scripts
else
PYTHON ?= python3
SCRIPTS := bin
endif

UV := .tools/$(SCRIPTS)/uv
BIN := .venv/$(SCRIPTS)
VENV := .venv/.installed
PAGE := src/agent_smith/server/static/index.html
ON_BOTH_STORES := $(addprefix tests/,conversations memory sharing upkeep knowledge library transfer \
	api/test_responses.py whole/test_code.py whole/test_summaries.py tables/test_fronts.py web/test_consent.py turn/test_conversation_key.py \
	breaking/test_kills.py breaking/test_awkward_values.py breaking/test_fuzzing.py)
files = $(foreach entry,$(wildcard $1/*),$(entry) $(call files,$(entry)))

.PHONY: run install page test test-ocr test-postgres test-real test-packaged bench lint format types wheel build docker browser clean

run: install ## Serve the page on 127.0.0.1:9090. More flags: make run ARGS="--addr :8080"
	-$(BIN)/python scripts/first_model.py $(ARGS)
	$(BIN)/agent-smith --serve $(ARGS)

install: $(VENV) page

page: $(PAGE)

test: install browser tests/node/node_modules/.package-lock.json
	$(BIN)/pytest -n auto --maxprocesses 8 $(ARGS)

test-ocr: .tools/.installed page ## The readers with the ocr extra, in an environment of their own
	$(UV) run --locked --isolated --extra ocr --python .tools/$(SCRIPTS)/python pytest tests/readers -k "ocr or scan" $(ARGS)

test-postgres: install browser ## Needs PostgreSQL's programs and nginx; see CONTRIBUTING.md
	$(BIN)/python scripts/real_postgres.py $(BIN)/pytest -n auto --maxprocesses 8 \
		-m "not real_model and not packaged" $(ON_BOTH_STORES) tests/replicas $(ARGS)

test-real: install browser tests/node/node_modules/.package-lock.json ## Needs TEST_OLLAMA_URL; see CONTRIBUTING.md
	$(UV) run --locked --group clients pytest -m real_model $(ARGS)

test-packaged: install wheel build
	$(BIN)/pytest -m packaged tests/packaged $(ARGS)

bench: install browser ## See docs/performance.md
	$(BIN)/python benchmarks/everything.py $(ARGS)

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix ui run lint
	git diff --exit-code ui/src/api/schema.ts

format: $(VENV)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

types: $(VENV) ui/node_modules/.package-lock.json ## The page's API types, from the OpenAPI document
	$(BIN)/python scripts/openapi.py | npm --prefix ui run --silent types

wheel: .tools/.installed page ## The wheel and the sdist, in dist/
	$(UV) build --clear

build: .tools/.installed page ## bin/agent. Needs a C compiler
	$(UV) run --locked --isolated --only-group binary --python .tools/$(SCRIPTS)/python packaging/build.py

wheel build: export PAGE_IS_BUILT := 1

docker:
	docker build --tag agent-smith .

browser: $(VENV)
	$(BIN)/python scripts/install_browser.py

clean:
	$(PYTHON) -c "import shutil, sys; [shutil.rmtree(p, True) for p in sys.argv[1:]]" \
		.tools .venv dist build bin ui/node_modules tests/node/node_modules $(dir $(PAGE))

.tools/.installed:
	$(PYTHON) -m venv .tools
	.tools/$(SCRIPTS)/python -m pip install --quiet "uv>=0.14,<0.15"
	@echo > $@

$(VENV): .tools/.installed pyproject.toml uv.lock
	$(UV) sync --locked --python .tools/$(SCRIPTS)/python
	@echo > $@

%/node_modules/.package-lock.json: %/package-lock.json
	npm --prefix $* ci

$(PAGE): ui/node_modules/.package-lock.json $(wildcard ui/*.*) $(call files,ui/src) $(call files,docs/brand)
	npm --prefix ui run build
