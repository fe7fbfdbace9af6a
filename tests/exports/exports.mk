# Checks of the exports that need large packages or minutes, and so are not in `make test`

PROMETHEUS := $(BUILD)/prometheus

.PHONY: test-html test-fleet test-kills bench-reports

# Leaves its screenshots in build/screenshots.
test-html:
	$(Q)tools/install-packages build test browser
	$(Q)$(MAKE) -j$(JOBS) all
	$(Q)$(PYTEST) tests/exports/check_html.py $(PYTEST_FLAGS)

test-fleet:
	$(Q)tools/install-packages build test vm fleet
	$(Q)$(MAKE) -j$(JOBS) all test-programs vm-images $(PROMETHEUS)/usr/bin/promtool
	$(Q)$(PYTEST) tests/exports/check_fleet.py tests/vm/check_unit.py $(PYTEST_FLAGS)

# Unpacked, since installing them would start servers that listen on every address.
$(PROMETHEUS)/usr/bin/promtool:
	$(call say,GET)
	$(Q)apt-get -qq update
	$(Q)cd $(PROMETHEUS) && apt-get -qq -o APT::Sandbox::User=root download prometheus \
		prometheus-node-exporter && for deb in *.deb; do dpkg-deb -x $$deb . && rm $$deb; done

test-kills:
	$(Q)$(MAKE) -j$(JOBS) all test-programs
	$(Q)KILLS=200 $(PYTEST) -s tests/e2e/test_recorder.py -k kill_9

bench-reports:
	$(Q)$(MAKE) -j$(JOBS) all
	$(Q)PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/exports/bench_reports.py

FUZZ_SEEDS_report = $(wildcard tests/fixtures/*.json) $(BUILD)/fuzz/story.json
fuzz/report: $(BUILD)/fuzz/story.json

$(BUILD)/fuzz/story.json: tests/e2e/made_reports.py
	$(call say,GEN)
	$(Q)PYTHONPATH=tests/e2e /usr/bin/python3 -B -c \
		'import json, made_reports; print(json.dumps(made_reports.story()))' > $@
