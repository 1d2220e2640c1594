// An entry is one file: a header, the whole key, then the value. The key guards against two
// names that collide, the digest against damage, and a rename against half-written files.
#include "runtime/cache.h"

#include "base/file.h"
#include "base/util.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_BYTES (256 * LC_MIB)
#define BYTES_BETWEEN_SWEEPS (4 * LC_MIB)
#define PREFIX "kernel-"
enum { NAME_SIZE = 64 };

typedef struct {
    uint64_t key_length, value_length, digest;
} header;

void lc_cache_folder(char *path, size_t size) {
    const char *chosen = getenv("LUACUDA_CACHE_DIR");
    const char *xdg = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    int length = 0;
    if (chosen) {
        length = snprintf(path, size, "%s", chosen);
    } else if (xdg && xdg[0] == '/') {
        length = snprintf(path, size, "%s/luacuda", xdg);
    } else if (home && home[0]) {
        length = snprintf(path, size, "%s/.cache/luacuda", home);
    }
    if (length <= 0 || (size_t)length >= size) path[0] = '\0';
}

// Entries are run as code, so a folder or a file that a stranger can write to is not used.
static bool is_ours(int file) {
    struct stat about;
    return fstat(file, &about) == 0 && about.st_uid == geteuid() && !(about.st_mode & S_IWOTH);
}

static int open_folder(bool create) {
    char path[PATH_MAX];
    lc_cache_folder(path, sizeof path);
    if (!path[0] || (create && lc_make_folders(path, 0700) != LC_OK)) return -1;
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || is_ours(folder)) return folder;
    close(folder);
    return -1;
}

static void name_entry(const lc_text *key, char name[NAME_SIZE]) {
    snprintf(name, NAME_SIZE, PREFIX "%016" PRIx64, lc_digest(key->data, key->length, 0));
}

static bool unpack(const lc_text *entry, const lc_text *key, lc_text *value) {
    header head;
    if (entry->length < sizeof head + key->length) return false;
    memcpy(&head, entry->data, sizeof head);
    const char *stored = entry->data + sizeof head + key->length;
    const size_t length = entry->length - sizeof head - key->length;
    if (head.key_length != key->length || head.value_length != length ||
        memcmp(entry->data + sizeof head, key->data, key->length) != 0 ||
        head.digest != lc_digest(stored, length, 0)) {
        return false;
    }
    lc_text_append(value, stored, length);
    return !value->failed;
}

bool lc_cache_load(const lc_text *key, lc_text *value) {
    const int folder = open_folder(false);
    if (folder < 0) return false;
    char name[NAME_SIZE];
    name_entry(key, name);
    const int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(folder);
    if (file < 0) return false;
    if (!is_ours(file)) {
        close(file);
        return false;
    }
    futimens(file, NULL); // marks it as used
    LC_SCOPED_TEXT entry = {0};
    if (lc_read_and_close(file, MOST_BYTES, &entry) != LC_OK) return false;
    return unpack(&entry, key, value);
}

typedef struct {
    time_t used;
    int64_t bytes;
    char name[NAME_SIZE];
} listed_entry;

static int latest_first(const void *a, const void *b) {
    const time_t first = ((const listed_entry *)a)->used;
    const time_t second = ((const listed_entry *)b)->used;
    return (first < second) - (first > second);
}

// Removes the entries that have gone unused the longest, until the rest fit.
static void sweep(int folder) {
    const int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = own < 0 ? NULL : fdopendir(own);
    if (!listing) {
        if (own >= 0) close(own);
        return;
    }
    LC_SCOPED_TEXT list = {0};
    for (const struct dirent *file; (file = readdir(listing));) {
        struct stat about;
        const size_t length = strlen(file->d_name);
        if (strncmp(file->d_name, PREFIX, strlen(PREFIX)) != 0 || length >= NAME_SIZE) continue;
        if (fstatat(folder, file->d_name, &about, AT_SYMLINK_NOFOLLOW) != 0) continue;
        listed_entry entry = {about.st_mtime, about.st_size, ""};
        memcpy(entry.name, file->d_name, length);
        lc_text_append(&list, &entry, sizeof entry);
    }
    closedir(listing);
    listed_entry *entries = (listed_entry *)list.data;
    if (!entries) return;
    const size_t count = list.length / sizeof *entries;
    qsort(entries, count, sizeof *entries, latest_first);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += entries[i].bytes;
        if (total > MOST_BYTES) unlinkat(folder, entries[i].name, 0);
    }
}

// A process sweeps at its first store, and again after each BYTES_BETWEEN_SWEEPS.
static bool is_sweep_due(int64_t bytes) {
    static _Atomic int64_t stored;
    const int64_t before = atomic_fetch_add(&stored, bytes);
    return before == 0 || before / BYTES_BETWEEN_SWEEPS != (before + bytes) / BYTES_BETWEEN_SWEEPS;
}

void lc_cache_store(const lc_text *key, const lc_text *value) {
    static atomic_uint drafts;
    const int folder = open_folder(true);
    if (folder < 0) return;
    char name[NAME_SIZE];
    char draft[NAME_SIZE];
    name_entry(key, name);
    snprintf(draft, sizeof draft, PREFIX "draft-%d-%u", (int)getpid(), drafts++);
    const header head = {key->length, value->length, lc_digest(value->data, value->length, 0)};
    const lc_piece pieces[] = {
        {&head, sizeof head}, {key->data, key->length}, {value->data, value->length}};
    if (lc_create_file(folder, draft, pieces, LC_COUNT(pieces)) == LC_OK &&
        renameat(folder, draft, folder, name) != 0) {
        unlinkat(folder, draft, 0);
    }
    if (is_sweep_due((int64_t)(key->length + value->length))) sweep(folder);
    close(folder);
}
