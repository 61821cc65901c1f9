"""An executor on a Dask scheduler."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from imgconv.cli.reporter import say
from imgconv.core.errors import FileError, ImgconvError

_CONNECT_SECONDS, _WORKER_SECONDS = 3, 60


@contextmanager
def connected(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise ImgconvError("--cluster needs Dask. In imgconv's folder, run: pip install '.[cluster]'") from None
    logging.disable(logging.CRITICAL)  # Dask logs tracebacks for what is reported here in a line
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, ImportError) as error:
        raise ImgconvError(f"--cluster {address} is no address ({error}). Write it like tcp://HOST:8786.") from None
    except OSError, TypeError:
        raise FileError(f"no Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
    with client:
        if not client.nthreads():
            say(f"waiting up to {_WORKER_SECONDS} s for a worker. Start one with `dask worker {address}`.")
            try:
                client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            except TimeoutError:
                raise FileError(f"the scheduler at {address} has no workers.") from None
        yield client.get_executor(pure=False)
