# The workloads of tests/e2e/test_containers.py and test_prerequisites.py

CONTAINER_PROGRAMS := $(addprefix $(WORKLOADS)/,sandboxed i386 gopher gopher-cgo)

test-programs: $(CONTAINER_PROGRAMS)
$(CONTAINER_PROGRAMS): tests/workloads/workload.h tests/containers/containers.mk

$(WORKLOADS)/sandboxed $(WORKLOADS)/i386: $(WORKLOADS)/%: tests/containers/%.c
	$(build_workload)
$(WORKLOADS)/i386: WORKLOAD_EXTRAS = -m32 -idirafter /usr/include/$(ARCH)-linux-gnu

GO := GOCACHE=$(abspath $(BUILD)/go-cache) GO111MODULE=off go

$(WORKLOADS)/gopher: tests/containers/gopher.go tests/containers/gopher_pure.go
	$(call say,GO)
	$(Q)CGO_ENABLED=0 $(GO) build -o $@ $(filter %.go,$^)
$(WORKLOADS)/gopher-cgo: tests/containers/gopher.go tests/containers/gopher_cgo.go
	$(call say,GO)
	$(Q)CGO_ENABLED=1 $(GO) build -o $@ $(filter %.go,$^)
