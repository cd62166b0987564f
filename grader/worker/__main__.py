"""Starts one worker, or a server that forks them."""

import gc
import sys

from grader.worker import serve, visible_modules

gc.set_threshold(50_000)  # a worker's life is short, and its garbage little
visible_modules.hide_the_rest()
if len(sys.argv) > 1:
    from grader.worker import fork_server

    fork_server.main(int(sys.argv[1]))
else:
    serve.on_standard_streams()
