# Needs luacuda's `make install`, with PKG_CONFIG_PATH set if that went to a prefix of your own.
CUDA_HOME ?= /usr/local/cuda
CFLAGS ?= -O2 -Wall -Wextra
LUA_PACKAGE ?= lua5.4
LUACUDA = $(shell pkg-config --cflags --libs luacuda $(LUA_PACKAGE))

embed: main.c
	$(CC) $(CFLAGS) -I$(CUDA_HOME)/include $< -o $@ $(LUACUDA) \
		-L$(CUDA_HOME)/lib64 -L$(CUDA_HOME)/lib -lcudart_static -lrt

# luacuda and Lua as one shared library, which tensors.py opens.
libluacuda.so:
	$(CC) -shared -o $@ -Wl,--undefined=luacuda_preload $(LUACUDA)
