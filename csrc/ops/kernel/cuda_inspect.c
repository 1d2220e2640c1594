// Each question is a compilation of its own, so a kernel that raises none pays nothing.
#include "ops/kernel/cuda_inspect.h"

#include "ops/kernel/cuda_signature.h"

#include <stdio.h>
#include <string.h>

enum { MOST_FIELDS = 64 };

static bool is_redeclared(const char *log, const char *name) {
    static const char *const complaints[] = {"redeclaration of type name \"%s\"",
                                             "\"%s\" has already been declared"};
    for (int i = 0; i < LC_COUNT(complaints); i++) {
        char complaint[64];
        snprintf(complaint, sizeof complaint, complaints[i], name);
        if (strstr(log, complaint)) return true;
    }
    return false;
}

lc_status lc_compile_with_short_types(const lc_compile_request *request, lc_text *binary,
                                      bool *compiled) {
    static const char *const omissions[] = {"-DLC_WITHOUT_uchar", "-DLC_WITHOUT_ushort",
                                            "-DLC_WITHOUT_uint", "-DLC_WITHOUT_ulong"};
    const char *options[request->option_count + 1 + LC_COUNT(omissions)];
    lc_compile_request own = *request;
    own.options = options;
    own.option_count = 0;
    options[own.option_count++] = "--pre-include=kernels/short_types.cuh";
    for (int i = 0; i < request->option_count; i++) {
        options[own.option_count++] = request->options[i];
    }
    const lc_status status = lc_compile(&own, binary, compiled);
    if (status != LC_INVALID) return status;
    const int first_count = own.option_count;
    for (int i = 0; i < LC_COUNT(omissions); i++) {
        const char *name = strrchr(omissions[i], '_') + 1;
        if (is_redeclared(lc_message(), name)) options[own.option_count++] = omissions[i];
    }
    return own.option_count > first_count ? lc_compile(&own, binary, compiled) : status;
}

// kernels/fields.cuh needs C++17, and the optimiser.
static bool hinders_fields(const char *option) {
    static const char *const hindrances[] = {"-G", "--device-debug"};
    static const char *const old_standards[] = {"=c++03", "=c++11", "=c++14"};
    for (int i = 0; i < LC_COUNT(hindrances); i++) {
        if (strcmp(option, hindrances[i]) == 0) return true;
    }
    for (int i = 0; i < LC_COUNT(old_standards); i++) {
        if (strstr(option, old_standards[i])) return true;
    }
    return false;
}

// Compiles the source after `preamble`, for `count` zero-terminated expressions.
static lc_status ask(const lc_kernel_source *source, int arch, const char *preamble,
                     const lc_text *questions, int count, lc_text *binary, bool *compiled) {
    LC_SCOPED_TEXT text = {0};
    lc_text_format(&text, "%s%s", preamble, source->text);
    LC_TRY(lc_text_check(&text));
    LC_TRY(lc_text_check(questions));
    const char *expressions[2 * LC_MAX_PARAMETERS] = {questions->data};
    for (int i = 1; i < count; i++) expressions[i] = strchr(expressions[i - 1], '\0') + 1;
    const char *options[source->option_count + 1];
    int option_count = 0;
    options[option_count++] = "--pre-include=kernels/signature.cuh";
    for (int i = 0; i < source->option_count; i++) {
        const char *option = source->options[i];
        if (!preamble[0] || !hinders_fields(option)) options[option_count++] = option;
    }
    const lc_compile_request request = {.source = text.data,
                                        .options = options,
                                        .expressions = expressions,
                                        .option_count = option_count,
                                        .expression_count = count,
                                        .arch = arch,
                                        .cacheable = !lc_reads_own_files(source, NULL)};
    return lc_compile_with_short_types(&request, binary, compiled);
}

// Writes "lc_0, lc_1" and so on, with text around each name.
static void write_names(lc_text *text, const char *before, const char *after, int count) {
    for (int i = 0; i < count; i++) {
        lc_text_format(text, "%s%slc_%d%s", i ? ", " : "", before, i, after);
    }
}

// C++17 cannot bind a pack of names, so each number of fields has functions of its own.
static void write_overloads(lc_text *text, int count) {
    lc_text_format(text,
                   "template <class lc_T> __device__ auto lc_takes_braces(lc_T *, lc_count<%d>) -> "
                   "decltype(void(lc_T{",
                   count);
    for (int i = 0; i < count; i++) lc_text_format(text, "{},");
    lc_text_format(text, "}), lc_count<1>());\n");

    lc_text_format(text,
                   "template <class lc_T> __device__ __forceinline__ auto lc_split(lc_T *lc_whole, "
                   "lc_count<%d>, lc_address *lc_to) {\nauto &[",
                   count);
    write_names(text, "", "", count);
    lc_text_format(text, "] = *lc_whole;\n");
    write_names(text, "*lc_to++ = LC_ADDRESS_OF(", ")", count);
    lc_text_format(text, ";\nreturn lc_types<");
    write_names(text, "LC_TYPE_OF(", ")", count);
    lc_text_format(text, ">();\n}\n");
}

