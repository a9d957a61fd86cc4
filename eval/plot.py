"""Attacks caught against false alerts, a panel for each data set."""

from pathlib import Path

from matplotlib.figure import Figure

from eval.methods import Default, Method, Paper
from eval.protocols import Score

_FEWEST_ALERTS = 0.01
"""Where the logarithmic axis shows a method that raised fewer, or none."""


def draw(results: dict[str, dict[Method, Score]], path: Path) -> None:
    figure = Figure(figsize=(3.6 * len(results), 3.4), layout="constrained")
    panels = figure.subplots(1, len(results), sharex=True, sharey=True, squeeze=False)[0]
    for panel, (title, scores) in zip(panels, results.items(), strict=True):
        for family, label, colour in [(Default, "calibrated", "C0"), (Paper, "μ + ασ", "C1")]:
            own = [score for method, score in scores.items() if isinstance(method, family)]
            alerts = [max(score.alerts_a_day, _FEWEST_ALERTS) for score in own]
            stays = [100 * score.long_stays_caught for score in own]
            bursts = [100 * score.bursts_caught for score in own]
            panel.plot(alerts, stays, "o-", color=colour, ms=3, label=f"{label}, long stays")
            panel.plot(alerts, bursts, "s--", color=colour, ms=3, label=f"{label}, bursts")
        at = max(scores[Default()].alerts_a_day, _FEWEST_ALERTS)
        panel.axvline(at, color="grey", lw=0.8, ls=":", label="default budget")
        panel.set(title=title, xscale="log", xlabel="False alerts per zone-day", ylim=(0, 104))
        panel.xaxis.set_major_formatter("{x:g}")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Attacks caught, %")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    figure.savefig(path, dpi=80)
