// What lua/luacuda needs of the system and cannot get from Lua: safe writes, PNG and the terminal.
#include "base/file.h"
#include "bind/array.h"

#include <sys/ioctl.h>
#include <unistd.h>

// The bytes of a contiguous array on the CPU.
static lc_piece host_bytes(lua_State *L, int index) {
    const lc_array *array = lcb_live(L, lcb_array_at(L, index, "the contents"));
    if (array->device != LC_CPU || !lc_array_is_contiguous(array)) {
        lcb_error(L, "want a contiguous array on the cpu");
    }
    lcb_check(L, lc_check_not_recording(lcb_context(L)));
    lcb_check(L, lc_host_access(lcb_context(L), array, false));
    return (lc_piece){array->data, (size_t)lc_array_bytes(array)};
}

// Takes a path, a string and perhaps an array to follow it.
static int write_file(lua_State *L) {
    const char *path = lcb_string(L, 1, "the path");
    if (lua_type(L, 2) != LUA_TSTRING) lcb_wrong(L, 2, "the contents", "a string");
    lc_piece pieces[2] = {{0}};
    pieces[0].bytes = lua_tolstring(L, 2, &pieces[0].length);
    if (!lua_isnoneornil(L, 3)) pieces[1] = host_bytes(L, 3);
    lcb_check(L, lc_replace_file(path, pieces, 2));
    return 0;
}

static int push_text(lua_State *L) {
    const lc_text *text = lua_touserdata(L, 1);
    lua_pushlstring(L, text->data, text->length);
    return 1;
}

static int encode_png(lua_State *L) {
    const lc_piece pixels = host_bytes(L, 1);
    const lc_array *array = &lcb_to_array(L, 1)->array;
    if (array->dtype != LC_UINT8 || array->shape.ndim != 3 || array->shape.extents[2] != 3) {
        lcb_error(L, "want uint8 pixels of shape {rows, columns, 3}");
    }
    lc_text png = {0};
    const lc_status status =
        lc_encode_png(pixels.bytes, array->shape.extents[0], array->shape.extents[1], &png);
    if (status != LC_OK) lc_text_free(&png);
    lcb_check(L, status);
    lcb_push_and_free(L, push_text, &png, png.data);
    return 1;
}

// The columns and rows of the terminal on a file descriptor; nothing if it is no terminal.
static int terminal_size(lua_State *L) {
    const int file = (int)lcb_integer_in(L, 1, "the descriptor", 0, 2);
    struct winsize size = {0};
    if (!isatty(file)) return 0;
    ioctl(file, TIOCGWINSZ, &size);
    lua_pushinteger(L, size.ws_col ? size.ws_col : 80);
    lua_pushinteger(L, size.ws_row ? size.ws_row : 24);
    return 2;
}

static int make_folder(lua_State *L) {
    lcb_check(L, lc_make_folders(lcb_string(L, 1, "the folder"),
                                 (unsigned)lcb_integer_in(L, 2, "the mode", 0, 0777)));
    return 0;
}

const lcb_function lcb_file_functions[] = {
    {"write_file", write_file, LCB_INTERNAL, 0},
    {"make_folder", make_folder, LCB_INTERNAL, 0},
    {"encode_png", encode_png, LCB_INTERNAL, 0},
    {"terminal_size", terminal_size, LCB_INTERNAL, 0},
    {0},
};
