# make test-vm, make vm-check-load

VM         := $(BUILD)/vm
VM_KERNELS := 6.1 6.12

.PHONY: test-vm vm-check-load vm-images

test-vm:
	$(Q)tools/install-packages build test vm
	$(Q)$(MAKE) -j$(JOBS) all test-programs vm-images
	$(Q)$(PYTEST) $(SIDE_BY_SIDE) tests/vm $(PYTEST_FLAGS)

vm-check-load:
	$(Q)tools/install-packages build test vm
	$(Q)$(MAKE) -j$(JOBS) all $(WORKLOADS)/accounting $(VM)/$(or $(KERNEL),6.1)/initramfs
	$(Q)PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/vm/check_load.py $(or $(KERNEL),6.1)

vm-images: $(VM_KERNELS:%=$(VM)/%/initramfs)

.PRECIOUS: $(VM)/%/vmlinux
$(VM)/%/vmlinux: tests/vm/fetch-kernel
	$(call say,GET)
	$(Q)tests/vm/fetch-kernel $* $(@D)

$(VM)/%/initramfs: $(VM)/%/vmlinux tests/vm/init
	$(call say,CPIO)
	$(Q)install -D /bin/busybox $(@D)/bin/busybox && install tests/vm/init $(@D)/init
	$(Q)cd $(@D) && find init bin modules | cpio --quiet --create --format=newc > $(@F)
