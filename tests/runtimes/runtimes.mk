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
