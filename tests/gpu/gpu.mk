# make test-gpu: NVIDIA's own libraries on a real GPU. `make test` doesn't collect check_*.py.

GPU  := $(BUILD)/gpu
NVCC ?= $(CUDA_HOME)/bin/nvcc

# A Python that has PyTorch with CUDA. Unless one is named, it is installed under $(GPU).
GPU_TORCH  := torch==2.10.0
GPU_PYTHON ?= $(GPU)/venv/bin/python

GPU_PROGRAMS := $(addprefix $(GPU)/allocations-,shared static stripped)

.PHONY: test-gpu gpu-programs

test-gpu:
	$(Q)command -v $(NVCC) >/dev/null || \
		{ echo 'test-gpu: there is no $(NVCC); set CUDA_HOME to a CUDA toolkit' >&2; exit 1; }
	$(Q)tools/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) all gpu-programs
	$(Q)$(GPU)/allocations-static find-gpu || \
		{ echo 'test-gpu: this needs an NVIDIA GPU and its driver; nothing was tested' >&2; exit 1; }
	$(Q)command -v $(GPU_PYTHON) >/dev/null || $(MAKE) $(GPU_PYTHON)
	$(Q)GPU_PYTHON=$(GPU_PYTHON) $(PYTEST) $(wildcard tests/gpu/check_*.py) $(PYTEST_FLAGS)

gpu-programs: $(GPU_PROGRAMS)

$(GPU)/allocations-shared $(GPU)/allocations-static: $(GPU)/allocations-%: \
		tests/gpu/allocations.cu tests/workloads/workload.h tests/gpu/gpu.mk
	$(call say,NVCC)
	$(Q)$(NVCC) -O2 -g -I. -Xcompiler -Wall,-Wextra,-Werror,-Wno-unused-parameter -cudart $* \
		-L$(CUDA_HOME)/lib64 -Xlinker -rpath=$(CUDA_HOME)/lib64 $< -o $@

$(GPU)/allocations-stripped: $(GPU)/allocations-static
	$(call say,STRIP)
	$(Q)strip $< -o $@

$(GPU)/venv/bin/python:
	$(Q)tools/install-packages lint # for python3-venv
	$(Q)/usr/bin/python3 -m venv $(GPU)/venv
	$(Q)$(@D)/pip install --quiet --disable-pip-version-check $(GPU_TORCH) || \
		{ rm -rf $(GPU)/venv; exit 1; }
