"""Examples from the manual, so that tests run what readers see."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def examples(page, language):
    found = re.findall(f"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    assert found, f"{page} has no {language} example"
    return found
