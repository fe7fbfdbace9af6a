# What the dashboard's unit tests share.

SCREEN_TESTS   := test_screen_layout test_screen_pages test_screen_keys
SCREEN_HELPERS := $(addprefix tests/screen/,sample.o driver.o)

$(SCREEN_TESTS:%=$(UNIT)/release/%): $(SCREEN_HELPERS:%=$(BUILD)/release/%)
$(SCREEN_TESTS:%=$(UNIT)/sanitized/%): $(SCREEN_HELPERS:%=$(BUILD)/sanitized/%)

-include $(wildcard $(BUILD)/*/tests/screen/*.d)
