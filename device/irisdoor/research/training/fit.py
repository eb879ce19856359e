"""The training loop. It uses a GPU where there is one."""

import os
import time
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, default_collate
from tqdm import tqdm

from irisdoor.iris.geometry import Circle
from irisdoor.research.training import crops, scenes
from irisdoor.research.training.labels import Example

_DEVICE, _BATCH = ("cuda", 48) if torch.cuda.is_available() else ("cpu", 12)
_PEAK_RATE = 4e-3
# bfloat16 halves the segmenter's time on a CPU that has instructions for it.
_HALF_PRECISION = _DEVICE == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _Lessons(IterableDataset[tuple[Tensor, ...]]):
    """Endless batches for both networks. Each source is drawn from equally often."""

    def __init__(
        self, sources: Sequence[Sequence[Example]], faces: Sequence[scenes.Picture]
    ) -> None:
        self.sources, self.faces = sources, faces

    def __iter__(self) -> Iterator[tuple[Tensor, ...]]:
        cv2.setNumThreads(0)
        rng = np.random.default_rng(torch.initial_seed())

        def example() -> Example:
            source = self.sources[int(rng.integers(len(self.sources)))]
            return source[int(rng.integers(len(source)))]

        def picture() -> scenes.Picture:
            if rng.random() < 0.15:
                return self.faces[int(rng.integers(len(self.faces)))]
            eye = example()
            return eye.image, [Circle.of(eye.limbus)]

        while True:
            shape = scenes.SHAPES[rng.integers(len(scenes.SHAPES))]
            yield (
                *default_collate([scenes.lesson(rng, shape, picture) for _ in range(2 * _BATCH)]),
                *default_collate([crops.lesson(rng, example()) for _ in range(_BATCH)]),
            )


def _locator_loss(answer: Tensor, truth: Tensor) -> Tensor:
    on_iris = truth[:, :1]
    found = functional.binary_cross_entropy_with_logits(answer[:, :1], on_iris, reduction="sum")
    miss = (answer[:, 1:] - truth[:, 1:]).abs()
    placed = miss[:, :2].sum(1, keepdim=True) / truth[:, 3:].exp() + 2 * miss[:, 2:]
    return (found + 2 * (placed * on_iris).sum()) / (on_iris.sum() + len(truth))


def _segmenter_loss(answer: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy. The pupil's edge is short, and counts for the most in a match."""
    each = functional.binary_cross_entropy_with_logits(answer, truth, reduction="none")
    usable, pupil, limbus = each.mean((0, 2, 3))
    return usable + 3 * pupil + 1.5 * limbus


def fit(
    networks: nn.ModuleDict,
    sources: Sequence[Sequence[Example]],
    faces: Sequence[scenes.Picture],
    minutes: float,
) -> None:
    """Train the "locator" and the "segmenter" in place, with a rate that ends at zero on time."""
    workers = max(1, (os.cpu_count() or 1) - 2)
    torch.set_num_threads(1)  # the other cores make the lessons
    batches = DataLoader(
        _Lessons(sources, faces), batch_size=None, num_workers=workers, pin_memory=_DEVICE == "cuda"
    )
    networks.to(_DEVICE, memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(networks.parameters(), weight_decay=0.03, fused=True)
    start = time.monotonic()
    with tqdm(total=100, unit="%", mininterval=10) as progress:
        for step, batch in enumerate(batches):
            done = (time.monotonic() - start) / (60 * minutes)
            if done >= 1:
                break
            optimiser.param_groups[0]["lr"] = _PEAK_RATE * min(
                1, (step + 1) / 200, 1.5 * (1 - done)
            )
            scene, circles, crop, maps = (t.to(_DEVICE, non_blocking=True) for t in batch)
            located = _locator_loss(networks["locator"](scene), circles)
            with torch.autocast(_DEVICE, torch.bfloat16, enabled=_HALF_PRECISION):
                answer = networks["segmenter"](crop)
            segmented = _segmenter_loss(answer.float(), maps)
            optimiser.zero_grad()
            (located + segmented).backward()
            optimiser.step()
            if step % 50 == 0:
                progress.set_postfix(
                    step=step, locator=located.item(), segmenter=segmented.item(), refresh=False
                )
                progress.update(int(100 * done) - progress.n)
