# make test, and the programs that the tests watch

PYTEST    := /usr/bin/python3 -B -m pytest -p no:cacheprovider
WORKLOADS := $(BUILD)/workloads
UNIT      := $(BUILD)/unit

# Tests mostly wait, so there is one runner more than there are cores.
SIDE_BY_SIDE = -n $(shell expr $(JOBS) + 1) --maxprocesses 8 --dist loadgroup

.PHONY: test test-unit test-sanitized test-programs unit-programs

test:
	$(Q)tools/install-packages build test vm package
	$(Q)$(MAKE) -j$(JOBS) all test-programs unit-programs vm-images
	$(Q)$(PYTEST) $(SIDE_BY_SIDE) tests $(PYTEST_FLAGS)

test-unit:
	$(Q)$(MAKE) -j$(JOBS) unit-programs
	$(Q)$(PYTEST) tests/unit $(PYTEST_FLAGS)

test-sanitized:
	$(Q)$(MAKE) -j$(JOBS) $(BUILD)/sanitized/memwatch test-programs
	$(Q)MEMWATCH=$(abspath $(BUILD)/sanitized/memwatch) $(PYTEST) $(SIDE_BY_SIDE) \
		tests/e2e $(PYTEST_FLAGS)

# Unit tests, each linked against both builds.

UNIT_NAMES := $(patsubst tests/unit/%.c,%,$(wildcard tests/unit/test_*.c))
UNIT_OBJECTS := $(foreach kind,release sanitized,$(UNIT_NAMES:%=$(BUILD)/$(kind)/tests/unit/%.o))

unit-programs: $(UNIT_NAMES:%=$(UNIT)/release/%) $(UNIT_NAMES:%=$(UNIT)/sanitized/%)
.SECONDARY: $(UNIT_OBJECTS) $(SANITIZED_OBJECTS)
$(UNIT_OBJECTS): WARNINGS += -Wno-unused-parameter

$(UNIT)/release/%: $(BUILD)/release/tests/unit/%.o $(filter-out %/main.o,$(HOST_OBJECTS))
	$(call say,LINK)
	$(Q)$(CC) $^ $(HOST_LIBS) -lcmocka -o $@

$(UNIT)/sanitized/%: $(BUILD)/sanitized/tests/unit/%.o $(filter-out %/main.o,$(SANITIZED_OBJECTS))
	$(call say,LINK)
	$(Q)$(CC) $(SANITIZE) $^ $(HOST_LIBS) -lcmocka -o $@

-include $(UNIT_OBJECTS:.o=.d)

# Workloads, built as distributions build: optimised, without frame pointers.

WORKLOAD_FLAGS := -O2 -g -fomit-frame-pointer -fno-builtin -pthread -D_GNU_SOURCE -I. \
	-Wall -Wextra -Werror -Wno-unused-parameter
SYSTEM_LIBRARIES := /usr/lib/$(ARCH)-linux-gnu
WORKLOAD_PROGRAMS := $(addprefix $(WORKLOADS)/,accounting stacks tree operator_new extensions \
	accounting-static accounting-musl accounting-musl-static accounting-jemalloc \
	accounting-jemalloc-static accounting-tcmalloc-static stacks-clang libcodec.so libinterposer.so \
	gated liblooping_malloc.so libstalling_disk.so accounting-asan)

test-programs: $(WORKLOAD_PROGRAMS)
$(WORKLOAD_PROGRAMS): tests/workloads/workload.h tests/tests.mk

WORKLOAD_CC = $(CC)
define build_workload
	$(call say,CC)
	$(Q)$(WORKLOAD_CC) $(WORKLOAD_FLAGS) $< $(WORKLOAD_EXTRAS) -o $@
endef

$(WORKLOADS)/%: tests/workloads/%.c
	$(build_workload)
$(WORKLOADS)/%: tests/workloads/%.cc
	$(build_workload)
$(WORKLOADS)/lib%.so: tests/workloads/%.c
	$(build_workload)
$(WORKLOADS)/accounting-%: tests/workloads/accounting.c
	$(build_workload)
$(WORKLOADS)/stacks-%: tests/workloads/stacks.c
	$(build_workload)

$(WORKLOADS)/operator_new: WORKLOAD_CC = $(CXX)
$(WORKLOADS)/stacks-clang: WORKLOAD_CC = $(CLANG)
$(WORKLOADS)/accounting-musl $(WORKLOADS)/accounting-musl-static: WORKLOAD_CC = musl-gcc
$(WORKLOADS)/lib%.so: WORKLOAD_EXTRAS = -shared -fPIC
$(WORKLOADS)/libinterposer.so: WORKLOAD_EXTRAS += -fcf-protection=full
$(WORKLOADS)/accounting-static $(WORKLOADS)/accounting-musl-static: WORKLOAD_EXTRAS = -static
$(WORKLOADS)/accounting-asan: WORKLOAD_EXTRAS = -fsanitize=address
$(WORKLOADS)/accounting-jemalloc: WORKLOAD_EXTRAS = -ljemalloc
$(WORKLOADS)/accounting-jemalloc-static: WORKLOAD_EXTRAS = -l:libjemalloc_pic.a -lm
$(WORKLOADS)/accounting-tcmalloc-static: WORKLOAD_EXTRAS = -l:libtcmalloc_minimal.a -lstdc++ -lm
$(WORKLOADS)/extensions: WORKLOAD_EXTRAS = $(WORKLOADS)/libacme.a -ltcmalloc_minimal -lmimalloc -lm
$(WORKLOADS)/extensions: $(WORKLOADS)/libacme.a

# Debian's jemalloc, with its public names as --with-jemalloc-prefix=acme_ would make them.
JEMALLOC_NAMES := malloc calloc realloc free posix_memalign aligned_alloc memalign valloc mallocx \
	rallocx xallocx sallocx dallocx sdallocx nallocx mallctl malloc_usable_size

$(WORKLOADS)/libacme.a: $(SYSTEM_LIBRARIES)/libjemalloc_pic.a
	$(call say,COPY)
	$(Q)objcopy $(foreach name,$(JEMALLOC_NAMES),--redefine-sym $(name)=acme_$(name)) $< $@

-include $(sort $(wildcard tests/*/*.mk))
