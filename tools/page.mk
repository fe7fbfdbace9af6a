# The style and scripts that the HTML report embeds, and their lint

PAGE_SCRIPTS := $(wildcard user/export/page/*.js)

$(foreach kind,release sanitized fuzz,$(BUILD)/$(kind)/user/export/html.o): \
	$(wildcard user/export/page/*)

FORMATTED += $(PAGE_SCRIPTS)

.PHONY: lint-page
lint-page:
	$(Q)NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix $(PAGE_SCRIPTS)
