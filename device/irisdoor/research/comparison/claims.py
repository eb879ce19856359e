"""The claims of the other four papers, each tried on the nearest data that we have."""

from itertools import product
from statistics import fmean
from typing import Literal

from irisdoor.research.comparison.markdown import (
    CLAIM_HEADER,
    at_least,
    at_most,
    d_prime,
    eer,
    rank1,
    slashed,
    table,
)
from irisdoor.research.comparison.trials import INTERVAL, V1, Trials
from irisdoor.research.papers.dwt_pca_svm import DwtPcaSvm
from irisdoor.research.papers.otsu_fcm import OtsuFcm
from irisdoor.research.papers.riesz import Riesz
from irisdoor.research.papers.stable_lbp import StableLbp

_OPERATORS: tuple[Literal["8,1", "16,2", "both"], ...] = ("8,1", "16,2", "both")
_CODES: tuple[Literal["rsbp", "rfic1", "rfic2"], ...] = ("rfic1", "rfic2", "rsbp")
_RIESZ_SETS = (INTERVAL, "iitd", "mmu1")
# The paper's accuracy, and its seconds to classify 100 templates.
_FEATURES = {
    DwtPcaSvm(): (0.954, 9.1598),
    DwtPcaSvm(features="pca"): (0.94, 11.0354),
    DwtPcaSvm(features="gabor"): (0.9285, 15.31),
    DwtPcaSvm(features="gabor-pca"): (0.825, 12.9525),
}


def _change(before: float, after: float) -> float:
    return after / before - 1 if before else float("nan")


def stable_lbp(trials: Trials) -> dict[str, str]:
    variants = [StableLbp(operator=o, selection=s) for o, s in product(_OPERATORS, (False, True))]
    ours = trials.run("stable-lbp", V1, variants, train_share=2 / 7)
    plain, selected = ours[StableLbp(selection=False)], ours[StableLbp()]
    sides = list(zip(plain, selected, strict=True))
    claims = [
        at_most("EER without selection", 0.005, (each.eer for each in plain)),
        at_most("EER with selection", 0.0045, (each.eer for each in selected)),
        at_least("d' without selection", 7.1, (each.d_prime for each in plain), ".1f"),
        at_least("d' with selection", 8.9, (each.d_prime for each in selected), ".1f"),
        at_most(
            "Selection changes the EER", -0.1, (_change(a.eer, b.eer) for a, b in sides), "+.0%"
        ),
        at_least(
            "Selection changes d'", 0.25, (_change(a.d_prime, b.d_prime) for a, b in sides), "+.0%"
        ),
    ]
    rows = (
        [m.operator, "yes" if m.selection else "no", *(f(ours[m]) for f in (rank1, eer, d_prime))]
        for m in variants
    )
    return {
        "stable_claims": table(CLAIM_HEADER, claims),
        "stable_variants": table(("Operator", "Selection", "Rank-1", "EER", "d'"), rows),
    }


def riesz(trials: Trials) -> dict[str, str]:
    variants = {(c, p): Riesz(code=c, patches=p) for c, p in product(_CODES, (False, True))}
    ours = {data: trials.run("riesz", data, variants.values()) for data in _RIESZ_SETS}

    def changes(figure: str, codes: tuple[Literal["rsbp", "rfic1", "rfic2"], ...]) -> list[float]:
        def mean(side: int, patches: bool) -> float:
            scores = (run[variants[code, patches]][side] for run in ours.values() for code in codes)
            return fmean(getattr(score, figure) for score in scores)

        return [_change(mean(side, False), mean(side, True)) for side in range(2)]

    claims = [
        at_most("Patches change RSBP's mean EER", -0.0948, changes("eer", ("rsbp",)), "+.2%"),
        at_least("Patches change RSBP's mean d'", 0.067, changes("d_prime", ("rsbp",)), "+.2%"),
        at_most("The same for all three codes: EER", -0.079, changes("eer", _CODES), "+.2%"),
        at_least("The same for all three codes: d'", 0.059, changes("d_prime", _CODES), "+.2%"),
    ]
    rows = (
        [data, code, *(f(run[variants[code, p]]) for f in (eer, d_prime) for p in (False, True))]
        for (data, run), code in product(ours.items(), _CODES)
    )
    header = ("Set", "Code", "EER, whole", "EER, patches", "d', whole", "d', patches")
    return {"riesz_claims": table(CLAIM_HEADER, claims), "riesz_variants": table(header, rows)}


def dwt_pca_svm(trials: Trials) -> dict[str, str]:
    ours = trials.run("dwt-pca-svm", INTERVAL, _FEATURES)
    proposed, *baselines = _FEATURES
    claims = [at_least("Rank-1", 0.954, (each.rank1 for each in ours[proposed]))]
    for other in baselines:
        sides = list(zip(ours[proposed], ours[other], strict=True))
        lead, speed = _FEATURES[proposed][0] - _FEATURES[other][0], _FEATURES[other][1]
        claims += [
            at_least(
                f"Points of rank-1 over `{other.features}`",
                100 * lead,
                (100 * (a.rank1 - b.rank1) for a, b in sides),
                "+.1f",
            ),
            at_least(
                f"Times faster to classify than `{other.features}`",
                speed / _FEATURES[proposed][1],
                (b.classify_ms / a.classify_ms for a, b in sides),
                ".1f",
            ),
        ]
    rows = (
        [
            f"`{method.features}`",
            f"{accuracy:.2%}",
            f"{10 * seconds:.0f}",
            rank1(ours[method]),
            eer(ours[method]),
            slashed(ours[method], lambda score: f"{score.classify_ms:.3f}"),
        ]
        for method, (accuracy, seconds) in _FEATURES.items()
    )
    header = ("Features", "Paper: rank-1", "Paper: ms an image", "Rank-1", "EER", "ms an image")
    return {"dwt_claims": table(CLAIM_HEADER, claims), "dwt_variants": table(header, rows)}


def otsu_fcm(trials: Trials) -> dict[str, str]:
    variants = [*(OtsuFcm(vectors=count) for count in (80, 120, 160, 1000)), OtsuFcm(fuzziness=2)]
    ours = trials.run("otsu-fcm", V1, variants, train_share=4 / 7)
    claims = [
        at_least("Rank-1", 0.9938, (each.rank1 for each in ours[OtsuFcm()])),
        at_most("EER", 0.00138, (each.eer for each in ours[OtsuFcm()]), ".3%"),
    ]
    rows = ([str(m.vectors), str(m.fuzziness), rank1(ours[m]), eer(ours[m])] for m in variants)
    return {
        "otsu_claims": table(CLAIM_HEADER, claims),
        "otsu_variants": table(("Vectors", "Fuzziness", "Rank-1", "EER"), rows),
    }
