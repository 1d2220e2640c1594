#include "ops/formats/archive.h"

#include "base/interrupt.h"
#include "base/system.h"

#if __has_include(<zip.h>)
#include <zip.h>
#endif

#if LIBZIP_VERSION_MAJOR * 100 + LIBZIP_VERSION_MINOR >= 106
#include <dlfcn.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(X) \
    X(zip_open) X(zip_close) X(zip_discard) X(zip_get_error) X(zip_file_get_error) \
    X(zip_error_init_with_code) X(zip_error_code_zip) X(zip_error_strerror) X(zip_error_fini) \
    X(zip_get_num_entries) X(zip_get_archive_comment) X(zip_stat_index) X(zip_fopen_index) \
    X(zip_fread) X(zip_fclose) X(zip_source_buffer_fragment) X(zip_source_free) X(zip_file_add) \
    X(zip_set_file_compression) X(zip_file_set_dostime) X(zip_set_archive_comment) \
    X(zip_register_cancel_callback_with_state)
// clang-format on

enum {
    DEFLATE_LEVEL = 6,      // zlib's default; libzip's own takes several times as long
    FIRST_DAY = 1 << 5 | 1, // of 1980, as NumPy has it: the same arrays give the same file
};

typedef struct {
    FUNCTIONS(LC_SYMBOL_FIELD)
} functions;

static functions libzip;

static lc_status load_library(void) {
#define SYMBOL(name) LC_SYMBOL(functions, name)
    static const lc_symbol symbols[] = {FUNCTIONS(SYMBOL)};
    void *library = dlopen("libzip.so.5", RTLD_NOW | RTLD_LOCAL);
    if (!library) library = dlopen("libzip.so.4", RTLD_NOW | RTLD_LOCAL); // Debian 12's name for it
    if (!library) {
        return LC_FAIL(LC_UNAVAILABLE, ".npz files need libzip; install libzip4 or libzip5 (%s)",
                       dlerror());
    }
    return lc_load_symbols(library, symbols, LC_COUNT(symbols), &libzip);
}

static lc_status open_library(void) {
    static lc_once opened;
    return lc_run_once(&opened, load_library);
}

// `lead` goes before libzip's own words.
static lc_status failure(const char *lead, zip_error_t *error) {
    LC_TRY(lc_check_interrupt());
    if (libzip.zip_error_code_zip(error) == ZIP_ER_MEMORY) return LC_NO_HOST_MEMORY;
    return LC_FAIL(LC_FAILED, "%s%s", lead, libzip.zip_error_strerror(error));
}

static lc_status open_zip(const char *path, int flags, const char *lead, zip_t **zip) {
    int code = 0;
    *zip = libzip.zip_open(path, flags, &code);
    if (*zip) return LC_OK;
    zip_error_t error;
    libzip.zip_error_init_with_code(&error, code);
    const lc_status status = failure(lead, &error);
    libzip.zip_error_fini(&error);
    return status;
}

#define DAMAGED "it is damaged: "

lc_status lc_archive_open(const char *path, lc_archive *archive) {
    LC_TRY(open_library());
    LC_TRY(open_zip(path, ZIP_RDONLY,
                    "it is a .npz archive that is cut short or damaged: ", &archive->zip));
    archive->member_count = libzip.zip_get_num_entries(archive->zip, 0);
    archive->comment = libzip.zip_get_archive_comment(archive->zip, NULL, ZIP_FL_ENC_RAW);
    return LC_OK;
}

void lc_archive_close(lc_archive *archive) {
    if (archive->member) libzip.zip_fclose(archive->member);
    if (archive->zip) libzip.zip_discard(archive->zip);
    *archive = (lc_archive){0};
}

lc_status lc_archive_describe(const lc_archive *archive, int64_t member, const char **name,
                              uint64_t *size) {
    zip_stat_t about;
    if (libzip.zip_stat_index(archive->zip, (uint64_t)member, 0, &about) != 0) {
        return failure(DAMAGED, libzip.zip_get_error(archive->zip));
    }
    *name = about.name;
    *size = about.size;
    return LC_OK;
}

lc_status lc_archive_select(lc_archive *archive, int64_t member) {
    if (archive->member) libzip.zip_fclose(archive->member);
    archive->member = libzip.zip_fopen_index(archive->zip, (uint64_t)member, 0);
    if (archive->member) return LC_OK;
    return failure("it cannot be unpacked: ", libzip.zip_get_error(archive->zip));
}

