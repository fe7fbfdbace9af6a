# `make` builds build/memwatch. `make help` lists the other targets.

VERSION := 0.1.0
ARCH    := x86_64
BUILD   := build

CLANG   ?= clang
BPFTOOL ?= $(firstword $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool) bpftool)
CFLAGS  ?= -O2 -g

LIBRARIES := libbpf libdw libelf ncursesw jansson capstone zlib
WARNINGS  := -Wall -Wextra -Werror -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes
HARDENING := -D_FORTIFY_SOURCE=2 -fstack-protector-strong
SANITIZE  := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Generated and third-party headers count as system headers, which keeps their warnings out.
HOST_FLAGS = -std=gnu11 -pthread -D_GNU_SOURCE -DMEMWATCH_VERSION='"$(VERSION)"' -I. \
	-isystem $(BUILD)/generated $(WARNINGS) -Wmissing-prototypes \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(LIBRARIES)))
HOST_LIBS = $(shell pkg-config --libs $(LIBRARIES)) -liberty -lm -pthread
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -ffreestanding -D__TARGET_ARCH_x86 -I. \
	-Ivmlinux/$(ARCH) -idirafter /usr/include/$(ARCH)-linux-gnu $(WARNINGS) -Wno-unused-parameter

BPF_SOURCES  := $(wildcard bpf/*.bpf.c)
HOST_SOURCES := $(wildcard user/*/*.c tui/*.c)
BPF_OBJECTS  := $(BPF_SOURCES:%.c=$(BUILD)/%.o)
HOST_OBJECTS := $(HOST_SOURCES:%.c=$(BUILD)/release/%.o)
SANITIZED_OBJECTS := $(HOST_SOURCES:%.c=$(BUILD)/sanitized/%.o)
SKELETON     := $(BUILD)/generated/memwatch.skel.h

JOBS := $(shell nproc)
Q    := $(if $(V),,@)
say   = $(Q)mkdir -p $(@D) && printf '  %-5s %s\n' $(1) $@

.DELETE_ON_ERROR:
.PHONY: all clean demo demo-programs help
MAKEFLAGS += --no-print-directory

all: $(BUILD)/memwatch

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	$(call say,BPF)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/bpf/memwatch.o: $(BPF_OBJECTS)
	$(call say,LINK)
	$(Q)$(BPFTOOL) gen object $@ $^

$(SKELETON): $(BUILD)/bpf/memwatch.o
	$(call say,SKEL)
	$(Q)$(BPFTOOL) gen skeleton $< name memwatch_bpf > $@

$(BUILD)/release/%.o: %.c | $(SKELETON)
	$(call say,CC)
	$(Q)$(CC) $(HOST_FLAGS) $(HARDENING) $(CFLAGS) -MD -MP -c $< -o $@

$(BUILD)/sanitized/%.o: %.c | $(SKELETON)
	$(call say,CC)
	$(Q)$(CC) $(HOST_FLAGS) $(SANITIZE) -O1 -g -MD -MP -c $< -o $@

$(BUILD)/memwatch: $(HOST_OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(LDFLAGS) -Wl,-z,relro,-z,now $^ $(HOST_LIBS) -o $@

$(BUILD)/sanitized/memwatch: $(SANITIZED_OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(SANITIZE) $^ $(HOST_LIBS) -o $@

demo-programs: all $(BUILD)/workloads/libcodec.so
	@:

demo:
	$(Q)tools/install-packages build demo
	$(Q)$(MAKE) -j$(JOBS) demo-programs
	$(Q)tools/demo $(BUILD)

clean:
	rm -rf $(BUILD)

help:
	@printf '%-26s%s\n' \
		'make' 'build $(BUILD)/memwatch' \
		'sudo make install' 'install under PREFIX (/usr/local); `uninstall` removes it' \
		'make static' 'build $(STATIC), one file to copy anywhere' \
		'make deb' 'build $(DEB)' \
		'sudo make demo' 'install what is missing, build, and watch a leaky worker pool' \
		'sudo make test' 'install what is missing, build, and run the tests' \
		'make test-unit' 'only the unit tests, which need no root' \
		'sudo make test-vm' 'only the tests on Linux 6.1 and 6.12, in QEMU' \
		'sudo make vm-check-load' 'whether 6.1 (or KERNEL=6.12) takes the BPF programs' \
		'sudo make test-sanitized' 'the end-to-end tests, on an ASan and UBSan build' \
		'sudo make test-html' 'check the HTML report in Chromium, and take screenshots' \
		'sudo make test-fleet' 'check the metrics, the alert rules and the systemd unit' \
		'sudo make test-kills' 'kill -9 memwatch 200 times, and check its report' \
		'sudo make test-real' 'check pools and findings on real frameworks; installs 3 GB' \
		'sudo make test-runtimes' 'check each version of Python and the JDK; part of test-real' \
		'sudo make test-jvm-soak' 'trace a busy JVM for ten minutes' \
		'sudo make test-gpu' 'check CUDA C and PyTorch on a real GPU' \
		'sudo make test-ship' 'try the packages and a fresh clone in a bare Debian root' \
		'sudo make stress' 'measure the figures in docs/stress.md' \
		'make fuzz' 'fuzz each parser for FUZZ_SECONDS (30)' \
		'sudo make bench' 'measure the figures in docs/performance.md' \
		'sudo make lint' 'check format and style; `make format` mends the format' \
		'make clean' 'remove $(BUILD)/'

-include gate/gate.mk packaging/packaging.mk tests/tests.mk $(wildcard tools/*.mk)
-include $(BPF_OBJECTS:.o=.d) $(HOST_OBJECTS:.o=.d) $(SANITIZED_OBJECTS:.o=.d)
