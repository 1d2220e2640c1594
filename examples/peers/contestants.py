"""Those who run a row: luacuda, in a process of its own, and the Python libraries."""

import gc
import importlib
import subprocess
import time
from pathlib import Path
from typing import Any, Protocol

import fractals
import numpy as np
from rows import Row

SAMPLED = 1_000_000
Inputs = dict[str, np.memmap]


class Contestant(Protocol):
    name: str

    def begin(self, row: Row, inputs: Inputs) -> None: ...
    def set_up(self, row: Row) -> None: ...
    def batch(self, loops: int, wait_each: bool) -> float: ...
    def sample(self, count: int = SAMPLED) -> np.ndarray: ...
    def end(self) -> None: ...


class Luacuda:
    """One way to do a row in luacuda. Any but the usual has more to its name."""

    def __init__(self, lua: str, folder: Path, name: str = "luacuda") -> None:
        self.name, self.lua, self.folder = name, lua, folder
        self.process = subprocess.Popen(
            [lua, Path(__file__).with_name("worker.lua")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.threads = self.ask("return cu.threads()")
        self.names: list[str] = []

    def ask(self, code: str) -> str:
        assert self.process.stdin and self.process.stdout
        print(code.replace("\n", " "), file=self.process.stdin, flush=True)
        verdict, _, answer = self.process.stdout.readline().rstrip("\n").partition(" ")
        if verdict != "ok":
            raise RuntimeError(f"luacuda: {answer or 'the process ended'}")
        return answer

    def keep(self, name: str, values: np.memmap, repeats: int, device: str) -> None:
        """Gives all later rows a vector: the values, several times over."""
        loaded = f"cu.load([==[{values.filename}]==], {{device = '{device}'}})"
        self.ask(f"{name} = {loaded}:tile({{{repeats}}})")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def begin(self, row: Row, inputs: Inputs) -> None:
        device = "cpu" if row.inputs_on_host else row.device
        for name, values in inputs.items():
            shape = "{" + ", ".join(map(str, row.inputs[name][0])) + "}"
            path = values.filename
            self.ask(f"{name} = cu.load([==[{path}]==], {{device = '{device}'}}):reshape({shape})")
        self.names = [*inputs, "work", "out"]
        self.ask(f"cu.threads({row.threads or self.threads}) collectgarbage()")
        self.ask(f"function work() return {row.code[self.name]} end")

    def set_up(self, row: Row) -> None:
        self.ask(row.setup.get(self.name, ""))

    def batch(self, loops: int, wait_each: bool) -> float:
        return float(self.ask(f"return batch(work, {loops}, {str(wait_each).lower()})"))

    def sample(self, count: int = SAMPLED) -> np.ndarray:
        path = self.folder / "result"
        return np.fromfile(path, self.ask(f"return write_sample([==[{path}]==], work(), {count})"))

    def end(self) -> None:
        self.ask(f"forget({', '.join(map(repr, self.names))}) cu.threads({self.threads})")


class Python:
    """One way to do a row in one library. Its name starts with the library's."""

    def __init__(self, name: str) -> None:
        self.name, self.library = name, name.split()[0]
        self.module: Any = importlib.import_module(self.library)
        self.usual_threads = self.module.get_num_threads() if self.library == "torch" else None
        self.scope: dict[str, Any] = {}
        self.kept: dict[str, Any] = {}
        self.sync: Any = None

    def has_gpu(self) -> bool:
        if self.library == "numba":
            return bool(fractals.numba_cuda().is_available())
        if self.library == "jax":
            return self.module.default_backend() == "gpu"
        return self.library != "numpy" and bool(self.module.cuda.is_available())

    def place(self, values: np.ndarray, device: str) -> Any:
        if self.library == "torch":
            return self.module.tensor(values, device=device)
        if self.library == "jax":
            return self.module.device_put(np.array(values), self.module.devices(device)[0])
        if self.library == "numba" and device != "cpu":
            return fractals.numba_cuda().to_device(np.array(values))
        return np.array(values) if device == "cpu" else self.module.asarray(values)

    def keep(self, name: str, values: np.memmap, repeats: int, device: str) -> None:
        self.kept[name] = self.module.tile(self.place(values, device), repeats)

    def begin(self, row: Row, inputs: Inputs) -> None:
        device = "cpu" if row.inputs_on_host else row.device
        self.scope = {name: self.place(values, device) for name, values in inputs.items()}
        self.scope.update(self.kept, xp=self.module, np=np)
        if self.usual_threads and row.threads:
            self.module.set_num_threads(row.threads)
        exec(f"def work(): return {row.code[self.name]}", self.scope)
        self.sync = lambda: None
        if row.device == "cuda" and self.library == "numba":
            self.sync = fractals.numba_cuda().synchronize
        elif row.device == "cuda" and self.library != "jax":  # whose rows wait by themselves
            cuda = self.module.cuda
            stream = cuda.current_stream() if self.library == "torch" else cuda.get_current_stream()
            self.sync = stream.synchronize

    def set_up(self, row: Row) -> None:
        exec(row.setup.get(self.name, ""), self.scope)

    def batch(self, loops: int, wait_each: bool) -> float:
        """The twin of `batch` in worker.lua."""
        work, sync = self.scope["work"], self.sync
        sync()
        start = time.perf_counter()
        if wait_each:
            for _ in range(loops):
                work()
                sync()
        else:
            for _ in range(loops):
                work()
            sync()
        return (time.perf_counter() - start) / loops

    def sample(self, count: int = SAMPLED) -> np.ndarray:
        result = self.scope["work"]()
        self.sync()
        result = result.copy_to_host() if hasattr(result, "copy_to_host") else result
        flat = result.reshape(-1) if hasattr(result, "reshape") else np.array([result])
        ends: list[Any] = [flat[:count], flat[-count:]]
        if hasattr(flat, "cpu"):
            ends = [end.cpu().numpy() for end in ends]
        elif hasattr(flat, "get"):
            ends = [end.get() for end in ends]
        return np.concatenate(ends)

    def end(self) -> None:
        if self.usual_threads:
            self.module.set_num_threads(self.usual_threads)
        self.scope.clear()
        gc.collect(0)
