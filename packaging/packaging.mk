# make install, uninstall, static and deb

PREFIX  ?= /usr/local
MANUALS := $(addprefix $(BUILD)/share/,memwatch.1 memwatch.bash memwatch.zsh)
STATIC  := $(BUILD)/static/memwatch
DEB     := $(BUILD)/memwatch_$(VERSION)_amd64.deb
DOCS    := README.md LICENSE $(wildcard docs/*.*)

# SOURCE:PLACE, under PREFIX
INSTALLED := $(BUILD)/memwatch:bin/memwatch \
	$(BUILD)/share/memwatch.1:share/man/man1/memwatch.1 \
	$(BUILD)/share/memwatch.bash:share/bash-completion/completions/memwatch \
	$(BUILD)/share/memwatch.zsh:share/zsh/site-functions/_memwatch \
	packaging/memwatch@.service:lib/systemd/system/memwatch@.service \
	packaging/memwatch-alerts.yml:share/doc/memwatch/packaging/memwatch-alerts.yml \
	$(foreach file,$(DOCS),$(file):share/doc/memwatch/$(file))

.PHONY: install uninstall static deb

install: $(BUILD)/memwatch $(MANUALS)
	$(Q)set -e; for pair in $(INSTALLED); do \
		case $$pair in *:bin/*) mode=755 ;; *) mode=644 ;; esac; \
		install -D -m $$mode $${pair%:*} "$(DESTDIR)$(PREFIX)/$${pair#*:}"; done
	@echo 'Installed $(DESTDIR)$(PREFIX)/bin/memwatch'

uninstall:
	$(Q)set -e; for pair in $(INSTALLED); do rm -f "$(DESTDIR)$(PREFIX)/$${pair#*:}"; done
	$(Q)rm -rf "$(DESTDIR)$(PREFIX)/share/doc/memwatch"

$(BUILD)/share/%: packaging/%.in $(BUILD)/memwatch packaging/fill-in packaging/fill-in.awk
	$(call say,FILL)
	$(Q)packaging/fill-in $(BUILD)/memwatch $< > $@

static:
	$(Q)tools/install-packages build package
	$(Q)$(MAKE) -j$(JOBS) $(STATIC)

$(STATIC): $(HOST_OBJECTS) $(BUILD)/release/packaging/no_plugins.o
	$(call say,LINK)
	$(Q)$(CC) $(LDFLAGS) -static -s -Wl,--wrap=dlopen,--fatal-warnings $^ -Wl,--start-group \
		$(shell pkg-config --static --libs $(LIBRARIES)) $(HOST_LIBS) -Wl,--end-group -o $@

deb:
	$(Q)tools/install-packages build package
	$(Q)$(MAKE) -j$(JOBS) $(DEB)

$(DEB): $(BUILD)/memwatch $(MANUALS) $(DOCS) $(wildcard packaging/*)
	$(call say,DEB)
	$(Q)rm -rf $(BUILD)/deb
	$(Q)$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr > /dev/null
	$(Q)packaging/make-deb $(BUILD)/deb $(VERSION) $@
