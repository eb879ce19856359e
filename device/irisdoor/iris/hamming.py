"""The Numba kernels that compare codes.

Read each bit as a two-bin histogram (brighter, darker), empty where either eye masks it.
Bray-Curtis, sum |u - v| / sum (u + v), is then differing bits over shared bits: XOR and popcount.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from irisdoor.iris.template import COLUMNS, SCALES, WORD_BITS, Words

LEAST_BITS = 1500

SECTOR = 16  # columns
SECTORS = COLUMNS // SECTOR
MOST_TURN = 18  # columns either way for the whole iris, in steps of two: 25 degrees
SLIDE = 4  # further columns either way for each sector
LIFT = 1  # rows either way for each sector, which takes up uneven dilation

# Bits of agreement that a move must earn. Cheaper moves help strangers more than members.
_SLIDE_COST = 60  # a column of difference between neighbouring sectors
_LIFT_COST = 100  # a row of difference between them
_LIFTED_COST = 5  # each sector off its own rows
_FIRST_SECTOR = 12  # the chain of sectors is cut at the top, where the lid usually is

_PAD = MOST_TURN + SLIDE
_SLIDES, _LIFTS = 2 * SLIDE + 1, 2 * LIFT + 1
_TURNS = MOST_TURN + 1
_ALL_BITS = COLUMNS * WORD_BITS

# The sketch samples 64 columns, but none in the top third, which lids and lashes cover. In each
# it keeps one bit a row, of the two coarsest scales in turn, like the squares of a chessboard.
_SKETCH_COLUMNS = 236 + np.arange(4 * SECTOR) * 21 // 8
_EACH_BYTE = np.uint64(0x0101010101010101)  # a byte of a word holds two rows

Integers = NDArray[np.int64]

_TEMPLATE = types.Array(types.uint64, 2, "C", readonly=True)
_STACK = types.Array(types.uint64, 3, "C", readonly=True)


def _tally_code(
    _: Any, a: Any, item_a: Any, start_a: Any, b: Any, item_b: Any, start_b: Any
) -> Any:
    """`shared << 32 | differing` over SECTOR words of a[item_a] and b[item_b].

    Each is (items, code or mask, words). Written as one vector so that every CPU gets its own
    population count: NEON's `cnt` on a Pi.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        vector = ir.VectorType(word, SECTOR)

        def load(first: int, plane: int) -> Any:
            kind = signature.args[first]
            array = context.make_array(kind)(context, builder, args[first])
            place = [args[first + 1], word(plane), args[first + 2]]
            pointer = cgutils.get_item_pointer(context, builder, kind, array, place)
            return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=8)

        def call(name: str, result: Any, value: Any) -> Any:
            kind = ir.FunctionType(result, [vector])
            function = cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{SECTOR}i64")
            return builder.call(function, [value])

        shared = builder.and_(load(0, 1), load(3, 1))
        differing = builder.and_(shared, builder.xor(load(0, 0), load(3, 0)))
        high = builder.shl(call("llvm.ctpop", vector, shared), vector([32] * SECTOR))
        return call(
            "llvm.vector.reduce.add", word, builder.add(high, call("llvm.ctpop", vector, differing))
        )

    return types.int64(a, types.int64, types.int64, b, types.int64, types.int64), build


_tally: Any = intrinsic(_tally_code)


@njit(cache=True, nogil=True, inline="always")
def _excess(tally: int) -> int:
    """Agreeing bits less differing bits."""
    return (tally >> 32) - 2 * (tally & 0xFFFFFFFF)


@njit(cache=True, nogil=True, inline="always")
def _strength(tally: int) -> float:
    """Signed square of the excess over the root of the bits: it ranks as a z-score does."""
    return _excess(tally) * abs(_excess(tally)) / ((tally >> 32) + 1)


@njit(cache=True, nogil=True)
def _rings(probe: Words) -> Words:
    """The probe at each lift, with its ends wrapped so that any turn is one slice."""
    rings = np.empty((_LIFTS, 2, COLUMNS + 2 * _PAD), np.uint64)
    for lift in range(_LIFTS):
        out, back = np.uint64(max(lift - LIFT, 0) * SCALES), np.uint64(max(LIFT - lift, 0) * SCALES)
        for plane in range(2):
            for column in range(COLUMNS + 2 * _PAD):
                rings[lift, plane, column] = probe[plane, (column - _PAD) % COLUMNS] << out >> back
    return rings


@njit(cache=True, nogil=True)
def _best_turn(rings: Words, known: Words, item: int) -> int:
    best, best_turn = -np.inf, 0
    for turn in range(-MOST_TURN, MOST_TURN + 1, 2):
        tally = 0
        for start in range(0, COLUMNS, SECTOR):
            tally += _tally(rings, LIFT, _PAD + turn + start, known, item, start)
        if _strength(tally) > best:
            best, best_turn = _strength(tally), turn
    return best_turn


