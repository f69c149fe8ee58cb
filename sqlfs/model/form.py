"""What `additive` and `monotone` ask of the model."""

from dataclasses import dataclass, replace

from sqlfs.preparation.sample import Sample


@dataclass(frozen=True)
class Form:
    is_additive: bool = False
    is_card: bool = False
    """Whether each input has points for its bins, and no slope."""
    monotone: frozenset[int] = frozenset()
    """Features."""

    def readable(self, sample: Sample) -> Sample:
        """On a card an integer is never a key, and a monotone date has no calendar parts."""
        if not self.is_card:
            return sample
        inputs = sample.inputs
        kept = [at for at, x in enumerate(inputs) if not (x.part and x.feature in self.monotone)]
        return replace(
            sample,
            inputs=[replace(inputs[at], is_integer=False) for at in kept],
            values=sample.values[kept],
            labels={new: sample.labels[at] for new, at in enumerate(kept) if at in sample.labels},
        )


FREE = Form()
