# The Java workloads and the JNI stand-in of tests/e2e/test_jvm.py

RUNTIMES := $(WORKLOADS)/runtimes
JDK      := /usr/lib/jvm/java-17-openjdk-amd64
JNI_FLAGS := -isystem $(JDK)/include -isystem $(JDK)/include/linux

test-programs: runtime-programs
.PHONY: runtime-programs
runtime-programs: $(RUNTIMES)/Frames.class $(RUNTIMES)/libndarray_stand_in.so

# For the oldest JDK that is supported.
$(RUNTIMES)/Frames.class: $(wildcard tests/runtimes/java/*.java)
	$(call say,JAVAC)
	$(Q)$(JDK)/bin/javac --release 11 -encoding UTF-8 -Xlint:all,-try -Werror -d $(@D) $^

$(RUNTIMES)/libndarray_stand_in.so: WORKLOAD_EXTRAS = -shared -fPIC $(JNI_FLAGS)
$(RUNTIMES)/libndarray_stand_in.so: tests/runtimes/ndarray_stand_in.c tests/workloads/workload.h
	$(build_workload)

$(BUILD)/tidy/tests/runtimes/%: HOST_FLAGS += $(JNI_FLAGS)

# make test-runtimes: the other versions of Python and of the JDK. It is part of make test-real.
# make test-jvm-soak: a busy JVM, traced for SOAK_SECONDS.

SOAK_SECONDS ?= 600
RUNTIME_PACKAGES := $(addprefix python-,3.7 3.8 3.9 3.10 3.11 3.12 3.13 3.14 freethreading-3.14) \
	$(addprefix openjdk-,11 21 25)

.PHONY: test-runtimes test-jvm-soak real-runtimes
test-real: real-runtimes

real-runtimes: need-micromamba
	$(Q)tools/install-packages build test real
	$(Q)$(MAKE) all runtime-programs $(RUNTIMES)/Undisposed.class $(REAL)/conda/installed \
		$(RUNTIME_PACKAGES:%=$(REAL)/runtimes/%/installed)

test-runtimes: real-runtimes
	$(Q)$(PYTEST) tests/real/check_runtimes.py $(PYTEST_FLAGS)

test-jvm-soak:
	$(Q)tools/install-packages build test
	$(Q)$(MAKE) -j$(JOBS) all runtime-programs
	$(Q)SOAK_SECONDS=$(SOAK_SECONDS) $(PYTEST) tests/e2e/soak_jvm.py $(PYTEST_FLAGS)

$(RUNTIMES)/Undisposed.class: tests/real/Undisposed.scala $(RUNTIMES)/Frames.class
	$(call say,SCALA)
	$(Q)JAVA_HOME=$(JDK) scalac -nobootcp -usejavacp -cp $(@D) -d $(@D) $<

$(BUILD)/real/runtimes/%/installed:
	$(call say,CONDA)
	$(Q)rm -rf $(@D)
	$(Q)$(MICROMAMBA) create --quiet --yes --root-prefix $(abspath $(REAL)/mamba) \
		--prefix $(abspath $(@D)) --override-channels --channel conda-forge \
		$$(echo $* | sed -E 's/-([0-9])/=\1/')
	$(Q)touch $@
