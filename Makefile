# make deps run     installs what is missing, builds, and runs the experiments in their quick form
# make deps test    the same for the specs
# make deps install the same, and installs the module, the command and the C library
# docs/building.md lists the other targets and the variables.
BUILD ?= build
LUA ?= lua5.4
VERSION := $(shell sed -n 's/^return "\(.*\)"$$/\1/p' lua/luacuda/version.lua)
# Before `deps` there may be no Lua to ask.
LUA_RELEASE := $(shell $(LUA) -e 'io.write(_VERSION:sub(5))' 2>/dev/null || echo 5.4)
PATH_VARIABLE := LUA_PATH_$(subst .,_,$(LUA_RELEASE))
CPATH_VARIABLE := LUA_CPATH_$(subst .,_,$(LUA_RELEASE))

# Goals run in the order given, so that `deps` comes first; the build inside them is parallel.
.NOTPARALLEL:
MODULE = $(MAKE) --no-print-directory -f .tools/module.mk $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))
IN_TREE = $(PATH_VARIABLE)='$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$(or $($(PATH_VARIABLE)),$(LUA_PATH),;)' \
	$(CPATH_VARIABLE)='$(abspath $(BUILD))/?.so;$(or $($(CPATH_VARIABLE)),$(LUA_CPATH),;)'
BUSTED = $(IN_TREE) LUACUDA_CACHE_DIR='$(CURDIR)/build/kernel-cache' $(RUNNER) \
	$(LUA) spec/support/$(if $(SPEC)$(RUNNER),run,run_all).lua $(SPEC)

build:
	@+$(MODULE) BUILD=$(BUILD)

deps:
	@sh .tools/deps build $(if $(filter-out deps run experiments repl build library install rock,$(MAKECMDGOALS)),test,$(if $(filter-out deps,$(MAKECMDGOALS)),,test)) \
		$(filter lint oracle library install rock,$(MAKECMDGOALS))

COMMAND = $(IN_TREE) $(LUA) lua/bin/luacuda
run: QUICK := --quick
run experiments: build
	@$(COMMAND) run $(QUICK) --out $(BUILD)/report

repl: build
	@$(COMMAND)

PYTHON ?= python3
export FILTER PYTHON
bench: build
	@$(IN_TREE) $(PYTHON) -B examples/peers/bench.py --lua $(LUA) "$$FILTER"

# BUSY=1 runs them beside a busy loop.
steadiness: build
	@$(IN_TREE) $(PYTHON) -B examples/peers/steadiness.py $(if $(BUSY),--busy) $(LUA) lua/bin/luacuda

DEVICE ?= cpu
gate-rates: build
	@$(IN_TREE) $(PYTHON) -B examples/peers/gate_rates.py --device $(DEVICE) $(LUA) lua/bin/luacuda

# For `eval "$(make -s env)"`, after which lua5.4 and luacuda run from this checkout.
env:
	@echo "export $(IN_TREE) PATH='$(CURDIR)/lua/bin':\"\$$PATH\""

spec-build:
	@+$(MODULE) BUILD=$(BUILD) all helper

test: spec-build
	@$(BUSTED) --exclude-tags=large

test-gpu: spec-build
	@LUACUDA_SPEC_NEEDS_GPU=1 $(BUSTED) --tags=gpu --exclude-tags=large

# Every variant of every GPU kernel, for several architectures.
test-kernels: SPEC := spec/kernel_spec.lua
test-kernels: spec-build
	@KERNELS=all $(BUSTED) --tags=build

test-large: SPEC := spec
test-large: spec-build
	@$(BUSTED) --tags=large

CASES ?= 6000
SEED ?= 1
# Debian's NumPy is too old, so one is installed under build/ unless $(PYTHON) has version 2.
oracle: build
	@python=$(PYTHON); $$python -c 'import numpy; assert numpy.__version__[0] > "1"' 2>/dev/null || \
		python=$$(sh .tools/python-env)/bin/python; \
	$(IN_TREE) LUACUDA_CACHE_DIR='$(CURDIR)/build/kernel-cache' \
		$$python -B spec/oracle/oracle.py --lua $(LUA) --cases $(CASES) --seed $(SEED) $(if $(TOPIC),--topic $(TOPIC))

SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
test-sanitize: BUILD := build/sanitize
test-sanitize:
	@+$(MODULE) BUILD=$(BUILD) SANITIZE='$(SANITIZERS)' all helper
	@LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so.6)" \
		ASAN_OPTIONS=protect_shadow_gap=0:allocator_may_return_null=1 \
		LUACUDA_CC=$(CURDIR)/spec/support/plain-cc \
		LSAN_OPTIONS=suppressions=$(CURDIR)/spec/support/leaks.txt:print_suppressions=0 \
		$(BUSTED) --exclude-tags=large,build

FUZZ_CASES ?= 1000000
fuzz:
	@+FUZZ_CASES=$(FUZZ_CASES) FUZZ_SEED=$(SEED) $(MAKE) --no-print-directory test-sanitize SPEC="spec/fuzz_spec.lua $(SPEC)"

test-threads: BUILD := build/threads
test-threads: LUA := build/threads/interpreter
test-threads: RUNNER := TSAN_OPTIONS=suppressions=$(CURDIR)/spec/support/races.txt
test-threads:
	@+$(MODULE) BUILD=$(BUILD) SANITIZE=-fsanitize=thread all helper $(LUA)
	@$(BUSTED) --tags=threads spec/hosting_spec.lua

OLD_TOOLKIT := $(CURDIR)/build/cuda12/toolkit
$(OLD_TOOLKIT):
	micromamba create --yes --quiet --prefix $@ -c conda-forge cuda-version=12.1 cuda-nvrtc-dev cuda-cudart-dev \
		libcublas-dev cuda-nvcc-dev_linux-64 cuda-cccl 'dlpack>=1' || { rm -rf $@; false; }
test-cuda12: $(OLD_TOOLKIT)
	@+$(MAKE) --no-print-directory test BUILD=build/cuda12 CUDA_HOME=$< DLPACK_INCDIR=$</include \
		SPEC="$(patsubst %,spec/%_spec.lua,kernel cards native cache compile missing hosting exchange) $(SPEC)"

LUA55_HOME ?= $(CURDIR)/build/lua55/lua
$(LUA55_HOME):
	micromamba create --yes --quiet --prefix $@ -c conda-forge lua=5.5 || { rm -rf $@; false; }
# Debian's name for the package, and a path to the library for the hosts that the specs link.
$(LUA55_HOME)/lib/pkgconfig/lua5.5.pc: | $(LUA55_HOME)
	@sed 's/^Libs:/& -Wl,-rpath,$${libdir}/' $(@D)/lua.pc >$@
LUA55_SPECS ?= bytecode language jit blocks compiler fuzz collector lifetime hosting exchange embedding configure \
	errors ending command inspect report files csv reference
test-lua55: $(LUA55_HOME)/lib/pkgconfig/lua5.5.pc
	@+LUA_PATH_5_5="$$(lua5.4 -e 'io.write(package.path)')" PKG_CONFIG_PATH=$(<D):$$PKG_CONFIG_PATH \
		$(MAKE) --no-print-directory test BUILD=build/lua55 LUA=$(LUA55_HOME)/bin/lua \
		SPEC="$(patsubst %,spec/%_spec.lua,$(LUA55_SPECS)) $(SPEC)"

SOAK_SECONDS ?= 300
test-soak: spec-build
	@$(IN_TREE) LUACUDA_CACHE_DIR='$(CURDIR)/build/kernel-cache' $(LUA) spec/soak.lua $(SOAK_SECONDS)

TOOL ?= memcheck
# racecheck takes minutes over a vast product. Do not filter out cuBLAS's kernels to save time: with
# any filter, CUDA 13.0's racecheck faults in an integer product.
test-compute-sanitizer: RUNNER := compute-sanitizer --tool $(TOOL) --error-exitcode 1 --target-processes application-only
test-compute-sanitizer: spec-build
	@LUACUDA_SPEC_NEEDS_GPU=1 LUACUDA_POOL=0 $(BUSTED) --tags=gpu --exclude-tags=large,process,overlap,allocation \
		$(if $(filter racecheck,$(TOOL)),--exclude-tags=vast)

