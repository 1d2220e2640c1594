"""Types at the REPL through a pseudo-terminal, and fails if it does not answer as it should."""

import os
import pty
import re
import select
import sys
import tempfile
import time


class Terminal:
    def __init__(self, **environment):
        self.child, self.descriptor = pty.fork()
        if self.child == 0:
            os.execvpe(sys.argv[1], sys.argv[1:], os.environ | {"TERM": "xterm"} | environment)
        self.type("", "Ctrl-D leaves")

    def type(self, keys, wanted, then="cu> "):
        os.write(self.descriptor, keys.encode())
        seen = ""
        while not re.search(f"{wanted}.*{then}", seen, re.DOTALL):
            assert select.select([self.descriptor], [], [], 30)[0], (keys, wanted, seen)
            seen += os.read(self.descriptor, 65536).decode(errors="replace")
        return seen

    def leave(self):
        os.write(self.descriptor, b"\x04")
        assert os.waitpid(self.child, 0)[1] == 0


PLOT = "cu.report({{n = 1, median = 1}, {n = 2, median = 2}}):plot()\r"

with tempfile.TemporaryDirectory() as state:
    terminal = Terminal(XDG_STATE_HOME=state, NO_COLOR="")
    terminal.type("local numbers = cu.rang\t(1, 4)\r", "range")
    terminal.type("numb\t:pro\t() * numbers.nd\t\r", r"\b24\r\n")
    terminal.type("* 7\x016 \r", r"\b42\r\n")
    terminal.type("for i = 1, 2 do\r", "", then=r"\.\.> ")
    terminal.type("print(i * 111) end\r", "222")
    terminal.type("print('st' .. 'arted') while true do end\r", "started", then="")
    terminal.type("\x03", "interrupted")
    endless = "cu.ones(1):broadcast_to(1 << 50):sum()"
    terminal.type(f"print('st' .. 'arted') {endless}\r", "started", then="")
    time.sleep(0.2)
    terminal.type("\x03", "interrupted")
    terminal.type("os.exit(3)", r"exit\(3\)", then="")
    terminal.type("\x03", "")
    assert "\x1b[34m" in terminal.type(PLOT, "against n")
    terminal.type("numbers:sum() + 1000\r", "1010")
    terminal.leave()

    terminal = Terminal(XDG_STATE_HOME=state, NO_COLOR="1")
    assert "\x1b[34m" not in terminal.type("\x1b[A\x1b[A\r", "against n")
    terminal.leave()
