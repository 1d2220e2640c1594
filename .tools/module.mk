# Builds the module into $(BUILD). The Makefile runs this, after `deps` has had its turn.
BUILD ?= build
CFLAGS ?= -O2 -g
SANITIZE ?=
export CC CUDA CUDA_HOME LUA_INCDIR DLPACK_INCDIR OPENBLAS_LIBDIR

MODULE := $(BUILD)/luacuda/core.so
all: $(MODULE)
	@:

# The file changes, and so rebuilds everything, only when what was found or asked for has.
CONFIG := $(BUILD)/config.mk
CONFIGURED := $(shell mkdir -p $(BUILD) && sh .tools/configure >$(CONFIG).$$$$ && \
	echo '# $(CC) $(CFLAGS) $(SANITIZE) $(WERROR)' >>$(CONFIG).$$$$ && \
	{ cmp -s $(CONFIG).$$$$ $(CONFIG) || mv $(CONFIG).$$$$ $(CONFIG); } && echo yes; rm -f $(CONFIG).$$$$)
$(if $(CONFIGURED),,$(error cannot build luacuda))
include $(CONFIG)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
# Clang also warns of `&` between truths, which keeps branches out of vector loops, of fields left to be zeros, of
# the embedded files' lines, and of each loop that it leaves scalar.
WARNINGS += $(if $(findstring clang,$(shell $(CC) --version)),\
	-Wno-unknown-warning-option -Wno-bitwise-instead-of-logical -Wno-missing-field-initializers \
	-Wno-string-concatenation -Wno-pass-failed)
# No fused multiply-adds, so that every vector level and the GPU round alike.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -fopenmp-simd -ffp-contract=off -fno-math-errno -fno-trapping-math
INCLUDES := -Icsrc -I. $(LUA_CFLAGS) $(OPENBLAS_CFLAGS) $(OPTIONAL_CFLAGS) $(DLPACK_CFLAGS) \
	-DLC_OPENBLAS_DIR='"$(OPENBLAS_DIR)"'
