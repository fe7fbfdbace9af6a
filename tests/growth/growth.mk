# The workloads of tests/e2e/test_findings.py, test_mappings.py and test_governor.py

GROWTH := $(WORKLOADS)/growth
GROWTH_PROGRAMS := $(addprefix $(GROWTH)/,growing healthy mapper bursts pooled)

test-programs: $(GROWTH_PROGRAMS) $(GROWTH)/Steady.class
$(GROWTH_PROGRAMS): $(wildcard tests/growth/*.h) tests/workloads/workload.h tests/growth/growth.mk

$(GROWTH)/%: tests/growth/%.c
	$(build_workload)
$(GROWTH)/pooled: tests/growth/pooled.cc tests/pools/own_pools.cc $(CUDA)/libcudart.so.13 \
		$(CUDA)/libcuda.so.1
	$(build_workload)
$(GROWTH)/Steady.class: tests/growth/Steady.java
	$(call say,JAVAC)
	$(Q)$(JDK)/bin/javac -Xlint:all -Werror -d $(@D) $<

$(GROWTH)/healthy: WORKLOAD_EXTRAS = -lm
$(GROWTH)/pooled: WORKLOAD_CC = $(CXX) -std=c++17
$(GROWTH)/pooled: WORKLOAD_EXTRAS = tests/pools/own_pools.cc $(CUDA)/libcudart.so.13 \
	-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../../cuda'