@njit(cache=True, nogil=True)
def _align(rings: Words, known: Words, item: int, scores: Integers, path: Integers) -> float:
    """The agreement along the best chain of sector moves (Viterbi), which is left in `path`."""
    turn = _best_turn(rings, known, item) - SLIDE
    scores[0] = 0
    for step in range(SECTORS):
        start = (step + _FIRST_SECTOR) % SECTORS * SECTOR
        for lift in range(_LIFTS):
            for slide in range(_SLIDES):
                reach = max(
                    scores[step, lift, slide],
                    scores[step, lift, max(slide - 1, 0)] - _SLIDE_COST,
                    scores[step, lift, min(slide + 1, _SLIDES - 1)] - _SLIDE_COST,
                    scores[step, max(lift - 1, 0), slide] - _LIFT_COST,
                    scores[step, min(lift + 1, _LIFTS - 1), slide] - _LIFT_COST,
                )
                tally = _tally(rings, lift, _PAD + turn + slide + start, known, item, start)
                scores[step + 1, lift, slide] = (
                    reach + _excess(tally) - _LIFTED_COST * abs(lift - LIFT)
                )

    lift, slide = divmod(int(np.argmax(scores[SECTORS])), _SLIDES)
    earned, shared = scores[SECTORS, lift, slide], 0
    for step in range(SECTORS - 1, -1, -1):
        sector = (step + _FIRST_SECTOR) % SECTORS
        path[sector, 0], path[sector, 1] = turn + slide, lift - LIFT
        start = sector * SECTOR
        shared += _tally(rings, lift, _PAD + turn + slide + start, known, item, start) >> 32
        lift, slide = _came_from(scores, step, lift, slide)
    if shared < LEAST_BITS:
        return np.nan
    return earned / np.sqrt(shared * _ALL_BITS)


@njit(cache=True, nogil=True, inline="always")
def _came_from(scores: Integers, step: int, lift: int, slide: int) -> tuple[int, int]:
    best, source = scores[step, lift, slide], (lift, slide)
    for rows, columns in ((0, -1), (0, 1), (-1, 0), (1, 0)):
        if 0 <= lift + rows < _LIFTS and 0 <= slide + columns < _SLIDES:
            score = scores[step, lift + rows, slide + columns] - (
                _LIFT_COST if rows else _SLIDE_COST
            )
            if score > best:
                best, source = score, (lift + rows, slide + columns)
    return source


@njit((_TEMPLATE, _STACK, types.int64[::1]), cache=True, nogil=True)
def compare(probe: Words, known: Words, items: Integers) -> tuple[NDArray[np.float64], Integers]:
    """The probe's agreement with each of known[items], and how it was laid on the last of them.

    agreement = (1 - 2 * Bray-Curtis) * sqrt(shared bits / all bits), with the cost of the moves
    counted as disagreement; NaN under LEAST_BITS. The moves are (columns, rows) for each sector.
    """
    rings = _rings(probe)
    scores = np.empty((SECTORS + 1, _LIFTS, _SLIDES), np.int64)
    path = np.zeros((SECTORS, 2), np.int64)
    agreements = np.empty(len(items))
    for place, item in enumerate(items):
        agreements[place] = _align(rings, known, item, scores, path)
    return agreements, path


@njit((_TEMPLATE,), cache=True, nogil=True)
def chance_variance(words: Words) -> float:
    """The variance of a sector's excess, per shared bit, against far sectors of the same code.

    Independent bits give 1. Two unrelated codes give at most the geometric mean of theirs.
    """
    twice = np.concatenate((words, words), axis=1).reshape(1, 2, 2 * COLUMNS)
    squares = shared = 0
    for start in range(0, COLUMNS, SECTOR):
        for turn in range(2 * SECTOR, COLUMNS // 2):
            tally = _tally(twice, 0, start, twice, 0, start + turn)
            squares += _excess(tally) ** 2
            shared += tally >> 32
    return squares / max(shared, 1)


@njit((_STACK, types.int64), cache=True, nogil=True)
def sketch(templates: Words, turn: int) -> Words:
    """1,024 coarse bits of each template, packed into one sector's worth of words."""
    sketches = np.zeros((len(templates), 2, SECTOR), np.uint64)
    for item in range(len(templates)):
        for plane in range(2):
            for part, column in enumerate(_SKETCH_COLUMNS):
                word = templates[item, plane, (column + turn) % COLUMNS]
                even_rows = word >> np.uint64(2 + part % 2) & _EACH_BYTE
                odd_rows = word >> np.uint64(SCALES + 3 - part % 2) & _EACH_BYTE
                bits = even_rows | odd_rows << np.uint64(1)
                sketches[item, plane, part // 4] |= bits << np.uint64(part % 4 * 2)
    return sketches


@njit((_TEMPLATE, _STACK), cache=True, nogil=True)
def scan(probe: Words, sketches: Words) -> NDArray[np.float32]:
    """How well the probe agrees with each sketch at its best turn. Higher is more alike."""
    turned = np.empty((_TURNS, 2, SECTOR), np.uint64)
    for turn in range(_TURNS):
        turned[turn] = sketch(probe.reshape(1, 2, COLUMNS), 2 * turn - MOST_TURN)[0]
    strengths = np.empty(len(sketches), np.float32)
    for item in range(len(sketches)):
        best = _tally(turned, 0, 0, sketches, item, 0)
        for turn in range(1, _TURNS):
            tally = _tally(turned, turn, 0, sketches, item, 0)
            best = tally if _excess(tally) > _excess(best) else best
        strengths[item] = _strength(best)
    return strengths