# A file's name says how it is built: vector*.c once for each level, and cuda*.c only with CUDA.
VECTOR_SOURCES := $(wildcard csrc/cpu/vector*.c csrc/ops/*/vector*.c)
CUDA_SOURCES := $(wildcard csrc/cuda/*.c csrc/ops/*/cuda*.c)
EMBED_SOURCES := $(wildcard csrc/embed/*.c)
SOURCES := $(filter-out $(VECTOR_SOURCES) $(CUDA_SOURCES) $(EMBED_SOURCES),$(wildcard csrc/*/*.c csrc/ops/*/*.c))
kernel_FILES := $(sort $(wildcard kernels/* csrc/array/portable/* csrc/ops/*/portable*.h csrc/ops/*/support/*))
lua_FILES := $(sort $(filter-out lua/luacuda/command/%,$(shell find lua/luacuda -name "*.lua")))

ifneq ($(CUDA_INCLUDE_DIR),)
SOURCES += $(CUDA_SOURCES)
INCLUDES += -DLC_WITH_CUDA -isystem $(CUDA_INCLUDE_DIR) \
	-DLC_CUDA_INCLUDE_DIR='"$(CUDA_INCLUDE_DIR)"' -DLC_CUDA_LIB_DIR='"$(CUDA_LIB_DIR)"'
endif

LEVELS := portable $(if $(filter x86_64,$(MACHINE)),avx2 avx512)
FLAGS_avx2 := -mavx2 -mfma
FLAGS_avx512 := -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512 $(AVX512_TUNE)
# LuaRocks passes -O2, at which GCC vectorises little.
VECTOR_OPTIMIZE ?= $(if $(SANITIZE),-O1 -g1,-O3 -g1)

LINK_TIME := $(if $(SANITIZE)$(WERROR),,$(LTO))

OBJECTS := $(foreach level,$(LEVELS),$(VECTOR_SOURCES:csrc/%.c=$(BUILD)/objects/$(level)/%.o)) \
	$(SOURCES:csrc/%.c=$(BUILD)/objects/%.o) $(BUILD)/objects/kernel_files.o
EMBED_OBJECTS := $(EMBED_SOURCES:csrc/%.c=$(BUILD)/objects/%.o) $(BUILD)/objects/lua_files.o
LIBS := -pthread -ldl $(OPTIONAL_LIBS) -lm
COMPILE = $(CC) $(CFLAGS) $(SANITIZE) $(LANGUAGE) $(WARNINGS) $(INCLUDES) -fPIC -fvisibility=hidden \
	-fno-plt -MMD -MP -c $< -o $@

# nodelete: lua_close would otherwise unload the code that the helper threads are waiting in.
$(MODULE): $(OBJECTS)
	@mkdir -p $(@D)
	@$(CC) -shared $(CFLAGS) $(LINK_TIME) $(LDFLAGS) $(SANITIZE) -Wl,-z,nodelete $^ -o $@ $(LIBS)
	@echo "Built $@ $(if $(CUDA_INCLUDE_DIR),with the CUDA Toolkit in $(CUDA_INCLUDE_DIR:/include=),for the CPU only: no CUDA Toolkit was found or wanted)"

$(BUILD)/objects/%.o: csrc/%.c $(CONFIG)
	@mkdir -p $(@D)
	@$(COMPILE) $(LINK_TIME)

define level_rule
$(BUILD)/objects/$(1)/%.o: csrc/%.c $(CONFIG)
	@mkdir -p $$(@D)
	@$$(COMPILE) $(VECTOR_OPTIMIZE) $(FLAGS_$(1)) -DLC_LEVEL=$(1)
endef
$(foreach level,$(LEVELS),$(eval $(call level_rule,$(level))))

$(BUILD)/objects/%_files.o: $(BUILD)/%_files.c $(CONFIG)
	@mkdir -p $(@D)
	@$(COMPILE)

$(BUILD)/kernel_files.c: $(kernel_FILES)
$(BUILD)/lua_files.c: $(lua_FILES)
$(BUILD)/kernel_files.c $(BUILD)/lua_files.c: $(BUILD)/%_files.c: .tools/embed
	@sh .tools/embed lc_$*_files $($*_FILES) >$@

# One object, in which all but the public names are local, so that none clashes with a host's.
LIBRARY := $(BUILD)/libluacuda.a
# Its number changes only if a program linked against the library would break.
SONAME := libluacuda.so.1
SHARED_LIBRARY := $(BUILD)/$(SONAME)
library: $(if $(HAS_DLPACK),$(LIBRARY) $(SHARED_LIBRARY))
	@$(if $(HAS_DLPACK),:,$(error DLPack's header was not found; install libdlpack-dev, or set DLPACK_INCDIR))
$(LIBRARY): $(OBJECTS) $(EMBED_OBJECTS)
	@$(CC) -r -nostdlib $(CFLAGS) $(if $(LINK_TIME),$(LINK_TIME) $(PARTIAL_LTO)) $^ -o $(BUILD)/objects/luacuda.o
	@$$($(CC) -print-prog-name=objcopy) --localize-hidden $(BUILD)/objects/luacuda.o
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/objects/luacuda.o
$(SHARED_LIBRARY): $(LIBRARY)
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) $(SANITIZE) -Wl,-soname,$(SONAME) -Wl,-z,nodelete $(BUILD)/objects/luacuda.o -o $@ $(LIBS)

# Lays out in $(STAGE) what goes under $(PREFIX). With no libluacuda.so there, -lluacuda is the static library.
comma := ,
write_pc = sed 's|@NAME@|$(1)|; s|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@CFLAGS@|$(DLPACK_CFLAGS)|; s|@LIBS@|$(2)|' \
	.tools/luacuda.pc.in | install -D -m 644 /dev/stdin $(STAGE)/lib/pkgconfig/$(1).pc
stage-library: library
	@install -D -m 644 -t $(STAGE)/include csrc/embed/luacuda.h
	@install -D -m 644 -t $(STAGE)/lib $(LIBRARY) $(SHARED_LIBRARY)
	@$(call write_pc,luacuda,-lluacuda $(LIBS))
	@$(call write_pc,luacuda-shared,-l:$(SONAME) -Wl$(comma)-rpath$(comma)$${libdir})

# What the specs need of C: fork and the like, and a host program with a copy of the library of its own.
HOST_SOURCES := $(wildcard spec/host/*.c)
DRIVER_SOURCES := $(wildcard spec/driver/*.c)
FAKE_DRIVER := $(BUILD)/driver/libcuda.so.1
INTERCEPTED := malloc calloc realloc posix_memalign free mmap munmap dlopen dlsym fopen pthread_create clock_gettime
SPEC_COMPILE = $(CC) $(CFLAGS) $(LANGUAGE) $(WARNINGS) $(LUA_CFLAGS) -fPIC -shared -o $@
helper: $(BUILD)/spec_helper.so $(if $(HAS_DLPACK),$(BUILD)/spec_host.so) $(if $(CUDA_INCLUDE_DIR),$(FAKE_DRIVER))
	@:
$(BUILD)/spec_helper.so: spec/support/helper.c $(CONFIG)
	@$(SPEC_COMPILE) $<
$(BUILD)/spec_host.so: $(HOST_SOURCES) spec/host/host.h $(LIBRARY)
	@$(SPEC_COMPILE) $(SANITIZE) -Icsrc/embed $(DLPACK_CFLAGS) $(filter-out %.h,$^) $(LIBS) -Wl,-z,nodelete \
		$(INTERCEPTED:%=-Wl,--wrap=%)
$(FAKE_DRIVER): $(DRIVER_SOURCES) csrc/cuda/driver.h $(CONFIG)
	@mkdir -p $(@D)
	@$(SPEC_COMPILE) $(INCLUDES) $(DRIVER_SOURCES)
$(BUILD)/interpreter: spec/support/interpreter.c $(CONFIG)
	@$(CC) $(CFLAGS) $(SANITIZE) $(WARNINGS) $(LUA_CFLAGS) $< -o $@ $$(pkg-config --libs lua5.4)

TIDIED := $(SOURCES) $(VECTOR_SOURCES) $(EMBED_SOURCES) $(HOST_SOURCES) $(wildcard spec/support/*.c examples/peers/*.c) \
	$(if $(CUDA_INCLUDE_DIR),$(wildcard examples/embed/*.c) $(DRIVER_SOURCES))
tidy: $(TIDIED:%=tidy/%)
tidy/%:
	@clang-tidy --quiet $* -- $(LANGUAGE) $(INCLUDES) -Icsrc/embed \
		-DLC_LEVEL=portable -Wcomma -fno-caret-diagnostics

-include $(OBJECTS:.o=.d) $(EMBED_OBJECTS:.o=.d)
.PHONY: all library stage-library helper tidy
.DELETE_ON_ERROR:
