# Stand-ins for NVIDIA's libraries, and the workloads that call them. They need no toolkit.

CUDA      := $(BUILD)/cuda
CUDA_HOME ?= /usr/local/cuda

DRIVER_SOURCES  := $(wildcard tests/cuda/driver_*.c)
RUNTIME_SOURCES := $(wildcard tests/cuda/runtime_*.c)
RUNTIME_OBJECTS := $(RUNTIME_SOURCES:tests/cuda/%.c=$(CUDA)/%.o)
CUDA_PROGRAMS   := $(addprefix $(CUDA)/,libcuda.so.1 libcudart.so.13 nvml/libnvidia-ml.so.1 \
	via_driver via_mappings late_loader \
	$(foreach kind,shared static stripped,via_runtime-$(kind) via_runtime-$(kind).so))

# tests/e2e/test_cuda.py makes the same check.
ifneq ($(wildcard $(CUDA_HOME)/lib64/libcudart_static.a),)
CUDA_PROGRAMS += $(CUDA)/real/via_runtime-shared $(CUDA)/real/via_runtime-static
endif

test-programs: $(CUDA_PROGRAMS)
$(CUDA_PROGRAMS) $(RUNTIME_OBJECTS): $(wildcard tests/cuda/*.h) tests/workloads/workload.h \
	tests/cuda/cuda.mk

# RPATH comes before LD_LIBRARY_PATH, so the stand-ins win on a machine that has the real ones.
FIND_STAND_INS := -Wl,--disable-new-dtags,-rpath,'$$ORIGIN'
AS_LIBRARY      = -shared -fPIC -Wl,-soname,$(@F)

# $(call build_cuda,FLAGS)
define build_cuda
	$(call say,CC)
	$(Q)$(CC) $(WORKLOAD_FLAGS) $(filter %.c,$^) $(filter %.a %.so.1 %.so.13,$^) $(1) -o $@
endef

$(CUDA)/libcuda.so.1: $(DRIVER_SOURCES)
	$(call build_cuda,$(AS_LIBRARY))
$(CUDA)/libcudart.so.13: $(RUNTIME_SOURCES)
	$(call build_cuda,$(AS_LIBRARY) $(FIND_STAND_INS))
$(CUDA)/nvml/libnvidia-ml.so.1: tests/cuda/nvml.c
	$(call build_cuda,$(AS_LIBRARY))

# As in the real archive, the entry points are hidden: once linked, they are only in .symtab.
$(RUNTIME_OBJECTS): $(CUDA)/%.o: tests/cuda/%.c
	$(call build_cuda,-c -fPIC -fvisibility=hidden)
$(CUDA)/libcudart_static.a: $(RUNTIME_OBJECTS)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(CUDA)/via_driver $(CUDA)/via_mappings: $(CUDA)/%: tests/cuda/%.c $(CUDA)/libcuda.so.1
	$(call build_cuda,$(FIND_STAND_INS))
$(CUDA)/late_loader: tests/cuda/late_loader.c
	$(call build_cuda)

$(CUDA)/via_runtime-shared $(CUDA)/via_runtime-shared.so: $(CUDA)/libcudart.so.13
$(CUDA)/via_runtime-static $(CUDA)/via_runtime-static.so: $(CUDA)/libcudart_static.a
$(CUDA)/via_runtime-shared $(CUDA)/via_runtime-static: tests/cuda/via_runtime.c
	$(call build_cuda,$(FIND_STAND_INS))
$(CUDA)/via_runtime-shared.so $(CUDA)/via_runtime-static.so: tests/cuda/via_runtime.c
	$(call build_cuda,$(AS_LIBRARY) $(FIND_STAND_INS))

$(CUDA)/via_runtime-stripped: $(CUDA)/via_runtime-static
$(CUDA)/via_runtime-stripped.so: $(CUDA)/via_runtime-static.so
$(CUDA)/via_runtime-stripped $(CUDA)/via_runtime-stripped.so:
	$(call say,STRIP)
	$(Q)strip $(filter $(CUDA)/%,$^) -o $@

$(CUDA)/real/via_runtime-shared: tests/cuda/via_runtime.c
	$(call build_cuda,-L$(CUDA_HOME)/lib64 -lcudart -Xlinker -rpath=$(CUDA_HOME)/lib64)
$(CUDA)/real/via_runtime-static: tests/cuda/via_runtime.c
	$(call build_cuda,-L$(CUDA_HOME)/lib64 -lcudart_static -ldl -lrt -lstdc++)
