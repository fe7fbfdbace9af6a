# make lint, make format

RUFF_VERSION := 0.17.8
RUFF         := $(BUILD)/ruff-$(RUFF_VERSION)/bin/ruff

TEST_C_SOURCES := $(wildcard tests/*/*.c packaging/*.c)
FORMATTED := $(wildcard bpf/*.[ch] bpf/abi/*.h gate/*.[ch] user/*/*.[ch] tui/*.[ch] tests/*/*.[ch] \
	tests/*/*.cc vmlinux/*/*.h packaging/*.c)
SCRIPTS   := $(shell grep -lsE "^\#!.*sh$$" .ci/run tools/* tests/*/* packaging/*)
TIDY      := $(addprefix tidy/,$(BPF_SOURCES) $(HOST_SOURCES) $(TEST_C_SOURCES) \
	$(wildcard gate/*.c tests/*/*.cc))

.PHONY: lint lint-format lint-python lint-shell lint-layers format $(TIDY)

lint:
	$(Q)tools/install-packages build test lint
	$(Q)$(MAKE) -j$(JOBS) --output-sync --keep-going lint-format lint-python lint-shell \
		lint-layers lint-page $(TIDY)
	@echo 'lint: clean'

lint-format:
	$(Q)clang-format --dry-run --Werror $(FORMATTED)

lint-python: $(RUFF)
	$(Q)$(RUFF) check --quiet tests && $(RUFF) format --quiet --diff tests

lint-shell:
	$(Q)shellcheck $(SCRIPTS)
	$(Q)grep -v '^@' packaging/memwatch.bash.in | shellcheck --shell=bash -

lint-layers:
	$(Q)tools/check-layers $(wildcard bpf/*.[ch] bpf/abi/*.h gate/*.[ch] user/*/*.[ch] tui/*.[ch])

format: $(RUFF)
	$(Q)clang-format -i $(FORMATTED)
	$(Q)$(RUFF) check --quiet --select I --fix tests && $(RUFF) format --quiet tests

# Debian 12 has no ruff.
$(RUFF):
	$(Q)/usr/bin/python3 -m venv $(BUILD)/ruff-$(RUFF_VERSION)
	$(Q)$(@D)/pip install --quiet --disable-pip-version-check ruff==$(RUFF_VERSION)

# How far the static analyzer follows each function. Its own default of 225000 takes ten minutes.
ANALYZER_NODES ?= 15000
ANALYZER_FLAGS  = -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

TIDY_FLAGS = $(HOST_FLAGS)
$(BUILD)/tidy/bpf/%: TIDY_FLAGS = $(BPF_FLAGS)
$(BUILD)/tidy/tests/%: WARNINGS += -Wno-unused-parameter
$(BUILD)/tidy/%.cc.ok: TIDY_FLAGS = -std=c++17 -fsized-deallocation -I.

$(TIDY): tidy/%: $(BUILD)/tidy/%.ok
	@:

# A file is checked again only when it or one of its headers has changed.
.PRECIOUS: $(BUILD)/tidy/%.ok
$(BUILD)/tidy/%.ok: % .clang-tidy | $(SKELETON)
	$(Q)mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics $(ANALYZER_FLAGS)
	$(Q)$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	$(Q)touch $@

-include $(TIDY:%=$(BUILD)/%.d)
