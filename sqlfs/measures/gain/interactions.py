"""Group testing for inputs that tell only together.

No greedy step leads to such inputs. Every pair is tried, as bitsets. There are too many triples
for that, but a test of a block notices any interaction within it, and a block of eight holds 56.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from sqlfs.engines.templates import aliased, balanced, comma_list, double
from sqlfs.measures.gain.evidence import evidence
from sqlfs.measures.gain.model import Axis, Floats, Resolution, Term
from sqlfs.measures.gain.screening import Proposal, affordable
from sqlfs.measures.gain.sums import SCREENED, Residuals
from sqlfs.preparation.sample import Sample
from sqlfs.preparation.sample.binning import COARSE_BINS, COARSE_SHIFT, INPUT_SHIFT
from sqlfs.progress import Progress

# On so many rows, a pair that explains 1% stands out among those of MAX_PAIRED inputs.
_PAIR_ROWS = 4000
_GRADIENT_UNIT = 256
# Many blocks on this few rows find strong interactions; fewer blocks on all rows, faint ones.
_FEW_ROWS = 2000
_MIN_VISITS_PER_BLOCK = 500
_MAX_BLOCK_CELLS = 2048
# Blocks are drawn until any so many inputs should have met so many times.
_ORDER, _MEETINGS = 4, 8
_FIRST_WAVE = 200
_BLOCKS_TO_SHRINK = 3
_INPUTS_PER_WORD, _WORDS_PER_BLOCK = 20, 3


def find_interaction(
    residuals: Residuals,
    pool: Sequence[int],
    visits: int,
    margin: Callable[[Proposal], float],
    rng: np.random.Generator,
    progress: Progress,
) -> Proposal | None:
    """Tests all pairs, and then random blocks, until a part of one has a `margin` above 0."""
    if len(pool) < 2:
        return None
    sample, blocks = residuals.sample, _best_blocks(residuals, pool, visits, rng, progress)
    with sample.engine.scratch():
        for terms in filter(None, chain([_best_pairs(residuals, pool)], blocks)):
            sums = residuals.of_terms(terms, SCREENED)
            parts = (_shrink(sample, *each) for each in zip(terms, sums, strict=True))
            if found := [part for some in parts for part in some if margin(part) > 0]:
                # A larger part would carry along inputs that are not needed to find the rest.
                return min(found, key=lambda part: (len(part.inputs), -margin(part)))
    return None


def _stands_out(score: float, tests: int) -> bool:
    """Whether it is above what chance gives the best of so many."""
    return score**2 > 2 * math.log(tests)


def _best_pairs(residuals: Residuals, pool: Sequence[int]) -> list[Term]:
    sample, functions = residuals.sample, residuals.sample.engine.functions
    # Of many values the upper half is high, and otherwise all but the first.
    has_quartiles = [each.is_ordered for each in sample.inputs] & (sample.fine >= COARSE_BINS)
    middle = functions.lookup(1 + has_quartiles, f"(code >> {INPUT_SHIFT})")
    best = sample.engine.rows(
        sample.engine.sql(
            "gain/pairs",
            residuals=residuals.table,
            share=double(_PAIR_ROWS / sample.pieces),
            scale=double(_GRADIENT_UNIT / residuals.deviation),
            codes=functions.unnest("codes"),
            shift=INPUT_SHIFT,
            is_high=f"((code >> {COARSE_SHIFT}) & 7) >= {middle}",
            is_wanted=residuals.is_among(pool),
            count=_BLOCKS_TO_SHRINK,
        )
    )
    return [
        tuple(Axis(index, Resolution.COARSE) for index in pair)
        for *pair, score in best
        if _stands_out(score, math.comb(len(pool), 2))
    ]


def _best_blocks(
    residuals: Residuals,
    pool: Sequence[int],
    visits: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Iterator[list[Term]]:
    """Of each wave of random blocks. The waves grow."""
    sample = residuals.sample
    depth = max(math.log2(sample.nodes + 1), 1)
    passes = sorted({min(_FEW_ROWS, sample.pieces), sample.pieces})
    for rows in passes:
        count = int(visits / len(passes) / max(rows * depth, _MIN_VISITS_PER_BLOCK))
        if count < len(pool):
            # So few blocks would leave nearly every triple untried.
            return
        blocks, wave = islice(_draw_blocks(sample, pool, rows, rng), count), _FIRST_WAVE
        words = _pack_words(residuals, pool, rows / sample.pieces)
        while tried := list(islice(blocks, wave)):
            progress.check_time()
            scores = _score_blocks(sample, words, pool, tried)
            best = np.argsort(-scores, kind="stable")[:_BLOCKS_TO_SHRINK]
            yield [tried[at] for at in best if _stands_out(scores[at], len(tried))]
            wave *= 3


def _draw_blocks(
    sample: Sample, pool: Sequence[int], rows: int, rng: np.random.Generator
) -> Iterator[Term]:
    coarse = [Axis(index, Resolution.COARSE) for index in pool]
    halves = [
        axis._replace(resolution=Resolution.HALVES)
        if sample.inputs[axis.input].is_ordered and axis.levels(sample) > 3
        else axis
        for axis in coarse
    ]
    # Halves fit more inputs into a block, so they are drawn twice as often.
    axes = [coarse, halves, halves]
    levels = np.log([[axis.levels(sample) for axis in each] for each in axes])
    words = math.ceil(len(pool) / _INPUTS_PER_WORD)
    max_cells = math.log(min(rows, _MAX_BLOCK_CELLS, 2**20 // sample.nodes))
    meetings, seen = 0.0, set()
    while True:
        panels = rng.random((_FIRST_WAVE, words)).argsort()[:, :_WORDS_PER_BLOCK, None]
        panels = (panels * _INPUTS_PER_WORD + np.arange(_INPUTS_PER_WORD)).reshape(_FIRST_WAVE, -1)
        order = (rng.random(panels.shape) + (panels >= len(pool))).argsort()[
            :, : min(len(pool), 12)
        ]
        places, kinds = (
            np.take_along_axis(panels, order, 1),
            rng.integers(len(axes), size=_FIRST_WAVE),
        )
        # Large blocks hold more combinations; small ones notice fainter signals.
        room = max_cells - math.log(8) * rng.random((_FIRST_WAVE, 1))
        sizes = np.maximum((levels[kinds[:, None], places].cumsum(1) <= room).sum(1), 2)
        for kind, some, size in zip(kinds.tolist(), places.tolist(), sizes.tolist(), strict=True):
            if (block := tuple(axes[kind][at] for at in sorted(some[:size]))) not in seen:
                seen.add(block)
                yield block
            meetings += math.comb(size, min(size, _ORDER)) / math.comb(len(pool), min(size, _ORDER))
            if meetings > _MEETINGS * math.log(len(pool) + 1):
                return


def _pack_words(residuals: Residuals, pool: Sequence[int], share: float) -> str:
    sample = residuals.sample
    fields = [
        f"{Axis(index, Resolution.COARSE).sql(sample)} * {8 ** (at % _INPUTS_PER_WORD)}"
        for at, index in enumerate(pool)
    ]
    words = (
        balanced(fields[at : at + _INPUTS_PER_WORD], "+")
        for at in range(0, len(pool), _INPUTS_PER_WORD)
    )
    return sample.engine.materialize(
        sample.engine.sql(
            "gain/words",
            residuals=residuals.table,
            share=double(share),
            scale=double(_GRADIENT_UNIT / residuals.deviation),
            words=sample.engine.functions.list_of(words, "bigint"),
        )
    )


def _score_blocks(
    sample: Sample, table: str, pool: Sequence[int], blocks: Sequence[Term]
) -> Floats:
    functions, places = sample.engine.functions, {index: at for at, index in enumerate(pool)}
    keys = range(min(math.ceil(len(pool) / _INPUTS_PER_WORD), _WORDS_PER_BLOCK))
    listed = np.zeros((len(keys), 2, len(blocks)), np.int64)
    for at, block in enumerate(blocks):
        masks: dict[int, int] = {}
        for index, resolution in block:
            word, slot = divmod(places[index], _INPUTS_PER_WORD)
            masks[word] = (
                masks.get(word, 0) | (7 if resolution is Resolution.COARSE else 2) << 3 * slot
            )
        listed[: len(masks), :, at] = list(masks.items())
    found = sample.engine.arrays(
        sample.engine.sql(
            "gain/blocks",
            table=table,
            count=len(blocks),
            masks=aliased(
                {
                    f"{name}{key}": functions.lookup(listed[key, at].tolist(), "block")
                    for key in keys
                    for at, name in enumerate(["word", "mask"])
                }
            ),
            keys=aliased(
                {f"k{k}": f"{functions.item('words', f'word{k}')} & mask{k}" for k in keys}
            ),
            names=comma_list(f"k{key}" for key in keys),
        )
    )
    scores = np.zeros(len(blocks))
    scores[found["block"]] = found["agreement"] / np.sqrt(found["variance"] + 1)
    # Threads sum large doubles in any order; rounding keeps that from breaking ties.
    return np.maximum(scores.round(4), 0)


def _shrink(sample: Sample, block: Term, sums: Floats) -> Iterator[Proposal]:
    """Backward elimination on the block's own table: the parts in which every input helps."""
    table = sums[:, 0].reshape(3, sample.nodes, *(axis.levels(sample) for axis in block))

    def evidence_of(cells: Floats) -> float:
        return float(evidence(cells.reshape(3, sample.nodes, 1, -1)))

    own, parts = evidence_of(table), []
    while len(block) > 1:
        without = [evidence_of(table.sum(2 + at)) for at in range(len(block))]
        least, best = int(np.argmax(np.round(without, 6))), max(without)
        if own > best:
            parts.append((block, own))
        block, table, own = block[:least] + block[least + 1 :], table.sum(2 + least), best
    for part, nats in parts:
        finer = tuple(axis._replace(resolution=Resolution.COARSE) for axis in part)
        terms = [part, *affordable(sample, [finer] * (finer != part))]
        # What the last input tells alone is no evidence for the others.
        yield Proposal(tuple(a.input for a in part), nats - max(own, 0), (), terms, is_joint=True)
