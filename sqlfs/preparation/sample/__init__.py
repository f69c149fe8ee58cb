"""The binned, weighted sample on which gains are measured."""

from sqlfs.preparation.sample.inputs import Input
from sqlfs.preparation.sample.sample import Sample, draw_sample

__all__ = ["Input", "Sample", "draw_sample"]
