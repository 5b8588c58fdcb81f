#!/usr/bin/env python3
"""Draw the suite's ratios as SVG, from the output of compare.py --json: one bar for each file."""

import argparse
import json
import math
from html import escape
from pathlib import Path

from compare import SUITE

TITLES = {"wall_s": "Wall time, stock ÷ dgcx", "rss_mib": "Peak memory, stock ÷ dgcx"}
COLOURS = ["#0b5fa5", "#e08214", "#7f7f7f"]
ROWS = [*SUITE, "mean"]
LEFT, TOP, PANEL, GAP, BAR, ROW_GAP = 84, 62, 300, 50, 11, 10

Ratios = dict[str, dict[str, float]]


def read_ratios(path: Path) -> tuple[str, Ratios]:
    result = json.loads(path.read_text())
    ratios = {
        workload: {
            name: before / after for name, (before, after) in figures.items() if name in TITLES
        }
        for workload, figures in result["workloads"].items()
    }
    return result["compiler"], {**ratios, "mean": result["suite"]}


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}" fill="{colour}"/>'


def draw(series: list[tuple[str, Ratios]]) -> list[str]:
    pitch = len(series) * BAR + ROW_GAP
    bottom = TOP + len(ROWS) * pitch
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + len(TITLES) * (PANEL + GAP)}" '
        f'height="{bottom + 20}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for i, (compiler, _) in enumerate(series):
        parts += [bar(LEFT + 130 * i, 12, BAR, COLOURS[i]), text(LEFT + 130 * i + 16, 21, compiler)]
    for row, workload in enumerate(ROWS):
        parts.append(text(LEFT - 8, TOP + (row + 0.5) * pitch, workload, 'text-anchor="end"'))
    for panel, (figure, title) in enumerate(TITLES.items()):
        left = LEFT + panel * (PANEL + GAP)
        unit = PANEL / math.ceil(max(ratios[w][figure] for _, ratios in series for w in ROWS))
        parts.append(text(left, TOP - 12, title, 'font-weight="bold"'))
        parts.append(f'<path d="M{left + unit:.0f} {TOP - 4}V{bottom}" stroke="#bbb"/>')
        parts.append(text(left + unit, bottom + 13, "stock", 'text-anchor="middle"'))
        for row, workload in enumerate(ROWS):
            for i, (_, ratios) in enumerate(series):
                ratio, y = ratios[workload][figure], TOP + row * pitch + i * BAR
                parts.append(bar(left, y, ratio * unit, COLOURS[i]))
                parts.append(
                    text(left + max(ratio, 1) * unit + 4, y + 9, f"{ratio:.2f}", 'font-size="10"')
                )
    return [*parts, "</svg>"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    paths = parser.parse_args().results
    if len(paths) > len(COLOURS):
        parser.error(f"at most {len(COLOURS)} files fit in the chart")
    try:
        print("\n".join(draw([read_ratios(path) for path in paths])))
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"give the JSON of runs that cover the whole suite ({error!r})")


if __name__ == "__main__":
    main()
