# make bench-keys: how fast the dashboard answers. It needs no root.

.PHONY: bench-keys

bench-keys: $(BUILD)/bench/keys
	$(Q)$< $(KEYS_FLAGS)

$(BUILD)/bench/keys: $(BUILD)/release/tests/bench/keys.o $(BUILD)/release/tests/screen/sample.o \
		$(filter-out %/main.o,$(HOST_OBJECTS))
	$(call say,LINK)
	$(Q)$(CC) $^ $(HOST_LIBS) -o $@

-include $(BUILD)/release/tests/bench/keys.d
