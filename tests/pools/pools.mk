# The workloads and stand-ins of tests/e2e/test_pools.py

POOLS := $(WORKLOADS)/pools
TVM_STAND_INS := $(foreach kind,symbols no-device stripped extra-slot moved-slot, \
	$(POOLS)/tvm-$(kind)/libtvm_runtime.so)
POOL_PROGRAMS := $(addprefix $(POOLS)/,pool_user awkward_user tvm_user c10_user libc10.so) $(TVM_STAND_INS)

test-programs: $(POOL_PROGRAMS)
$(POOL_PROGRAMS): $(wildcard tests/pools/*.h) tests/workloads/workload.h tests/pools/pools.mk
$(POOL_PROGRAMS): WORKLOAD_CC = $(CXX) -std=c++17

$(POOLS)/%_user: tests/pools/%_user.cc
	$(build_workload)
$(POOLS)/libc10.so: tests/pools/c10_stand_in.cc
	$(build_workload)
$(POOLS)/tvm-%/libtvm_runtime.so: tests/pools/tvm_stand_in.cc
	$(build_workload)

$(POOLS)/pool_user: tests/pools/own_pools.cc
$(POOLS)/pool_user: WORKLOAD_EXTRAS = tests/pools/own_pools.cc
$(POOLS)/c10_user: $(POOLS)/libc10.so
$(POOLS)/c10_user: WORKLOAD_EXTRAS = -L$(POOLS) -lc10 -Wl,-rpath,'$$ORIGIN'
$(POOLS)/libc10.so: WORKLOAD_EXTRAS = -shared -fPIC

$(TVM_STAND_INS): WORKLOAD_EXTRAS = -shared -fPIC -fvisibility=hidden $(TVM_FLAGS)
$(POOLS)/tvm-no-device/%: TVM_FLAGS = -DNO_DEVICE
$(POOLS)/tvm-stripped/%: TVM_FLAGS = -s
$(POOLS)/tvm-extra-slot/%: TVM_FLAGS = -s -DEXTRA_SLOT
$(POOLS)/tvm-moved-slot/%: TVM_FLAGS = -s -DMOVED_SLOT
