"""The block-LBP paper's two tables and its sweeps."""

from collections.abc import Mapping, Sequence
from typing import Any

from irisdoor.research.comparison import markdown
from irisdoor.research.comparison.markdown import CLAIM_HEADER, at_least, judged, slashed, table
from irisdoor.research.comparison.trials import INTERVAL, Both, Trials
from irisdoor.research.papers.block_lbp import BlockLbp
from irisdoor.research.protocol import Method

# Each row: its name, our options, and the paper's precision, recall, F1 and accuracy.
_Rows = Sequence[tuple[str, BlockLbp, tuple[float, ...]]]
_DISTANCES: _Rows = [
    ("Euclidean", BlockLbp(distance="euclidean"), (0.8620, 0.8547, 0.8417, 0.8677)),
    ("Minkowski", BlockLbp(distance="minkowski"), (0.8620, 0.8547, 0.8417, 0.8677)),
    ("City block", BlockLbp(distance="cityblock"), (0.8804, 0.8896, 0.8729, 0.9015)),
    ("Canberra", BlockLbp(distance="canberra"), (0.9281, 0.9049, 0.9038, 0.9282)),
    ("Bray-Curtis", BlockLbp(), (0.9427, 0.9342, 0.9301, 0.9465)),
    ("Chebyshev", BlockLbp(distance="chebyshev"), (0.6275, 0.5803, 0.5591, 0.5864)),
    ("Sokal-Sneath", BlockLbp(distance="sokalsneath"), (0.9209, 0.9130, 0.9051, 0.9282)),
    ("Cosine", BlockLbp(distance="cosine"), (0.8949, 0.8860, 0.8766, 0.8973)),
    ("Correlation", BlockLbp(distance="correlation"), (0.8912, 0.8811, 0.8723, 0.8917)),
    ("Jaccard", BlockLbp(distance="jaccard"), (0.9209, 0.9130, 0.9051, 0.9282)),
]
_DESCRIPTORS: _Rows = [
    ("u2, block", BlockLbp(), (0.9427, 0.9342, 0.9301, 0.9465)),
    ("ri, gradient", BlockLbp(labels="ri", variant="gradient"), (0.8850, 0.8607, 0.8561, 0.8790)),
    ("riu2, gradient", BlockLbp(labels="riu2", variant="gradient"), (0.8354, 0.8232, 0.813, 0.841)),
    ("u2, gradient", BlockLbp(variant="gradient"), (0.8589, 0.8217, 0.8150, 0.8354)),
    ("u2, fuzzy", BlockLbp(variant="fuzzy"), (0.7472, 0.7313, 0.7083, 0.7369)),
    ("u2, shift", BlockLbp(variant="shift"), (0.7100, 0.6756, 0.6575, 0.6821)),
    ("u2, no block", BlockLbp(variant="no-block"), (0.6896, 0.6566, 0.6366, 0.6638)),
    ("ri, block", BlockLbp(labels="ri"), ()),
    ("riu2, block", BlockLbp(labels="riu2"), ()),
    ("u2, block, of the retinex image", BlockLbp(retinex=True), ()),
]
# Each option's values, with the area under the ROC curve that the paper gives, if any.
_SWEEPS: dict[str, dict[Any, float | None]] = {
    "window": {32: 0.97, 64: 0.98, 72: 0.99, 128: 0.98},
    "grid": dict.fromkeys(("1x1", "2x2", "3x3", "3x4", "3x5", "4x4", "5x3", "5x5")),
    "points": {5: 0.96, 6: 0.96, 7: 0.97, 8: 0.99, 9: 0.97, 10: 0.96},
    "radius": {1: 0.97, 2: 0.98, 3: 0.98, 4: 0.99, 5: 0.99},
    "k": {1: None, 2: 0.99, 3: 0.99, 4: 0.99, 5: 0.99},
}


def tables(trials: Trials) -> dict[str, str]:
    swept = {
        option: {value: BlockLbp(**{option: value}) for value in values}
        for option, values in _SWEEPS.items()
    }
    variants = [method for _, method, _ in (*_DISTANCES, *_DESCRIPTORS)]
    variants += [method for methods in swept.values() for method in methods.values()]
    ours = trials.run("block-lbp", INTERVAL, variants)
    sweeps = (
        [
            f"**{option}={value}**" if method == BlockLbp() else f"{option}={value}",
            str(_SWEEPS[option][value] or ""),
            markdown.rank1(ours[method]),
            markdown.eer(ours[method]),
        ]
        for option, methods in swept.items()
        for value, method in methods.items()
    )
    claims = [
        at_least("Rank-1 with Bray-Curtis", 0.9465, (each.rank1 for each in ours[BlockLbp()])),
        _lead("Bray-Curtis over Euclidean", 7.88, BlockLbp(distance="euclidean"), ours),
        _lead("Blocks over no blocks", 28.27, BlockLbp(variant="no-block"), ours),
        _best("Best distance", {name: method for name, method, _ in _DISTANCES}, ours),
        _best("Best descriptor", {name: method for name, method, _ in _DESCRIPTORS}, ours),
        *(_best(f"Best `{option}`", methods, ours) for option, methods in swept.items()),
    ]
    return {
        "block_claims": table(CLAIM_HEADER, claims),
        "block_distances": _beside("Distance", _DISTANCES, ours),
        "block_descriptors": _beside("Descriptor", _DESCRIPTORS, ours),
        "block_sweeps": table(("Option", "Paper: AUC", "Rank-1", "EER"), sweeps),
    }


def _beside(title: str, rows: _Rows, ours: Mapping[Method, Both]) -> str:
    def cells(both: Both, paper: tuple[float, ...]) -> list[str]:
        return [
            ", ".join(f"{each:.3f}" for each in paper[:3]),
            "".join(f"{each:.2%}" for each in paper[3:]),
            slashed(both, lambda score: f"{score.named.precision.value:.3f}"),
            slashed(both, lambda score: f"{score.named.recall.value:.3f}"),
            slashed(both, lambda score: f"{score.named.f1.value:.3f}"),
            markdown.rank1(both),
        ]

    header = (
        "Paper: precision, recall, F1",
        "Paper: rank-1",
        "Precision",
        "Recall",
        "F1",
        "Rank-1",
    )
    return table((title, *header), ([name, *cells(ours[m], paper)] for name, m, paper in rows))


def _lead(claim: str, points: float, other: BlockLbp, ours: Mapping[Method, Both]) -> list[str]:
    both = zip(ours[BlockLbp()], ours[other], strict=True)
    return at_least(
        f"{claim}, in points", points, (100 * (a.rank1 - b.rank1) for a, b in both), ".2f"
    )


def _best(claim: str, methods: Mapping[Any, BlockLbp], ours: Mapping[Method, Both]) -> list[str]:
    """The paper's choice holds if nothing names more test images."""
    chosen = next(name for name, method in methods.items() if method == BlockLbp())

    def cell(side: int) -> str:
        best = max([chosen, *methods], key=lambda name: ours[methods[name]][side].rank1)
        lead = ours[methods[best]][side].rank1 - ours[BlockLbp()][side].rank1
        return judged(f"{best}, by {100 * lead:.2f} points" if lead else str(best), not lead)

    return [claim, str(chosen), cell(0), cell(1)]
