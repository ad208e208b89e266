"""kwsnas on the shortest budget: one trial of a few steps, and a UI that closes once it answers."""

import sys
from urllib.request import ProxyHandler, build_opener

from kwsnas import api, cli

STEPS = 10


def hurry():
    from kwsnas.search import ladder

    ladder._STEPS_IN_FULL = (STEPS, STEPS)
    search = api.search
    api.search = lambda **options: search(**options | {"trials": 1, "workers": 0})


def close_ui_at_once():
    from kwsnas import tracking

    def visit(address):
        assert build_opener(ProxyHandler({})).open(address).status == 200
        raise KeyboardInterrupt

    serve = tracking.serve
    tracking.serve = lambda study, port, _: serve(study, port, visit)


if __name__ == "__main__":
    if sys.argv[1] in ("search", "train"):
        hurry()
    if sys.argv[1] == "ui":
        close_ui_at_once()
    if sys.argv[1] == "synth":
        sys.argv += ["--clips", "10"]
    if sys.argv[1] == "tflite":
        from kwsnas.tflite import writer

        # So briefly trained a model has many close calls.
        writer._LEAST_AGREEMENT = 0.95
    cli.main()
