#include "ops/formats/picture.h"

#include "base/interrupt.h"
#include "base/system.h"

#ifdef LC_WITH_PNG
#include <dlfcn.h>
#include <png.h>
#include <setjmp.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(X) \
    X(png_image_write_to_memory) X(png_create_read_struct) X(png_create_info_struct) \
    X(png_destroy_read_struct) X(png_get_error_ptr) X(png_get_io_ptr) X(png_set_read_fn) \
    X(png_set_user_limits) X(png_set_crc_action) X(png_set_keep_unknown_chunks) X(png_read_info) \
    X(png_get_IHDR) X(png_get_channels) X(png_get_rowbytes) X(png_set_palette_to_rgb) \
    X(png_set_expand_gray_1_2_4_to_8) X(png_set_swap) X(png_set_interlace_handling) \
    X(png_read_update_info) X(png_read_row) X(png_read_end)
// clang-format on

enum { DEFLATES_BEST_RATIO = 1032 };

typedef struct {
    FUNCTIONS(LC_SYMBOL_FIELD)
} functions;

static functions libpng;

static lc_status load_library(void) {
#define SYMBOL(name) LC_SYMBOL(functions, name)
    static const lc_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    void *library = dlopen("libpng16.so.16", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return LC_FAIL(LC_UNAVAILABLE, "pictures need libpng; install libpng16-16 (%s)", dlerror());
    }
    return lc_load_symbols(library, symbols, LC_COUNT(symbols), &libpng);
}

static lc_status open_library(void) {
    static lc_once opened;
    return lc_run_once(&opened, load_library);
}

static lc_status check_sides(int64_t rows, int64_t columns) {
    if (rows <= PNG_USER_HEIGHT_MAX && columns <= PNG_USER_WIDTH_MAX) return LC_OK;
    return LC_FAIL(LC_INVALID, "a picture of %lld by %lld is too large: the limit is %d a side",
                   (long long)rows, (long long)columns, PNG_USER_WIDTH_MAX);
}

lc_status lc_encode_png(const lc_array *pixels, lc_text *png) {
    static const png_uint_32 formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                          PNG_FORMAT_RGBA};
    const int64_t *extents = pixels->shape.extents;
    LC_TRY(open_library());
    LC_TRY(check_sides(extents[0], extents[1]));
    if (lc_array_size(pixels) > INT32_MAX) {
        return LC_FAIL(LC_INVALID, "a picture of shape %s is too large for libpng",
                       LC_SHAPE_TEXT(&pixels->shape));
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)extents[1],
                       .height = (png_uint_32)extents[0],
                       .format = formats[extents[2] - 1]};
    const png_alloc_size_t room = PNG_IMAGE_PNG_SIZE_MAX(image);
    png_alloc_size_t used = room;
    char *space = lc_text_extend(png, room);
    if (!space) return lc_text_check(png);
    if (!libpng.png_image_write_to_memory(&image, space, &used, 0, pixels->data, 0, NULL)) {
        return LC_FAIL(LC_FAILED, "libpng failed: %s", image.message);
    }
    png->length -= room - used;
    return LC_OK;
}

// libpng's simple interface would correct gamma and multiply by alpha, so this uses the full one.
typedef struct {
    png_structp png;
    png_infop info;
    lc_piece file;
    size_t read;
    jmp_buf exit;
} decoder;

static void on_error(png_structp png, png_const_charp message) {
    decoder *self = libpng.png_get_error_ptr(png);
    lc_set_message("it is a damaged PNG: %s", message);
    longjmp(self->exit, 1);
}

static void on_warning(png_structp png, png_const_charp message) { (void)png, (void)message; }

static void read_bytes(png_structp png, png_bytep to, size_t count) {
    decoder *self = libpng.png_get_io_ptr(png);
    if (count > self->file.length - self->read) on_error(png, "it is cut short");
    memcpy(to, (const char *)self->file.bytes + self->read, count);
    self->read += count;
}

