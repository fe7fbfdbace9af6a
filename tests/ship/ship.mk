# make test-ship. The checks that need no download are in test_install.py, and part of `make test`.

.PHONY: test-ship

test-programs: $(STATIC) $(MANUALS)

test-ship:
	$(Q)tools/install-packages build test package ship
	$(Q)$(MAKE) -j$(JOBS) demo-programs $(STATIC) $(DEB)
	$(Q)$(PYTEST) -v tests/ship/check_bare_root.py $(PYTEST_FLAGS)