// For the parameters that have a bit in `chosen`. LC_INVALID if the fields of any cannot be told.
static lc_status read_structs(const lc_kernel_source *source, int arch, uint64_t chosen,
                              lc_kernel *kernel, bool *compiled) {
    static const char misplaced[] = "lc_misplaced_field";
    LC_SCOPED_TEXT preamble = {0};
    lc_text_format(&preamble, "#define LC_MOST_FIELDS %d\n#include \"kernels/fields.cuh\"\n",
                   MOST_FIELDS);
    for (int count = 1; count <= MOST_FIELDS; count++) write_overloads(&preamble, count);
    LC_TRY(lc_text_check(&preamble));
    LC_SCOPED_TEXT questions = {0};
    for (int i = 0; i < kernel->parameter_count; i++) {
        if (!(chosen >> i & 1)) continue;
        lc_text_format(&questions,
                       "&lc_describe<lc_parameter_at<decltype(%s), %d>::lc_type::lc_type>%c",
                       source->name, i, 0);
        lc_text_format(&questions, "lc_prove<lc_parameter_at<decltype(%s), %d>::lc_type>%c",
                       source->name, i, 0);
    }
    LC_SCOPED_TEXT binary = {0};
    const int count = 2 * __builtin_popcountll(chosen);
    LC_TRY(ask(source, arch, preamble.data, &questions, count, &binary, compiled));
    if (memmem(binary.data, binary.length, misplaced, strlen(misplaced))) return LC_INVALID;

    for (int i = 0, answer = 0; i < kernel->parameter_count; i++) {
        if (!(chosen >> i & 1)) continue;
        LC_SCOPED_NUMBERS numbers = {0};
        LC_TRY(lc_parse_numbers(lc_binary_lowered_name(&binary, answer), &numbers));
        const int *type = numbers.items;
        if (type) LC_TRY(lc_read_fields(&kernel->parameters[i], &type));
        answer += 2;
    }
    return LC_OK;
}

lc_status lc_inspect_structs(const lc_kernel_source *source, int arch, lc_kernel *kernel,
                             bool *compiled) {
    uint64_t structs = 0;
    for (int i = 0; i < kernel->parameter_count; i++) {
        structs |= (uint64_t)lc_is_aggregate(&kernel->parameters[i]) << i;
    }
    if (!structs) return LC_OK;
    const lc_status together = read_structs(source, arch, structs, kernel, compiled);
    if (together != LC_INVALID) return together;
    // The struct at fault is left as bytes.
    for (int i = 0; i < kernel->parameter_count; i++) {
        const uint64_t one = structs & (uint64_t)1 << i;
        if (!one || one == structs) continue;
        const lc_status alone = read_structs(source, arch, one, kernel, compiled);
        if (alone != LC_INVALID) LC_TRY(alone);
    }
    return LC_OK;
}

// Axes past the most that an array has are merged into its last.
static void add_axis(lc_shape *shape, int64_t extent) {
    if (shape->ndim < LC_MAX_DIMS) shape->extents[shape->ndim++] = 1;
    shape->extents[shape->ndim - 1] *= extent;
}

// From the numbers of signature.cuh's lc_variable.
static void describe_variable(const int *numbers, int count, lc_array *array) {
    enum { CODE, ELEMENT_BYTES, EXTENTS };
    const lc_parameter pointer = lc_decode_parameter(numbers[CODE]);
    array->dtype = pointer.kind == LC_PARAMETER_ARRAY ? pointer.dtype : LC_UINT8;
    array->read_only = pointer.is_const;
    lc_shape shape = {0};
    for (int i = EXTENTS; i < count; i++) add_axis(&shape, numbers[i]);
    const int64_t parts = numbers[ELEMENT_BYTES] / lc_dtype_size(array->dtype);
    if (parts > 1 || shape.ndim == 0) add_axis(&shape, parts);
    lc_array_set_row_major(array, &shape);
}

lc_status lc_inspect_variable(const lc_kernel_source *source, int arch, const char *name,
                              lc_array *array, lc_text *lowered, bool *compiled) {
    LC_SCOPED_TEXT questions = {0};
    lc_text_format(&questions, "&%s%c", name, 0);
    lc_text_format(&questions, "&lc_describe<lc_variable<decltype(%s)>::lc_type>%c", name, 0);
    LC_SCOPED_TEXT binary = {0};
    LC_SCOPED_NUMBERS numbers = {0};
    const lc_status status = ask(source, arch, "", &questions, 2, &binary, compiled);
    if (status != LC_INVALID) LC_TRY(status);
    if (status == LC_OK) LC_TRY(lc_parse_numbers(lc_binary_lowered_name(&binary, 1), &numbers));
    if (numbers.count < 2) {
        return LC_FAIL(LC_INVALID,
                       "the source of kernel '%s' has no __constant__ or __device__ variable '%s'",
                       source->name, name);
    }
    describe_variable(numbers.items, (int)numbers.count, array);
    lc_text_format(lowered, "%s", lc_binary_lowered_name(&binary, 0));
    return lc_text_check(lowered);
}
