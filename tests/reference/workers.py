"""Calls scripts that need another interpreter: one JSON request a line, one answer back."""

import json
import os
import subprocess
from functools import cache
from typing import Any

from tables import HERE


@cache
def worker(interpreter: str, script: str) -> subprocess.Popen[str]:
    command = [os.environ[interpreter], str(HERE / script)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(interpreter: str, script: str, call: str, /, **arguments: Any) -> Any:
    """`interpreter` names a variable that make.py sets."""
    process = worker(interpreter, script)
    assert process.stdin and process.stdout
    request = json.dumps({"call": call, "arguments": arguments}, default=lambda a: a.tolist())
    print(request, file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())
