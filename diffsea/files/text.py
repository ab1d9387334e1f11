"""Reading a user's text file."""

from pathlib import Path

from diffsea import limits
from diffsea.errors import InputError


def read_text(path: Path, most_bytes: int) -> str:
    """The file's text, which must be UTF-8."""
    try:
        if not path.is_file():
            raise InputError("there is no such file. Paths in a case are relative to the case.")
        limits.refuse_past(most_bytes, path.stat().st_size, "bytes", "Use a smaller file.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            "this is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in Excel)."
        ) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None
