"""Finds columns that tell about the class only together.

No greedy step leads to such columns, and there are too many pairs and triples to try. But a test
of a block of columns notices any interaction within it, and a block of eight holds 56 triples.
"""

import math
import random
from collections.abc import Iterator, Sequence

from sqlfs.measures.association import Association
from sqlfs.preparation.encoded import Encoded, Subset

_LEVEL = 0.002
_ORDER = 4
_MEETINGS = 12
_VISITS_PER_BLOCK = 1000
"""What a block costs however few the rows are."""
_FIRST_WAVE = 64
_BLOCKS_TO_SHRINK = 3
_WORDS_PER_PANEL = 3
_BLOCKS_PER_PANEL = 200


def find_interactions(
    test: Association, pool: Sequence[int], given: Subset, visits: int, rng: random.Random
) -> list[Subset]:
    """Sets of columns from the pool that are beyond chance, given others.

    Tests random blocks in growing waves, until one succeeds or `visits` rows have been visited.
    """
    encoded = test.encoded
    room = encoded.rows / encoded.groups(given)
    drawn = _draw_blocks(encoded, pool, room, visits // (encoded.stored + _VISITS_PER_BLOCK), rng)
    blocks = list(dict.fromkeys(drawn))
    start, wave = 0, _FIRST_WAVE
    while start < len(blocks):
        tried = blocks[start : start + wave]
        surprises = test([(block, given) for block in tried])
        ranked = sorted(zip(surprises, tried, strict=True), key=lambda each: -each[0])
        # Chance alone gives the best of n blocks a surprise of about ln(n).
        standing_out = [block for surprise, block in ranked if surprise > math.log(len(blocks))]
        shrunk = _shrink(test, standing_out[:_BLOCKS_TO_SHRINK], given, len(pool))
        if any(shrunk):
            return [block for block in dict.fromkeys(shrunk) if block]
        start, wave = start + wave, 3 * wave
    return []


def chance_bar(size: int, columns: int, level: float) -> float:
    """The surprise that any one of all subsets of a size exceeds with probability `level`."""
    return math.log(math.comb(columns, size)) - math.log(level)


def _shrink(test: Association, blocks: list[Subset], given: Subset, columns: int) -> list[Subset]:
    """Of each block, the part that is furthest beyond chance, or nothing if none is."""
    best = [(0.0, Subset())] * len(blocks)
    options = {place: [block] for place, block in enumerate(blocks)}
    while options:
        # The blocks shrink in step, so that they share a statement.
        asked = [option for some in options.values() for option in some]
        surprises = dict(zip(asked, test([(option, given) for option in asked]), strict=True))
        for place in list(options):
            block = max(options.pop(place), key=surprises.__getitem__)
            margin = surprises[block] - chance_bar(len(block), columns, _LEVEL)
            if margin > best[place][0]:
                best[place] = margin, block
            if len(block) > 1:
                options[place] = [block - {feature} for feature in sorted(block)]
    return [block for _, block in best]


def _draw_blocks(
    encoded: Encoded, pool: Sequence[int], room: float, most: int, rng: random.Random
) -> Iterator[Subset]:
    """Blocks with up to `room` groups, until any `_ORDER` columns should have met often enough."""
    pool = [f for f in pool if 2 * encoded.fields[f].levels <= room]
    by_word: dict[int, list[int]] = {}
    for feature in pool:
        by_word.setdefault(encoded.fields[feature].word, []).append(feature)
    meetings = 0.0
    for number in range(most if len(pool) > 1 else 0):
        if number % _BLOCKS_PER_PANEL == 0:
            # Blocks that lie in the same few words can share a statement.
            words = rng.sample(sorted(by_word), min(len(by_word), _WORDS_PER_PANEL))
            panel = [feature for word in words for feature in by_word[word]]
        # Large blocks hold more combinations; small ones notice fainter signals.
        groups_left = room / 8 ** rng.random()
        block: list[int] = []
        for feature in rng.sample(panel, min(len(panel), 16)):
            groups_left /= encoded.fields[feature].levels
            if groups_left < 1 and len(block) >= 2:
                break
            block.append(feature)
        if encoded.groups(block) <= room:
            yield Subset(block)
        order = min(len(block), _ORDER)
        meetings += math.comb(len(block), order) / math.comb(len(pool), order)
        if meetings >= _MEETINGS and number >= _FIRST_WAVE:
            return