// Reads up to the pixels, and asks libpng for whole samples in the host's byte order.
static lc_status read_header(decoder *self, lc_shape *shape, lc_dtype *dtype, int *passes) {
    png_structp png = self->png;
    libpng.png_set_read_fn(png, self, read_bytes);
    libpng.png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); // check_sides says more
    libpng.png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    // Text and profiles, which could inflate without end, are passed over.
    libpng.png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    libpng.png_read_info(png, self->info);

    png_uint_32 columns = 0;
    png_uint_32 rows = 0;
    int depth = 0;
    int colours = 0;
    libpng.png_get_IHDR(png, self->info, &columns, &rows, &depth, &colours, NULL, NULL, NULL);
    LC_TRY(check_sides(rows, columns));
    if (rows * libpng.png_get_rowbytes(png, self->info) / DEFLATES_BEST_RATIO > self->file.length) {
        return LC_FAIL(LC_INVALID,
                       "it is a damaged PNG: it claims %u by %u pixels, which its %zu bytes "
                       "cannot hold",
                       rows, columns, self->file.length);
    }
    if (colours == PNG_COLOR_TYPE_PALETTE) libpng.png_set_palette_to_rgb(png);
    if (colours == PNG_COLOR_TYPE_GRAY && depth < 8) libpng.png_set_expand_gray_1_2_4_to_8(png);
    libpng.png_set_swap(png);
    *passes = libpng.png_set_interlace_handling(png);
    libpng.png_read_update_info(png, self->info);

    const int channels = libpng.png_get_channels(png, self->info);
    *shape = (lc_shape){channels == 1 ? 2 : 3, {rows, columns, channels}};
    *dtype = depth == 16 ? LC_UINT16 : LC_UINT8;
    return LC_OK;
}

static lc_status read_picture(lc_context *context, decoder *self, lc_array *out) {
    self->png = libpng.png_create_read_struct(PNG_LIBPNG_VER_STRING, self, on_error, on_warning);
    self->info = libpng.png_create_info_struct(self->png);
    if (!self->info) return LC_NO_HOST_MEMORY;
    lc_shape shape;
    lc_dtype dtype = LC_UINT8;
    int passes = 0;
    LC_TRY(read_header(self, &shape, &dtype, &passes));
    LC_TRY(lc_result_prepare(context, out, &shape, lc_placed(dtype, LC_CPU)));
    LC_TRY(lc_host_access(context, out, true));
    const int64_t row_bytes = lc_array_bytes(out) / shape.extents[0];
    for (int pass = 0; pass < passes; pass++) {
        for (int64_t row = 0; row < shape.extents[0]; row++) {
            LC_TRY(lc_check_interrupt());
            libpng.png_read_row(self->png, (png_bytep)out->data + row * row_bytes, NULL);
        }
    }
    libpng.png_read_end(self->png, NULL); // the last checksums are there
    return LC_OK;
}

static lc_status catch_errors(lc_context *context, decoder *self, lc_array *out) {
    if (setjmp(self->exit) != 0) return LC_INVALID;
    return read_picture(context, self, out);
}

lc_status lc_decode_png(lc_context *context, lc_piece png, lc_array *out) {
    LC_TRY(open_library());
    decoder self = {.file = png};
    const lc_status status = catch_errors(context, &self, out);
    libpng.png_destroy_read_struct(&self.png, &self.info, NULL);
    if (status != LC_OK) lc_array_release(out);
    return status;
}
#else
static lc_status built_without(void) {
    return LC_FAIL(LC_UNAVAILABLE,
                   "luacuda was built without libpng; install libpng-dev and build it again");
}

lc_status lc_encode_png(const lc_array *pixels, lc_text *png) {
    (void)pixels, (void)png;
    return built_without();
}

lc_status lc_decode_png(lc_context *context, lc_piece png, lc_array *out) {
    (void)context, (void)png, (void)out;
    return built_without();
}
#endif
