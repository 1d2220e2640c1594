// A kernel's parameters, from the codes that its compiler gave.
#include "ops/kernel/kernel.h"

// The dtype of a signature's class and size; float64 for a pair that names none.
static lc_dtype decode_dtype(int class, int size) {
    static const lc_kind kinds[] = {LC_BOOLEAN, LC_SIGNED, LC_UNSIGNED, LC_FLOAT};
    enum { BFLOAT16_CLASS = 4, COMPLEX_CLASS };
    if (class == BFLOAT16_CLASS) return LC_BFLOAT16;
    if (class >= COMPLEX_CLASS) return size == sizeof(float) ? LC_COMPLEX64 : LC_COMPLEX128;
    for (lc_dtype dtype = 0; dtype < LC_DTYPE_COUNT; dtype++) {
        const bool fits = lc_dtype_kind(dtype) == kinds[class] && lc_dtype_size(dtype) == size;
        if (fits && dtype != LC_BFLOAT16) return dtype;
    }
    return LC_FLOAT64;
}

lc_parameter lc_decode_parameter(int code) {
    const lc_parameter_kind kind = (lc_parameter_kind)(code % 10);
    if (kind >= LC_PARAMETER_BYTES) return (lc_parameter){.kind = kind, .size = code / 10000};
    const lc_dtype dtype = decode_dtype(code / 10 % 10, code / 100 % 10);
    const int64_t size = kind == LC_PARAMETER_NUMBER ? lc_dtype_size(dtype) : (int)sizeof(void *);
    return (lc_parameter){.kind = kind,
                          .dtype = dtype,
                          .is_const = code / 1000 % 10,
                          .alignment = code / 10000,
                          .size = (int)size};
}

lc_status lc_add_parameter(lc_kernel *kernel, int code) {
    if (kernel->parameter_count == LC_MAX_PARAMETERS) {
        return LC_FAIL(LC_INVALID, "kernel '%s' has more than %d parameters", kernel->name,
                       LC_MAX_PARAMETERS);
    }
    lc_parameter *parameter = &kernel->parameters[kernel->parameter_count++];
    *parameter = lc_decode_parameter(code);
    if (parameter->kind == LC_PARAMETER_UNSUPPORTED) {
        return LC_FAIL(
            LC_INVALID,
            "parameter %d of kernel '%s' is not a number that a dtype holds, a pointer or a struct",
            kernel->parameter_count, kernel->name);
    }
    parameter->offset = kernel->argument_bytes;
    kernel->argument_bytes += (int)lc_round_up(parameter->size, sizeof(uint64_t));
    if (parameter->size >= 0 && kernel->argument_bytes <= LC_MAX_ARGUMENT_BYTES) return LC_OK;
    return LC_FAIL(
        LC_INVALID,
        "the parameters of kernel '%s' take more than 4096 bytes; pass a large struct by pointer",
        kernel->name);
}

// The numbers that describe one type.
enum { CODE, OFFSET, COUNT, NUMBERS_A_TYPE };

static int inner_types(const int *type) {
    return type[CODE] % 10 == LC_PARAMETER_LIST ? 1 : type[COUNT];
}

// Counts a type and all those within it.
static int count_types(const int *type, bool *can_be_passed) {
    int count = 0;
    for (int left = 1; left > 0; type += NUMBERS_A_TYPE) {
        if (type[CODE] % 10 == LC_PARAMETER_UNSUPPORTED) *can_be_passed = false;
        left += inner_types(type) - 1;
        count++;
    }
    return count;
}

// Takes room for its fields from `spare`, and returns the numbers that follow its own.
static const int *read_type(const int *type, lc_parameter *into, lc_parameter **spare) {
    const int inner = inner_types(type);
    *into = lc_decode_parameter(type[CODE]);
    into->offset = type[OFFSET];
    into->count = type[COUNT];
    into->fields = *spare;
    *spare += inner;
    type += NUMBERS_A_TYPE;
    for (int i = 0; i < inner; i++) type = read_type(type, &into->fields[i], spare);
    return type;
}

lc_status lc_read_fields(lc_parameter *parameter, const int **numbers) {
    const int *type = *numbers;
    bool can_be_passed = true;
    const int count = count_types(type, &can_be_passed);
    *numbers += (ptrdiff_t)count * NUMBERS_A_TYPE;
    if (count == 1) return LC_OK;
    parameter->kind = LC_PARAMETER_BYTES;
    if (!can_be_passed) return LC_OK;
    lc_parameter *spare = calloc((size_t)count, sizeof *spare);
    if (!spare) return LC_NO_HOST_MEMORY;
    const int offset = parameter->offset;
    read_type(type, parameter, &spare);
    parameter->offset = offset;
    return LC_OK;
}

void lc_free_fields(const lc_kernel *kernel) {
    for (int i = 0; i < kernel->parameter_count; i++) free(kernel->parameters[i].fields);
}
