# Each target sets up .venv by itself. README.md gives the same steps as plain commands.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: book test lab pdf bench calibrate

book: $(INSTALLED)
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going --quiet
	@echo "Open _build/html/index.html in a browser."

test: $(INSTALLED)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --nbval-lax --numprocesses auto --maxprocesses 4 --dist loadfile

lab: $(INSTALLED)
	$(BIN)/irtlab notebooks notebooks
	$(BIN)/jupyter lab notebooks

# Needs XeLaTeX and latexmk. On Debian or Ubuntu: apt-get install latexmk texlive-xetex
# texlive-latex-extra texlive-fonts-recommended fonts-freefont-otf tex-gyre
pdf: $(INSTALLED)
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going --quiet --builder latex
	$(MAKE) -C _build/latex LATEXMKOPTS="-silent -halt-on-error"
	@echo "Open _build/latex/irtlab.pdf."

# The R peers run if Rscript is on PATH, with mirt and TAM installed.
bench: $(INSTALLED) .venv-peers/installed
	$(BIN)/python benchmarks/run.py $(FILES)

# Renews book/results/calibration.csv. For part of it: make calibrate ONLY="--checks kernel"
calibrate: $(INSTALLED)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m calibration --store $(ONLY)

.venv-peers/installed: benchmarks/requirements.txt
	test -x .venv-peers/bin/pip || $(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("irtlab needs Python 3.11 or later. Try: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
