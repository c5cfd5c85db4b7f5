"""Reads keys from the terminal as they are typed, without ever blocking."""

import os
import sys
from contextlib import suppress
from typing import Any

STDIN = 0

if sys.platform == "win32":
    import msvcrt

    SPECIAL_KEY_MARKS = "\0\xe0"  # an arrow or a function key is one of these and then a code

    class Terminal:
        """The console, which needs no change of mode."""

        def typed(self) -> str:
            text = ""
            while os.isatty(STDIN) and msvcrt.kbhit():
                if (key := msvcrt.getwch()) in SPECIAL_KEY_MARKS:
                    msvcrt.getwch()
                else:
                    text += key
            return text

        def close(self) -> None:
            pass

else:
    import select
    import termios
    import tty

    LONGEST_READ = 1024

    class Terminal:
        """Standard input, touched only while this job is in the foreground: otherwise that would stop it."""

        def __init__(self) -> None:
            self._usual_mode: list[Any] | None = None

        def typed(self) -> str:
            with suppress(OSError, termios.error):  # it is no terminal, or has hung up
                if _in_foreground():
                    self._take_keys_singly()
                    if select.select([STDIN], [], [], 0)[0]:
                        return os.read(STDIN, LONGEST_READ).decode(errors="ignore")
            return ""

        def close(self) -> None:
            with suppress(OSError, termios.error):
                if self._usual_mode and _in_foreground():
                    termios.tcsetattr(STDIN, termios.TCSANOW, self._usual_mode)
                    termios.tcflush(STDIN, termios.TCIFLUSH)  # a last key was not meant for the shell

        def _take_keys_singly(self) -> None:
            """Checked every time, since the shell puts its own mode back after Ctrl-Z."""
            mode = termios.tcgetattr(STDIN)
            if mode[tty.LFLAG] & (termios.ICANON | termios.ECHO):
                self._usual_mode = self._usual_mode or mode
                tty.setcbreak(STDIN, termios.TCSANOW)  # Ctrl-C still interrupts

    def _in_foreground() -> bool:
        return os.tcgetpgrp(STDIN) == os.getpgrp()
