"""Runs a command on a pseudo-terminal, joined to this process's pipes, and exits as it did."""
import os
import pty
import sys

code = os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:]))
sys.exit(code if code >= 0 else 128 - code)
