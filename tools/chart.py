"""Draws docs/performance.svg from the table of peers in docs/performance.md: `python -m tools.chart`."""

import re
from html import escape

from tools.servers.shared import ROOT

DOCS = ROOT / "docs"
WIDTH, LABELS, ROW, MARGIN = 760, 330, 28, 36


def ratios() -> list[tuple[str, float]]:
    section = (DOCS / "performance.md").read_text().split("## Against peers")[1].split("\n## ")[0]
    rows = re.findall(r"^\|[^|]*\| ([^|]+) \|[^|]*\| ([^|:]+):[^|]*\| ([\d.]+)\b", section, re.MULTILINE)
    return [(f"{job}, against {peer}", float(ratio)) for job, peer, ratio in rows]


def chart() -> str:
    bars = ratios()
    scale = (WIDTH - LABELS - 60) / max(ratio for _, ratio in bars)
    height = ROW * len(bars) + MARGIN + 10
    parts = [f'<rect width="{WIDTH}" height="{height}" fill="white"/>']
    for index, (label, ratio) in enumerate(bars):
        top, end = MARGIN + ROW * index, LABELS + round(ratio * scale)
        parts += [
            f'<text x="{LABELS - 10}" y="{top + 15}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{end - LABELS}" height="20" fill="#1f77b4"/>',
            f'<text x="{end + 6}" y="{top + 15}">{ratio:g}×</text>',
        ]
    parity = LABELS + round(scale)
    parts += [
        f'<path d="M{parity} {MARGIN - 8}V{height - 10}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{parity}" y="{MARGIN - 14}" text-anchor="middle">the peer</text>',
    ]
    style = 'font-family="sans-serif" font-size="13"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" {style}>'
    return "\n".join([head, *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "performance.svg").write_text(chart())
