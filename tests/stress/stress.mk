# make stress

.PHONY: stress

stress:
	$(Q)tools/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) all $(addprefix $(WORKLOADS)/,crowd accounting stacks tree gated libcodec.so)
	$(Q)$(PYTEST) -q tests/stress/check_*.py $(PYTEST_FLAGS)

test-programs: $(WORKLOADS)/crowd
$(WORKLOADS)/crowd: tests/stress/crowd.c tests/workloads/workload.h
	$(build_workload)
