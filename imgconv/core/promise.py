"""The library's promise to raise nothing but `ImgconvError`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from imgconv.core.errors import FileError, ImgconvError, quoted, suggest


def public[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Turn any other exception of a function into ours. The original stays as the cause."""

    @wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            return function(*arguments, **keywords)
        except ImgconvError:
            raise
        except MemoryError as error:
            raise FileError("there is not enough memory for this. Use a smaller image or kernel.") from error
        except OSError as error:
            raise FileError(f"a file could not be read or written: {error.strerror or error}.") from error
        except Exception as error:
            _refuse_unknown(function, keywords)
            raise ImgconvError(f"these arguments cannot be used ({type(error).__name__}: {error}).") from error

    return guarded


def _refuse_unknown(function: Callable[..., Any], keywords: dict[str, Any]) -> None:
    import inspect

    known = inspect.signature(function).parameters
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in known.values()):
        return
    for name in keywords:
        if name not in known:
            hint = suggest(name, known, f"It takes {', '.join(known)}.")
            raise ImgconvError(f"{function.__name__} has no option {quoted(name)}. {hint}") from None
