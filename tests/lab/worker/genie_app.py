"""The app under test: opens a dialog through Genie's C API and asks each prompt."""

import json
import sys
from ctypes import CDLL, CFUNCTYPE, byref, c_char_p, c_int, c_void_p
from pathlib import Path

LOG_WARNINGS, LOG_VERBOSE = 2, 4
WHOLE_SENTENCE = 0
OnText = CFUNCTYPE(None, c_char_p, c_int, c_void_p)


def succeed(status):
    if status:  # a warning, such as a full context, is positive
        sys.exit(1)


def open_dialog(genie, verbose):
    config, log, dialog = c_void_p(), c_void_p(), c_void_p()
    succeed(genie.GenieDialogConfig_createFromJson(Path("genie_config.json").read_bytes(), byref(config)))
    succeed(genie.GenieLog_create(None, None, LOG_VERBOSE if verbose else LOG_WARNINGS, byref(log)))
    succeed(genie.GenieDialogConfig_bindLogger(config, log))
    succeed(genie.GenieDialog_create(config, byref(dialog)))
    return dialog


def answer(genie, dialog, prompt):
    pieces = []
    on_text = OnText(lambda text, code, user: pieces.append(text or b""))
    succeed(genie.GenieDialog_query(dialog, prompt.encode(), WHOLE_SENTENCE, on_text, None))
    return b"".join(pieces).decode()


def main():
    setup = json.loads(Path("setup.json").read_text())
    genie = CDLL("libGenie.so")
    dialog = open_dialog(genie, setup["verbose"])
    answers = []
    for prompt in setup["prompts"]:
        answers.append(answer(genie, dialog, prompt))
        if setup["reset"]:
            succeed(genie.GenieDialog_reset(dialog))
    succeed(genie.GenieDialog_free(dialog))
    Path("result.json").write_text(json.dumps({"answers": answers}))


if __name__ == "__main__":
    main()
