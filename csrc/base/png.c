// libpng is opened when the first picture is saved.
#include "base/file.h"
#include "base/system.h"

#ifdef LC_WITH_PNG
#include <dlfcn.h>
#include <png.h>

typedef struct {
    LC_SYMBOL_FIELD(png_image_write_to_memory)
} functions;

static functions png_library;

static lc_status open_library(void) {
    static const lc_symbol symbols[] = {LC_SYMBOL(functions, png_image_write_to_memory)};
    void *library = dlopen("libpng16.so.16", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return LC_FAIL(LC_UNAVAILABLE, "pictures need libpng; install libpng16-16 (%s)", dlerror());
    }
    return lc_load_symbols(library, symbols, LC_COUNT(symbols), &png_library);
}

lc_status lc_encode_png(const uint8_t *pixels, int64_t rows, int64_t columns, lc_text *png) {
    static lc_once opened;
    LC_TRY(lc_run_once(&opened, open_library));
    if (rows > PNG_USER_HEIGHT_MAX || columns > PNG_USER_WIDTH_MAX ||
        3 * rows * columns > INT32_MAX) {
        return LC_FAIL(LC_INVALID, "a picture of %lld by %lld is too large for libpng",
                       (long long)rows, (long long)columns);
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)columns,
                       .height = (png_uint_32)rows,
                       .format = PNG_FORMAT_RGB};
    const png_alloc_size_t room = PNG_IMAGE_PNG_SIZE_MAX(image);
    png_alloc_size_t used = room;
    char *space = lc_text_extend(png, room);
    if (!space) return lc_text_check(png);
    if (!png_library.png_image_write_to_memory(&image, space, &used, 0, pixels, 0, NULL)) {
        return LC_FAIL(LC_FAILED, "libpng failed: %s", image.message);
    }
    png->length -= room - used;
    return LC_OK;
}
#else
lc_status lc_encode_png(const uint8_t *pixels, int64_t rows, int64_t columns, lc_text *png) {
    (void)pixels, (void)rows, (void)columns, (void)png;
    return LC_FAIL(LC_UNAVAILABLE,
                   "luacuda was built without libpng; install libpng-dev and build it again");
}
#endif
