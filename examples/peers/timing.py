"""The one rule by which every contestant is timed, and how far its ratios can be trusted."""

import math
import statistics
import time

from contestants import Contestant
from rows import Row

ROUNDS, SAMPLE_SECONDS = 9, 0.005
QUICK_SAMPLE_SECONDS = 0.002
SLOW_CALL, SLOW_ROUNDS = 0.2, 3
Times = dict[str, list[float]]  # each contestant's seconds a call, by round


def let_threads_rest() -> None:
    """The last contestant's idle threads spin for a while, on the cores that the next one needs."""
    for _ in range(20):
        before = time.process_time()
        time.sleep(0.025)  # some systems count a process's time in ticks of 10 ms
        if time.process_time() - before < 0.002:
            return


def choose_loops(who: Contestant, row: Row) -> tuple[int, float]:
    """How many calls make a sample, and about how long one takes."""
    loops, seconds = 1, who.batch(1, row.waits_after_each)
    for _ in range(3 if row.rule != "first" and seconds < SLOW_CALL else 0):
        seconds = min(seconds, who.batch(loops, row.waits_after_each))
        loops = math.ceil(SAMPLE_SECONDS / seconds)
    return loops, seconds


def take_sample(who: Contestant, row: Row, loops: int, warm_up: bool) -> float:
    if row.device == "cpu" and row.threads != 1:
        let_threads_rest()
    if row.rule == "first":
        who.set_up(row)
    elif warm_up:  # the others have had the caches, and its threads have slept
        who.batch(loops, row.waits_after_each)
    return who.batch(loops, row.waits_after_each)


def in_turns(contestants: list[Contestant], row: Row) -> Times:
    """Each round samples everyone, in an order that turns, so that drift touches all alike."""
    plans = {who.name: choose_loops(who, row) for who in contestants}
    times: Times = {who.name: [] for who in contestants}
    for number in range(ROUNDS):
        first = number % len(contestants)
        for who in contestants[first:] + contestants[:first]:
            loops, seconds = plans[who.name]
            if seconds > 5 * SLOW_CALL:  # repeating would change little but the wait
                times[who.name] = [seconds]
            elif seconds < SLOW_CALL or number < SLOW_ROUNDS:
                times[who.name].append(take_sample(who, row, loops, seconds < SLOW_CALL))
    return times


def least_times(contestants: list[Contestant], row: Row, rounds: int) -> dict[str, float]:
    """A quick look, for rows by the hundred: noise only adds time, so each one's best sample."""
    least = {who.name: math.inf for who in contestants}
    for number in range(rounds):
        for who in contestants:
            if number > 0 and least[who.name] > SLOW_CALL:
                continue
            loops = max(1, math.ceil(QUICK_SAMPLE_SECONDS / least[who.name]))
            # Without a warm-up, the slower one's fewer loops would leave it the colder caches.
            sample = take_sample(who, row, loops, warm_up=number > 0)
            least[who.name] = min(least[who.name], sample)
    return least


def as_time(seconds: float) -> str:
    unit, scale = next(
        (u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)) if seconds >= s
    )
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def as_ratio(theirs: list[float], ours: list[float]) -> str:
    """The median of the rounds' ratios, to a last digit that its 95% interval moves by one at most.
    Where not even the first digit is that sure, the interval itself."""
    ratios = sorted(their / our for their, our in zip(theirs, ours, strict=False))
    median = statistics.median(ratios)
    if len(ratios) < SLOW_ROUNDS:
        return f"about {float(f'{median:.1g}'):g}x"
    low, high = (ratios[1], ratios[-2]) if len(ratios) >= ROUNDS else (ratios[0], ratios[-1])
    doubt = max(median - low, high - median, median / 500)
    decimals = -math.ceil(math.log10(doubt))
    if 10**-decimals > median / 3:
        return f"{float(f'{low:.2g}'):g} to {float(f'{high:.2g}'):g}x"
    return f"{round(median, decimals):.{max(decimals, 0)}f}x"
