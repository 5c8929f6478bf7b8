"""Draws the README's chart of scores against seconds from the table in docs/results.md."""

from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent.parent / "docs"
SCORES = {"PSNR": "PSNR, dB", "SSIM": "SSIM", "LPIPS": "LPIPS (lower is better)"}


def rows_of(page: str) -> list[dict[str, str]]:
    """Every row of every Markdown table, by its table's headings."""
    rows: list[dict[str, str]] = []
    for block in page.split("\n\n"):
        lines = [line for line in block.splitlines() if line.startswith("|")]
        cells = [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]
        rows += [dict(zip(cells[0], row, strict=True)) for row in cells[2:]]
    return rows


def curve_of(row: dict[str, str]) -> str:
    if row["Recipe"] == "reference":
        return "splat, original recipe"
    return row["Trainer"] + (", stopped early" if "stopped early" in row["Recipe"] else "")


def main() -> None:
    page = (DOCS / "results.md").read_text(encoding="utf-8")
    rows = [row for row in rows_of(page) if "Trainer" in row]
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    for axes, (score, label) in zip(figure.subplots(1, len(SCORES)), SCORES.items(), strict=True):
        for name in dict.fromkeys(map(curve_of, rows)):
            own = [row for row in rows if curve_of(row) == name]
            seconds = [float(row["Seconds"]) for row in own]
            values = [float(row[score]) for row in own]
            axes.plot(seconds, values, "o-" if name.startswith("splat") else "s", label=name)
            for row, x, y in zip(own, seconds, values, strict=True):
                if name == "splat":
                    axes.annotate(row["Recipe"], (x, y), xytext=(6, -3), textcoords="offset points")
        axes.set(xscale="log", xlabel="Training seconds on an H100", ylabel=label)
        axes.set_xticks([3, 10, 30, 100, 300], labels=["3", "10", "30", "100", "300"])
        axes.grid(alpha=0.3)
    figure.legend(handles=figure.axes[0].lines, loc="outside upper center", ncols=4)
    figure.savefig(DOCS / "images" / "scores_against_seconds.png", dpi=110)


if __name__ == "__main__":
    main()
