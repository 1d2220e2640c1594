"""The rows that time whole programs under cu.compile, and under the peers' own compilers."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import programs
from rows import Row

LUA_PROGRAMS = f"dofile([==[{Path(__file__).with_name('programs.lua')}]==])"


class Program(NamedTuple):
    name: str
    shapes: list[tuple[int, ...]]  # of its arguments, which are float32
    moves: int = 0  # if memory bounds it: how many arrays like the first it must read and write


def all_programs(scale: int) -> list[Program]:
    """`scale` makes the large ones larger for a GPU, whose cache would hold them."""
    count, side = 12_000_000 * scale**2, 3500 * scale
    return [
        Program("unit_rows", [(count // 24, 24)], 2),
        Program("layer_norm", [(count // 1000, 1000), (1000,), (1000,)], 2),
        Program("softmax", [(count // 100, 100)], 2),
        Program("softmax", [(count // 50_000, 50_000)], 2),
        Program("standardise", [(count // 600, 600)]),
        Program("call_option", [(count,)] * 3, 4),
        Program("adam", [(count,)] * 4, 7),
        Program("heat", [(side, side)], 2),
        Program("edges", [(side, side)], 2),
        Program("gravity", [(2500 * scale, 3), (2500 * scale,)]),
        Program("nearest_centre", [(25_000 * scale**2, 20), (50, 20)]),
        Program("density", [(5000 * scale,), (6000 * scale,)]),
        Program("pendulums", [(3000,)] * 2),
        Program("diffusion", [(3000,)]),
        Program("perceptron", [(100, 200), (200, 150), (150,), (150, 10)]),
        Program("recurrent", [(30, 100), (100, 100), (100,)]),
    ]


def for_peer(peer: str, xp: Any, name: str) -> Callable[..., Any]:
    """The program as a peer runs it. It returns its first result, once all are made."""
    if peer == "jax":
        compiled = xp.jit(functools.partial(getattr(programs, name), xp.numpy))
        return lambda *arguments: first_of(xp.block_until_ready(compiled(*arguments)))
    run = functools.partial(getattr(programs, name), xp)
    if peer == "torch compile":
        xp.compiler.reset()  # or a second size would be compiled as one of any size
        run = xp.compile(getattr(programs, name), fullgraph=True)
        return lambda *arguments: first_of(run(xp, *arguments))
    return lambda *arguments: first_of(run(*arguments))


def first_of(results: Any) -> Any:
    return results[0] if isinstance(results, tuple) else results


def label_of(program: Program) -> str:
    return f"{program.name.replace('_', ' ')} {' x '.join(map(str, program.shapes[0]))}"


def program_row(device: str, program: Program, with_peers: bool = True) -> Row:
    inputs = {name: (shape, "float32") for name, shape in zip("abcd", program.shapes, strict=False)}
    setup = {
        "luacuda": f"out = cu.compile({LUA_PROGRAMS}.{program.name})",
        "luacuda uncompiled": f"out = {LUA_PROGRAMS}.{program.name}",
    }
    peers = ("numpy" if device == "cpu" else "cupy", "torch", "torch compile", "jax")
    for peer in peers if with_peers else ():
        setup[peer] = (
            f"from program_rows import for_peer; out = for_peer('{peer}', xp, '{program.name}')"
        )
    code = dict.fromkeys(setup, f"out({', '.join(inputs)})")
    row = Row(f"compiled: {label_of(program)}", device, inputs, code, setup)
    row.group = "Compiled programs" if with_peers else ""
    if program.moves:
        row.limit = ("memory", program.moves * 4 * math.prod(program.shapes[0]))
    return row


def program_rows() -> list[Row]:
    tiny = [Program("unit_rows", [(10,)]), Program("call_option", [(10,)] * 3)]
    return [
        *(program_row("cuda", program) for program in all_programs(2)),
        *(program_row("cuda", program, with_peers=False) for program in tiny),
        *(program_row("cpu", program) for program in all_programs(1)),
        *(program_row("cpu", program, with_peers=False) for program in tiny),
    ]
