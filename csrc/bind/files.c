// What lua/luacuda needs of the system and cannot get from Lua: safe writes and the terminal.
#include "bind/files.h"

#include <sys/ioctl.h>
#include <unistd.h>

const lc_array *lcb_host_contents(lua_State *L, int index) {
    const lc_array *array = lcb_live(L, lcb_array_at(L, index, "the contents"));
    if (array->device != LC_CPU || !lc_array_is_contiguous(array)) {
        lcb_error(L, "want a contiguous array on the cpu");
    }
    lcb_check(L, lc_check_not_recording(lcb_context(L)));
    lcb_check(L, lc_host_access(lcb_context(L), array, false));
    return array;
}

lc_piece lcb_host_bytes(lua_State *L, int index) {
    const lc_array *array = lcb_host_contents(L, index);
    return (lc_piece){array->data, (size_t)lc_array_bytes(array)};
}

lc_piece lcb_bytes(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING) lcb_wrong(L, index, what, "a string");
    lc_piece piece;
    piece.bytes = lua_tolstring(L, index, &piece.length);
    return piece;
}

static int push_text(lua_State *L) {
    const lc_text *text = lua_touserdata(L, 1);
    lua_pushlstring(L, text->data, text->length);
    return 1;
}

void lcb_push_and_free_text(lua_State *L, lc_text *text) {
    lcb_push_and_free(L, push_text, text, text->data);
}

// Takes a path, a string and perhaps an array to follow it.
static int write_file(lua_State *L) {
    const char *path = lcb_string(L, 1, "the path");
    lc_piece pieces[2] = {lcb_bytes(L, 2, "the contents")};
    if (!lua_isnoneornil(L, 3)) pieces[1] = lcb_host_bytes(L, 3);
    lcb_check(L, lc_replace_file(path, pieces, 2));
    return 0;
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
    {"terminal_size", terminal_size, LCB_INTERNAL, 0},
    {0},
};
