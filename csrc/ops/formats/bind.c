#include "ops/formats/bind.h"

#include "ops/formats/picture.h"

static int encode_png(lua_State *L) {
    const lc_array *pixels = lcb_host_contents(L, 1);
    const int64_t channels = pixels->shape.ndim == 3 ? pixels->shape.extents[2] : 0;
    if (pixels->dtype != LC_UINT8 || channels < 1 || channels > 4) {
        lcb_error(L, "want uint8 pixels of shape {rows, columns, 1 to 4}");
    }
    lc_text png = {0};
    const lc_status status = lc_encode_png(pixels, &png);
    if (status != LC_OK) lc_text_free(&png);
    lcb_check(L, status);
    lcb_push_and_free_text(L, &png);
    return 1;
}

static int decode_png(lua_State *L) {
    const lc_piece png = lcb_bytes(L, 1, "the file");
    lcb_array *out = lcb_push_empty(L);
    LCB_RUN(L, lc_decode_png(lcb_context(L), png, lcb_live(L, out)));
    return 1;
}

const lcb_function lcb_formats_functions[] = {
    {"encode_png", encode_png, LCB_INTERNAL, 0},
    {"decode_png", decode_png, LCB_INTERNAL, 0},
    {"csv_reader", lcb_csv_reader, LCB_INTERNAL, 0},
    {"write_csv", lcb_write_csv, LCB_INTERNAL, 0},
    {"open_archive", lcb_open_archive, LCB_INTERNAL, 0},
    {"write_archive", lcb_write_archive, LCB_INTERNAL, 0},
    {"parse_json", lcb_parse_json, LCB_INTERNAL, 0},
    {0},
};
