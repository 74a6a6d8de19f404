"""The worker's side of lab/forkserver.py."""

import os
import signal
import sys


def serve():
    """Forks for each request on the standard input. It returns only in a child, which is then the app."""
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    for request in sys.stdin:
        seconds, _, folder = request.rstrip("\n").partition(" ")
        if os.fork() == 0:
            replies.close()
            os.chdir(folder)
            log = os.open("app.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            os.dup2(log, 1)
            os.dup2(log, 2)
            signal.alarm(int(seconds))
            return
        print(os.waitstatus_to_exitcode(os.wait()[1]), file=replies)
    os._exit(0)