lc_status lc_archive_read(const lc_archive *archive, void *bytes, size_t wanted, size_t *count) {
    for (*count = 0; *count < wanted;) {
        const int64_t got =
            libzip.zip_fread(archive->member, (char *)bytes + *count, wanted - *count);
        if (got < 0) return failure(DAMAGED, libzip.zip_file_get_error(archive->member));
        if (got == 0) break;
        *count += (size_t)got;
    }
    return LC_OK;
}

static bool add_member(zip_t *zip, const lc_member *member, bool compress) {
    zip_buffer_fragment_t fragments[LC_COUNT(member->pieces)];
    for (int i = 0; i < LC_COUNT(fragments); i++) {
        const lc_piece piece = member->pieces[i];
        fragments[i] = (zip_buffer_fragment_t){(zip_uint8_t *)piece.bytes, piece.length};
    }
    zip_source_t *source =
        libzip.zip_source_buffer_fragment(zip, fragments, LC_COUNT(fragments), 0);
    if (!source) return false;
    const int64_t index = libzip.zip_file_add(zip, member->name, source, ZIP_FL_ENC_UTF_8);
    if (index < 0) {
        libzip.zip_source_free(source);
        return false;
    }
    const int32_t method = compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
    const uint32_t level = compress ? DEFLATE_LEVEL : 0;
    return libzip.zip_set_file_compression(zip, (uint64_t)index, method, level) == 0 &&
           libzip.zip_file_set_dostime(zip, (uint64_t)index, 0, FIRST_DAY, 0) == 0;
}

static int should_cancel(zip_t *zip, void *unused) {
    (void)zip, (void)unused;
    return lc_is_interrupted();
}

static bool fill_and_close(zip_t *zip, const lc_archive_contents *contents) {
    for (int64_t i = 0; i < contents->member_count; i++) {
        if (!add_member(zip, &contents->members[i], contents->compress)) return false;
    }
    const uint16_t comment_length = (uint16_t)strlen(contents->comment);
    return libzip.zip_set_archive_comment(zip, contents->comment, comment_length) == 0 &&
           libzip.zip_register_cancel_callback_with_state(zip, should_cancel, NULL, NULL) == 0 &&
           libzip.zip_close(zip) == 0;
}

static lc_status write_archive(lc_destination to, const void *contents) {
    static const char no_members[22] = "PK\5\6"; // of which libzip would make no file
    const lc_archive_contents *self = contents;
    if (self->member_count == 0) {
        return lc_write_pieces(to.file, &(lc_piece){no_members, sizeof no_members}, 1);
    }
    if (!to.draft) return LC_FAIL(LC_FAILED, "a .npz archive needs an ordinary file");
    zip_t *zip = NULL;
    LC_TRY(open_zip(to.draft, ZIP_CREATE | ZIP_TRUNCATE, "", &zip));
    if (fill_and_close(zip, self)) return LC_OK;
    const lc_status status = failure("", libzip.zip_get_error(zip));
    libzip.zip_discard(zip);
    return status;
}

lc_status lc_archive_save(const char *path, const lc_archive_contents *contents) {
    LC_TRY(open_library());
    return lc_replace_file_by(path, write_archive, contents);
}
#else
static lc_status built_without(void) {
    return LC_FAIL(LC_UNAVAILABLE, "luacuda was built without libzip 1.6 or later; install "
                                   "libzip-dev and build it again");
}

lc_status lc_archive_open(const char *path, lc_archive *archive) {
    (void)path, (void)archive;
    return built_without();
}

void lc_archive_close(lc_archive *archive) { (void)archive; }

lc_status lc_archive_describe(const lc_archive *archive, int64_t member, const char **name,
                              uint64_t *size) {
    (void)archive, (void)member, (void)name, (void)size;
    return built_without();
}

lc_status lc_archive_select(lc_archive *archive, int64_t member) {
    (void)archive, (void)member;
    return built_without();
}

lc_status lc_archive_read(const lc_archive *archive, void *bytes, size_t wanted, size_t *count) {
    (void)archive, (void)bytes, (void)wanted, (void)count;
    return built_without();
}

lc_status lc_archive_save(const char *path, const lc_archive_contents *contents) {
    (void)path, (void)contents;
    return built_without();
}
#endif
