"""The machine's limits, from two programs that share no code with luacuda."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

BUILDS = {
    "cpu": ["cc", "cpu_ceilings.c", "-O3", "-march=native", "-fopenmp"],
    "cuda": ["nvcc", "gpu_ceilings.cu", "-O3", "-arch=native", "-lcuda", "-lcublas"],
}


@cache
def measured(device: str) -> dict[str, float]:
    """Seconds a unit of work, by the ceiling's name. Empty with no compiler."""
    compiler, source, *flags = BUILDS[device]
    if not shutil.which(compiler):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "ceilings"
        source_path = Path(__file__).with_name(source)
        subprocess.run([compiler, source_path, *flags, "-o", program], check=True)
        lines = subprocess.check_output([program], text=True).splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}
