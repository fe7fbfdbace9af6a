# make stress

.PHONY: stress

stress:
	$(Q)tools/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) all $(addprefix $(WORKLOADS)/,crowd accounting stacks tree libcodec.so)
	$(Q)$(PYTEST) -q tests/stress/check_stress.py $(PYTEST_FLAGS)

test-programs: $(WORKLOADS)/crowd
$(WORKLOADS)/crowd: tests/stress/crowd.c tests/workloads/workload.h
	$(build_workload)
