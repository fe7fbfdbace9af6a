# make fuzz: runs each tests/fuzz/fuzz_NAME.c, a libFuzzer target, under ASan and UBSan.
# `make fuzz/NAME` runs one. It starts from the files in tests/fuzz/seeds/NAME/ and FUZZ_SEEDS_NAME.

FUZZ         := $(BUILD)/fuzz
FUZZ_SECONDS ?= 30
FUZZ_NAMES   := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_OBJECTS := $(HOST_SOURCES:%.c=$(FUZZ)/%.o)
FUZZ_TARGETS := $(FUZZ_NAMES:%=$(FUZZ)/tests/fuzz/fuzz_%.o)

FUZZ_SEEDS_elf := $(addprefix $(WORKLOADS)/,libcodec.so libinterposer.so \
	pools/tvm-stripped/libtvm_runtime.so) $(FUZZ)/no-eh-frame.so \
	$(FUZZ)/python3.9.so $(FUZZ)/python3.13.so
FUZZ_SEEDS_proc := $(addprefix /proc/self/,maps stat status smaps_rollup cgroup schedstat)
$(FUZZ)/fuzz_proc: FUZZ_LINK_FLAGS = -Wl,--wrap=open,--wrap=fopen
$(FUZZ)/fuzz_target_memory: FUZZ_LINK_FLAGS = -Wl,--wrap=process_vm_readv
FUZZ_SEEDS_target_memory := $(FUZZ)/ones

.PHONY: fuzz $(FUZZ_NAMES:%=fuzz/%)
.SECONDARY: $(FUZZ_OBJECTS) $(FUZZ_TARGETS)

fuzz:
	$(Q)tools/install-packages build test fuzz
	$(Q)$(MAKE) -j$(JOBS) --output-sync --keep-going $(FUZZ_NAMES:%=fuzz/%)

fuzz/elf: $(FUZZ_SEEDS_elf)
fuzz/target_memory: $(FUZZ_SEEDS_target_memory)

$(FUZZ)/python3.%.so: tests/fuzz/interpreter.S
	$(call say,CC)
	$(Q)$(CC) -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro -DMINOR=$* $< -o $@

# A memory in which no pointer is null and every offset is small.
$(FUZZ)/ones:
	$(call say,GEN)
	$(Q)head -c 2048 /dev/zero | tr '\0' '\1' > $@

$(FUZZ)/no-eh-frame.so: $(WORKLOADS)/libcodec.so
	$(call say,COPY)
	$(Q)objcopy --rename-section .eh_frame=.other --rename-section .eh_frame_hdr=.more $< $@

# An allocation that a damaged size asks for may fail, as it would outside the fuzzer.
$(FUZZ_NAMES:%=fuzz/%): fuzz/%: $(FUZZ)/fuzz_%
	$(Q)mkdir -p $(FUZZ)/corpus/$*
	$(Q)for seed in $(FUZZ_SEEDS_$*) $(wildcard tests/fuzz/seeds/$*/*); do \
		cat $$seed > $(FUZZ)/corpus/$*/$${seed##*/}; done
	$(Q)ASAN_OPTIONS=allocator_may_return_null=1 $< $(FUZZ)/corpus/$* -timeout=30 \
		-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(FUZZ)/$*- 2> $(FUZZ)/$*.log || \
		{ grep -Ev '^#[0-9]|NEW_FUNC|^ *(=>)?0x' $(FUZZ)/$*.log | tail -n 90; exit 1; }
	$(Q)echo "fuzz $*: $$(tail -n 1 $(FUZZ)/$*.log)"

$(FUZZ)/%.o: %.c | $(SKELETON)
	$(call say,CC)
	$(Q)$(CLANG) $(HOST_FLAGS) -w $(SANITIZE) -fsanitize=fuzzer-no-link -O1 -g -MD -MP -c $< -o $@

$(FUZZ)/fuzz_%: $(FUZZ)/tests/fuzz/fuzz_%.o $(filter-out %/main.o,$(FUZZ_OBJECTS))
	$(call say,LINK)
	$(Q)$(CLANG) $(SANITIZE) -fsanitize=fuzzer $(FUZZ_LINK_FLAGS) $^ $(HOST_LIBS) -o $@

-include $(FUZZ_OBJECTS:.o=.d) $(FUZZ_TARGETS:.o=.d)
