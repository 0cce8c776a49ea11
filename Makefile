PYTHON ?= python3
# Asked only on Linux without an NVIDIA GPU, and only if pip has no CPU build of torch. Empty means never.
export TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
APP := .venv/.app-installed
APP_AND_TOOLS := .venv/.installed

.PHONY: run test quick lint install space rehearse

run: $(APP)
	$(BIN)/satquery serve

test: $(APP_AND_TOOLS)
	$(BIN)/python -m pytest -n 2

# The core from question to file, with no browser, server, training or vision model.
QUICK := tests/query tests/dispatch tests/tables tests/test_config.py tests/test_request.py tests/test_saved.py \
	tests/sources/test_formats.py tests/sources/test_identity.py tests/sources/test_pairs.py \
	tests/analysis/test_one_image.py tests/analysis/test_pairs.py tests/analysis/test_zones.py \
	tests/analysis/test_layers.py tests/analysis/test_series.py tests/analysis/test_statistics.py \
	tests/analysis/test_briefs.py tests/analysis/test_sentences.py tests/exports/test_exports.py \
	tests/cli/test_queries.py

quick: $(APP_AND_TOOLS)
	$(BIN)/python -m pytest -n 2 $(QUICK)

lint: $(APP_AND_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

install: $(APP_AND_TOOLS)

space: $(APP)
	$(BIN)/python -m scripts.upload_space "$(SPACE)" $(if $(HARDWARE),--hardware $(HARDWARE)) $(if $(DRY_RUN),--dry-run)

rehearse: $(APP_AND_TOOLS)
	$(BIN)/python -m scripts.rehearse --python $(PYTHON)

$(APP): EXTRA := mcp
$(APP_AND_TOOLS): EXTRA := dev
$(APP) $(APP_AND_TOOLS): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "SatQuery needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python scripts/install_torch.py constraints.txt
	$(BIN)/python -m pip install -c constraints.txt -e ".[$(EXTRA)]"
	touch $(APP) $@
