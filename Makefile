PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint styles planned-styles stale-venv

demo: .venv/.installed
	$(BIN)/musicrnn compose --accompany -o outputs/demo.html --force
	@echo "Open outputs/demo.html in a browser to hear the tune and see its score."

test: .venv/.installed-test
	$(BIN)/python -m pytest -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A .venv whose Python is too old, or gone, is made again.
NEW_ENOUGH := -c "import sys; sys.exit(sys.version_info < (3, 11))"
.venv/pyvenv.cfg: $(shell $(BIN)/python $(NEW_ENOUGH) 2>/dev/null || echo stale-venv)
	@$(PYTHON) $(NEW_ENOUGH) || { echo "Python 3.11 or later is needed: make PYTHON=python3.12"; exit 2; }
	$(PYTHON) -m venv --clear .venv

.venv/.installed: setup.cfg .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: setup.cfg .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

STYLES := musicrnn/styles
TRAIN := $(BIN)/musicrnn train --force
MELODY := build/melody.safetensors
GAMES := "$(DATA)/game" "$(DATA)/game-more"
CAROLS := "$(DATA)/anthology/folk-carol"
AFRESH := --from scratch --workers 1

# The harmoniser comes first, since bare melodies are learned over its chords.
styles: .venv/.installed
	@test -d "$(DATA)/lieder" || { echo "Give DATA=folder, as docs/credits.md describes."; exit 2; }
	$(TRAIN) "$(DATA)/hymns" "$(DATA)/lieder" --harmoniser -o $(STYLES)/harmoniser.safetensors
	$(MAKE) planned-styles
	$(TRAIN) "$(DATA)/hymns" $(AFRESH) --texture full --epochs 50 -o $(STYLES)/hymn.safetensors
	$(BIN)/python -m musicrnn.requests
	$(BIN)/python -m musicrnn.performance "$(DATA)"

# The base model, from everything that may ship, and then the styles that are tuned from it.
planned-styles: .venv/.installed
	@test -d "$(DATA)/game" || { echo "Give DATA=folder, as docs/credits.md describes."; exit 2; }
	test -d build/folk || $(BIN)/python scripts/folk_corpus.py build/folk
	test -d build/lieder || $(BIN)/python scripts/base_corpus.py "$(DATA)" build
	$(BIN)/python scripts/chord_network.py "$(DATA)" build
	$(TRAIN) "$(DATA)/game" "$(DATA)/groove/train" build/lieder "$(DATA)/hymns" build/folk \
		build/billboard "$(DATA)/game-more" build/guitarset "$(DATA)/mutopia" $(CAROLS) \
		--texture full --from scratch --epochs 3 -o $(STYLES)/base.safetensors
	$(TRAIN) $(GAMES) --from base --epochs 6 -o $(STYLES)/band.safetensors
	$(TRAIN) "$(DATA)/mutopia" build/lieder/0 --from base --epochs 2 -o $(STYLES)/piano.safetensors
	$(TRAIN) build/folk "$(DATA)/lieder" $(GAMES) "$(DATA)/hymns" $(CAROLS) --from base \
		--texture melody --epochs 3 -o $(MELODY)
	$(TRAIN) build/folk --from $(MELODY) --epochs 6 -o $(STYLES)/folk.safetensors
	$(TRAIN) "$(DATA)/lieder" "$(DATA)/hymns" $(CAROLS) --from $(MELODY) --epochs 3 \
		-o $(STYLES)/song.safetensors
	$(TRAIN) $(GAMES) --from $(MELODY) --epochs 3 -o $(STYLES)/pop.safetensors
	$(BIN)/python scripts/bundle.py
