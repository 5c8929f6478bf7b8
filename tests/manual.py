"""Examples from the manual, so that tests run what readers see."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = ["README.md", "CHANGELOG.md", *sorted(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def blocks(page):
    """The language and the text of each fenced block."""
    found = FENCED.findall((ROOT / page).read_text())
    return [(language, textwrap.dedent(text)) for language, text in found]


def prose(page):
    return FENCED.sub("", (ROOT / page).read_text())


def examples(page, language):
    found = [text for kind, text in blocks(page) if kind == language]
    assert found, f"{page} has no {language} example"
    return found


def commands(page):
    """Each line of the shell examples, joined to its continuations and without its comment."""
    script = "".join(text for language, text in blocks(page) if language == "sh")
    lines = (re.sub(r"(^|\s)#.*", "", line) for line in script.replace("\\\n", "").splitlines())
    return [" ".join(line.split()) for line in lines if line.strip()]


def is_for_torch(example):
    return "torch" in example or "extra_loss" in example
