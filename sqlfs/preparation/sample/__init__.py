"""The one sample that leaves the engine, as plain arrays, and the folds that it is dealt into."""

from sqlfs.preparation.sample.inputs import Input
from sqlfs.preparation.sample.sample import GLANCE, Sample, draw_sample

__all__ = ["GLANCE", "Input", "Sample", "draw_sample"]
