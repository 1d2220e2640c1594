# Builds the module into $(BUILD). The Makefile runs this, after `deps` has had its turn.
BUILD ?= build
CFLAGS ?= -O2 -g
SANITIZE ?=
export CC CUDA CUDA_HOME LUA_INCDIR OPENBLAS_LIBDIR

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
# No fused multiply-adds, so that every vector level and the GPU round alike.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -fopenmp -ffp-contract=off -fno-math-errno -fno-trapping-math
INCLUDES := -Icsrc -I. $(LUA_CFLAGS) $(OPENBLAS_CFLAGS) $(OPTIONAL_CFLAGS) \
	-DLC_OPENBLAS_DIR='"$(OPENBLAS_DIR)"'
SOURCES := $(wildcard csrc/core/*.c csrc/cpu/*.c csrc/bind/*.c)
EMBEDDED := $(sort $(wildcard kernels/* csrc/core/portable/*))

ifneq ($(CUDA_INCLUDE_DIR),)
SOURCES += $(wildcard csrc/cuda/*.c)
GENERATED := $(BUILD)/objects/embedded.o
INCLUDES += -DLC_WITH_CUDA -isystem $(CUDA_INCLUDE_DIR) \
	-DLC_CUDA_INCLUDE_DIR='"$(CUDA_INCLUDE_DIR)"' -DLC_CUDA_LIB_DIR='"$(CUDA_LIB_DIR)"'
endif

LEVELS := portable $(if $(filter x86_64,$(MACHINE)),avx2 avx512)
FLAGS_avx2 := -mavx2 -mfma
FLAGS_avx512 := -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512 $(AVX512_TUNE)
VECTOR_SOURCES := $(wildcard csrc/cpu/vector/*.c)
# LuaRocks passes -O2, at which GCC vectorises little.
VECTOR_OPTIMIZE := $(if $(SANITIZE),-O1 -g1,-O3 -g1)

LINK_TIME := $(if $(SANITIZE)$(WERROR),,$(LTO))

OBJECTS := $(foreach level,$(LEVELS),$(VECTOR_SOURCES:csrc/cpu/vector/%.c=$(BUILD)/objects/$(level)/%.o)) \
	$(SOURCES:csrc/%.c=$(BUILD)/objects/%.o) $(GENERATED)
COMPILE = $(CC) $(CFLAGS) $(SANITIZE) $(LANGUAGE) $(WARNINGS) $(INCLUDES) -fPIC -fvisibility=hidden \
	-fno-plt -MMD -MP -c $< -o $@

# nodelete: lua_close would otherwise unload the code that OpenMP's threads are waiting in.
$(MODULE): $(OBJECTS)
	@mkdir -p $(@D)
	@$(CC) -shared $(CFLAGS) $(LINK_TIME) $(LDFLAGS) $(SANITIZE) -fopenmp -Wl,-z,nodelete $^ -o $@ -ldl $(OPTIONAL_LIBS) -lm
	@echo "Built $@ $(if $(CUDA_INCLUDE_DIR),with the CUDA Toolkit in $(CUDA_INCLUDE_DIR:/include=),for the CPU only: no CUDA Toolkit was found or wanted)"

$(BUILD)/objects/%.o: csrc/%.c $(CONFIG)
	@mkdir -p $(@D)
	@$(COMPILE) $(LINK_TIME)

define level_rule
$(BUILD)/objects/$(1)/%.o: csrc/cpu/vector/%.c $(CONFIG)
	@mkdir -p $$(@D)
	@$$(COMPILE) $(VECTOR_OPTIMIZE) $(FLAGS_$(1)) -DLC_LEVEL=$(1)
endef
$(foreach level,$(LEVELS),$(eval $(call level_rule,$(level))))

$(BUILD)/objects/embedded.o: $(BUILD)/embedded.c $(CONFIG)
	@mkdir -p $(@D)
	@$(COMPILE)

$(BUILD)/embedded.c: $(EMBEDDED) .tools/embed
	@sh .tools/embed $(EMBEDDED) >$@

# What the specs need of C: fork, and the like.
helper: $(BUILD)/spec_helper.so
	@:
$(BUILD)/spec_helper.so: spec/support/helper.c $(CONFIG)
	@$(CC) $(CFLAGS) $(LANGUAGE) $(WARNINGS) $(LUA_CFLAGS) -fPIC -shared $< -o $@

TIDIED := $(SOURCES) $(VECTOR_SOURCES) spec/support/helper.c
tidy: $(TIDIED:%=tidy/%)
tidy/%:
	@clang-tidy --quiet $* -- $(filter-out -fopenmp,$(LANGUAGE)) -fopenmp-simd $(INCLUDES) \
		-DLC_LEVEL=portable -fno-caret-diagnostics

-include $(OBJECTS:.o=.d)
.PHONY: all helper tidy
.DELETE_ON_ERROR:
