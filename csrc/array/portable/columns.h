// A table of operations has a column for each kind of dtype, which holds IS(expression) or NO.
#pragma once

#define LC_HAS(column) LC_HAS_##column
#define LC_HAS_IS(expression) true
#define LC_HAS_NO false

#define LC_EXPRESSION(column) LC_EXPRESSION_##column
#define LC_EXPRESSION_IS(expression) (expression)
#define LC_EXPRESSION_NO 0

// LC_WHEN(column)(code) is the code, or nothing for NO.
#define LC_WHEN(column) LC_WHEN_##column
#define LC_WHEN_IS(expression) LC_KEEP
#define LC_WHEN_NO LC_DROP
#define LC_KEEP(...) __VA_ARGS__
#define LC_DROP(...)
