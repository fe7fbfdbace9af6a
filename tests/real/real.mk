# make test-real: memwatch against real frameworks, which it installs under $(BUILD)/real

REAL := $(BUILD)/real

.PHONY: test-real need-micromamba

# The files are named check_*.py, so that `pytest tests` passes them by.
test-real: need-micromamba
	$(Q)tools/install-packages build test real
	$(Q)$(MAKE) -j$(JOBS) all $(addprefix $(REAL)/,wheels/installed mxnet/installed conda/installed)
	$(Q)$(PYTEST) -o 'python_files=check_*.py' tests/real $(PYTEST_FLAGS)

MICROMAMBA ?= micromamba

need-micromamba:
	$(Q)command -v $(MICROMAMBA) >/dev/null || { \
		echo 'micromamba is needed, to install PyTorch and ONNX Runtime from conda-forge;' \
			'put it on PATH, or add MICROMAMBA=FILE to this command' >&2; exit 1; }

$(REAL)/conda/installed: tests/real/requirements-conda.txt
	$(call say,CONDA)
	$(Q)rm -rf $(@D)
	$(Q)$(MICROMAMBA) create --quiet --yes --root-prefix $(abspath $(REAL)/mamba) \
		--prefix $(abspath $(@D)) --override-channels --channel conda-forge --file $<
	$(Q)touch $@

$(REAL)/%/installed: tests/real/requirements-%.txt
	$(call say,PIP)
	$(Q)/usr/bin/python3 -m venv --clear $(@D)
	$(Q)$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	$(Q)touch $@
