#include "ops/formats/bind.h"

#include "ops/formats/archive.h"

static const lcb_type archive_type;

static lc_archive *open_self(lua_State *L) {
    lc_archive *self = lcb_object_at(L, 1, &archive_type);
    if (!self->zip) lcb_error(L, "the archive is closed");
    return self;
}

// Returns a list of {name, size, number}, with the archive's comment as a field.
static int list_members(lua_State *L) {
    const lc_archive *self = open_self(L);
    lua_newtable(L);
    lcb_set_string(L, "comment", self->comment);
    for (int64_t i = 0; i < self->member_count; i++) {
        const char *name = NULL;
        uint64_t size = 0;
        lcb_check(L, lc_archive_describe(self, i, &name, &size));
        lua_createtable(L, 0, 3);
        lcb_set_string(L, "name", name);
        lcb_set_integer(L, "size", size > INT64_MAX ? INT64_MAX : (int64_t)size);
        lcb_set_integer(L, "number", i + 1);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int select_member(lua_State *L) {
    lc_archive *self = open_self(L);
    const int64_t number = lcb_integer_in(L, 2, "the member", 1, self->member_count);
    lcb_check(L, lc_archive_select(self, number - 1));
    return 0;
}

static int read_member(lua_State *L) {
    const lc_archive *self = open_self(L);
    const size_t wanted = (size_t)lcb_integer_in(L, 2, "the count", 0, INT32_MAX);
    if (!self->member) lcb_error(L, "no member is selected");
    char *bytes = lua_newuserdatauv(L, wanted, 0);
    size_t count = 0;
    lcb_check(L, lc_archive_read(self, bytes, wanted, &count));
    lua_pushlstring(L, bytes, count);
    return 1;
}

static int release(lua_State *L) {
    lc_archive_close(lcb_object_at(L, 1, &archive_type));
    return 0;
}

static const luaL_Reg methods[] = {
    {"members", list_members}, {"select", select_member}, {"read", read_member},
    {"__close", release},      {"__gc", release},         {NULL, NULL},
};
static const lcb_type archive_type = {"luacuda.archive", "an archive", sizeof(lc_archive), methods};

int lcb_open_archive(lua_State *L) {
    const char *path = lcb_string(L, 1, "the path");
    lc_archive *self = lcb_push_object(L, &archive_type);
    LCB_RUN(L, lc_archive_open(path, self));
    return 1;
}

// The list at the top of the stack, which keeps its strings and its array alive.
static lc_member member_at_top(lua_State *L) {
    const int list = lua_gettop(L);
    if (lcb_list_length(L, list, "a member") != 3) lcb_error(L, "want {name, header, array}");
    for (int i = 1; i <= 3; i++) lua_rawgeti(L, list, i);
    return (lc_member){lcb_string(L, list + 1, "a name"),
                       {lcb_bytes(L, list + 2, "a header"), lcb_host_bytes(L, list + 3)}};
}

// Takes a path, a list of {name, header, array}, a comment, and whether to compress.
int lcb_write_archive(lua_State *L) {
    const char *path = lcb_string(L, 1, "the path");
    lc_archive_contents contents = {.member_count = lcb_list_length(L, 2, "the members"),
                                    .comment = lcb_string(L, 3, "the comment"),
                                    .compress = lua_toboolean(L, 4)};
    lc_member *members = lua_newuserdatauv(L, (size_t)contents.member_count * sizeof *members, 0);
    const int top = lua_gettop(L);
    for (int64_t i = 0; i < contents.member_count; i++) {
        lua_rawgeti(L, 2, i + 1);
        members[i] = member_at_top(L);
        lua_settop(L, top);
    }
    contents.members = members;
    lcb_check(L, lc_archive_save(path, &contents));
    return 0;
}
