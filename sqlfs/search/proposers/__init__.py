"""Proposers turn a model's residuals into candidate terms. None knows of another."""

from sqlfs.search.proposers.bins import propose_bins
from sqlfs.search.proposers.blocks import propose_blocks
from sqlfs.search.proposers.differences import propose_differences
from sqlfs.search.proposers.keys import propose_keys
from sqlfs.search.proposers.pairs import propose_pairs
from sqlfs.search.proposers.round import Proposer
from sqlfs.search.proposers.slopes import propose_slopes
from sqlfs.search.proposers.tails import propose_tails

PROPOSERS: dict[str, Proposer] = {
    "slopes": propose_slopes,
    "tails": propose_tails,
    "bins": propose_bins,
    "keys": propose_keys,
    "differences": propose_differences,
    "pairs": propose_pairs,
    "blocks": propose_blocks,
}
"""They run in this order in every round, and each sees the terms proposed before it."""
