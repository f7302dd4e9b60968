import shlex
import subprocess

import pytest

from tests import needs

LINES = [
    r"""printf '[%s]' a 'b c' "d e" f\ g '' "" h''i""",
    r"""printf '[%s]' "a\"b" "c\d" 'e\f' \$x "\$x" "it's" 'say "x"' $ a$""",
    r"""X='a  b'; printf '[%s]' $X "$X" ${X}c x$X"y" $NONE "$NONE" ${NONE:-z}""",
    r"""printf '[%s]' $(echo a b) "$(echo "c  d")" `echo e` "`echo f`" $(echo $(echo g))""",
    "echo a#b #c",
    "echo a;echo b\necho c",
    "true && echo yes || echo no; false && echo yes || echo no",
    "false; echo $?; echo $?",
    "echo one | grep -c o; echo two | grep x",
    r"printf 'a\nb\nc\n' | grep -E 'a|c' | tail -n 1",
    r"printf 'a\nb\nc\n' | grep -A1 -m1 'a\|c'",
    "echo hidden >/dev/null; echo shown 2>/dev/null",
    "echo err >&2",
    "(echo err >&2) 2>&1 | cat",
    "echo a > DIR/f; echo b >> DIR/f; cat < DIR/f; rm DIR/f; cat DIR/f",
    "echo a > DIR/f1; echo b > DIR/f2; cat DIR/f* 'DIR/f*'",
    "X=1 sh -c 'echo $X'; echo \"[$X]\"",
    "X=1; (X=2; exit 3); echo $? $X",
    "echo shop://item?id=7&ref=a%20b#top",
    "no-such-program",
    "exit 9; echo unreachable",
    "echo a\\\nb",
]
BROKEN = ["echo it's", 'echo "a', "echo (a)", "echo a |", "; echo a", "echo a >", "echo $(a"]


def system_sh(line):
    command = [needs.program("sh"), "-c", line]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("line", LINES)
def test_agrees_with_the_system_shell(sh, tmp_path, line):
    real = system_sh(line.replace("DIR", str(tmp_path)))
    ours = sh(line.replace("DIR", "/sdcard"))
    assert (ours.stdout, ours.returncode) == (real.stdout, real.returncode)
    assert bool(ours.stderr) == bool(real.stderr)


@pytest.mark.parametrize("line", BROKEN)
def test_a_syntax_error_runs_nothing(sh, phone, line):
    assert system_sh(line).returncode != 0
    assert "syntax error" in sh(line).stderr
    assert phone.journal.commands == []


def test_an_injection_shows_in_the_journal(sh, phone):
    text = "a;reboot $(id)"
    sh(f"input text {shlex.quote(text)}")
    sh(f"input text {text}")
    assert [command.argv for command in phone.journal.commands] == [
        ["input", "text", text],
        ["input", "text", "a"],
        ["id"],
        ["reboot"],
    ]


def test_a_killed_command_reports_its_signal(sh):
    assert sh("(sleep 30; echo $?) & sleep 0.05; pkill -9 -f 'sleep 30'").stdout == "137\n"
