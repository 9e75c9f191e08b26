"""What the process that commands are forked from imports."""

import gc

gc.disable()
import tests.forked_command  # noqa: E402, F401

gc.freeze()  # or each fork's first collection would copy all of its memory
gc.enable()
