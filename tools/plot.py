"""Draws the README's chart of PSNR against seconds from the tables in docs/results.md."""

from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent.parent / "docs"
SCENES = ("lego", "bonsai")

Point = tuple[float, float, str]


def rows_of(page: str) -> list[dict[str, str]]:
    """Every row of every Markdown table, by its table's headings."""
    rows: list[dict[str, str]] = []
    for block in page.split("\n\n"):
        lines = [line for line in block.splitlines() if line.startswith("|")]
        cells = [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]
        rows += [dict(zip(cells[0], row, strict=True)) for row in cells[2:]]
    return rows


def curves_of(rows: list[dict[str, str]], scene: str) -> dict[str, list[Point]]:
    curves: dict[str, list[Point]] = defaultdict(list)
    for row in rows:
        if row.get("Scene") != scene or "Seconds" not in row:
            continue
        preset = row.get("Preset", "")
        name = row.get("Trainer", "splat, original recipe" if preset == "reference" else "splat")
        curves[name].append((float(row["Seconds"]), float(row["PSNR"]), preset))
    return curves


def main() -> None:
    rows = rows_of((DOCS / "results.md").read_text(encoding="utf-8"))
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, scene in zip(figure.subplots(1, len(SCENES)), SCENES, strict=True):
        for name, points in curves_of(rows, scene).items():
            seconds, scores, _ = zip(*points, strict=True)
            axes.plot(seconds, scores, "o-" if name.startswith("splat") else "s--", label=name)
            for x, y, preset in points:
                axes.annotate(preset, (x, y), xytext=(4, -12), textcoords="offset points")
        axes.set(
            xscale="log",
            title=scene,
            xlabel="Training seconds on an H100 or H200",
            ylabel="PSNR, dB",
        )
        axes.set_xticks([1, 3, 10, 30, 100], labels=["1", "3", "10", "30", "100"])
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower left", fontsize="small")
    figure.savefig(DOCS / "images" / "psnr_against_seconds.png", dpi=110)


if __name__ == "__main__":
    main()
