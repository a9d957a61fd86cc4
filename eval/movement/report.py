"""Runs the movement experiments and prints them."""

from collections import Counter
from pathlib import Path

import numpy as np

from eval.movement import datasets, tracks, windows
from eval.movement.alterations import KINDS
from eval.movement.baselines import FOREST, NEIGHBOURS, PAPER
from eval.movement.datasets import CREDITS, Scene, Square, where
from eval.movement.windows import OWN, Agreement, Windows
from eval.tables import Target, present, print_table, print_targets
from tarry.domain.movement.settings import Descriptor

_PUBLISHED = {2: 0.788, 2.5: 0.89, 3: 0.96}
_SEEDS = range(5)


def run(data: Path) -> None:
    targets: list[Target] = []
    _office()
    if present(data / "lost"):
        targets += _lost(datasets.lost(data / "lost"))
    for name, read in [("edinburgh", datasets.edinburgh), ("eth", datasets.eth)]:
        if present(data / name):
            targets += _injected(name, read(data / name))
    if present(data / "dut"):
        targets += _kinds(data / "dut")
    print_targets("Movement targets", targets)


def _office() -> None:
    alerts, days = Counter[str](), 0
    for seed in _SEEDS:
        scene = datasets.office(seed, training_days=9, test_days=14)
        found, tested = windows.false_alerts(windows.train(scene), scene.test)
        alerts, days = alerts + found, days + tested
    _print_false_alerts(f"the simulated office, {len(_SEEDS)} seeds", alerts, days)


def _lost(square: Square) -> list[Target]:
    scene, normal = square.scene(square.later), square.scene(square.later & square.normal)
    model = windows.train(scene)
    training, test = Windows.of(scene.training, model), Windows.of(scene.test, model)
    _print_false_alerts("lost's later normal days", *windows.false_alerts(model, normal.test))
    earlier = Windows.of(where(square.tracks, ~square.later), model)
    papers = windows.agreements(earlier, test, square.abnormal_days)
    scores = windows.day_scores(model, training, test)
    aucs = {name: test.aucs(daily, square.abnormal_days) for name, daily in scores.items()}
    targets = _days(aucs | {PAPER: papers["ahot", True].day_aucs}, len(scores[OWN]))
    _table_2(papers)
    return targets + _table_3(square, model.tracks.pace) + _injected("lost", normal)


def _days(aucs: dict[str, tuple[float, float]], days: int) -> list[Target]:
    print_table(
        f"Abnormal days on lost ({CREDITS['lost']})",
        ["Method", f"AUC over {days} days", "Without Wednesdays"],
        [(name, *(f"{auc:.3f}" for auc in both)) for name, both in aucs.items()],
    )
    auc, without = aucs[OWN]
    measured = f"{auc:.3f} ({without:.3f} without Wednesdays)"
    return [("lost, abnormal days", "AUC ≥ 0.92", measured, auc >= 0.92)]


def _table_2(results: dict[tuple[Descriptor, bool], Agreement]) -> None:
    print_table(
        "The paper's Table 2 on lost: agreement with its own cluster labels, not detection",
        ["Descriptor", "Agreement", "Always the commoner label", "AUC on abnormal days"],
        [
            (
                f"SAE({name.upper()})" if encoded else name.upper(),
                f"{each.with_clusters:.1%}",
                f"{each.majority:.1%}",
                f"{each.day_aucs[0]:.3f}",
            )
            for (name, encoded), each in results.items()
        ],
    )
    pairs = [(results[name, False], each) for (name, encoded), each in results.items() if encoded]
    agrees = sum(coded.with_clusters > raw.with_clusters for raw, coded in pairs)
    detects = sum(coded.day_aucs[0] > raw.day_aucs[0] for raw, coded in pairs)
    print(f"The autoencoder raises agreement for {agrees} of {len(pairs)} descriptors,", end=" ")
    print(f"and the AUC for {detects}.\n")


def _table_3(square: Square, pace: float) -> list[Target]:
    real, days = where(square.tracks, square.later), square.days[square.later]
    results = {sigmas: tracks.fluctuations(real, days, pace, sigmas) for sigmas in _PUBLISHED}
    print_table(
        "The paper's Table 3 on lost: accuracy, real against fluctuating speed",
        ["Method", *(f"{sigmas:g}σ" for sigmas in results)],
        [(name, *(f"{each[name]:.1%}" for each in results.values())) for name in results[2]],
    )
    targets = []
    for sigmas, each in results.items():
        own, half, published = each[OWN], (1 + each[PAPER]) / 2, _PUBLISHED[sigmas]
        wanted = f"≥ {half:.1%} (half the paper's errors) and ≥ {published:.1%}"
        targets.append((f"lost, {sigmas:g}σ", wanted, f"{own:.1%}", own >= max(half, published)))
    return targets


def _injected(name: str, scene: Scene) -> list[Target]:
    aucs, (real, *raised) = tracks.injected(scene)
    errors = {method: 1 - float(np.mean(each)) for method, each in aucs.items()}
    print_table(
        f"Injected tracks on {name} ({CREDITS[name]}): AUC",
        ["Method", *KINDS, "Mean error"],
        [(m, *(f"{auc:.3f}" for auc in each), f"{errors[m]:.3f}") for m, each in aucs.items()],
    )
    shares = ", ".join(f"{k.lower()} {share:.0%}" for k, share in zip(KINDS, raised, strict=True))
    print(f"Raised at the default budget: real tracks {real:.2%}, {shares}.\n")
    wanted = min(errors[FOREST], errors[NEIGHBOURS]) / 2
    own = errors[OWN]
    return [(f"{name}, injected", f"mean error ≤ {wanted:.3f}", f"{own:.3f}", own <= wanted)]


def _kinds(folder: Path) -> list[Target]:
    results = tracks.kinds(*datasets.dut(folder))
    print_table(
        f"Pedestrian or vehicle on dut ({CREDITS['dut']})",
        ["Method", "Balanced accuracy"],
        [(name, f"{accuracy:.1%}") for name, accuracy in results.items()],
    )
    own, live, unlabelled = results[OWN], results[tracks.LIVE], results[tracks.UNLABELLED]
    measured = f"{own:.1%} (live {live:.1%}; with no labels {unlabelled:.1%})"
    return [("dut", "balanced accuracy ≥ 98.5%", measured, own >= 0.985)]


def _print_false_alerts(where_: str, alerts: Counter[str], days: int) -> None:
    total = alerts.total()
    reasons = ", ".join(f"{reason} {count}" for reason, count in alerts.most_common())
    print(f"False movement alerts on {where_}: {total} in {days} days,", end=" ")
    print(f"{7 * total / days:.2f} a week on a budget of 1 ({reasons or 'none'}).\n", flush=True)
