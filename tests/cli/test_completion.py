import shlex
import subprocess

import pytest

from support.loops import goal


def complete(shell, line):
    """What bash offers at the end of `line`, with the script loaded as the help says."""
    words = ["evidence-ledger", *line.split(" ")]
    script = f"""
        eval "$(evidence-ledger completion bash)"
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        $(complete -p evidence-ledger | sed 's/.*-F //')
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(
        ["bash", "-c", script], cwd=shell.folder, env=shell.environment(), capture_output=True
    )
    assert not done.stderr
    return done.stdout.decode().split()


def test_bash_completes_commands(shell):
    assert complete(shell, "loop e") == ["evaluator", "export"]


def test_bash_completes_only_the_run_names_that_are_safe_to_type(shell, ledger):
    ledger.append_many([goal("fix-login"), goal("fix-$(reboot)"), goal("other")])
    assert complete(shell, "gate --run fix") == ["fix-login"]


@pytest.mark.parametrize("name", ["zsh", "FISH"])
def test_each_shell_gets_a_script_of_its_own(shell, name):
    assert f"_EVIDENCE_LEDGER_COMPLETE={name.lower()}_complete" in shell("completion", name).out
