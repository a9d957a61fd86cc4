"""Prints each experiment as a Markdown table, then every target beside its measurement."""

import argparse
import math
import os
from pathlib import Path

from eval import datasets, plot, protocols
from eval.methods import Default, Method, Paper
from eval.movement import report as movement
from eval.protocols import Score
from eval.tables import Target, present, print_table, print_targets
from tarry.domain.calibrated.defaults import DEFAULT_BUDGET, MIN_DAYS

_REPOSITORY = Path(__file__).resolve().parent.parent
_METHODS: list[Method] = [
    *(Default(budget) for budget in (0.1, DEFAULT_BUDGET, 1, 3, 10)),
    *(Paper(alpha) for alpha in (3, 5, 10, 20)),
]
_EVENT_METHODS: list[Method] = [
    *(Default(budget) for budget in (DEFAULT_BUDGET, 2, 5, 7, 10, 15, 20)),
    # The counts come by the half hour.
    *(Paper(alpha, rules=(("visits", 1800, 1800),)) for alpha in (3, 4, 5)),
]
_SEEDS = range(20)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m eval", description=__doc__)
    parser.add_argument("part", nargs="?", choices=["zones", "movement"], help="default: both")
    parser.add_argument("--plot", type=Path, default=_REPOSITORY / "docs" / "evaluation.png")
    arguments = parser.parse_args()
    data = Path(os.environ.get("TARRY_DATA_DIR", _REPOSITORY.parent / "shared" / "data"))
    if arguments.part != "movement":
        _zones(data, arguments.plot)
    if arguments.part != "zones":
        movement.run(data)


def _zones(data: Path, plot_path: Path) -> None:
    targets, curves = _simulator(), {}
    for dataset in datasets.DATASETS:
        if present(data / dataset.folder):
            log, days = dataset.read(data / dataset.folder), dataset.long_training_days
            results = {m: protocols.injected(log, m, _METHODS) for m in (days, MIN_DAYS)}
            _print_injected(f"{dataset.folder} ({dataset.credit})", results)
            targets += _judge(dataset.folder, days, results)
            curves[f"{dataset.folder}, {days} training days"] = results[days]
    if present(data / "calit2"):
        targets += _calit2(data / "calit2")

    print_targets("Targets", targets)
    if curves:
        plot.draw(curves, plot_path)
        print(f"Plot: {plot_path}")


def _simulator() -> list[Target]:
    tallies = protocols.simulated(_SEEDS, [Default(), Paper()])
    print_table(
        f"Simulated office, {len(_SEEDS)} seeds",
        ["Method", "Attacks caught", "Other alerts a seed (5 zones, 2 days)"],
        [
            (method.name, f"{t.caught} of {t.known}", f"{t.other_alerts / len(_SEEDS):.2f}")
            for method, t in tallies.items()
        ],
    )
    own = tallies[Default()]
    return [("simulator", "every attack", f"{own.caught} of {own.known}", own.caught == own.known)]


def _calit2(folder: Path) -> list[Target]:
    log, events = datasets.calit2(folder)
    tallies = {method: protocols.known_events(log, events, method) for method in _EVENT_METHODS}
    print_table(
        f"calit2 ({datasets.CALIT2_CREDIT})",
        ["Method", "Events caught", "Other alerts"],
        [(m.name, f"{t.caught} of {t.known}", t.other_alerts) for m, t in tallies.items()],
    )
    method, best = max(
        ((method, tally) for method, tally in tallies.items() if isinstance(method, Default)),
        key=lambda pair: (pair[1].other_alerts <= 30, pair[1].caught, -pair[1].other_alerts),
    )
    measured = f"{best.caught} with {best.other_alerts} ({method.name})"
    met = best.caught >= 13 and best.other_alerts <= 30
    return [("calit2", "≥ 13 events with ≤ 30 other alerts", measured, met)]


def _judge(name: str, days: int, results: dict[int, dict[Method, Score]]) -> list[Target]:
    own, short = results[days][Default()], results[MIN_DAYS][Default()].alerts_a_day
    fewer = results[days][Paper()].alerts / own.alerts if own.alerts else math.inf
    rate, stays, bursts = own.alerts_a_day, own.long_stays_caught, own.bursts_caught
    data = f"{name}, {days} days"
    return [
        (data, "≤ 0.1 alerts per zone-day", f"{rate:.3f}", rate <= 0.1),
        (data, "≥ 30 times fewer than μ + 3σ", f"{fewer:.0f}", fewer >= 30),
        (data, "≥ 95% of long stays", f"{stays:.1%}", stays >= 0.95),
        (data, "≥ 90% of bursts", f"{bursts:.1%}", bursts >= 0.9),
        (f"{name}, {MIN_DAYS} days", "≤ 0.25 alerts per zone-day", f"{short:.3f}", short <= 0.25),
    ]


def _print_injected(title: str, results: dict[int, dict[Method, Score]]) -> None:
    print_table(
        title,
        ["Training days", "Method", "Alerts / zone-days", "A zone-day", "Long stays", "Bursts"],
        [
            (
                days,
                method.name,
                f"{score.alerts} / {score.zone_days}",
                f"{score.alerts_a_day:.3f}",
                f"{score.long_stays_caught:.0%}",
                f"{score.bursts_caught:.0%}",
            )
            for days, scores in results.items()
            for method, score in scores.items()
        ],
    )
    for days, scores in results.items():
        rules = ", ".join(f"{rule} {n}" for rule, n in scores[Default()].by_rule.most_common())
        print(f"The default's false episodes with {days} training days: {rules or 'none'}.\n")


if __name__ == "__main__":
    main()
