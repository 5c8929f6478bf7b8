"""Each shell, asked to complete a line as if Tab had been pressed."""

import os
import pty
import re
import select
import shlex
import shutil
import subprocess

import pytest


def shell(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, timeout=60, **options)
    assert result.stderr == ""
    return result.stdout


def in_bash(script, line, folder):
    words = shlex.join(
        part for word in line.split(" ") for part in (re.findall("=|[^=]+", word) or [""])
    )
    # A function that never turns the default off leaves file names to Readline.
    code = f"""source {script}; files=1; compopt() {{ [[ $1 == +o ]] && files=; }}
        COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _splat
        [[ $files ]] && compgen -f -- "${{COMP_WORDS[COMP_CWORD]}}"; echo "${{COMPREPLY[@]}}" """
    return shell("bash", "-c", code, cwd=folder).split()


def in_fish(script, line, folder):
    code = f"source {script}; complete -C {shlex.quote(line)}"
    rows = shell("fish", "--no-config", "-c", code, cwd=folder).splitlines()
    return [re.sub("^--[a-z]+=", "", row.split("\t")[0]) for row in rows]


def in_zsh(script, line, folder):
    """Zsh completes only in its line editor. Here Tab inserts every match."""
    setup = (
        f"autoload compinit; compinit -uD; source {script}; "
        "all() { compstate[insert]=all; _main_complete; compstate[insert]=all }; "
        "zle -C all complete-word all; bindkey '^I' all; "
        "out() { print -r -- $'\\n'RE''SULT $BUFFER END; exit }; zle -N out; bindkey '^X' out\n"
    )
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(["zsh", "-fi"], cwd=folder, start_new_session=True, **streams) as zsh:
        os.write(ours, f"{setup}{line}\t\x18".encode())
        seen = b""
        while not (found := re.search(rb"RESULT (.*) END", seen)):
            if not select.select([ours], [], [], 30)[0]:
                break
            seen += os.read(ours, 65536)
        zsh.kill()
    os.close(ours)
    os.close(theirs)
    assert found, seen
    offered = found[1].decode().removeprefix(line[: line.rfind(" ")]).split()
    return [re.sub("^--[a-z]+=(?=.)|(?<=[a-z])=$(?<!policy=)", "", word) for word in offered]


@pytest.mark.parametrize(("name", "ask"), [("bash", in_bash), ("zsh", in_zsh), ("fish", in_fish)])
def test_commands_options_values_and_files_are_completed(splat, tmp_path, name, ask):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    script = tmp_path / "script"
    script.write_text(splat("completion", name).stdout)
    (tmp_path / "garden.zip").touch()
    for line, offered in {
        "splat tra": {"train"},
        "splat train --max-s": {"--max-splats"},
        "splat train data --preset q": {"quality"},
        "splat train --device=c": {"cpu", "cuda"},
        "splat eval --split t": {"test", "train"},
        "splat train --set density.pol": {"density.policy="},
        "splat completion z": {"zsh"},
        "splat train gar": {"garden.zip"},
        "splat train --config gar": {"garden.zip"},
    }.items():
        assert set(ask(script, line, tmp_path)) == offered, line
    assert "garden.zip" not in ask(script, "splat train --steps gar", tmp_path)
    assert "--max-splats" not in ask(script, "splat eval --max-", tmp_path)


def test_other_shells_are_refused(splat):
    assert "bash, zsh or fish" in splat.error("completion", "csh")
    assert "no effect" in splat.error("completion", "bash", "--json")
