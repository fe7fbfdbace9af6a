# The sampling gate, which memwatch carries inside its own binary

GATE := $(BUILD)/generated/gate.elf

GATE_FLAGS := -std=gnu11 -O2 -ffreestanding -fPIE -fvisibility=hidden -fno-stack-protector \
	-fasynchronous-unwind-tables -mgeneral-regs-only -I. $(WARNINGS) -Wmissing-prototypes

# Relaxing would make an absolute address of a reference that gate.ld is there to reject.
$(GATE): gate/gate.c gate/gate.ld $(wildcard gate/*.h) bpf/abi/call.h bpf/abi/gate.h
	$(call say,GATE)
	$(Q)$(CLANG) $(GATE_FLAGS) -nostdlib -static $< -o $@ \
		-Wl,-T,gate/gate.ld,-e,0,--build-id,--eh-frame-hdr,--no-relax

GATE_CARRIERS := $(foreach kind,release sanitized fuzz,$(BUILD)/$(kind)/user/inject/image.o)
$(GATE_CARRIERS): $(GATE)
$(GATE_CARRIERS) $(BUILD)/tidy/user/inject/image.c.ok: HOST_FLAGS += -DGATE_FILE='"$(GATE)"'
$(BUILD)/tidy/gate/%: TIDY_FLAGS = $(GATE_FLAGS)
