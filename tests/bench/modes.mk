# make bench-modes: what auto and light cost a worker, and what the tracepoints cost the rest

.PHONY: bench-modes

bench-modes:
	$(Q)$(MAKE) -j$(JOBS) all test-programs $(WORKLOADS)/meter
	$(Q)PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/bench/modes.py $(PARTS)

$(WORKLOADS)/meter: tests/bench/meter.c tests/growth/paced.h
	$(build_workload)
