"""Which marks belong to which outline."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from napari_raam.core.shape.curves import as_points
from napari_raam.core.shape.outlines import Outlines
from napari_raam.core.types import Array, Marks


@dataclass(frozen=True, eq=False)
class Layout:
    """The order of outlines in a vector of marks.

    Attributes
    ----------
    names, counts
        Each outline's name and number of marks.
    windings
        Each outline's direction: 1 if its signed area is positive, else -1.
    cuts : (marks,) mask
        The sides, from each mark to the next, that are cuts in most examples.
    """

    names: tuple[str, ...]
    counts: tuple[int, ...]
    windings: tuple[int, ...]
    cuts: Array

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Where each outline lies in the vector."""
        ends = pairwise(accumulate(self.counts, initial=0))
        return {name: slice(*span) for name, span in zip(self.names, ends, strict=True)}

    @cached_property
    def owners(self) -> Array:
        """The number of each mark's outline."""
        return np.repeat(np.arange(len(self.names)), self.counts)

    @cached_property
    def following(self) -> Array:
        """The index of each mark's successor on its outline."""
        return np.concatenate([np.roll(np.arange(s.start, s.stop), -1) for s in self.slices.values()])

    @cached_property
    def preceding(self) -> Array:
        """The index of each mark's predecessor on its outline."""
        return np.argsort(self.following)

    def outwards(self, marks: Marks) -> Marks:
        """Return vectors that point out of the outline, as long as the gap between each mark's neighbours."""
        return self._quarter_turns * (marks.take(self.following, -1) - marks.take(self.preceding, -1))

    @cached_property
    def _quarter_turns(self) -> Marks:
        return -1j * np.asarray(self.windings)[self.owners]

    def indices(self, names: tuple[str, ...]) -> Array:
        """Return the indices of these outlines' marks."""
        return np.concatenate([np.arange(len(self.cuts))[self.slices[name]] for name in names])

    def only(self, names: tuple[str, ...]) -> "Layout":
        """Return the layout of these outlines alone."""
        numbers = [self.names.index(name) for name in names]
        counts, windings = (tuple(values[n] for n in numbers) for values in (self.counts, self.windings))
        return Layout(names, counts, windings, self.cuts[self.indices(names)])

    def split(self, marks: Marks, cuts: Array | None = None) -> Outlines:
        """Turn a vector of marks into named outlines."""
        points, cuts = as_points(marks), self.cuts if cuts is None else cuts
        return Outlines(*({name: values[s] for name, s in self.slices.items()} for values in (points, cuts)))