C_FILES = $(shell find csrc kernels spec examples -name '*.[ch]' -o -name '*.inc' -o -name '*.cuh' -o -name '*.cu')
format:
	@clang-format -i $(C_FILES)

lint:
	@clang-format --dry-run --Werror $(C_FILES)
	sh .tools/check-layers
	luacheck --quiet . lua/bin/luacuda
	sh .tools/check-lua-types
	sh .tools/check-python
	@+$(MODULE) BUILD=build/lint WERROR=-Werror all helper tidy
	@+CUDA=none $(MODULE) BUILD=build/lint-cpu WERROR=-Werror all helper
	@$(CPATH_VARIABLE)='build/lint-cpu/?.so' $(LUA) -e 'assert(not require("luacuda.core").facts().toolkit)'

# The libraries for host programs.
library:
	@+$(MODULE) BUILD=$(BUILD) VERSION=$(VERSION) library

PREFIX ?= /usr/local
STAGE = $(BUILD)/stage
LUA_MODULES = share/lua/$(LUA_RELEASE)
C_MODULES = lib/lua/$(LUA_RELEASE)
ROOT = $(if $(filter /%,$(firstword $(PREFIX))),,$(CURDIR)/)$(PREFIX:/=)
install: build
	$(if $(filter ~%,$(PREFIX)),$(error the shell left the ~ in PREFIX=$(PREFIX); write $$HOME))
	@rm -rf $(STAGE)
	@+umask 022 && $(MODULE) BUILD=$(BUILD) VERSION=$(VERSION) PREFIX='$(ROOT)' STAGE=$(STAGE) stage-library
	@+umask 022 && $(MAKE) -s install-module INST_LIBDIR=$(STAGE)/$(C_MODULES) INST_LUADIR=$(STAGE)/$(LUA_MODULES)
	@sed "s|@LUA@|$$(realpath -s "$$(command -v $(LUA))")|; s|@LUADIR@|$(ROOT)/$(LUA_MODULES)|g; \
		s|@LIBDIR@|$(ROOT)/$(C_MODULES)|" .tools/luacuda.in | install -D -m 755 /dev/stdin $(STAGE)/bin/luacuda
	@sh .tools/install $(STAGE) '$(ROOT)' '$(DESTDIR)'
	@$(LUA) -e 'os.exit(package.cpath:find("$(ROOT)/$(C_MODULES)/?.so", 1, true) ~= nil)' || printf '%s\n' \
		'$(LUA) does not look there. For require "luacuda" and the command, set:' \
		"  export $(PATH_VARIABLE)='$(ROOT)/$(LUA_MODULES)/?.lua;$(ROOT)/$(LUA_MODULES)/?/init.lua;;'" \
		"  export $(CPATH_VARIABLE)='$(ROOT)/$(C_MODULES)/?.so;;'" \
		"  export PATH='$(ROOT)/bin':\$$PATH"

# LuaRocks sets these two.
install-module:
	install -D -m 755 $(BUILD)/luacuda/core.so '$(INST_LIBDIR)/luacuda/core.so'
	mkdir -p '$(INST_LUADIR)' && cp -R lua/luacuda '$(INST_LUADIR)/'
	install -D -m 644 -t '$(INST_LUADIR)/luacuda/definitions' lua/definitions/*.lua
	install -D -m 644 -t '$(INST_LUADIR)/luacuda/examples' examples/*.lua
	install -D -m 644 -t '$(INST_LUADIR)/luacuda/docs' $(patsubst %,docs/%.md,reference tutorial kernels numpy recipes)
	install -D -m 644 -t '$(INST_LUADIR)/luacuda/docs/reference' docs/reference/*.md

rock:
	@sh .tools/pack-rock luacuda-$(VERSION)-1 $(BUILD)
	@sh .tools/pack-rock luacuda-dev-1 $(BUILD)

include .tools/systems.mk

clean:
	rm -rf build

.PHONY: build deps run experiments repl bench steadiness gate-rates env spec-build test test-gpu test-kernels \
	test-large oracle test-sanitize fuzz test-threads test-cuda12 test-lua55 test-soak test-compute-sanitizer format lint library install \
	install-module rock clean
