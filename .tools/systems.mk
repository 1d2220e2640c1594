# The specs with other compilers, on another processor, and with other builds of OpenBLAS. The Makefile includes this.
# SPEC="..." replaces a target's choice of specs.
spec_files = $(or $(SPEC),$(patsubst %,spec/%_spec.lua,$(1)))
TEST = $(MAKE) --no-print-directory test

# What depends on the compiler: the vector loops, the C that is compiled at run time, and the static library.
COMPILER_SPECS := conformance elementwise real_math complex_math shortcuts tiles reduce choice product sort scan random \
	convolve fft mandelbrot jit language compiler blocks compile avx512 cache embedding

test-gcc11: COMPILER := gcc-11
test-clang: COMPILER := clang
test-gcc11 test-clang: test-%:
	@sh .tools/deps build test $*
	@+LUACUDA_CC=$(COMPILER) $(TEST) BUILD=build/$* CC=$(COMPILER) CUDA=none SPEC="$(call spec_files,$(COMPILER_SPECS))"

ARM_ROOT := $(CURDIR)/build/aarch64/root
ARM_LIBRARIES := $(ARM_ROOT)/usr/lib/aarch64-linux-gnu
ARM_PACKAGES := libc6 libgcc-s1 libstdc++6 libgomp1 libgfortran5 libreadline8 libtinfo6 lua5.4 liblua5.4-dev lua-filesystem \
	lua-system lua-term libopenblas0-pthread libopenblas-pthread-dev libfftw3-double3 libfftw3-single3
ARM_SPECS := random real_math choice shortcuts sort scan jit blocks

$(ARM_ROOT):
	sh .tools/unpack-packages $@ arm64 $(ARM_PACKAGES)
	cp $@/usr/include/aarch64-linux-gnu/lua5.4-deb-multiarch.h $@/usr/include/lua5.4

# Under qemu, posix_spawn does not tell of a program that is missing.
test-aarch64: export QEMU_LD_PREFIX := $(ARM_ROOT)
test-aarch64: export LUACUDA_CC := aarch64-linux-gnu-gcc
test-aarch64: $(ARM_ROOT)
	@sh .tools/deps build test aarch64
	@+PKG_CONFIG_LIBDIR=$(ARM_LIBRARIES)/openblas-pthread/pkgconfig PKG_CONFIG_SYSROOT_DIR=$(ARM_ROOT) \
		LUA_CPATH_5_4='$(ARM_LIBRARIES)/lua/5.4/?.so' \
		$(TEST) BUILD=build/aarch64 CC=$(LUACUDA_CC) CUDA=none LUA=spec/support/aarch64-lua \
		LUA_INCDIR=$(ARM_ROOT)/usr/include/lua5.4 SPEC="$(call spec_files,$(ARM_SPECS)) --filter-out=missing.compiler"

OPENBLAS_ROOT := $(CURDIR)/build/openblas
$(OPENBLAS_ROOT):
	sh .tools/unpack-packages $@ "$$(dpkg --print-architecture)" libopenblas0-openmp libopenblas0-serial

test-openblas: test-openblas-openmp test-openblas-serial
test-openblas-openmp test-openblas-serial: test-openblas-%: $(OPENBLAS_ROOT)
	@+SPEC_OPENBLAS=$* LD_LIBRARY_PATH=$$(echo $</usr/lib/*/openblas-$*) \
		$(TEST) SPEC="$(call spec_files,openblas product linalg)"

.PHONY: test-gcc11 test-clang test-aarch64 test-openblas test-openblas-openmp test-openblas-serial
