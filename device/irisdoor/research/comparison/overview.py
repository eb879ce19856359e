"""Every method at its defaults, on the same images and the same split."""

from collections.abc import Sequence

from irisdoor.research import methods
from irisdoor.research.comparison.markdown import table, with_interval
from irisdoor.research.comparison.trials import INTERVAL, Trials, scores
from irisdoor.research.datasets import Sample, by_eye, training_images
from irisdoor.research.evaluation import evaluate
from irisdoor.research.summary import percent

_REPORTED = {
    "block-lbp": "94.65% (CASIA-Distance)",
    "stable-lbp": "EER 0.45%, d' 8.9 (CASIA v1)",
    "riesz": "Patches cut the EER by 9.48%",
    "dwt-pca-svm": "95.4% (CASIA v4)",
    "otsu-fcm": "99.38%, EER 0.138% (CASIA v1)",
    "door": "",
}


def tables(trials: Trials) -> dict[str, str]:
    unseen, everyone, settings = (
        trials.held_out[INTERVAL],
        trials.everyone[INTERVAL],
        trials.settings,
    )
    headline, others = [], []
    for name, reported in _REPORTED.items():
        method, segmenter = methods.choose(name, {}, own_segmentation=name != "door")
        ours, whole = (evaluate(each, method, settings).figures for each in (unseen, everyone))
        pairs = ours.verification
        headline.append([
            f"`{name}`",
            reported,
            with_interval(ours.identification.rank1),
            percent(ours.identification.f1.value),
            with_interval(pairs.eer),
            f"{pairs.d_prime.value:.1f}" if pairs.d_prime else "-",
            with_interval(pairs.fnmr[1e-3]),
            with_interval(ours.open_set.fnir[1e-2]),
        ])  # fmt: skip
        own = scores(unseen, [method], settings, segmenter) if segmenter else []
        others.append([
            f"`{name}`",
            next((f"{percent(each.rank1)}, {percent(each.eer)}" for each in own), ""),
            with_interval(whole.identification.rank1),
            with_interval(whole.verification.eer),
            f"{whole.time.total_cpu_s:.0f} s",
        ])  # fmt: skip
    return {
        "headline": table(
            ("Method", "The paper reports", "Rank-1", "Macro F1", "EER", "d'",
             "FNMR at FMR 0.1%", "FNIR at FPIR 1%"),
            headline,
        ),
        "others": table(
            ("Method", "Held out, paper's segmentation: rank-1, EER", "All subjects: rank-1",
             "All subjects: EER", "All subjects: CPU time"),
            others,
        ),
        "sizes": table(
            ("Set", "All subjects", "Not trained on"),
            ([name, _size(samples, trials), _size(trials.unseen(name), trials)]
             for name, samples in trials.everyone.items()),
        ),
    }  # fmt: skip


def _size(samples: Sequence[Sample], trials: Trials) -> str:
    probes = (~training_images(samples, trials.settings.train_share, trials.settings.seed)).sum()
    return f"{len(samples):,} images, {len(by_eye(samples))} eyes, {probes} to test"
