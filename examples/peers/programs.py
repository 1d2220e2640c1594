"""programs.lua for the peers. `xp` is NumPy, CuPy, PyTorch or jax.numpy."""

from typing import Any

Array = Any
ROWS: dict[str, Any] = {"axis": -1, "keepdims": True}
COLUMNS: dict[str, Any] = {"axis": 0, "keepdims": True}


def unit_rows(xp: Any, x: Array) -> Array:
    return x / xp.sqrt((x * x).sum(**ROWS))


def layer_norm(xp: Any, x: Array, gain: Array, bias: Array) -> Array:
    centred = x - x.mean(**ROWS)
    variance = (centred * centred).mean(**ROWS)
    return centred / xp.sqrt(variance + 1e-5) * gain + bias


def softmax(xp: Any, x: Array) -> Array:
    weights = xp.exp(x - xp.amax(x, **ROWS))
    return weights / weights.sum(**ROWS)


def standardise(xp: Any, x: Array) -> Array:
    of_all = {"correction": 0} if xp.__name__ == "torch" else {}
    return (x - x.mean(**COLUMNS)) / x.std(**COLUMNS, **of_all)


def normal_share(xp: Any, x: Array) -> Array:
    return 0.5 * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def call_option(xp: Any, a: Array, b: Array, c: Array) -> Array:
    price, strike, years = 20 + 80 * a, 20 + 80 * b, 0.25 + 2 * c
    spread = 0.3 * xp.sqrt(years)
    upper = (xp.log(price / strike) + 0.065 * years) / spread
    owed = strike * xp.exp(-0.02 * years) * normal_share(xp, upper - spread)
    return price * normal_share(xp, upper) - owed


def adam(xp: Any, weights: Array, gradient: Array, mean: Array, square: Array) -> Array:
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * square + 0.001 * gradient * gradient
    return weights - 0.01 * mean / (xp.sqrt(square) + 1e-8), mean, square


def shifted(picture: Array, down: int, right: int) -> Array:
    """The inside of a picture, moved by up to one row and one column."""
    rows, columns = picture.shape
    return picture[1 + down : rows - 1 + down, 1 + right : columns - 1 + right]


def heat(_: Any, u: Array) -> Array:
    around = shifted(u, -1, 0) + shifted(u, 1, 0) + shifted(u, 0, -1) + shifted(u, 0, 1)
    centre = shifted(u, 0, 0)
    return centre + 0.2 * (around - 4 * centre)


def edges(xp: Any, p: Array) -> Array:
    across = shifted(p, -1, 1) + 2 * shifted(p, 0, 1) + shifted(p, 1, 1)
    across = across - shifted(p, -1, -1) - 2 * shifted(p, 0, -1) - shifted(p, 1, -1)
    down = shifted(p, 1, -1) + 2 * shifted(p, 1, 0) + shifted(p, 1, 1)
    down = down - shifted(p, -1, -1) - 2 * shifted(p, -1, 0) - shifted(p, -1, 1)
    return xp.sqrt(across * across + down * down)


def gravity(xp: Any, positions: Array, masses: Array) -> Array:
    apart = positions[None] - positions[:, None]
    squared = (apart * apart).sum(axis=-1) + 0.01
    pull = masses / (squared * xp.sqrt(squared))
    return (apart * pull[:, :, None]).sum(axis=1)


def nearest_centre(xp: Any, points: Array, centres: Array) -> Array:
    apart = points[:, None] - centres
    return xp.amin((apart * apart).sum(axis=-1), axis=-1)


def density(xp: Any, places: Array, samples: Array) -> Array:
    apart = (places[:, None] - samples) * 20
    return xp.exp(-0.5 * apart * apart).mean(axis=-1)


def pendulums(xp: Any, angle: Array, speed: Array) -> Array:
    for _ in range(40):
        speed = speed - 0.01 * (xp.sin(angle) + 0.1 * speed)
        angle = angle + 0.01 * speed
    return angle, speed


def diffusion(_: Any, u: Array) -> Array:
    for _step in range(30):
        middle = u[1:-1]
        u = middle + 0.25 * (u[:-2] - 2 * middle + u[2:])
    return u


def perceptron(xp: Any, x: Array, first: Array, bias: Array, second: Array) -> Array:
    hidden = xp.tanh((x - 0.5) @ first * 0.2 + bias)
    return softmax(xp, hidden @ second * 0.1)


def recurrent(xp: Any, state: Array, weights: Array, bias: Array) -> Array:
    for _ in range(12):
        state = 0.5 * state + 0.5 * xp.tanh(state @ weights * 0.02 - bias)
    return state
