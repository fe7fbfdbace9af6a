# make bench: what each tool costs a job (bench-overhead), and what memwatch itself uses (bench-self)

BENCH        := $(BUILD)/bench
BENCH_PYTHON := PYTHONPATH=tests/e2e /usr/bin/python3 -B
BENCH_NATIVE := $(addprefix $(BENCH)/,loop_malloc loop_llvm dense_layer.bc floor day)

.PHONY: bench bench-overhead bench-self bench-programs

# One after the other, even under -j.
bench:
	$(Q)$(MAKE) bench-overhead
	$(Q)$(MAKE) bench-self

bench-overhead: bench-programs
	$(Q)$(BENCH_PYTHON) tests/bench/overhead.py $(BENCH_FLAGS)

bench-self: bench-programs
	$(Q)$(BENCH_PYTHON) tests/bench/own_cost.py $(PARTS)

bench-programs: need-micromamba
	$(Q)tools/install-packages build bench
	$(Q)$(MAKE) -s -j$(JOBS) all $(BENCH_NATIVE) $(WORKLOADS)/tree $(BENCH)/python/installed \
		$(BENCH)/torch/installed

LLVM_INCLUDES = -isystem $(shell llvm-config --includedir)

$(BENCH)/loop_%: tests/bench/loop_%.c tests/bench/slices.h tests/workloads/workload.h
	$(build_workload)
$(BENCH)/loop_llvm: WORKLOAD_EXTRAS = $(LLVM_INCLUDES) $(shell llvm-config --ldflags --libs)
$(BUILD)/tidy/tests/bench/loop_llvm.c.ok: TIDY_FLAGS += $(LLVM_INCLUDES)

# Marked for optimisation, but not yet optimised.
$(BENCH)/%.bc: tests/bench/%.c
	$(call say,CC)
	$(Q)$(CLANG) -O2 -Xclang -disable-llvm-passes -emit-llvm -c $< -o $@

$(BENCH)/floor $(BENCH)/day: $(BENCH)/%: $(BUILD)/release/tests/bench/%.o \
		$(filter-out %/main.o,$(HOST_OBJECTS))
	$(call say,LINK)
	$(Q)$(CC) $^ $(HOST_LIBS) -o $@

# Each interpreter gets memray in an environment of its own. PyTorch is that of test-real.
$(BENCH)/python/installed: BASE_PYTHON = /usr/bin/python3
$(BENCH)/torch/installed: BASE_PYTHON = $(BUILD)/real/conda/bin/python
$(BENCH)/torch/installed: $(BUILD)/real/conda/installed
$(BENCH)/%/installed: tests/bench/requirements.txt
	$(call say,PIP)
	$(Q)$(BASE_PYTHON) -m venv --clear --system-site-packages $(@D)
	$(Q)$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	$(Q)touch $@

-include $(BUILD)/release/tests/bench/floor.d $(BUILD)/release/tests/bench/day.d
